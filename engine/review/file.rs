//! One file of a change, with its hunks and their lines.

use serde::{Deserialize, Serialize};

use super::{Side, generated, language};
use crate::util::digest::Digest;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
    /// The content could not be read. A gap reports this.
    pub unread: bool,
    /// Git's file modes, where known.
    pub old_mode: Option<u32>,
    pub new_mode: Option<u32>,
    /// The target names this file directly, so it is shown whole even if it is generated or data.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub named: bool,
    /// The lines are the source of a notebook's cells, not the file's own text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub notebook: bool,
    /// The file is data because of its content, or because the change has many tables.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub data: bool,
    /// Set on a piece of a file that was too large for one part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub piece: Option<Portion>,
}

/// The range of a file's diff that a piece covers, on a scale from 0 to `Portion::WHOLE.end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Portion {
    start: u64,
    end: u64,
}

impl Portion {
    const WHOLE: Self = Self { start: 0, end: 1 << 52 };

    /// The sub-range from the fraction `from / total` to `to / total`.
    pub(super) fn part(self, from: usize, to: usize, total: usize) -> Self {
        let at = |size: usize| self.start + (u128::from(self.end - self.start) * size as u128 / total as u128) as u64;
        Self { start: at(from), end: at(to) }
    }

    /// Whether the portions together cover the whole file.
    pub(super) fn cover_whole(mut portions: Vec<Self>) -> bool {
        portions.sort();
        let reach = |reach: u64, portion: &Self| (portion.start <= reach).then_some(reach.max(portion.end));
        portions.iter().try_fold(0, reach) == Some(Self::WHOLE.end)
    }
}

impl ChangedFile {
    pub const PLAIN: u32 = 0o100644;
    pub const LINK: u32 = 0o120000;
    pub const SUBMODULE: u32 = 0o160000;

    /// Counts the changed lines. The path decides the language, and whether the file is a generated lockfile.
    pub fn new(path: impl Into<String>, status: FileStatus, hunks: Vec<Hunk>) -> Self {
        let path = path.into();
        let language = language::of(&path).map(String::from);
        let generated = generated::is_lockfile(&path);
        Self { path, status, language, generated, ..Self::default() }.with_hunks(hunks)
    }

    pub fn with_hunks(self, hunks: Vec<Hunk>) -> Self {
        let count = |kind| hunks.iter().flat_map(|hunk| &hunk.lines).filter(|line| line.kind == kind).count();
        Self { additions: count(LineKind::Added), deletions: count(LineKind::Removed), hunks, ..self }
    }

    /// A copy with other hunks. This avoids cloning the file's own hunks.
    pub fn with_hunks_of(&self, hunks: Vec<Hunk>) -> Self {
        let path = self.path.clone();
        let old_path = self.old_path.clone();
        let language = self.language.clone();
        Self { path, old_path, language, hunks: Vec::new(), ..*self }.with_hunks(hunks)
    }

    pub(super) fn portion(&self) -> Portion {
        self.piece.unwrap_or(Portion::WHOLE)
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.hunks.iter().flat_map(|hunk| &hunk.lines)
    }

    /// The file's path on that side.
    pub fn path_on(&self, side: Side) -> &str {
        self.old_path.as_ref().filter(|_| side == Side::Old).unwrap_or(&self.path)
    }

    pub(super) fn add_to(&self, digest: &mut Digest) {
        digest.add(&self.path).add(self.old_path.as_deref().unwrap_or_default());
        digest.add([self.status as u8, self.generated.into(), self.binary.into(), self.unread.into()]);
        digest.add([self.old_mode, self.new_mode].map(|mode| mode.unwrap_or(0).to_le_bytes()).as_flattened());
        if self.named || self.notebook || self.piece.is_some() {
            digest.add([self.named.into(), self.notebook.into()]).add(self.portion().start.to_le_bytes());
        }
        if self.data {
            digest.add("data");
        }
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileStatus {
    Added,
    #[default]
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
    /// The line number before the change; `None` for an added line.
    pub old: Option<u32>,
    /// The line number after the change; `None` for a removed line.
    pub new: Option<u32>,
    /// Without the line end.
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
    /// The line is too long for one part, and continues in the next.
    Continued,
}

impl LineEnd {
    /// Splits a line into its text and its line end.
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

impl LineKind {
    /// The character before the line in a diff.
    pub fn marker(self) -> char {
        match self {
            Self::Context => ' ',
            Self::Added => '+',
            Self::Removed => '-',
        }
    }
}

impl Hunk {
    /// Git cuts a heading at 80 bytes. If that cuts a long word, the word is dropped: it may be the start of a secret.
    pub fn heading_of(written: &str) -> String {
        let whole_words = written.trim_end_matches(|c: char| !c.is_whitespace());
        let is_cut = (78..=80).contains(&written.len()) && written.len() - whole_words.len() > 12;
        if is_cut { format!("{whole_words}…") } else { written.into() }
    }
}
