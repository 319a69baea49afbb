//! A checked program: the only thing that the executor accepts.

mod consent;
mod expr;
mod fallible;
mod step;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

pub use consent::Consent;
pub use expr::{Expr, Input, Passage, Place, Slot, duration};
pub use fallible::Fallible;
use petgraph::graph::DiGraph;
pub use step::{
    Action, Agent, Call, Carry, Confirm, Correction, Each, Ending, Guard, Repeat, Reply, Rule, RuleKind, Seats, Step,
    StepKind, Vote, Voter,
};

use super::Effect;
use crate::language::expr::{Member, Role, Type, Value};
use crate::language::syntax::{Source, Span};
use crate::review::Scale;

#[derive(Debug)]
pub struct Program {
    pub name: String,
    pub about: Option<String>,
    /// A workflow that declares no command has one without a name.
    pub commands: Vec<Command>,
    pub aliases: Vec<(String, Vec<String>)>,
    pub reviewers: HashMap<(Role, String), Reviewer>,
    pub scales: Arc<[Arc<Scale>]>,
    /// Every file that it was compiled from, the root first.
    pub sources: Vec<Arc<Source>>,
}

#[derive(Debug)]
pub struct Command {
    pub name: Option<String>,
    pub about: Option<String>,
    pub is_default: bool,
    /// The workflow's, then its own.
    pub parameters: Vec<Parameter>,
    /// The workflow's steps, then its own.
    pub body: Block,
    /// The values that its `verdict` can have, worst first, where they are known.
    pub verdicts: Vec<Value>,
    pub has_findings: bool,
    /// The args and flags that decide whether something is run, edited, committed or published.
    pub effect_switches: BTreeSet<String>,
}

/// An `arg` or a `flag`.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// As the command line spells it.
    pub name: String,
    /// Its field in `args`.
    pub key: String,
    pub span: Span,
    pub is_flag: bool,
    pub ty: Type,
    /// `None` when it is required.
    pub default: Option<Value>,
    pub help: Option<String>,
    /// The environment variable that sets its default.
    pub env: Option<String>,
    /// It is given a path, and its value is that file's text.
    pub is_file: bool,
    /// The file that is read, if it exists, when nothing names one.
    pub default_file: Option<String>,
    /// The flag may stand alone. The words after it are its values for as long as they match this.
    pub optional_values: Option<regex::Regex>,
    pub min: Option<usize>,
    pub max: Option<usize>,
}

/// A persona or a lane, with what it adds to an agent.
#[derive(Clone, Debug)]
pub struct Reviewer {
    pub member: Arc<Member>,
    pub effort: Option<Value>,
    pub tools: Option<Value>,
    pub prompts: Vec<Passage>,
}

/// Steps that share a scope. A node's index is its place in written order, so every edge points down.
#[derive(Debug, Default)]
pub struct Block {
    pub graph: DiGraph<Step, ()>,
    pub yields: Yields,
}

#[derive(Debug, Default)]
pub enum Yields {
    #[default]
    Nothing,
    /// Its last named step. There are several when both arms of a `when` define it.
    Last(Vec<usize>),
    /// A record with these keys, from these `result` steps.
    Results { keys: Vec<String>, steps: Vec<usize> },
}

impl Block {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.graph.node_weights()
    }

    pub fn step(&self, index: usize) -> &Step {
        &self.graph[petgraph::graph::node_index(index)]
    }

    /// Visits every step in it, however deep. A formation that several calls share is visited once.
    pub fn visit<'b>(&'b self, visit: &mut dyn FnMut(&'b Step)) {
        let mut blocks = vec![self];
        let mut seen = HashSet::new();
        while let Some(block) = blocks.pop() {
            for step in block.steps() {
                visit(step);
                blocks.extend(step.body().filter(|body| seen.insert(std::ptr::from_ref(*body))));
            }
        }
    }

    pub fn holds_fence(&self) -> bool {
        self.steps().any(|step| step.is_fence)
    }

    pub fn effect(&self) -> Effect {
        self.steps().map(|step| step.effect).max().unwrap_or(Effect::Read)
    }
}
