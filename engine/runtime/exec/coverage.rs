//! Reports which changes steps loaded and showed, for coverage. Only inputs and values are used, so a replay agrees.

use std::sync::Arc;

use super::{Conversation, Event, StepContext};
use crate::language::compiler::program::{Agent, Expr, Input};
use crate::language::expr::{Value, value};
use crate::review::{Change, ChangedFile, Progress, render};

/// How many levels of lists and records are searched for changes.
const MAX_DEPTH: usize = 4;

/// Notes the change that an action yielded, directly or as a field of a record.
pub fn note_loaded(ctx: StepContext<'_>, yielded: &Value) {
    let values = [yielded.clone()].into_iter().chain(value::pairs(yielded).map(|(_, field)| field));
    values.filter_map(|it| value::as_change(&it)).for_each(|change| send(ctx, Progress::Loaded(change)));
}

pub fn note_assigned(ctx: StepContext<'_>, change: Option<&Arc<Change>>) {
    if let Some(change) = change {
        send(ctx, Progress::Assigned(change.clone()));
    }
}

/// Notes the evidence of an answered conversation. An excerpt does not count, as it is shown only to judge one claim.
pub fn note_shown(ctx: StepContext<'_>, conversation: &Conversation) {
    for evidence in &conversation.evidence {
        visit(&evidence.value, MAX_DEPTH, &mut |found| {
            if let Some(change) = value::as_change(found) {
                note_change(ctx, &change);
            } else if let Some(file) = found.downcast_object() {
                send(ctx, Progress::ShownWhole(file));
            }
        });
    }
}

/// Like `note_shown`, for the changes that the agent's templates print.
pub fn note_printed(ctx: StepContext<'_>, agent: &Agent, conversation: &Conversation) {
    let evidence = conversation.evidence.iter().filter_map(|evidence| evidence.value.as_str());
    let texts = evidence.chain(conversation.instructions.iter().map(String::as_str));
    let texts: Vec<&str> = texts.filter(|text| text.contains(render::FILE_MARK)).collect();
    if texts.is_empty() {
        return;
    }
    let mut named = Vec::new();
    agent.evidence.iter().chain(&agent.prompts).for_each(|passage| collect_inputs(ctx, &passage.body, &mut named));
    // A `text` step above may have printed the agent's own change.
    named.extend(conversation.change.clone().map(value::change));
    let mut show_if_printed = |found: &Value| {
        if let Some(change) = value::as_change(found)
            && texts.iter().any(|text| text.contains(render::change(&change).trim()))
        {
            note_change(ctx, &change);
        }
    };
    named.iter().for_each(|value| visit(value, MAX_DEPTH, &mut show_if_printed));
}

fn collect_inputs(ctx: StepContext<'_>, expr: &Expr, named: &mut Vec<Value>) {
    for (_, input) in &expr.inputs {
        match input {
            Input::Place(place) => named.push(ctx.frame.value(place)),
            Input::Given(given) | Input::Item { value: given, .. } => collect_inputs(ctx, given, named),
            _ => {}
        }
    }
}

fn note_change(ctx: StepContext<'_>, change: &Arc<Change>) {
    note_assigned(ctx, Some(change));
    change.files.iter().for_each(|file| send(ctx, Progress::Shown(file.clone())));
}

fn send(ctx: StepContext<'_>, progress: Progress) {
    ctx.location.output.send(Event::Progress(progress));
}

/// Calls `each` with `found` and its parts. A changed file is not entered, since that would build its hunks.
fn visit(found: &Value, levels: usize, each: &mut dyn FnMut(&Value)) {
    each(found);
    if levels > 0 && found.downcast_object_ref::<ChangedFile>().is_none() {
        value::parts(found).for_each(|part| visit(&part, levels - 1, each));
    }
}
