//! Writes the scripts of a recorded run.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value as Json;

use super::repository;
use super::writer::Writer;
use crate::external::workspace::splice;
use crate::language::compiler::{Effect, Needs};
use crate::language::expr::{Patch, PatchFile, PatchStatus, RecordKind, Type, Typed, value};
use crate::review::Side;
use crate::runtime::exec::{
    ActionCall, Answer, COMMAND_QUESTIONS, Conversation, Form, Outcome, Question, RecordedCall,
};
use crate::tools::testing::gaps::KINDS;
use crate::util::step_path::StepPath;

pub fn agent(writer: &mut Writer<'_>, call: &RecordedCall<Conversation>) {
    let Some(outcome) = outcome_or_write_failure(writer, "agent", call) else { return };
    let found = value::to_json(&outcome.value);
    let patch = patch(outcome);
    let answer = match &call.request.returns {
        Some(shape) => writer.json(given(&found, shape, &mut BTreeSet::new())),
        None => writer.text(found.get("text").unwrap_or(&found).as_str().unwrap_or_default()),
    };
    let edit = |file: &PatchFile| {
        let old = call.request.change.as_ref().and_then(|change| repository::read(change, &file.path, Side::New));
        // The agent made its splices from this very text, so they fit.
        let new = splice::apply(old.unwrap_or_default().as_bytes(), &file.splices).unwrap_or_default();
        let text = (file.status != PatchStatus::Deleted).then(|| writer.text(&String::from_utf8_lossy(&new)));
        format!("\n        edit {} {}", writer.text(&file.path), text.as_deref().unwrap_or("#null"))
    };
    let edits: String = patch.files.iter().map(edit).collect();
    let edits = if edits.is_empty() { edits } else { format!(" {{{edits}\n    }}") };
    writer.line(format!("agent {} {answer}{edits}", quoted_pattern(writer, &call.step)));
    write_gaps(writer, &call.step, outcome);
}

/// `load` holds the inputs with which a `change.load` finds the change in the fixture.
pub fn action(writer: &mut Writer<'_>, call: &RecordedCall<ActionCall>, load: &str) {
    let Some(outcome) = outcome_or_write_failure(writer, "action", call) else { return };
    let ActionCall { signature, inputs, .. } = &call.request;
    let pattern = quoted_pattern(writer, &call.step);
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
        writer.line(format!("action {pattern}{load}"));
    } else if is_redone {
        return;
    } else {
        let found = given(&value::to_json(&outcome.value), &signature.output, &mut BTreeSet::new());
        writer.line(format!("action {pattern} {}", writer.value(with_relative_paths(writer, found))));
    }
    write_gaps(writer, &call.step, outcome);
}

pub fn answer(writer: &mut Writer<'_>, question: &Question, answer: &Answer) {
    let given = match (answer, &question.form) {
        (Answer::Yes, _) => "#true".into(),
        (Answer::Text(text), _) => writer.text(text),
        (Answer::Picked(picked), Form::Pick { options, .. }) if !picked.is_empty() => {
            picked.iter().filter_map(|at| Some(writer.text(options.get(*at)?))).collect::<Vec<_>>().join(" ")
        }
        _ => "#false".into(),
    };
    let is_built_in = COMMAND_QUESTIONS.contains(&question.name.as_str());
    let pattern = if is_built_in { question.name.clone() } else { quoted_pattern(writer, &question.step) };
    writer.line(format!("answer {pattern} {given}"));
}

/// If the step failed, writes its script. Otherwise returns its outcome.
fn outcome_or_write_failure<'t, R>(
    writer: &mut Writer<'_>,
    keyword: &str,
    call: &'t RecordedCall<R>,
) -> Option<&'t Outcome> {
    if let Err(message) = &call.outcome {
        writer.line(format!("{keyword} {} fail={}", quoted_pattern(writer, &call.step), writer.text(message)));
    }
    call.outcome.as_ref().ok()
}

fn write_gaps(writer: &mut Writer<'_>, step: &StepPath, outcome: &Outcome) {
    for gap in &outcome.gaps {
        let kind = KINDS.iter().find(|(_, kind)| *kind == gap.kind).map_or("unread", |(name, _)| name);
        writer.line(format!("gap {} kind={kind} {}", quoted_pattern(writer, step), writer.text(&gap.message)));
    }
}

fn quoted_pattern(writer: &Writer<'_>, step: &StepPath) -> String {
    writer.text(&format!("/{step}"))
}

/// Rewrites paths inside the original checkout as relative paths, which then point into the fixture.
fn with_relative_paths(writer: &Writer<'_>, json: Json) -> Json {
    match json {
        Json::String(text) => match writer.root.and_then(|root| Path::new(&text).strip_prefix(root).ok()) {
            Some(rest) => Path::new(".").join(rest).to_string_lossy().into(),
            None => text.into(),
        },
        Json::Array(items) => items.into_iter().map(|item| with_relative_paths(writer, item)).collect(),
        Json::Object(fields) => {
            fields.into_iter().map(|(key, field)| (key, with_relative_paths(writer, field))).collect()
        }
        plain => plain,
    }
}

/// The files that an agent quoted or edited.
pub fn touched(call: &RecordedCall<Conversation>) -> BTreeSet<String> {
    let Ok(outcome) = &call.outcome else { return BTreeSet::new() };
    let mut paths = patch(outcome).files.into_iter().map(|file| file.path).collect();
    call.request.returns.iter().for_each(|shape| _ = given(&value::to_json(&outcome.value), shape, &mut paths));
    paths
}

fn patch(outcome: &Outcome) -> Patch {
    Patch::from_value(&value::field(&outcome.value, "patch")).unwrap_or_default()
}

/// Strips the fields that the engine computes from a value, and adds the files that the value quotes to `cited`.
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
