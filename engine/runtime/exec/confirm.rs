//! Runs a `confirm` step: shows what would be published, asks, and journals the answer.

use super::{Answer, Event, Form, Key, Question, Result, StepContext, ask, preview};
use crate::language::compiler::program::{Block, Confirm, Reply};
use crate::language::expr::{Value, value};
use crate::util::mutex::MutexExt;

pub async fn run(ctx: StepContext<'_>, confirm: &Confirm, name: &str, block: &Block) -> Result<Value> {
    let mut shown = Vec::new();
    let mut calls = Vec::new();
    for (location, call) in preview::publishing_calls(ctx, confirm, block)? {
        let key = Key { step: location.path.clone(), inputs: call.digest() };
        let (text, call) = match ctx.run.world.previews.preview(&call).map_err(|failure| location.failed(failure)) {
            Ok(text) => (text, Ok(call)),
            // Under `on-fail=continue` this step fails when it is reached, and the others are still published.
            Err(exit) => match exit.catchable().filter(|_| location.catches_failures) {
                Some((step, failure)) => (format!("`{}` will fail: {}", step.name(), failure.message), Err(exit)),
                None => return Err(exit),
            },
        };
        shown.push(text);
        calls.push((key, call));
    }
    let (question, items) = question(ctx, confirm, name)?;
    let options = if let Form::Pick { options, .. } = &question.form { options.as_slice() } else { &[] };
    let hash = ask::hash_of_shown(ctx, [&question.ask].into_iter().chain(options).chain(&shown));
    let question = Question { step: ctx.location.path.clone(), shown, hash, ..question };

    let asking = async { Ok(yielded(&question.form, show_and_ask(ctx, confirm, &question).await?, &items)) };
    let answer = ask::once(ctx, &question, asking).await?;
    if answer.is_true() {
        ctx.run.approved.lock_unpoisoned().extend(calls);
    }
    Ok(answer)
}

pub async fn show_and_ask(ctx: StepContext<'_>, confirm: &Confirm, question: &Question) -> Result<Answer> {
    for shown in &question.shown {
        ctx.emit(Event::Showing(shown.clone()));
    }
    let inputs = &ctx.run.inputs;
    let is_typed = |flag: &str| inputs.typed.contains(flag) && value::field(&inputs.args, flag).is_true();
    let has_consent = confirm.consent.as_ref().is_none_or(|consent| consent.is_given(&is_typed));
    let is_assumed = has_consent && confirm.assume.is_some() && ctx.holds(confirm.assume.as_ref())?;
    ask::ask(ctx, question, is_assumed).await
}

/// The question, without what it shows, and the values that a pick's options stand for.
pub fn question(ctx: StepContext<'_>, confirm: &Confirm, name: &str) -> Result<(Question, Vec<Value>)> {
    let (form, items) = form(ctx, confirm)?;
    let ask = ctx.text(confirm.ask.as_ref())?.unwrap_or_else(|| format!("Go on with `{name}`?"));
    Ok((Question { always_ask: confirm.always_ask, ..Question::new(name, ask, form) }, items))
}

fn form(ctx: StepContext<'_>, confirm: &Confirm) -> Result<(Form, Vec<Value>)> {
    let (from, many) = match &confirm.reply {
        Reply::YesOrNo => {
            let yes = ctx.text(confirm.yes.as_ref())?.unwrap_or_else(|| "Yes".into());
            let no = ctx.text(confirm.no.as_ref())?.unwrap_or_else(|| "No".into());
            return Ok((Form::YesOrNo { yes, no }, Vec::new()));
        }
        Reply::Text => return Ok((Form::Text { preset: ctx.text(confirm.preset.as_ref())? }, Vec::new())),
        Reply::One(from) => (from, false),
        Reply::Many(from) => (from, true),
    };
    let items = ctx.items(from)?;
    let preset = ctx.optional(confirm.preset.as_ref())?;
    let preset =
        preset.map_or(Vec::new(), |preset| value::items(&preset).ok().filter(|_| many).unwrap_or(vec![preset]));
    let preset: indexmap::IndexSet<usize> =
        preset.iter().filter_map(|one| items.iter().position(|item| item == one)).collect();
    Ok((Form::Pick { many, options: items.iter().map(label).collect(), preset: preset.into_iter().collect() }, items))
}

/// The text shown for an option. For a record, this is made from the fields that name it.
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
