//! Orders findings by severity. A finding is a plain record that does not name its scale, so the scale is inferred.

use std::collections::BTreeSet;
use std::sync::Arc;

use minijinja::Value;

use crate::language::expr::value;
use crate::review::{Level, Scale};

/// The program's scales. Those that have the grades of all the given findings come first.
pub struct Grading(Vec<Arc<Scale>>);

/// A finding's severity, and its level where it has one.
type Grade = (String, Option<Level>);

impl Grading {
    pub fn new(scales: &[Arc<Scale>], findings: &[Value]) -> Self {
        let grades: BTreeSet<Grade> = findings.iter().map(grade_of).collect();
        let mut scales: Vec<_> = scales.iter().cloned().chain([Scale::common().into()]).collect();
        scales.sort_by_cached_key(|scale| !grades.iter().all(|grade| has_grade(scale, grade)));
        Self(scales)
    }

    /// A sort key that puts the worst finding first, and findings without a known grade last.
    pub fn order(&self, finding: &Value) -> (bool, Option<Level>, Option<usize>) {
        let grade = grade_of(finding);
        let scale = self.scale_of(&grade);
        let level = scale.and_then(|scale| scale.level(&grade.0)).or(grade.1);
        (level.is_none(), level, scale.and_then(|scale| scale.rank(&grade.0)))
    }

    /// False if either finding has no known grade.
    pub fn is_worse(&self, finding: &Value, other: &Value) -> bool {
        let theirs @ (is_ungraded, ..) = self.order(other);
        !is_ungraded && self.order(finding) < theirs
    }

    /// The level of a grade or a common level.
    pub fn level_of(&self, grade: &str) -> Option<Level> {
        self.0.iter().find_map(|scale| scale.level(grade))
    }

    /// Compares by rank if `threshold` is on the finding's own scale, and otherwise by level. `None` if the finding has
    /// no known grade.
    pub fn is_at_least(&self, finding: &Value, threshold: &str) -> Option<bool> {
        let (_, level, rank) = self.order(finding);
        match rank.zip(self.scale_of(&grade_of(finding)).and_then(|scale| scale.rank(threshold))) {
            Some((rank, threshold)) => Some(rank <= threshold),
            None => Some(level? <= Level::named(threshold).or_else(|| self.level_of(threshold))?),
        }
    }

    fn scale_of(&self, grade: &Grade) -> Option<&Arc<Scale>> {
        self.0.iter().find(|scale| has_grade(scale, grade))
    }
}

fn grade_of(finding: &Value) -> Grade {
    (value::field(finding, "severity").to_string(), value::field(finding, "level").as_str().and_then(Level::named))
}

fn has_grade(scale: &Scale, (severity, level): &Grade) -> bool {
    scale.level(severity).is_some_and(|known| level.is_none_or(|level| level == known))
}
