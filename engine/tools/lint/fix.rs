//! Implements `moot lint --fix`. Text outside the edits is kept exactly, even if the file mixes line ends.

use std::sync::Arc;

use super::finding::Finding;
use super::rule::Rule;
use super::rules::rule_named;
use crate::language::syntax::{Fix, Source};

/// The parser reports a limited number of errors at a time, and one fix may uncover the next.
const MAX_PASSES: usize = 200;

/// Applies every fix that `check` offers to the text `saved`, or none if they would break a file that compiled.
pub fn fixed(name: &str, saved: &str, check: impl Fn(Arc<Source>) -> Vec<Finding>) -> String {
    let mut text = saved.to_owned();
    let mut compiled = false;
    for _ in 0..MAX_PASSES {
        let findings = check(Source::new(name, &text));
        let compiles = findings.iter().all(|it| rule_named(it.rule).is_some_and(Rule::is_adjustable));
        if compiled && !compiles {
            return saved.into();
        }
        compiled = compiles;
        let fixes = findings.iter().filter(|it| *it.span.source.name == *name).filter_map(|it| it.fix.as_ref());
        let mut edits: Vec<&Fix> = Vec::new();
        for fix in fixes {
            if edits.last().is_none_or(|last| last.span.range.end <= fix.span.range.start) {
                edits.push(fix);
            }
        }
        if edits.is_empty() {
            break;
        }
        text = apply(&text, &edits);
    }
    text
}

/// The edits must be sorted. Their offsets are those of a [`Source`]: no byte order mark, and `\r\n` as one byte.
fn apply(saved: &str, edits: &[&Fix]) -> String {
    let mut rest = saved.trim_start_matches('\u{feff}');
    let mut output = saved[..saved.len() - rest.len()].to_owned();
    let mut offset = 0;
    let mut take_up_to = |end: usize| {
        let mut length = 0;
        while offset < end && length < rest.len() {
            length += if rest.as_bytes()[length..].starts_with(b"\r\n") { 2 } else { 1 };
            offset += 1;
        }
        let (taken, left) = rest.split_at_checked(length).unwrap_or((rest, ""));
        rest = left;
        taken
    };
    for Fix { span, text, .. } in edits {
        output.extend([take_up_to(span.range.start), text]);
        take_up_to(span.range.end);
    }
    output + take_up_to(usize::MAX)
}
