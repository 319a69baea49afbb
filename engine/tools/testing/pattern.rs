//! Parses and matches the patterns by which a test names steps.

use crate::language::syntax::{Name, Reader, Span};
use crate::util::step_path::{Index, Segment, StepPath};

/// Stands for any number of steps.
const ANY_STEPS: &str = "**";

#[derive(Clone)]
pub struct Pattern {
    pub text: String,
    pub span: Span,
    globs: StepPath,
}

impl Pattern {
    /// Reads the next argument as a pattern.
    pub fn read(reader: &mut Reader) -> Option<Self> {
        let Name { text, span } = reader.name("a step's name or pattern")?;
        let Some(globs) = globs(&text) else {
            let hint = "write names with `/` between them, as in `verify/jury[0]/*`";
            reader.diagnostics.error(&span, format!("`{text}` is not a step pattern")).hint(hint);
            return None;
        };
        Some(Self { text, span, globs })
    }

    pub fn matches(&self, path: &StepPath) -> bool {
        matches(&self.globs, path, true)
    }

    pub fn ends_in_a_name(&self) -> bool {
        !self.globs.name().contains('*')
    }

    /// Whether the pattern could match this path, which has no indexes, for some item or round.
    pub fn may_match(&self, plain_path: &StepPath) -> bool {
        matches(&self.globs, plain_path, false)
    }
}

/// A pattern is written as a path whose names are globs.
fn globs(pattern: &str) -> Option<StepPath> {
    let pattern = pattern.strip_prefix('/').map_or_else(|| format!("{ANY_STEPS}/{pattern}"), String::from);
    let globs = StepPath::from(pattern.as_str());
    let is_valid = |glob: &Segment| !glob.name.is_empty() && !glob.name.contains('[');
    (!globs.is_root() && globs.segments().iter().all(is_valid)).then_some(globs)
}

fn matches(globs: &StepPath, path: &StepPath, compares_indexes: bool) -> bool {
    let fits = |glob: &Segment, step: &Segment| {
        (!compares_indexes || matches!(glob.index, None | Some(Index::Any)) || glob.index == step.index)
            && wildcard(glob.name.as_bytes(), step.name.as_bytes(), |byte| *byte == b'*', u8::eq)
    };
    wildcard(globs.segments(), path.segments(), |glob| &*glob.name == ANY_STEPS, fits)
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
            super::globs(pattern).is_some_and(|it| super::matches(&it, &"work[2]/jury[10]/mechanism".into(), true))
        };
        for pattern in ["mechanism", "mech*", "jury/*", "jury[10]/*", "*[2]/**", "/work/**/mechanism", "jury[*]/**/*"] {
            assert!(matches(pattern), "{pattern}");
        }
        for pattern in ["anism", "jury", "jury[1]/*", "/jury/*", "work/*", "work[1]/**", "jury[x]/*", "jury//*", ""] {
            assert!(!matches(pattern), "{pattern}");
        }
    }
}
