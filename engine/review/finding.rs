//! A finding, and how it is graded.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::util::digest::Digest;

/// So many digits of an id stand for the place. The others tell apart the findings there.
const PLACE_DIGITS: usize = 12;
const ID_DIGITS: usize = 16;

/// What the engine reads of a finding. A workflow may make its own records, so no field is taken for granted.
#[derive(Clone, Debug)]
pub struct Finding {
    pub id: Option<String>,
    pub path: Option<String>,
    pub side: Side,
    /// The first and the last.
    pub lines: Option<(u32, u32)>,
    pub quote: String,
    pub message: String,
    /// What it said before a merge or a juror changed its message.
    pub original_message: Option<String>,
    pub level: Option<Level>,
    /// Those that were merged into it.
    pub also: Vec<Finding>,
    /// An earlier review raised it, so its id may stand for a place where it no longer is.
    pub is_earlier: bool,
}

impl Finding {
    pub fn read(json: &Json) -> Self {
        let text = |name: &str| json[name].as_str().map(String::from);
        let number = |name: &str| json[name].as_u64().and_then(|line| u32::try_from(line).ok());
        Self {
            id: text("id"),
            path: text("path"),
            side: if json["side"] == "old" { Side::Old } else { Side::New },
            lines: number("line").map(|first| (first, number("end_line").unwrap_or(first).max(first))),
            quote: text("quote").unwrap_or_default(),
            message: text("message").unwrap_or_default(),
            original_message: text("original_message"),
            level: ["level", "severity"].into_iter().find_map(|name| Level::named(json[name].as_str()?)),
            also: json["also"].as_array().into_iter().flatten().map(Self::read).collect(),
            is_earlier: json["earlier"] == true,
        }
    }

    /// The start of its id, which the findings on the same lines share.
    pub(super) fn place_id(&self) -> Option<&str> {
        self.id.as_deref().map(|id| &id[..id.floor_char_boundary(PLACE_DIGITS)])
    }

    /// Its own id, or where that is taken, another for the same place. The result is then taken too.
    pub fn take_id(&self, taken: &mut HashSet<String>) -> Option<String> {
        let place = self.place_id()?;
        let others = (0..u32::MAX).map(|attempt| {
            let digest = Digest::of([&self.message, &attempt.to_string()]);
            format!("{place}{}", &digest[..ID_DIGITS - PLACE_DIGITS])
        });
        self.id.clone().into_iter().chain(others).find(|id| taken.insert(id.clone()))
    }
}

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Old,
    New,
}

/// The id of a new finding on lines that have `above` equal ones above them, which an edit elsewhere does not alter.
pub fn finding_id_at(path: &str, quote: &str, side: Side, above: usize) -> String {
    match (side, above) {
        (Side::New, 0) => finding_id(Some(path), quote),
        (Side::New, _) => finding_id(Some(path), &format!("{quote} \0 {above}")),
        (Side::Old, _) => finding_id(Some(path), &format!("{quote} \0 {above} removed")),
    }
}

/// The id of a new finding: its path and quote, whatever its wording, line or indentation.
pub fn finding_id(path: Option<&str>, quote: &str) -> String {
    let words = quote.split_whitespace();
    let mut id = Digest::of([path.unwrap_or_default()].into_iter().chain(words));
    id.truncate(ID_DIGITS);
    id
}
