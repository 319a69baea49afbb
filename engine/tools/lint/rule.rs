//! What a lint rule consists of.

use super::subject::Subject;
use crate::language::syntax::{DiagnosticKind, Diagnostics};
use crate::review::Level;

pub struct Rule {
    pub name: &'static str,
    /// One line that says what the rule finds.
    pub about: &'static str,
    /// Why that matters, and which cases the rule ignores.
    pub why: &'static str,
    /// A diff from a whole file that breaks this rule and no other, to one that breaks none. A test checks both files.
    pub(super) example: &'static str,
    pub(super) check: Check,
}

pub enum Check {
    /// The compiler finds the mistake and reports it with this kind. The workflow cannot run.
    Compiler(DiagnosticKind),
    /// This function finds the mistake in a workflow that compiles.
    Warning(fn(&Subject, &mut Diagnostics)),
}

impl Rule {
    /// Whether the configuration or a directive can set the rule's level.
    pub(super) fn is_adjustable(&self) -> bool {
        matches!(self.check, Check::Warning(_))
    }

    pub(super) fn default_level(&self) -> Level {
        if self.is_adjustable() { Level::Warning } else { Level::Error }
    }

    /// The rule's page in Markdown.
    pub fn page(&self) -> String {
        let Self { name, about, why, .. } = self;
        let invalid = self.example_without('+');
        let valid = self.example_without('-');
        let level = if self.is_adjustable() { "A warning by default." } else { "Always an error." };
        format!("## {name}\n\n{about} {level}\n\n{why}\n\n```kdl invalid{invalid}```\n\nInstead:\n\n```kdl{valid}```\n")
    }

    /// One side of the example: the lines that lack this mark, each without its first column.
    fn example_without(&self, mark: char) -> String {
        let lines = self.example.lines().filter(|line| !line.starts_with(mark));
        lines.flat_map(|line| [line.get(1..).unwrap_or_default(), "\n"]).collect()
    }
}
