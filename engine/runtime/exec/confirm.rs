//! `confirm`: shows what would be published, asks, and remembers the answer.

use super::evaluate::At;
use super::{Answer, Entry, Event, Form, Halt, Key, Question};
use crate::language::compiler::program::{Block, Confirm, Reply};
use crate::language::expr::{Value, value};
use crate::util::digest::Digest;
use crate::util::locked::Locked;

impl At<'_> {
    pub async fn confirm(self, confirm: &Confirm, name: &str, block: &Block) -> Result<Value, Halt> {
        let mut shown = Vec::new();
        let mut calls = Vec::new();
        for (site, call) in self.foresee(confirm, block)? {
            let key = Key { step: site.path.clone(), inputs: call.digest() };
            let (text, call) = match self.run.world.previews.preview(&call).map_err(|failure| site.failed(failure)) {
                Ok(text) => (text, Ok(call)),
                // Under `on-fail=continue` the step fails in its turn, and the others can still go out.
                Err(halt) => match halt.catchable().filter(|_| site.is_guarded) {
                    Some((step, failure)) => (format!("`{step}` will fail: {}", failure.message), Err(halt)),
                    None => return Err(halt),
                },
            };
            shown.push(text);
            calls.push((key, call));
        }
        let (form, items) = self.form(confirm)?;
        let ask = self.text(confirm.ask.as_ref())?.unwrap_or_else(|| format!("Go on with `{name}`?"));
        let options = if let Form::Pick { options, .. } = &form { options.as_slice() } else { &[] };
        let hash = self.hash_of_shown([&ask].into_iter().chain(options).chain(&shown));
        let name = name.into();
        let step = self.site.path.clone();
        let always_ask = confirm.always_ask;
        let question = Question { name, step, ask, form, always_ask, shown, hash };

        let key = self.key(question.hash.clone());
        let answer = match self.recall(&key)? {
            Some(Entry::Done(outcome)) => outcome.value,
            _ => {
                let answer = yielded(&question.form, self.ask(confirm, &question).await?, &items);
                self.remember(&key, &Entry::Done(answer.clone().into()))?;
                answer
            }
        };
        if answer.is_true() {
            self.run.approved.locked().extend(calls);
        }
        Ok(answer)
    }

    pub async fn ask(self, confirm: &Confirm, question: &Question) -> Result<Answer, Halt> {
        question.shown.iter().for_each(|shown| (self.run.world.events)(Event::Showing(shown.clone())));
        let start = &self.run.start;
        let is_typed = |flag: &str| start.typed.contains(flag) && value::field(&start.args, flag).is_true();
        let has_consent = confirm.consent.as_ref().is_none_or(|consent| consent.is_given(&is_typed));
        let is_assumed = has_consent && confirm.assume.is_some() && self.holds(confirm.assume.as_ref())?;
        self.put(question, is_assumed).await
    }

    /// It is the same in a replay.
    pub fn hash_of_shown(self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        Digest::of(texts.into_iter().map(|text| self.run.world.journal.as_recalled(text.as_ref())))
    }

    /// With no one to answer, the run is suspended.
    pub async fn put(self, question: &Question, is_assumed: bool) -> Result<Answer, Halt> {
        let world = &self.run.world;
        let failed = |failure| self.site.failed(failure);
        let in_advance = match world.policy.answer(question, is_assumed, &self.notify()) {
            Ok(Some(answer)) if is_assumed => return Ok(answer),
            in_advance => in_advance,
        };
        world.journal.record_question(question).map_err(failed)?;
        let answer = match (in_advance.map_err(failed)?, &world.user) {
            (None, Some(user)) => user.answer(question).await.map_err(failed)?,
            (answer, _) => answer,
        };
        let answer = answer.ok_or_else(|| Halt::Suspended(Box::new(question.clone())))?;
        world.takes.iter().for_each(|takes| takes.locked().answers.push((question.clone(), answer.clone())));
        Ok(answer)
    }

    /// The form of the question, and the values that a pick's options stand for.
    pub fn form(self, confirm: &Confirm) -> Result<(Form, Vec<Value>), Halt> {
        let (from, many) = match &confirm.reply {
            Reply::YesOrNo => {
                let yes = self.text(confirm.yes.as_ref())?.unwrap_or_else(|| "Yes".into());
                let no = self.text(confirm.no.as_ref())?.unwrap_or_else(|| "No".into());
                return Ok((Form::YesOrNo { yes, no }, Vec::new()));
            }
            Reply::Text => return Ok((Form::Text { preset: self.text(confirm.preset.as_ref())? }, Vec::new())),
            Reply::One(from) => (from, false),
            Reply::Many(from) => (from, true),
        };
        let items = self.items(from)?;
        let preset = self.optional(confirm.preset.as_ref())?;
        let preset =
            preset.map_or(Vec::new(), |preset| value::items(&preset).ok().filter(|_| many).unwrap_or(vec![preset]));
        let preset: indexmap::IndexSet<usize> =
            preset.iter().filter_map(|one| items.iter().position(|item| item == one)).collect();
        Ok((
            Form::Pick { many, options: items.iter().map(label).collect(), preset: preset.into_iter().collect() },
            items,
        ))
    }
}

/// How an option is shown. A record goes by whatever names it.
fn label(item: &Value) -> String {
    let names = ["name", "title", "path", "message"].map(|key| value::field(item, key));
    let names: Vec<String> =
        names.iter().filter(|name| value::is_record(item) && name.is_true()).map(value::to_text).collect();
    if names.is_empty() { value::to_text(item) } else { names.join(": ") }
}

pub fn yielded(form: &Form, answer: Answer, items: &[Value]) -> Value {
    match (form, answer) {
        (Form::YesOrNo { .. }, answer) => (answer == Answer::Yes).into(),
        (Form::Text { preset }, Answer::Yes) => preset.clone().into(),
        (Form::Text { .. }, Answer::Text(text)) if !text.trim().is_empty() => text.into(),
        (Form::Text { .. }, _) => ().into(),
        (Form::Pick { many, preset, .. }, answer) => {
            let picked = match &answer {
                Answer::Yes => preset.as_slice(),
                Answer::Picked(picked) => picked,
                Answer::No | Answer::Text(_) => &[],
            };
            let mut picked = picked.iter().filter_map(|index| items.get(*index).cloned());
            if *many { picked.collect() } else { picked.next().into() }
        }
    }
}
