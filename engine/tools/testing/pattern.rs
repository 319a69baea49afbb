//! Patterns over step paths.

use crate::language::syntax::{Name, Reader, Span};

/// Stands for any number of steps.
const ANY_STEPS: &str = "**";

#[derive(Clone)]
pub struct Pattern {
    pub text: String,
    pub span: Span,
    segments: Vec<Segment>,
}

#[derive(Clone)]
struct Segment {
    glob: String,
    /// `None` for every item or round.
    index: Option<usize>,
}

impl Pattern {
    /// The next argument.
    pub fn read(reader: &mut Reader) -> Option<Self> {
        let Name { text, span } = reader.name("a step's name or pattern")?;
        let Some(segments) = segments(&text) else {
            let hint = "write names with `/` between them, as in `verify/jury[0]/*`";
            reader.diagnostics.error(&span, format!("`{text}` is not a step pattern")).hint(hint);
            return None;
        };
        Some(Self { text, span, segments })
    }

    pub fn matches(&self, path: &str) -> bool {
        matches(&self.segments, path, true)
    }

    pub fn ends_in_a_name(&self) -> bool {
        self.segments.last().is_some_and(|last| !last.glob.contains('*'))
    }

    /// Whether it matches, for some item or round, a path that has no indexes.
    pub fn may_match(&self, plain_path: &str) -> bool {
        matches(&self.segments, plain_path, false)
    }
}

fn segments(pattern: &str) -> Option<Vec<Segment>> {
    let pattern = pattern.strip_prefix('/').map_or_else(|| format!("{ANY_STEPS}/{pattern}"), String::from);
    let segment =
        |text: &str| split(text.trim_end_matches("[*]")).map(|(glob, index)| Segment { glob: glob.into(), index });
    pattern.split('/').map(segment).collect()
}

/// `jury[2]` as its name and its index.
fn split(step: &str) -> Option<(&str, Option<usize>)> {
    match step.split_once('[') {
        Some((name, index)) => Some((name, Some(index.strip_suffix(']')?.parse().ok()?))),
        None => Some((step, None)),
    }
    .filter(|(name, _)| !name.is_empty())
}

fn matches(segments: &[Segment], path: &str, has_indexes: bool) -> bool {
    let steps: Vec<_> = path.split('/').filter_map(split).collect();
    let is_step = |segment: &Segment, (name, index): &(&str, Option<usize>)| {
        (!has_indexes || segment.index.is_none() || segment.index == *index)
            && wildcard(segment.glob.as_bytes(), name.as_bytes(), |byte| *byte == b'*', u8::eq)
    };
    wildcard(segments, &steps, |segment| segment.glob == ANY_STEPS, is_step)
}

/// Whether `items` fit `pattern`, in which a star stands for any number of them.
fn wildcard<P, T>(pattern: &[P], items: &[T], is_star: impl Fn(&P) -> bool, fits: impl Fn(&P, &T) -> bool) -> bool {
    let starts = |run: &[P], items: &[T]| run.len() <= items.len() && run.iter().zip(items).all(|(p, t)| fits(p, t));
    let runs: Vec<&[P]> = pattern.split(is_star).collect();
    let [first, middle @ .., last] = &runs[..] else { return pattern.len() == items.len() && starts(pattern, items) };
    let Some(end) = items.len().checked_sub(last.len()).filter(|end| starts(last, &items[*end..])) else {
        return false;
    };
    let after = |rest: &[T], run: &[P]| (0..=rest.len()).find(|at| starts(run, &rest[*at..])).map(|at| at + run.len());
    starts(first, &items[..end])
        && middle.iter().try_fold(first.len(), |at, run| Some(at + after(&items[at..end], run)?)).is_some()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pattern_matches_the_end_of_a_path() {
        let matches = |pattern| {
            super::segments(pattern).is_some_and(|it| super::matches(&it, "work[2]/jury[10]/mechanism", true))
        };
        for pattern in ["mechanism", "mech*", "jury/*", "jury[10]/*", "*[2]/**", "/work/**/mechanism", "jury[*]/**/*"] {
            assert!(matches(pattern), "{pattern}");
        }
        for pattern in ["anism", "jury", "jury[1]/*", "/jury/*", "work/*", "work[1]/**", "jury[x]/*", "jury//*", ""] {
            assert!(!matches(pattern), "{pattern}");
        }
    }
}
