//! One problem that lint reports.

use miette::Severity;

use super::rule::Rule;
use super::rules;
use crate::language::syntax::{Diagnostic, Fix, Span};
use crate::review::Level;

#[derive(Clone, Debug)]
pub struct Finding {
    /// The rule's name, which `--explain` takes.
    pub rule: &'static str,
    pub level: Level,
    /// May be in a file that the checked file names.
    pub span: Span,
    pub message: String,
    pub hint: Option<String>,
    pub fix: Option<Fix>,
}

impl Finding {
    /// The finding for a compile error.
    pub fn of_error(error: &Diagnostic) -> Self {
        Self::new(rules::for_error(error.kind), Level::Error, error)
    }

    pub(super) fn new(rule: &Rule, level: Level, diagnostic: &Diagnostic) -> Self {
        let Diagnostic { span, message, hint, fix, .. } = diagnostic.clone();
        Self { rule: rule.name, level, span, message, hint, fix: fix.map(|fix| *fix) }
    }

    fn key(&self) -> (&str, usize, &str) {
        (&self.span.source.name, self.span.range.start, &self.message)
    }

    /// Renders `warning[RULE]: …` above the source line.
    pub fn render(&self, color: bool) -> String {
        let severity = if self.level == Level::Error { Severity::Error } else { Severity::Warning };
        let rule = if self.rule == rules::COMPILE_ERROR.name { String::new() } else { format!("[{}]", self.rule) };
        let diagnostic = Diagnostic::new(self.span.clone(), self.message.clone(), self.hint.clone());
        diagnostic.render_as(&format!("{}{rule}", self.level.name()), severity, color)
    }
}

/// Sorts findings by file and position, and removes duplicates.
pub fn in_order(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by(|a, b| a.key().cmp(&b.key()));
    findings.dedup_by(|a, b| a.key() == b.key());
    findings
}
