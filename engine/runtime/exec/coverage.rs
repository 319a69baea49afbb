//! Tells coverage what steps did with changes. It reads only their inputs and values, so a replay tells the same.

use std::sync::Arc;

use super::evaluate::At;
use super::{Conversation, Event};
use crate::language::compiler::program::{Agent, Expr, Fallible, Input};
use crate::language::expr::{Value, value};
use crate::review::{Change, ChangedFile, Ledger, Progress, render};

/// How deep in lists and records a change is looked for.
const MOST_LEVELS: usize = 4;

impl At<'_> {
    /// What `coverage` is here: that of these steps, and of the changes that a formation was given.
    pub fn coverage(self, steps: &Fallible) -> Value {
        let given = self.frame.inputs().iter().filter_map(value::as_change);
        let given: Vec<Progress> = given.map(Progress::Assigned).collect();
        let steps = steps.steps();
        let own = steps.iter().filter_map(|(_, place)| self.frame.done(place)).flat_map(|done| &done.progress);
        minijinja::value::Serde(given.iter().chain(own).collect::<Ledger>().coverage()).into()
    }

    /// For what an action yielded: a change, or a record that holds one.
    pub fn note_loaded(self, yielded: &Value) {
        let values = [yielded.clone()].into_iter().chain(value::pairs(yielded).map(|(_, field)| field));
        values.filter_map(|it| value::as_change(&it)).for_each(|change| self.tell(Progress::Loaded(change)));
    }

    pub fn note_assigned(self, change: Option<&Arc<Change>>) {
        change.into_iter().for_each(|change| self.tell(Progress::Assigned(change.clone())));
    }

    /// For a conversation that was answered. An excerpt does not count: it is shown to judge one claim.
    pub fn note_shown(self, conversation: &Conversation) {
        for evidence in &conversation.evidence {
            visit(&evidence.value, MOST_LEVELS, &mut |found| match found {
                Found::Change(change) => self.show(&change),
                Found::File(file) => self.tell(Progress::ShownWhole(file)),
            });
        }
    }

    /// The same, for the changes that the agent's templates print.
    pub fn note_printed(self, agent: &Agent, conversation: &Conversation) {
        let evidence = conversation.evidence.iter().filter_map(|evidence| evidence.value.as_str());
        let texts = evidence.chain(conversation.instructions.iter().map(String::as_str));
        let texts: Vec<&str> = texts.filter(|text| text.contains(render::FILE_MARK)).collect();
        if texts.is_empty() {
            return;
        }
        let mut named = Vec::new();
        agent.evidence.iter().chain(&agent.prompts).for_each(|passage| self.named_in(&passage.body, &mut named));
        // A `text` step above may have printed the agent's own change.
        named.extend(conversation.change.clone().map(value::change));
        let mut show_if_printed = |found| {
            if let Found::Change(change) = found
                && texts.iter().any(|text| text.contains(render::change(&change).trim()))
            {
                self.show(&change);
            }
        };
        named.iter().for_each(|value| visit(value, MOST_LEVELS, &mut show_if_printed));
    }

    fn named_in(self, expr: &Expr, named: &mut Vec<Value>) {
        for (_, input) in &expr.inputs {
            match input {
                Input::Place(place) => named.push(self.frame.value(place)),
                Input::Given(given) | Input::Item { value: given, .. } => self.named_in(given, named),
                _ => {}
            }
        }
    }

    fn show(self, change: &Arc<Change>) {
        self.note_assigned(Some(change));
        change.files.iter().for_each(|file| self.tell(Progress::Shown(file.clone())));
    }

    fn tell(self, progress: Progress) {
        self.site.outlet.send(Event::Progress(progress));
    }
}

enum Found {
    Change(Arc<Change>),
    File(Arc<ChangedFile>),
}

fn visit(found: &Value, levels: usize, each: &mut dyn FnMut(Found)) {
    if let Some(change) = value::as_change(found) {
        each(Found::Change(change));
    } else if let Some(file) = found.downcast_object() {
        each(Found::File(file));
    } else if levels > 0 {
        let items = value::is_list(found).then(|| found.try_iter().ok()).flatten().into_iter().flatten();
        items.chain(value::pairs(found).map(|(_, field)| field)).for_each(|part| visit(&part, levels - 1, each));
    }
}
