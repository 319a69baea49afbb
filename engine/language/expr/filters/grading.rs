//! Findings are plain records, so their scale is found again from their grades.

use std::collections::BTreeSet;
use std::sync::Arc;

use minijinja::Value;

use crate::language::expr::value;
use crate::review::{Level, Scale};

/// The program's scales, those first that explain all of one list of findings.
pub struct Grading(Vec<Arc<Scale>>);

/// A finding's severity, and its level where it has one.
type Graded = (String, Option<Level>);

impl Grading {
    pub fn new(scales: &[Arc<Scale>], findings: &[Value]) -> Self {
        let grades: BTreeSet<Graded> = findings.iter().map(graded).collect();
        let mut scales: Vec<_> = scales.iter().cloned().chain([Scale::common().into()]).collect();
        scales.sort_by_cached_key(|scale| !grades.iter().all(|grade| explains(scale, grade)));
        Self(scales)
    }

    /// Sorts the worst first, and last what has no known grade.
    pub fn order(&self, finding: &Value) -> (bool, Option<Level>, Option<usize>) {
        let grade = graded(finding);
        let scale = self.scale_of(&grade);
        let level = scale.and_then(|scale| scale.level(&grade.0)).or(grade.1);
        (level.is_none(), level, scale.and_then(|scale| scale.rank(&grade.0)))
    }

    /// Neither is worse where one has no known grade.
    pub fn is_worse(&self, finding: &Value, other: &Value) -> bool {
        let [ours, theirs] = [finding, other].map(|finding| self.order(finding));
        !theirs.0 && ours < theirs
    }

    /// The level of a grade or a common level.
    pub fn level_of(&self, grade: &str) -> Option<Level> {
        self.0.iter().find_map(|scale| scale.level(grade))
    }

    /// By rank where `least` is on the finding's own scale, and else by level. `None` where it has no known grade.
    pub fn is_at_least(&self, finding: &Value, least: &str) -> Option<bool> {
        let (_, level, rank) = self.order(finding);
        match rank.zip(self.scale_of(&graded(finding)).and_then(|scale| scale.rank(least))) {
            Some((rank, least)) => Some(rank <= least),
            None => Some(level? <= Level::named(least).or_else(|| self.level_of(least))?),
        }
    }

    fn scale_of(&self, grade: &Graded) -> Option<&Arc<Scale>> {
        self.0.iter().find(|scale| explains(scale, grade))
    }
}

fn graded(finding: &Value) -> Graded {
    (value::field(finding, "severity").to_string(), value::field(finding, "level").as_str().and_then(Level::named))
}

fn explains(scale: &Scale, (severity, level): &Graded) -> bool {
    scale.level(severity).is_some_and(|known| level.is_none_or(|level| level == known))
}
