//! Expressions with their names resolved.

use std::sync::Arc;
use std::time::Duration;

use super::Fallible;
use crate::language::expr::{Compiled, Quote, Type, Value};
use crate::language::syntax::Span;

#[derive(Clone, Debug)]
pub struct Expr {
    /// `None` for a constant, which is its one input.
    pub code: Option<Compiled>,
    pub inputs: Vec<(Arc<str>, Input)>,
    /// The parts of its inputs whose text can turn up in its value.
    pub quotes: Arc<[Quote]>,
    pub span: Span,
    /// What the checker could not prove of its value, and so is checked when it runs.
    pub conform: Option<Type>,
    /// A single value stands for a list of it.
    pub wraps: bool,
    /// Inside a `confirm`: its value is known before the question is asked.
    pub is_settled: bool,
}

/// Where the value of a name comes from.
#[derive(Clone, Debug)]
pub enum Input {
    Constant(Value),
    Args,
    Run,
    Place(Place),
    /// The gaps, or the errors, of these named steps.
    Gaps(Fallible),
    Errors(Fallible),
    /// What these steps have covered.
    Coverage(Fallible),
    /// A property given with a template, or a part of a block.
    Given(Box<Expr>),
    /// A `-` with a condition: a list of its value, or an empty one.
    Item {
        when: Box<Expr>,
        value: Box<Expr>,
    },
}

#[derive(Clone, Debug)]
pub struct Place {
    /// How many blocks out from the expression.
    pub up: usize,
    pub slot: Slot,
}

#[derive(Clone, Debug)]
pub enum Slot {
    /// A value that the block starts with: an input, an item, a carry.
    Local(usize),
    /// Whichever of these steps ran.
    Steps(Vec<usize>),
}

/// A `prompt` or an `evidence`.
#[derive(Clone, Debug)]
pub struct Passage {
    pub when: Option<Expr>,
    pub body: Expr,
    pub label: Option<String>,
}

impl Expr {
    pub fn constant(value: Value, span: Span) -> Self {
        let inputs = vec![(Arc::default(), Input::Constant(value))];
        Self { code: None, inputs, quotes: Arc::default(), span, conform: None, wraps: false, is_settled: true }
    }

    pub fn as_constant(&self) -> Option<&Value> {
        match (&self.code, self.inputs.as_slice()) {
            (None, [(_, Input::Constant(value))]) => Some(value),
            _ => None,
        }
    }
}

/// A `timeout=`: seconds, or text such as `500ms`, `90s`, `5m` or `1h 30m`.
pub fn duration(value: &Value) -> Option<Duration> {
    let text = value.to_string();
    let duration = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok()?,
        Err(_) => text.parse::<jiff::SignedDuration>().ok()?.try_into().ok()?,
    };
    Some(duration).filter(|duration| !duration.is_zero())
}
