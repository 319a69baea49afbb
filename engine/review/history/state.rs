//! The stored form of a review's history. Format 2 is written, and format 1 is still read.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::reading::ReadRecord;
use super::tracked::Tracked;

pub const FORMAT: u32 = 2;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    pub(super) format: u32,
    /// The commit that was reviewed last.
    pub head: Option<String>,
    /// One record for each base that the work was compared with, newest last.
    pub(super) readings: Vec<ReadRecord>,
    pub(super) findings: Vec<Tracked>,
    /// The ids of closed findings. They are never reused, because an old comment may still dismiss them.
    pub(super) retired: Vec<String>,
    /// The marks of format 1, which does not record the reader. They only show whether a finding's code has changed.
    #[serde(skip)]
    pub(super) old_marks: HashSet<String>,
}

#[derive(Deserialize)]
struct Format1 {
    seen: HashSet<String>,
    findings: Vec<serde_json::Map<String, Json>>,
}

impl State {
    /// Parses a stored history. The error is a clause for a warning.
    pub fn read(json: Json) -> Result<Self, String> {
        let state = match json["format"].as_u64() {
            _ if json.is_null() => Ok(Self::default()),
            Some(format) if format > FORMAT.into() => return Err("a later version of moot wrote it".into()),
            Some(_) => serde_json::from_value(json),
            None => serde_json::from_value(json).map(|Format1 { seen, findings }| Self {
                findings: findings.into_iter().map(|finding| Tracked::unanchored(finding.into())).collect(),
                old_marks: seen,
                ..Self::default()
            }),
        };
        let state = state.map_err(|error| format!("it is damaged: {error}"))?;
        match state.findings.iter().all(Tracked::is_valid) {
            true => Ok(state),
            false => Err("it is damaged: a finding lacks its id, quote or message".into()),
        }
    }

    /// The ids of the open and the closed findings.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.findings.iter().map(Tracked::id)
    }

    /// An open or closed finding, as of the stored review.
    pub fn finding(&self, id: &str) -> Option<&Json> {
        self.findings.iter().find(|tracked| tracked.id() == id).map(|tracked| &tracked.finding)
    }

    /// Whether the stored review read any of these paths.
    pub fn shares_a_file_with(&self, paths: &[String]) -> bool {
        let paths: HashSet<&String> = paths.iter().collect();
        self.readings.iter().flat_map(|reading| reading.files.keys()).any(|path| paths.contains(path))
    }
}
