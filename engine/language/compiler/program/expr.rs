//! Expressions with their names resolved.

use std::sync::Arc;
use std::time::Duration;

use super::{Fallible, Place};
use crate::language::expr::{Compiled, TextSource, Type, Value};
use crate::language::syntax::Span;

#[derive(Clone, Debug)]
pub struct Expr {
    /// `None` for a constant, whose value is then the only input.
    pub code: Option<Compiled>,
    pub inputs: Vec<(Arc<str>, Input)>,
    /// The parts of the inputs whose text can appear in the value.
    pub text_sources: Arc<[TextSource]>,
    pub span: Span,
    /// A type that the checker could not prove, so the value is checked against it at run time.
    pub conform: Option<Type>,
    /// A value that is not a list is wrapped in one.
    pub wraps: bool,
    /// Inside a `confirm`: the value is known before the question is asked.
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
    /// The coverage of these steps.
    Coverage(Fallible),
    /// A property given with a template, or a part of a data block.
    Given(Box<Expr>),
    /// A list item with a condition: `[value]` if the condition holds, or else `[]`.
    Item {
        when: Box<Expr>,
        value: Box<Expr>,
    },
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
        Self { code: None, inputs, text_sources: Arc::default(), span, conform: None, wraps: false, is_settled: true }
    }

    pub fn as_constant(&self) -> Option<&Value> {
        match (&self.code, self.inputs.as_slice()) {
            (None, [(_, Input::Constant(value))]) => Some(value),
            _ => None,
        }
    }
}

/// Parses a `timeout=`: seconds, or text such as `500ms`, `90s`, `5m` or `1h 30m`.
pub fn duration(value: &Value) -> Option<Duration> {
    let text = value.to_string();
    let duration = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok()?,
        Err(_) => text.parse::<jiff::SignedDuration>().ok()?.try_into().ok()?,
    };
    Some(duration).filter(|duration| !duration.is_zero())
}
