//! What the checker writes down as it goes: problems, and edits for the run time.

use std::collections::{BTreeMap, BTreeSet};

use super::Problem;
use super::rewrite::{Edit, Guard};
use super::source::Source;
use super::tree::Span;
use crate::language::syntax::Fault;
use crate::util::suggest;

/// A message, its hint and its kind.
type Complaint = (String, Option<String>, Fault);

/// A macro or an include is checked at each use, so notes are kept as sets.
#[derive(Default)]
pub struct Notes {
    /// The source that is being checked.
    pub file: usize,
    /// Whether the checked text yields a value of any type, and not a rendered text.
    pub is_expression: bool,
    /// Whether that value can be larger than all that it is made from.
    pub may_grow: bool,
    problems: BTreeMap<(usize, usize, usize), Complaint>,
    edits: BTreeMap<usize, BTreeSet<Edit>>,
}

impl Notes {
    pub fn problem(&mut self, span: &Span, message: impl Into<String>, hint: impl Into<Option<String>>) {
        self.named_problem(Fault::Other, span, message.into(), hint.into());
    }

    pub fn named_problem(&mut self, kind: Fault, span: &Span, message: String, hint: Option<String>) {
        self.problems.entry((self.file, span.start, span.end)).or_insert((message, hint, kind));
    }

    /// A problem with a name that is not among the `known`.
    pub fn unknown<S: AsRef<str>>(
        &mut self,
        span: &Span,
        message: String,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) {
        self.problem(span, message, suggest::hint(name, known));
    }

    pub fn edit(&mut self, edit: Edit) {
        self.edits.entry(self.file).or_default().insert(edit);
    }

    pub fn guard(&mut self, span: &Span, guard: Guard) {
        self.edit(Edit::Wrap { start: span.start, end: span.end, guard });
    }

    pub fn replace(&mut self, span: &Span, text: String) {
        self.edit(Edit::Replace { start: span.start, end: span.end, text });
    }

    pub fn edits(&self, file: usize) -> impl Iterator<Item = &Edit> {
        self.edits.get(&file).into_iter().flatten()
    }

    pub fn is_clean(&self) -> bool {
        self.problems.is_empty()
    }

    pub fn into_problems(self, sources: &[Source]) -> impl Iterator<Item = Problem> {
        self.problems.into_iter().map(|((file, start, end), (message, hint, kind))| Problem {
            file: sources[file].name.clone(),
            span: start..end,
            message,
            hint,
            kind,
        })
    }
}
