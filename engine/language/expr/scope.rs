//! What the checker asks of the workflow around an expression.

use std::ops::Range;
use std::sync::Arc;

use minijinja::Value;

use super::{Facts, Type};
use crate::language::syntax::{Cursor, Span};
use crate::review::Scale;

pub trait Scope {
    /// The type of `name`, given the `known` facts. A step that can be skipped has the type `T?`, or `T` if the facts
    /// show that it ran.
    fn lookup(&self, name: &str, known: &Facts) -> Option<Type>;

    /// Like [`Self::lookup`] when only `field` is read, so that a name with very many fields can leave out the others.
    fn lookup_field(&self, name: &str, _field: &str, known: &Facts) -> Option<Type> {
        self.lookup(name, known)
    }

    /// Every name in scope, for hints and completion.
    fn names(&self) -> Vec<String>;

    /// Every scale of the program.
    fn scales(&self) -> Arc<[Arc<Scale>]>;

    /// In a vote's rules, the options that `count(OPTION)` takes. At run time, `count` must be bound to a function.
    fn options(&self) -> Option<Arc<[Value]>>;

    /// Loads `path`, which is relative to the include `from`, or else to the checked text's own file.
    fn include(&self, path: &str, from: Option<&Include>) -> Result<Include, String>;

    /// Present when the language server wants to know what could stand at its cursor.
    fn editor(&self) -> Option<(&dyn Editor, &Cursor)> {
        None
    }
}

/// The source locations that completion, hover and go-to-definition need.
pub trait Editor {
    /// Maps a byte range of an include, or of the checked text itself, to a span of its file.
    fn locate(&self, include: Option<&str>, range: Range<usize>) -> Option<Span>;

    /// Where the field `name` of `owner` is declared; without an owner, where the scope's `name` is.
    fn declared(&self, owner: Option<&Type>, name: &str) -> Option<Span>;
}

/// A template that another includes or imports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Include {
    /// The file's name, which is the same however its path is spelled.
    pub name: Arc<str>,
    pub text: Arc<str>,
}

/// A name that an expression takes from its scope.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    pub name: String,
    /// The fields read as `name.field`, or `None` when the value is also used whole.
    pub fields: Option<Vec<String>>,
}
