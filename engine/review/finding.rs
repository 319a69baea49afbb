//! Findings, their ids, and severity scales.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::util::digest::Digest;

/// The first digits of an id stand for the place. The rest tell apart the findings at that place.
const PLACE_DIGITS: usize = 12;
const ID_DIGITS: usize = 16;

/// The fields of a finding that the engine uses. A workflow may build its own records, so any field may be missing.
#[derive(Clone, Debug)]
pub struct Finding {
    pub id: Option<String>,
    pub path: Option<String>,
    pub side: Side,
    /// The first and the last line.
    pub lines: Option<(u32, u32)>,
    pub quote: String,
    pub message: String,
    /// The message before a merge or a juror changed it.
    pub original_message: Option<String>,
    pub level: Option<Level>,
    /// The findings that were merged into this one.
    pub also: Vec<Finding>,
    /// An earlier review raised the finding, so its id may stand for a place that it has since left.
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

    /// The start of the id, which all findings on the same lines share.
    pub(super) fn place_id(&self) -> Option<&str> {
        self.id.as_deref().map(|id| &id[..id.floor_char_boundary(PLACE_DIGITS)])
    }

    /// Reserves the finding's id in `taken`. If that id is taken, reserves another one for the same place.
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

/// The id of a new finding. `above` counts the identical lines above it, which edits elsewhere do not change.
pub fn finding_id_at(path: &str, quote: &str, side: Side, above: usize) -> String {
    match (side, above) {
        (Side::New, 0) => finding_id(Some(path), quote),
        (Side::New, _) => finding_id(Some(path), &format!("{quote} \0 {above}")),
        (Side::Old, _) => finding_id(Some(path), &format!("{quote} \0 {above} removed")),
    }
}

/// The id of a new finding. It depends on the path and the quote, but not on the wording, line or indentation.
pub fn finding_id(path: Option<&str>, quote: &str) -> String {
    let words = quote.split_whitespace();
    Digest::of([path.unwrap_or_default()].into_iter().chain(words))[..ID_DIGITS].into()
}
