//! The scripts of a recorded run.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value as Json;

use super::{Writer, repository};
use crate::language::compiler::{Effect, Needs};
use crate::language::expr::{Patch, PatchFile, PatchStatus, RecordKind, Type, Typed, value};
use crate::review::Side;
use crate::runtime::exec::{ActionCall, Answer, COMMAND_QUESTIONS, Conversation, Form, Outcome, Question, Take};
use crate::tools::testing::gaps::KINDS;
use crate::util::step_path::StepPath;

impl Writer<'_> {
    pub fn agent(&mut self, take: &Take<Conversation>) {
        let Some(outcome) = self.outcome("agent", take) else { return };
        let found = value::to_json(&outcome.value);
        let patch = patch(outcome);
        let answer = match &take.request.returns {
            Some(shape) => self.json(given(&found, shape, &mut BTreeSet::new())),
            None => self.text(found.get("text").unwrap_or(&found).as_str().unwrap_or_default()),
        };
        let edit = |file: &PatchFile| {
            let old = take.request.change.as_ref().and_then(|change| repository::read(change, &file.path, Side::New));
            let text =
                (file.status != PatchStatus::Deleted).then(|| self.text(&edited(&old.unwrap_or_default(), file)));
            format!("\n        edit {} {}", self.text(&file.path), text.as_deref().unwrap_or("#null"))
        };
        let edits: String = patch.files.iter().map(edit).collect();
        let edits = if edits.is_empty() { edits } else { format!(" {{{edits}\n    }}") };
        self.line(format!("agent {} {answer}{edits}", self.pattern(&take.step)));
        self.gaps(&take.step, outcome);
    }

    /// `load` is what a `change.load` is to find in the fixture.
    pub fn action(&mut self, take: &Take<ActionCall>, load: &str) {
        let Some(outcome) = self.outcome("action", take) else { return };
        let (ActionCall { signature, inputs, .. }, pattern) = (&take.request, self.pattern(&take.step));
        let is_elsewhere = |input| {
            value::field(inputs, input).as_str().is_some_and(|it| Path::new(it).is_absolute() || it.starts_with(".."))
        };
        let is_redone = match signature.effect {
            Effect::Read => signature.facts.is_derived,
            // A test must never reach into the folders that the run worked in.
            Effect::Edit | Effect::Commit => !["dir", "path"].into_iter().any(is_elsewhere),
            Effect::Run | Effect::Publish => false,
        };
        if signature.facts.needs == Needs::Target {
            self.line(format!("action {pattern}{load}"));
        } else if is_redone {
            return;
        } else {
            let found = given(&value::to_json(&outcome.value), &signature.output, &mut BTreeSet::new());
            let found = match self.relative(found) {
                Json::String(text) => self.text(&text),
                keyword @ (Json::Null | Json::Bool(_)) => format!("#{keyword}"),
                Json::Number(number) => number.to_string(),
                nested => self.json(nested),
            };
            self.line(format!("action {pattern} {found}"));
        }
        self.gaps(&take.step, outcome);
    }

    pub fn answer(&mut self, question: &Question, answer: &Answer) {
        let given = match (answer, &question.form) {
            (Answer::Yes, _) => "#true".into(),
            (Answer::Text(text), _) => self.text(text),
            (Answer::Picked(picked), Form::Pick { options, .. }) if !picked.is_empty() => {
                picked.iter().filter_map(|at| Some(self.text(options.get(*at)?))).collect::<Vec<_>>().join(" ")
            }
            _ => "#false".into(),
        };
        let is_engines = COMMAND_QUESTIONS.contains(&question.name.as_str());
        let pattern = if is_engines { question.name.clone() } else { self.pattern(&question.step) };
        self.line(format!("answer {pattern} {given}"));
    }

    /// Writes the script of a step that failed, and gives the outcome of any other.
    fn outcome<'t, R>(&mut self, keyword: &str, take: &'t Take<R>) -> Option<&'t Outcome> {
        if let Err(message) = &take.outcome {
            self.line(format!("{keyword} {} fail={}", self.pattern(&take.step), self.text(message)));
        }
        take.outcome.as_ref().ok()
    }

    fn gaps(&mut self, step: &StepPath, outcome: &Outcome) {
        for gap in &outcome.gaps {
            let kind = KINDS.iter().find(|(_, kind)| *kind == gap.kind).map_or("unread", |(name, _)| name);
            self.line(format!("gap {} kind={kind} {}", self.pattern(step), self.text(&gap.message)));
        }
    }

    fn pattern(&self, step: &StepPath) -> String {
        self.text(&format!("/{step}"))
    }

    /// With the checkout's own path as `.`, which is the fixture.
    fn relative(&self, json: Json) -> Json {
        match json {
            Json::String(text) => match self.root.and_then(|root| Path::new(&text).strip_prefix(root).ok()) {
                Some(rest) => Path::new(".").join(rest).to_string_lossy().into(),
                None => text.into(),
            },
            Json::Array(items) => items.into_iter().map(|item| self.relative(item)).collect(),
            Json::Object(fields) => fields.into_iter().map(|(key, field)| (key, self.relative(field))).collect(),
            plain => plain,
        }
    }
}

/// The files that an agent quoted or edited.
pub fn touched(take: &Take<Conversation>) -> BTreeSet<String> {
    let Ok(outcome) = &take.outcome else { return BTreeSet::new() };
    let mut paths = patch(outcome).files.into_iter().map(|file| file.path).collect();
    take.request.returns.iter().for_each(|shape| _ = given(&value::to_json(&outcome.value), shape, &mut paths));
    paths
}

fn patch(outcome: &Outcome) -> Patch {
    Patch::from_value(&value::field(&outcome.value, "patch")).unwrap_or_default()
}

/// A value without what the engine adds to it. `cited` gains the files that it quotes.
fn given(json: &Json, ty: &Type, cited: &mut BTreeSet<String>) -> Json {
    match (json, ty.required()) {
        (Json::Array(items), Type::List(item)) => items.iter().map(|json| given(json, item, cited)).collect(),
        (Json::Object(_), Type::Record(record)) => {
            cited.extend(json["path"].as_str().filter(|_| record.kind != RecordKind::Plain).map(String::from));
            let fields = record.fields.iter().filter(|(key, field)| !field.computed && !json[key.as_str()].is_null());
            fields.map(|(key, field)| (key.clone(), given(&json[key.as_str()], &field.ty, cited))).collect()
        }
        _ => json.clone(),
    }
}

fn edited(old: &str, file: &PatchFile) -> String {
    let mut lines: Vec<&str> = old.split_inclusive('\n').collect();
    for splice in file.splices.iter().rev() {
        let start = splice.start.min(lines.len());
        lines.splice(start..(start + splice.remove).min(lines.len()), [splice.text.as_str()]);
    }
    lines.concat()
}
