//! Checks an expression or a template against the names in scope, and compiles it.

use std::ops::Range;
use std::sync::Arc;

use minijinja::Value;

use super::Type;
use crate::review::Scale;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `a and b`, or `$a.b`.
    Expression,
    /// Text with holes. One hole alone, or `$a.b`, keeps its value's type.
    Text,
    /// A file's text, which always renders to a string.
    Template,
}

/// What the surrounding workflow gives an expression.
pub trait Scope {
    /// The type of `name` where `known` holds: a step that could be skipped is `T` where it is known to have run.
    fn lookup(&self, name: &str, known: &Facts) -> Option<Type>;

    /// For hints.
    fn names(&self) -> Vec<String>;

    /// Every scale of the program.
    fn scales(&self) -> Arc<[Arc<Scale>]>;

    /// In a vote's rules, the options that `count(OPTION)` takes. At run time the name `count` is given a function.
    fn options(&self) -> Option<Arc<[Value]>>;

    /// Loads `path` as named by the include `from`, or by the checked source itself.
    fn include(&self, path: &str, from: Option<&Include>) -> Result<Include, String>;
}

/// A template that another includes or imports.
#[derive(Clone, Debug)]
pub struct Include {
    /// The same for every spelling of one file's path.
    pub name: Arc<str>,
    pub text: Arc<str>,
}

#[derive(Debug)]
pub struct Checked {
    /// `any` after a problem, so that one mistake is reported once.
    pub ty: Type,
    /// The names taken from the scope, each once.
    pub uses: Vec<Use>,
    /// What is newly known where the value is true, and where it is false.
    pub if_true: Facts,
    pub if_false: Facts,
    pub logic: Logic,
    /// The value, where it uses no name.
    pub constant: Option<Value>,
    pub problems: Vec<Problem>,
    pub compiled: Compiled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    pub name: String,
    /// The fields read as `name.field`, or `None` when the value is also used whole.
    pub fields: Option<Vec<String>>,
}

/// An expression as far as `and`, `or` and plain paths go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Logic {
    And(Box<Logic>, Box<Logic>),
    Or(Box<Logic>, Box<Logic>),
    /// `a.b.c`
    Path(Vec<String>),
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The include that it is in, or `None` for the checked source itself.
    pub file: Option<Arc<str>>,
    /// Byte offsets.
    pub span: Range<usize>,
    pub message: String,
    pub hint: Option<String>,
}

/// Conditions known to hold at some place in a workflow. Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {}

impl Facts {
    /// That the value called `name` is true.
    pub fn truth_of(_name: &str) -> Self {
        unimplemented!()
    }

    pub fn and(&self, _more: &Self) -> Self {
        unimplemented!()
    }

    pub fn implies(&self, _others: &Self) -> bool {
        unimplemented!()
    }

    /// Without what mentions `name`, which now means something else.
    pub fn forgetting(&self, _name: &str) -> Self {
        unimplemented!()
    }
}

/// A checked expression or template, ready to run. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Compiled {}

impl Compiled {
    /// Runs strict and with fuel. `names` holds a value for each [`Use`]. Never yields `undefined`, however nested.
    pub fn evaluate(&self, _names: Vec<(Arc<str>, Value)>) -> Result<Value, EvalError> {
        unimplemented!()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct EvalError {
    pub message: String,
    pub file: Option<Arc<str>>,
    pub span: Option<Range<usize>>,
}

pub fn check(_source: &str, _syntax: Syntax, _scope: &dyn Scope, _known: &Facts) -> Checked {
    unimplemented!()
}
