//! Blocks, and the steps that are the nodes of their DAGs.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use petgraph::graph::{DiGraph, node_index};

use super::{Expr, Passage};
use crate::language::compiler::{Effect, Signature};
use crate::language::expr::{Type, Value};
use crate::language::syntax::Span;
use crate::util::step_path::StepPath;

/// Steps that share a scope. A node's index is its place in written order, so every edge points down.
#[derive(Debug, Default)]
pub struct Block {
    pub graph: DiGraph<Step, ()>,
    pub yields: Yields,
}

/// The value of a block.
#[derive(Debug, Default)]
pub enum Yields {
    #[default]
    Nothing,
    /// The value of the last named step. There are several indexes if the arms of a `when` each declare that name.
    Last(Vec<usize>),
    /// A record with these keys, from these `result` steps.
    Results { keys: Vec<String>, steps: Vec<usize> },
}

impl Block {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.graph.node_weights()
    }

    pub fn step(&self, index: usize) -> &Step {
        &self.graph[node_index(index)]
    }

    /// Visits every step, including nested ones. A formation that several calls share is visited once.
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

#[derive(Debug)]
pub struct Step {
    /// The name as written, or the keyword if the step has no name.
    pub name: String,
    pub span: Span,
    pub guard: Option<Guard>,
    pub when: Option<Expr>,
    pub timeout: Option<Expr>,
    /// `continue`, or `none` for a failure that ends the run.
    pub on_fail: Option<Expr>,
    /// The step waits for every step above it, and every step below waits for it.
    pub is_fence: bool,
    /// The most far-reaching effect of the step and its nested steps.
    pub effect: Effect,
    pub kind: StepKind,
}

impl Step {
    pub fn body(&self) -> Option<&Block> {
        self.kind.body()
    }
}

/// The steps of a `when`, an `else` or a `confirm` belong to the enclosing block. Each runs only if the `when` or
/// `confirm` at the index `step` has the value `expects`.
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

impl StepKind {
    pub fn body(&self) -> Option<&Block> {
        match self {
            Self::Call(call) => Some(&call.body),
            Self::Each(each) => Some(&each.body),
            Self::Repeat(repeat) => Some(&repeat.body),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// There is nothing more to do.
    Stop,
    /// The command line is wrong.
    Reject,
    /// The work cannot be done.
    Fail,
}

#[derive(Clone, Debug)]
pub struct Agent {
    pub persona: Option<Expr>,
    pub lanes: Option<Expr>,
    /// `lane=` is a single lane rather than a list, so that lane's persona and model apply.
    pub has_one_lane: bool,
    /// The agent is skipped if none of its lanes matches a file.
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

/// A voter's only local is the item. A rule's locals are the item, each voter's choice, `count` and `majority`.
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
    /// The voter's step path, given its vote's. It has no indexes.
    pub fn path_in(&self, vote: &StepPath) -> StepPath {
        self.seats.as_ref().map_or(vote.clone(), |seats| vote.child(&seats.item)).child(&self.name)
    }
}

/// Repeats a voter for each item of `list`. The voter and `name` are in an inner block, whose local is that item.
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
    /// How many voters must give a correction. The expression has the same locals as the rules.
    pub needs: Option<Expr>,
}

impl Correction {
    /// The name of the field that keeps the uncorrected value.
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
    /// Whether any of the guarded steps publishes.
    pub publishes: bool,
    /// If the steps publish: the flags that the user must have typed for `assume=` to count.
    pub consent: Option<Consent>,
    pub preset: Option<Expr>,
    pub always_ask: bool,
    pub reply: Reply,
    /// The indexes of the guarded steps.
    pub body: Range<usize>,
}

/// The flags that the user must have typed before a `confirm` may publish without asking.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Consent {
    Flag(String),
    All(Vec<Consent>),
    /// An empty list means that the condition is never true.
    Any(Vec<Consent>),
}

impl Consent {
    pub fn is_given(&self, is_typed: &impl Fn(&str) -> bool) -> bool {
        match self {
            Self::Flag(flag) => is_typed(flag),
            Self::All(parts) => parts.iter().all(|part| part.is_given(is_typed)),
            Self::Any(parts) => parts.iter().any(|part| part.is_given(is_typed)),
        }
    }
}

/// What a `confirm` asks for. `L` is the list to pick from, as written or as checked.
#[derive(Debug)]
pub enum Reply<L = Expr> {
    YesOrNo,
    Text,
    One(L),
    Many(L),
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
    /// What the labels of steps call an item.
    pub item: String,
    pub filter: Option<Expr>,
    pub jobs: Option<Expr>,
    pub carries: Vec<Carry>,
    pub body: Block,
    /// Items run one at a time, because the body has a carry, a `break` or a fence.
    pub in_turn: bool,
}

/// The body's locals are `round`, `rounds`, then the carries.
#[derive(Debug)]
pub struct Repeat {
    pub max: Expr,
    /// Evaluated in a block inside the body. Its locals are the updated `rounds` and carries, then `result_keys`.
    pub until: Option<Expr>,
    pub result_keys: Vec<String>,
    pub carries: Vec<Carry>,
    pub body: Block,
}

#[derive(Debug)]
pub struct Carry {
    pub name: String,
    pub first: Expr,
    /// The type allows the value to nest deeper with each iteration, so the executor must check its size.
    pub may_deepen: bool,
}

impl Carry {
    pub const MAX_LEVELS: usize = 128;
    pub const MAX_VALUES: usize = 5_000_000;
}
