//! The steps of a workflow that a test can name, so that a misspelt pattern is an error and not a check that cannot fail.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::pattern::Pattern;
use crate::language::compiler::program::{Block, StepKind};
use crate::language::compiler::{Effect, Program};
use crate::language::syntax::{Diagnostics, Name};
use crate::runtime::exec::COMMAND_QUESTIONS;
use crate::util::step_path::StepPath;

/// Nested formations multiply paths. Beyond this many, patterns are not checked.
const MAX_PATHS: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Agent,
    Action,
    Confirm,
}

#[derive(Default)]
pub struct KnownSteps {
    /// Paths without indexes, and the names of actions.
    paths: IndexSet<(Kind, StepPath)>,
    /// The valid values of `by=`: personas, lanes, and the names of agents.
    authors: BTreeSet<String>,
    visited: usize,
}

impl KnownSteps {
    pub fn of(program: &Program) -> Self {
        let mut known_steps = Self::default();
        program.commands.iter().for_each(|command| known_steps.add(&command.body, &StepPath::default()));
        let agents = known_steps.paths.iter().filter(|(kind, _)| *kind == Kind::Agent);
        let agents = agents.map(|(_, path)| path.name());
        let members = program.reviewers.values().map(|reviewer| reviewer.member.name.as_str());
        known_steps.authors = members.chain(agents).map(String::from).collect();
        known_steps
    }

    pub fn check_author(&self, Name { text, span }: &Name, diagnostics: &mut Diagnostics) {
        if self.visited <= MAX_PATHS && !self.authors.contains(text) {
            diagnostics.error(span, format!("there is no persona or lane `{text}`")).suggest(text, &self.authors);
        }
    }

    fn add(&mut self, block: &Block, outer: &StepPath) {
        for step in block.steps() {
            self.visited += 1;
            let path = outer.child(&step.name);
            match (&step.kind, step.body()) {
                _ if self.visited > MAX_PATHS => return,
                (_, Some(body)) => self.add(body, &path),
                (StepKind::Agent(_), _) => self.paths.extend([(Kind::Agent, path)]),
                (StepKind::Confirm(_), _) => self.paths.extend([(Kind::Confirm, path)]),
                (StepKind::Vote(vote), _) => {
                    self.paths.extend(vote.voters.iter().map(|voter| (Kind::Agent, voter.path_in(&path))));
                }
                (StepKind::Action(action), _) => {
                    let name = action.signature.name;
                    let questions = COMMAND_QUESTIONS.iter().filter(|_| action.signature.effect == Effect::Run);
                    self.paths.extend(questions.map(|question| (Kind::Confirm, (*question).into())));
                    self.paths.extend([(Kind::Action, path), (Kind::Action, name.into())]);
                }
                _ => {}
            }
        }
    }

    pub fn check(&self, kind: Kind, pattern: &Pattern, diagnostics: &mut Diagnostics) {
        let paths = || self.paths.iter().filter(|(known, _)| *known == kind).map(|(_, path)| path);
        if self.visited > MAX_PATHS || paths().any(|path| pattern.may_match(path)) {
            return;
        }
        let noun = match kind {
            Kind::Agent => "agent or voter",
            Kind::Action => "action",
            Kind::Confirm => "`confirm`",
        };
        let names: IndexSet<&str> = match pattern.text.contains('/') {
            true => paths().map(StepPath::as_str).collect(),
            false => paths().map(StepPath::name).collect(),
        };
        let message = format!("`{}` matches no {noun} of the workflow", pattern.text);
        let diagnostic = diagnostics.error(&pattern.span, message);
        diagnostic.suggest(&pattern.text, names);
        // A recording writes every path in full, from the root.
        if pattern.text.starts_with('/') {
            let again = "if this test is a recording, its workflow has changed since: delete the file, and record it \
                         again with `moot run WORKFLOW --record FILE`";
            let hint = diagnostic.hint.take().filter(|hint| hint.starts_with("did you mean"));
            diagnostic.hint(hint.map_or(again.into(), |hint| format!("{hint} Or, {again}")));
        }
    }
}
