//! The list of lint rules. The checks, `--explain`, SARIF and the reference page all read it.
//!
//! To add a rule, copy a short one such as `unused_input.rs`, declare its module here, and add its line to [`ALL`].

mod compiler;
mod identical_voters;
mod invalid_directive;
mod literal_secret;
mod mistaken_text;
mod model_text_in_command;
mod stuck_until;
mod unbounded_fan_out;
mod unchecked_edit;
mod unreachable_case;
mod unreachable_vote_rule;
mod untrusted_prompt;
mod unused_argument;
mod unused_formation;
mod unused_import;
mod unused_input;
mod unused_lane;
mod unused_persona;
mod unused_step;

pub use self::compiler::COMPILE_ERROR;
pub use self::literal_secret::RULE as LITERAL_SECRET;
use super::rule::{Check, Rule};
use crate::external::config::LintLevels;
use crate::language::syntax::{DiagnosticKind, Diagnostics, Span};

pub const ALL: &[Rule] = &[
    compiler::INVALID_KDL,
    compiler::KDL_1_SYNTAX,
    compiler::YAML_SYNTAX,
    compiler::UNGUARDED_VALUE,
    compiler::UNKNOWN_VALUE,
    COMPILE_ERROR,
    unused_step::RULE,
    unused_persona::RULE,
    unused_lane::RULE,
    unused_formation::RULE,
    unused_input::RULE,
    unused_argument::RULE,
    unused_import::RULE,
    mistaken_text::RULE,
    unreachable_case::RULE,
    unreachable_vote_rule::RULE,
    identical_voters::RULE,
    stuck_until::RULE,
    untrusted_prompt::RULE,
    model_text_in_command::RULE,
    unbounded_fan_out::RULE,
    unchecked_edit::RULE,
    literal_secret::RULE,
    invalid_directive::RULE,
];

/// Checks that the configuration names only rules whose level can be set.
pub fn check_levels(levels: &LintLevels) -> Result<(), Diagnostics> {
    let mut errors = Diagnostics::default();
    levels.iter().for_each(|(name, _)| _ = adjustable(&name.text, &name.span, &mut errors));
    errors.or_ok(())
}

/// The reference page in Markdown: a table of the rules, and then each rule's page.
pub fn reference() -> String {
    let row =
        |rule: &Rule| format!("| [`{0}`](#{0}) | {1} | {2} |\n", rule.name, rule.default_level().name(), rule.about);
    format!(
        "# Lint rules\n\nWhat [`moot lint`](lint.md) reports. This page is the output of `moot lint --explain`.\n\n\
         | rule | level | finds |\n| --- | --- | --- |\n{}{}",
        ALL.iter().map(row).collect::<String>(),
        ALL.iter().map(|rule| format!("\n{}", rule.page())).collect::<String>(),
    )
}

pub fn rule_names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|rule| rule.name)
}

pub fn rule_named(name: &str) -> Option<&'static Rule> {
    ALL.iter().find(|rule| rule.name == name)
}

/// The rule under which a compile error of this kind is reported.
pub fn for_error(kind: DiagnosticKind) -> &'static Rule {
    ALL.iter().find(|rule| matches!(rule.check, Check::Compiler(own) if own == kind)).unwrap_or(&COMPILE_ERROR)
}

/// The rule whose level is being set at `span`. Reports an error if there is no such rule, or if its level is fixed.
pub fn adjustable(name: &str, span: &Span, errors: &mut Diagnostics) -> Option<&'static Rule> {
    match rule_named(name) {
        Some(rule) if rule.is_adjustable() => return Some(rule),
        Some(_) => errors
            .error(span, format!("the level of `{name}` cannot be set"))
            .hint("it is always an error, since such a workflow cannot run"),
        None => errors.error(span, format!("there is no rule `{name}`")).suggest(name, rule_names()),
    }
    None
}
