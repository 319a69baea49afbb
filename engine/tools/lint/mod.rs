//! `moot lint`: reports a workflow's compile errors, and code that compiles but is probably a mistake.

mod condition;
mod directive;
mod finding;
mod fix;
pub mod formats;
#[cfg(test)]
mod fuzz;
mod rule;
mod rules;
mod subject;
mod taint;

use std::collections::HashMap;
use std::sync::Arc;

use self::directive::Directives;
pub use self::finding::{Finding, in_order};
pub use self::fix::fixed;
use self::rule::Check;
pub use self::rule::Rule;
pub use self::rules::{check_levels, reference, rule_named, rule_names};
use self::subject::Subject;
use crate::external::config::LintLevel;
pub use crate::external::config::LintLevels as Levels;
use crate::language::compiler::{self, Cache, Catalog, Files};
use crate::language::syntax::{Diagnostics, Source};
use crate::review::Level;

/// The findings in a file and in the files that it names, sorted by file and position. Allowed ones are left out.
///
/// A file that does not compile gets only its errors, because the rules need a checked program.
pub fn check(
    source: Arc<Source>,
    files: &dyn Files,
    cache: &Cache,
    catalog: &Catalog,
    levels: &Levels,
) -> Vec<Finding> {
    let analysis = match compiler::analyse(source.clone(), files, cache, catalog) {
        Ok(analysis) => analysis,
        Err(errors) => return errors.iter().map(Finding::of_error).collect(),
    };
    let directives = Directives::read(&analysis.sources, cache);
    let subject = Subject::new(source, &analysis, files, cache, &directives.errors);
    let mut findings = Vec::new();
    for rule in rules::ALL {
        let Check::Warning(check) = rule.check else { continue };
        let mut found = Diagnostics::default();
        check(&subject, &mut found);
        for diagnostic in found.iter().filter(|found| subject.is_own(&found.span.source)) {
            let level = match directives.level(rule.name, &diagnostic.span).or(levels.of(rule.name)) {
                Some(LintLevel::Allow) => continue,
                Some(LintLevel::Warn) | None => Level::Warning,
                Some(LintLevel::Deny) => Level::Error,
            };
            findings.push(Finding::new(rule, level, diagnostic));
        }
    }
    mask_secrets(&mut findings);
    in_order(findings)
}

/// Makes all findings in a file with a secret show the masked text, because one may share a line with the secret.
fn mask_secrets(findings: &mut [Finding]) {
    let secrets = findings.iter().filter(|finding| finding.rule == rules::LITERAL_SECRET.name);
    let masked: HashMap<_, _> = secrets.map(|it| (it.span.source.name.clone(), it.span.source.clone())).collect();
    for Finding { span, .. } in findings {
        if let Some(source) = masked.get(&span.source.name) {
            span.source = source.clone();
        }
    }
}
