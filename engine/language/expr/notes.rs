//! What the checker records as it goes: problems for the user, edits to the text that will run, and inferred types.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ptr;
use std::sync::Arc;

use super::Type;
use super::parser::tree::{Expr, Span};
use super::rewrite::{Edit, Wrapper};
use crate::language::syntax::DiagnosticKind;
use crate::util::suggest;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Problem {
    /// The name of the include that has the problem, or `None` for the checked text itself.
    pub file: Option<Arc<str>>,
    pub span: Span,
    pub message: String,
    pub hint: Option<String>,
    pub kind: DiagnosticKind,
}

/// A macro or an include is checked at each use, so problems and edits are kept without duplicates.
#[derive(Default)]
pub struct Notes {
    /// The index of the source that is being checked. New problems and edits belong to it.
    pub file: usize,
    /// By source, start and end. Only the first problem at a place is kept.
    problems: BTreeMap<(usize, usize, usize), Problem>,
    edits: BTreeMap<usize, BTreeSet<Edit>>,
    /// By source and address. An expression that is checked several times keeps its last type.
    types: HashMap<(usize, *const Expr), Type>,
}

impl Notes {
    pub fn problem(&mut self, span: &Span, message: impl Into<String>, hint: impl Into<Option<String>>) {
        self.problem_of_kind(DiagnosticKind::Other, span, message.into(), hint.into());
    }

    pub fn problem_of_kind(&mut self, kind: DiagnosticKind, span: &Span, message: String, hint: Option<String>) {
        let problem = Problem { file: None, span: span.clone(), message, hint, kind };
        self.problems.entry((self.file, span.start, span.end)).or_insert(problem);
    }

    /// Reports a `name` that is not among the `known` ones, and suggests the closest.
    pub fn unknown(&mut self, span: &Span, message: String, name: &str, known: impl IntoIterator<Item: AsRef<str>>) {
        self.problem(span, message, suggest::hint(name, known));
    }

    pub fn wrap(&mut self, span: &Span, wrapper: Wrapper) {
        self.edits.entry(self.file).or_default().extend(Edit::wrap(span, wrapper));
    }

    pub fn replace(&mut self, span: &Span, text: String) {
        self.edits.entry(self.file).or_default().insert(Edit::replace(span, text));
    }

    pub fn edits(&self, file: usize) -> impl Iterator<Item = &Edit> {
        self.edits.get(&file).into_iter().flatten()
    }

    pub fn set_type(&mut self, expr: &Expr, ty: Type) {
        self.types.insert((self.file, ptr::from_ref(expr)), ty);
    }

    pub fn type_of(&self, file: usize, expr: &Expr) -> Option<&Type> {
        self.types.get(&(file, ptr::from_ref(expr)))
    }

    pub fn has_problems(&self) -> bool {
        !self.problems.is_empty()
    }

    /// `file_name` gives the name of the source with an index.
    pub fn into_problems(self, file_name: impl Fn(usize) -> Option<Arc<str>>) -> impl Iterator<Item = Problem> {
        self.problems.into_iter().map(move |((file, ..), problem)| Problem { file: file_name(file), ..problem })
    }
}
