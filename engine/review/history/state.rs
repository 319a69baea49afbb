//! The stored form of a review's history. Format 2 is written, and format 1 is still read.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::reading::Reading;
use super::tracked::Tracked;

const FORMAT: u32 = 2;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    format: u32,
    /// The commit that was reviewed last.
    pub head: Option<String>,
    /// One for each base that the work was compared with, the latest last.
    pub(super) readings: Vec<Reading>,
    pub(super) findings: Vec<Tracked>,
    /// The ids of closed findings. No new one takes them, since an old comment may still dismiss them.
    pub(super) retired: Vec<String>,
    /// The marks of format 1, which does not say who read them. They only tell whether a finding's code has changed.
    #[serde(skip)]
    pub(super) old_marks: HashSet<String>,
}

#[derive(Deserialize)]
struct Format1 {
    seen: HashSet<String>,
    findings: Vec<serde_json::Map<String, Json>>,
}

impl State {
    pub(super) fn new(
        head: Option<String>,
        readings: Vec<Reading>,
        findings: Vec<Tracked>,
        retired: Vec<String>,
    ) -> Self {
        Self { format: FORMAT, head, readings, findings, retired, old_marks: HashSet::new() }
    }

    /// The error says why it is no history.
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
        match state.findings.iter().all(Tracked::is_sound) {
            true => Ok(state),
            false => Err("it is damaged: a finding lacks its id, quote or message".into()),
        }
    }

    /// An open or a closed finding, as it stood at that review.
    pub fn finding(&self, id: &str) -> Option<&Json> {
        self.findings.iter().find(|tracked| tracked.id() == id).map(|tracked| &tracked.finding)
    }

    /// Whether any file that it read has one of these paths.
    pub fn shares_a_file_with(&self, paths: &[String]) -> bool {
        let paths: HashSet<&String> = paths.iter().collect();
        self.readings.iter().flat_map(|reading| reading.files.keys()).any(|path| paths.contains(path))
    }
}
