//! The nodes of a block's DAG.

use std::ops::Range;
use std::sync::Arc;

use super::{Block, Consent, Expr, Passage};
use crate::language::compiler::{Effect, Signature};
use crate::language::expr::{Type, Value};
use crate::language::syntax::Span;
use crate::util::step_path::StepPath;

#[derive(Debug)]
pub struct Step {
    /// As written; the keyword for a step that has none.
    pub name: String,
    pub span: Span,
    pub guard: Option<Guard>,
    pub when: Option<Expr>,
    pub timeout: Option<Expr>,
    /// `continue`, or `none` for a failure that ends the run.
    pub on_fail: Option<Expr>,
    /// It waits for all above it, and holds all below.
    pub is_fence: bool,
    /// The widest of anything in it.
    pub effect: Effect,
    pub kind: StepKind,
}

impl Step {
    pub fn body(&self) -> Option<&Block> {
        match &self.kind {
            StepKind::Call(call) => Some(&call.body),
            StepKind::Each(each) => Some(&each.body),
            StepKind::Repeat(repeat) => Some(&repeat.body),
            _ => None,
        }
    }
}

/// The steps of a `when`, an `else` or a `confirm` stand in the block around it, each guarded by its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    pub step: usize,
    pub expects: bool,
}

#[derive(Debug)]
pub enum StepKind {
    Agent(Box<Agent>),
    Vote(Box<Vote>),
    Confirm(Box<Confirm>),
    Gate { cases: Vec<(Value, Expr)>, otherwise: Value },
    Action(Action),
    Call(Call),
    Let(Expr),
    Text(Expr),
    Print { text: Expr, is_closing: bool },
    Each(Box<Each>),
    Repeat(Box<Repeat>),
    Break { reason: String },
    When(Expr),
    Result(Vec<(String, Expr)>),
    End(Ending, Option<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Nothing more to do.
    Stop,
    /// Wrong usage.
    Reject,
    /// It cannot be done.
    Fail,
}

#[derive(Clone, Debug)]
pub struct Agent {
    pub persona: Option<Expr>,
    pub lanes: Option<Expr>,
    /// `lane=` is one lane, whose persona and model apply, and not a list.
    pub has_one_lane: bool,
    /// With none of its lanes matching a file, there is nothing to ask.
    pub needs_lane: bool,
    pub model: Option<Expr>,
    pub effort: Option<Expr>,
    pub change: Option<Expr>,
    pub tools: Option<Expr>,
    /// The files that `tools=edit` may touch.
    pub paths: Option<Expr>,
    pub retries: Option<Expr>,
    pub returns: Option<Type>,
    pub evidence: Vec<Passage>,
    pub prompts: Vec<Passage>,
    pub test_answer: Option<Expr>,
}

impl Agent {
    pub fn edits(&self) -> bool {
        self.tools.as_ref().and_then(Expr::as_constant).is_some_and(|tools| tools.as_str() == Some("edit"))
    }
}

/// Voters run with the item as their one local. Rules have the item, each voter's choice, `count` and
/// `majority`.
#[derive(Debug)]
pub struct Vote {
    pub list: Expr,
    pub item: String,
    pub label: Option<Expr>,
    pub options: Vec<String>,
    pub cite: Option<String>,
    pub voters: Vec<Voter>,
    pub rules: Vec<Rule>,
    pub corrections: Vec<Correction>,
}

#[derive(Debug)]
pub struct Voter {
    pub name: String,
    pub agent: Agent,
    pub timeout: Option<Expr>,
    pub seats: Option<Seats>,
}

impl Voter {
    /// Below its vote, without indexes.
    pub fn path_in(&self, vote: &StepPath) -> StepPath {
        self.seats.as_ref().map_or(vote.clone(), |seats| vote.child(&seats.item)).child(&self.name)
    }
}

/// A voter for each item of a list. All but `list` stands in a further block, whose local is that item.
#[derive(Debug)]
pub struct Seats {
    pub list: Expr,
    pub item: String,
    pub name: Option<Expr>,
}

/// A field of the item for which voters may give another value.
#[derive(Debug)]
pub struct Correction {
    pub field: String,
    /// Text, a scale or a `one-of`.
    pub ty: Type,
    /// How many voters it takes. It stands among the rules.
    pub needs: Option<Expr>,
}

impl Correction {
    /// The field that keeps the first value.
    pub fn original(&self) -> String {
        format!("original_{}", self.field)
    }
}

#[derive(Debug)]
pub struct Rule {
    pub kind: RuleKind,
    pub when: Expr,
}

#[derive(Debug)]
pub enum RuleKind {
    Drop,
    /// `ty` is a scale or a `one-of`.
    Lower {
        field: String,
        ty: Type,
    },
    Mark(String),
}

#[derive(Debug)]
pub struct Confirm {
    pub ask: Option<Expr>,
    pub yes: Option<Expr>,
    pub no: Option<Expr>,
    pub assume: Option<Expr>,
    /// Whether any of its steps does.
    pub publishes: bool,
    /// Where its steps publish: what `assume=` counts for nothing without.
    pub consent: Option<Consent>,
    pub preset: Option<Expr>,
    pub always_ask: bool,
    pub reply: Reply,
    /// The steps that it guards.
    pub body: Range<usize>,
}

#[derive(Debug)]
pub enum Reply {
    YesOrNo,
    Text,
    One(Expr),
    Many(Expr),
}

#[derive(Debug)]
pub struct Action {
    pub signature: Arc<Signature>,
    pub inputs: Vec<(String, Expr)>,
}

/// The inputs are the body's locals. The body sees nothing of its caller.
#[derive(Debug)]
pub struct Call {
    pub formation: String,
    pub inputs: Vec<Expr>,
    pub body: Arc<Block>,
}

/// The body's locals are the item, its index, then the carries.
#[derive(Debug)]
pub struct Each {
    pub list: Expr,
    pub filter: Option<Expr>,
    pub jobs: Option<Expr>,
    pub carries: Vec<Carry>,
    pub body: Block,
    /// One item at a time: it has a carry, a `break` or a fence.
    pub in_turn: bool,
}

/// The body's locals are `round`, `rounds`, then the carries.
#[derive(Debug)]
pub struct Repeat {
    pub max: Expr,
    /// Stands in a block inside the body, whose locals are `rounds`, the carries, then `result_keys`, all updated.
    pub until: Option<Expr>,
    pub result_keys: Vec<String>,
    pub carries: Vec<Carry>,
    pub body: Block,
}

#[derive(Debug)]
pub struct Carry {
    pub name: String,
    pub first: Expr,
    /// Its type does not rule out that it nests deeper with each turn, so the run must look.
    pub may_deepen: bool,
}

impl Carry {
    pub const MAX_LEVELS: usize = 128;
    pub const MAX_VALUES: usize = 5_000_000;
}
