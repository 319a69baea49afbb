//! What the checker asks of the workflow around an expression.

use std::ops::Range;
use std::sync::Arc;

use minijinja::Value;

use super::{Facts, Type};
use crate::language::syntax::{Cursor, Source, Span};
use crate::review::Scale;

pub trait Scope {
    /// The type of `name`, given the `known` facts. A step that can be skipped has the type `T?`, or `T` if the facts
    /// show that it ran. If `field` is given, only that field is read, so a large record can leave out the rest.
    fn lookup(&self, name: &str, field: Option<&str>, known: &Facts) -> Option<Type>;

    /// Every name in scope, for hints and completion.
    fn names(&self) -> Vec<String>;

    /// Every scale of the program.
    fn scales(&self) -> Arc<[Arc<Scale>]>;

    /// In a vote's rules, the options that `count(OPTION)` takes. At run time, `count` must be bound to a function.
    fn options(&self) -> Option<Arc<[Value]>>;

    /// Loads `path`, which is relative to the include named `from`, or else to the checked text's own file. The result
    /// has the same name however its path is spelled.
    fn include(&self, path: &str, from: Option<&str>) -> Result<Arc<Source>, String>;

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

/// A name that an expression takes from its scope.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    pub name: String,
    /// The fields read as `name.field`, or `None` when the value is also used whole.
    pub fields: Option<Vec<String>>,
}
