//! One file of a change, with its hunks and their lines.

use serde::{Deserialize, Serialize};

use super::{Side, language};
use crate::digest::Digest;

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
    /// Its content could not be read, which a gap reports.
    pub unread: bool,
    /// Git's file modes, where known.
    pub old_mode: Option<u32>,
    pub new_mode: Option<u32>,
}

impl ChangedFile {
    pub const PLAIN: u32 = 0o100644;
    pub const LINK: u32 = 0o120000;
    pub const SUBMODULE: u32 = 0o160000;

    /// Counts the lines, and takes `language` and `generated` from the path.
    pub fn new(path: impl Into<String>, status: FileStatus, hunks: Vec<Hunk>) -> Self {
        let path = path.into();
        let file = Self {
            old_path: None,
            status,
            hunks: Vec::new(),
            additions: 0,
            deletions: 0,
            language: language::of(&path).map(String::from),
            generated: language::is_generated(&path),
            binary: false,
            unread: false,
            old_mode: None,
            new_mode: None,
            path,
        };
        file.with_hunks(hunks)
    }

    pub fn with_hunks(self, hunks: Vec<Hunk>) -> Self {
        let count = |kind| hunks.iter().flat_map(|hunk| &hunk.lines).filter(|line| line.kind == kind).count();
        Self { additions: count(LineKind::Added), deletions: count(LineKind::Removed), hunks, ..self }
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.hunks.iter().flat_map(|hunk| &hunk.lines)
    }

    /// What the file is called on that side.
    pub fn path_on(&self, side: Side) -> &str {
        self.old_path.as_ref().filter(|_| side == Side::Old).unwrap_or(&self.path)
    }

    pub(super) fn add_to(&self, digest: &mut Digest) {
        digest.add(&self.path).add(self.old_path.as_deref().unwrap_or_default());
        digest.add([self.status as u8, self.generated.into(), self.binary.into(), self.unread.into()]);
        digest.add([self.old_mode, self.new_mode].map(|mode| mode.unwrap_or(0).to_le_bytes()).as_flattened());
        digest.add((self.hunks.len() as u64).to_le_bytes());
        let mut bytes = Vec::new();
        for hunk in &self.hunks {
            bytes.clear();
            bytes.extend([hunk.old_start, hunk.new_start].map(u32::to_le_bytes).as_flattened());
            for line in &hunk.lines {
                bytes.extend([line.kind as u8, line.end as u8]);
                bytes.extend(line.text.as_bytes());
                bytes.push(b'\n');
            }
            digest.add(&hunk.heading).add(&bytes);
        }
    }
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
    pub end: LineEnd,
}

impl Line {
    pub fn number(&self, side: Side) -> Option<u32> {
        match side {
            Side::Old => self.old,
            Side::New => self.new,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LineEnd {
    Lf,
    Crlf,
    /// The last line of a file without a final newline.
    Missing,
    /// A line too long for one part, which goes on in the next.
    Continued,
}

impl LineEnd {
    /// A line's text, and how it ends.
    pub fn split(line: &str) -> (&str, Self) {
        match line.strip_suffix('\n') {
            Some(text) => text.strip_suffix('\r').map_or((text, Self::Lf), |text| (text, Self::Crlf)),
            None => (line, Self::Missing),
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Lf => "\n",
            Self::Crlf => "\r\n",
            Self::Missing | Self::Continued => "",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    Context,
    Added,
    Removed,
}
