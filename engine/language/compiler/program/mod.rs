//! The compiler's output: a checked program, which is the only thing that the executor accepts.

mod expr;
mod place;
mod step;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

pub use expr::{Expr, Input, Passage, duration};
pub use place::{Fallible, Place, Slot};
pub use step::{
    Action, Agent, Block, Call, Carry, Confirm, Consent, Correction, Each, Ending, Guard, Repeat, Reply, Rule,
    RuleKind, Seats, Step, StepKind, Vote, Voter, Yields,
};

use crate::language::expr::{Member, Role, Type, Value};
use crate::language::syntax::{Source, Span};
use crate::review::Scale;

#[derive(Debug)]
pub struct Program {
    pub name: String,
    pub about: Option<String>,
    /// A workflow that declares no command has a single one without a name.
    pub commands: Vec<Command>,
    pub aliases: Vec<(String, Vec<String>)>,
    pub reviewers: HashMap<(Role, String), Reviewer>,
    pub scales: Arc<[Arc<Scale>]>,
    /// Every file that the program was compiled from, the root first.
    pub sources: Vec<Arc<Source>>,
}

#[derive(Debug)]
pub struct Command {
    pub name: Option<String>,
    pub about: Option<String>,
    pub is_default: bool,
    /// The workflow's shared args and flags, then the command's own.
    pub parameters: Vec<Parameter>,
    /// The workflow's shared steps, then the command's own.
    pub body: Block,
    /// The possible values of the result's `verdict`, worst first. Empty if they are not known.
    pub verdicts: Vec<Value>,
    pub has_findings: bool,
    /// The args and flags that decide whether something is run, edited, committed or published.
    pub effect_switches: BTreeSet<String>,
}

/// An `arg` or a `flag`.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// The name on the command line.
    pub name: String,
    /// The name of its field in `args`.
    pub key: String,
    pub span: Span,
    pub is_flag: bool,
    pub ty: Type,
    /// `None` for a required arg.
    pub default: Option<Value>,
    pub help: Option<String>,
    /// The environment variable that sets its default.
    pub env: Option<String>,
    /// The user gives a path, and the value is that file's text.
    pub is_file: bool,
    /// The file that is read, if it exists, when the user gives no path.
    pub default_file: Option<String>,
    /// If set, the flag needs no value. It takes the following words for as long as they match this pattern.
    pub optional_values: Option<regex::Regex>,
    pub min: Option<usize>,
    pub max: Option<usize>,
}

/// A persona or a lane, with the settings and prompts that it adds to an agent.
#[derive(Clone, Debug)]
pub struct Reviewer {
    pub member: Arc<Member>,
    pub effort: Option<Value>,
    pub tools: Option<Value>,
    pub prompts: Vec<Passage>,
}
