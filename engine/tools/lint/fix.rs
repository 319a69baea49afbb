//! Applies fixes to a file as it was saved: its byte order mark and each of its line ends stay.

use std::sync::Arc;

use super::{Finding, Rule};
use crate::language::syntax::{Edit, Source};

/// The parser reports only so many mistakes at a time, and one fix may uncover the next.
const MOST_PASSES: usize = 200;

/// `saved` with every fix that `check` offers for it, or with none where they would break a file that compiled.
pub fn fixed(name: &str, saved: &str, check: impl Fn(Arc<Source>) -> Vec<Finding>) -> String {
    let mut text = saved.to_owned();
    let mut compiled = false;
    for _ in 0..MOST_PASSES {
        let findings = check(Source::new(name, &text));
        let compiles = findings.iter().all(|it| Rule::named(it.rule).is_some_and(Rule::is_adjustable));
        if compiled && !compiles {
            return saved.into();
        }
        compiled = compiles;
        let fixes = findings.iter().filter(|it| *it.span.source.name == *name).filter_map(|it| it.fix.as_ref());
        let mut edits: Vec<&Edit> = Vec::new();
        for fix in fixes {
            let taken = edits.last().map_or(0, |edit| edit.span.range.end);
            if fix.edits.iter().all(|edit| edit.span.range.start >= taken) {
                edits.extend(&fix.edits);
            }
        }
        if edits.is_empty() {
            break;
        }
        text = apply(&text, &edits);
    }
    text
}

/// The edits are in order. Their offsets leave out the byte order mark, and count `\r\n` as one byte.
fn apply(saved: &str, edits: &[&Edit]) -> String {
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
    for Edit { span, text } in edits {
        output.extend([take_up_to(span.range.start), text]);
        take_up_to(span.range.end);
    }
    output + take_up_to(usize::MAX)
}
