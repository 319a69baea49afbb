//! How findings are graded and told apart.

use serde::{Deserialize, Serialize};

use crate::digest::Digest;

/// The levels that every scale maps to, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Error,
    Warning,
    Note,
}

impl Level {
    pub const ALL: [Self; 3] = [Self::Error, Self::Warning, Self::Note];

    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|level| level.name() == name)
    }
}

/// Ordered grades, worst first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scale {
    pub name: String,
    pub grades: Vec<Grade>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grade {
    pub name: String,
    pub level: Level,
}

impl Scale {
    /// The scale of the built-in `finding`: the common levels themselves.
    pub fn common() -> Self {
        let grades = Level::ALL.map(|level| Grade { name: level.name().into(), level });
        Self { name: "level".into(), grades: grades.into() }
    }

    /// 0 for the worst grade.
    pub fn rank(&self, grade: &str) -> Option<usize> {
        self.grades.iter().position(|known| known.name == grade)
    }

    pub fn level(&self, grade: &str) -> Option<Level> {
        self.rank(grade).map(|rank| self.grades[rank].level)
    }
}

/// The version of a file that a line number counts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Old,
    New,
}

/// A finding's identity across runs: its path and quote, whatever its wording, line or indentation.
pub fn finding_id(path: Option<&str>, quote: &str) -> String {
    let words = quote.split_whitespace();
    let mut id = Digest::of([path.unwrap_or_default()].into_iter().chain(words));
    id.truncate(16);
    id
}
