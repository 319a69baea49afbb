//! One frozen change, whatever it was loaded from.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Snapshot;

#[derive(Clone, Debug)]
pub struct Change {
    /// A hash of everything that a step can see of this change.
    pub id: String,
    pub kind: ChangeKind,
    pub title: String,
    pub description: String,
    pub author: String,
    pub base: Revision,
    pub head: Revision,
    pub files: Vec<Arc<ChangedFile>>,
    /// Set on a part from `change.split`: the paths of the whole change.
    pub part_of: Option<Arc<[String]>>,
    /// The base revision's instruction files, such as AGENTS.md.
    pub instructions: Arc<[Document]>,
    /// Whether the snapshot holds the whole tree. A patch from elsewhere brings only its own hunks.
    pub searchable: bool,
    pub snapshot: Arc<dyn Snapshot>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Branch,
    Staged,
    Local,
    Workspace,
    Revision,
    Range,
    Paths,
    Patch,
    Pull,
}

/// One end of a change. The index, the working tree and a patch's ends have no commit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Revision {
    pub name: String,
    pub sha: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    pub path: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangedFile {
    /// Relative to the repository's root, with `/`. A deleted file keeps the path it had.
    pub path: String,
    /// Where a renamed or copied file came from.
    pub old_path: Option<String>,
    pub status: FileStatus,
    pub hunks: Vec<Hunk>,
    pub additions: usize,
    pub deletions: usize,
    pub language: Option<String>,
    pub generated: bool,
    pub binary: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
    Copied,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hunk {
    pub old_start: u32,
    pub new_start: u32,
    /// The enclosing definition, as git prints it after `@@`.
    pub heading: String,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub kind: LineKind,
    /// Its number before the change; `None` for an added line.
    pub old: Option<u32>,
    /// Its number after the change; `None` for a removed line.
    pub new: Option<u32>,
    /// Without its line end.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    Context,
    Added,
    Removed,
}
