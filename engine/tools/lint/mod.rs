//! What is wrong with a workflow: what keeps it from compiling, and what compiles but is probably not meant.

mod condition;
mod directive;
mod fix;
pub mod formats;
#[cfg(test)]
mod fuzz;
mod rules;
mod subject;
mod taint;

use std::sync::Arc;

use miette::Severity;

pub use self::fix::fixed;
pub use self::rules::{Rule, check_levels, reference};
use self::subject::Subject;
use crate::external::config::LintLevel;
pub use crate::external::config::LintLevels as Levels;
use crate::language::compiler::{self, Catalog, Files, Remembered};
use crate::language::syntax::{Diagnostic, Diagnostics, Fix, Source, Span};
use crate::review::Level;

#[derive(Clone, Debug)]
pub struct Finding {
    /// The stable name that `--explain` takes.
    pub rule: &'static str,
    pub level: Level,
    /// In the file that was checked, or in one that it names.
    pub span: Span,
    pub message: String,
    pub hint: Option<String>,
    pub fix: Option<Fix>,
}

/// All findings in a file and those that it names, by file and position. What is allowed is left out.
///
/// A file that does not compile gets only its errors, since the rules could not tell what it means.
pub fn check(source: Arc<Source>, files: &dyn Files, catalog: &Catalog, levels: &Levels) -> Vec<Finding> {
    let files = Remembered::new(files);
    let analysis = match compiler::analyse(source.clone(), &files, catalog) {
        Ok(analysis) => analysis,
        Err(mistakes) => return mistakes.iter().map(Finding::of_mistake).collect(),
    };
    let subject = Subject::new(source, &analysis, &files);
    let mut findings = Vec::new();
    for (rule, check) in rules::warnings() {
        let mut found = Diagnostics::default();
        check(&subject, &mut found);
        for diagnostic in found.iter().filter(|found| subject.is_own(&found.span.source)) {
            let level = match subject.directives.level(rule.name, &diagnostic.span).or(levels.of(rule.name)) {
                Some(LintLevel::Allow) => continue,
                Some(LintLevel::Warn) | None => Level::Warning,
                Some(LintLevel::Deny) => Level::Error,
            };
            findings.push(Finding::new(rule, level, diagnostic));
        }
    }
    rules::mask_secrets(&mut findings);
    in_order(findings)
}

/// By file and position, and each once.
pub fn in_order(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by(|a, b| a.key().cmp(&b.key()));
    findings.dedup_by(|a, b| a.key() == b.key());
    findings
}

impl Finding {
    pub fn of_mistake(mistake: &Diagnostic) -> Self {
        Self::new(Rule::of_mistake(mistake.kind), Level::Error, mistake)
    }

    fn new(rule: &Rule, level: Level, diagnostic: &Diagnostic) -> Self {
        let Diagnostic { span, message, hint, fix, .. } = diagnostic.clone();
        Self { rule: rule.name, level, span, message, hint, fix: fix.map(|fix| *fix) }
    }

    fn key(&self) -> (&str, usize, &str) {
        (&self.span.source.name, self.span.range.start, &self.message)
    }

    /// `warning[RULE]: …` over the line of source that it is about.
    pub fn render(&self, color: bool) -> String {
        let severity = if self.level == Level::Error { Severity::Error } else { Severity::Warning };
        let rule = if self.rule == rules::COMPILE_ERROR.name { String::new() } else { format!("[{}]", self.rule) };
        let diagnostic = Diagnostic::new(self.span.clone(), self.message.clone(), self.hint.clone());
        diagnostic.render_as(&format!("{}{rule}", self.level.name()), severity, color)
    }
}
