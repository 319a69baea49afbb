//! The one list of rules, which the checks, `--explain`, SARIF and the reference page all read.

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
pub use self::literal_secret::mask_secrets;
use super::Levels;
use super::subject::Subject;
use crate::language::syntax::{Diagnostics, Fault, Span};
use crate::review::Level;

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

pub struct Rule {
    pub name: &'static str,
    /// One line on what it finds.
    pub about: &'static str,
    /// Why that matters, and what it leaves alone.
    pub why: &'static str,
    /// Whole files: one with the mistake, and the same without it. Tests hold them to that.
    invalid: &'static str,
    valid: &'static str,
    check: Check,
}

type Search = fn(&Subject, &mut Diagnostics);

enum Check {
    /// The compiler finds it, and nothing runs until it is mended.
    Compiler(Fault),
    Warning(Search),
}

pub fn warnings() -> impl Iterator<Item = (&'static Rule, Search)> {
    ALL.iter().filter_map(|rule| if let Check::Warning(search) = rule.check { Some((rule, search)) } else { None })
}

/// Whether the configuration names only rules whose level can be set.
pub fn check_levels(levels: &Levels) -> Result<(), Diagnostics> {
    let mut mistakes = Diagnostics::default();
    levels.iter().for_each(|(name, _)| _ = Rule::adjustable(&name.text, &name.span, &mut mistakes));
    mistakes.or_ok(())
}

/// Every rule's page, under a table of them.
pub fn reference() -> String {
    let row = |rule: &Rule| format!("| [`{0}`](#{0}) | {1} | {2} |\n", rule.name, rule.level().name(), rule.about);
    format!(
        "# Lint rules\n\nWhat [`moot lint`](lint.md) reports. This page is the output of `moot lint --explain`.\n\n\
         | rule | level | finds |\n| --- | --- | --- |\n{}{}",
        ALL.iter().map(row).collect::<String>(),
        ALL.iter().map(|rule| format!("\n{}", rule.page())).collect::<String>(),
    )
}

impl Rule {
    pub fn names() -> impl Iterator<Item = &'static str> {
        ALL.iter().map(|rule| rule.name)
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().find(|rule| rule.name == name)
    }

    pub(super) fn of_mistake(kind: Fault) -> &'static Self {
        ALL.iter().find(|rule| matches!(rule.check, Check::Compiler(own) if own == kind)).unwrap_or(&COMPILE_ERROR)
    }

    /// The rule whose level is set at `span`. Where there is none, or it cannot be set, that is reported.
    pub(super) fn adjustable(name: &str, span: &Span, mistakes: &mut Diagnostics) -> Option<&'static Self> {
        match Self::named(name) {
            Some(rule) if rule.is_adjustable() => return Some(rule),
            Some(_) => mistakes
                .error(span, format!("the level of `{name}` cannot be set"))
                .hint("it is always an error, since such a workflow cannot run"),
            None => mistakes.error(span, format!("there is no rule `{name}`")).suggest(name, Self::names()),
        }
        None
    }

    pub(super) fn is_adjustable(&self) -> bool {
        matches!(self.check, Check::Warning(_))
    }

    /// Unless it is set.
    pub(super) fn level(&self) -> Level {
        if self.is_adjustable() { Level::Warning } else { Level::Error }
    }

    /// In Markdown.
    pub fn page(&self) -> String {
        let Self { name, about, why, invalid, valid, .. } = self;
        let level = if self.is_adjustable() { "A warning by default." } else { "Always an error." };
        format!("## {name}\n\n{about} {level}\n\n{why}\n\n```kdl invalid{invalid}```\n\nInstead:\n\n```kdl{valid}```\n")
    }
}
