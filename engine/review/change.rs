//! One frozen change, whatever it was loaded from.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Pull, Side, Snapshot, language};
use crate::digest::Digest;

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
    /// Set on a part: the change that it was cut from, so that work can be shared among parts. Never shown.
    pub whole: Option<Arc<Change>>,
    /// The base revision's instruction files, such as AGENTS.md.
    pub instructions: Arc<[Document]>,
    /// The pull or merge request that it came from.
    pub pull: Option<Arc<Pull>>,
    /// Whether its head is what the checkout has, so that commands run there would see it.
    pub checked_out: bool,
    /// Whether the snapshot holds the whole tree. A patch from elsewhere brings only its own hunks.
    pub searchable: bool,
    pub snapshot: Arc<dyn Snapshot>,
}

/// All that a change says about itself, apart from its files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct About {
    pub kind: ChangeKind,
    pub title: String,
    pub description: String,
    pub author: String,
    pub base: Revision,
    pub head: Revision,
    pub instructions: Arc<[Document]>,
    pub pull: Option<Arc<Pull>>,
    pub checked_out: bool,
}

impl About {
    pub fn new(kind: ChangeKind) -> Self {
        Self {
            kind,
            title: String::new(),
            description: String::new(),
            author: String::new(),
            base: Revision::default(),
            head: Revision::default(),
            instructions: Arc::new([]),
            pull: None,
            checked_out: false,
        }
    }
}

impl Change {
    pub fn new(
        about: About,
        files: impl IntoIterator<Item = impl Into<Arc<ChangedFile>>>,
        snapshot: Arc<dyn Snapshot>,
    ) -> Self {
        let files: Vec<_> = files.into_iter().map(Into::into).collect();
        let mut digest = Digest::default();
        digest.add(serde_json::to_vec(&about).unwrap_or_default()).add(snapshot.id());
        files.iter().for_each(|file| file.add_to(&mut digest));
        let About { kind, title, description, author, base, head, instructions, pull, checked_out } = about;
        Self {
            id: digest.hex(),
            kind,
            title,
            description,
            author,
            base,
            head,
            files,
            part_of: None,
            whole: None,
            instructions,
            pull,
            checked_out,
            searchable: snapshot.is_whole(),
            snapshot,
        }
    }

    pub fn about(&self) -> About {
        About {
            kind: self.kind,
            title: self.title.clone(),
            description: self.description.clone(),
            author: self.author.clone(),
            base: self.base.clone(),
            head: self.head.clone(),
            instructions: self.instructions.clone(),
            pull: self.pull.clone(),
            checked_out: self.checked_out,
        }
    }

    /// One part for each group of files. Parts leave out what every new commit alters, so that they stay cached.
    pub fn parts(self: &Arc<Self>, groups: Vec<Vec<Arc<ChangedFile>>>) -> Vec<Self> {
        let whole = self.whole.as_ref().unwrap_or(self);
        let paths = self.paths();
        let part = |files: Vec<Arc<ChangedFile>>| {
            let mut digest = Digest::default();
            digest.add(&whole.id);
            files.iter().for_each(|file| file.add_to(&mut digest));
            Self {
                id: digest.hex(),
                kind: whole.kind,
                title: String::new(),
                description: String::new(),
                author: String::new(),
                base: Revision::named(&whole.base.name),
                head: Revision::named(&whole.head.name),
                files,
                part_of: Some(paths.clone()),
                whole: Some(whole.clone()),
                instructions: whole.instructions.clone(),
                pull: whole.pull.clone(),
                checked_out: whole.checked_out,
                searchable: whole.searchable,
                snapshot: whole.snapshot.clone(),
            }
        };
        groups.into_iter().map(part).collect()
    }

    /// The same change with only these of its files. Unlike a part, it keeps its title and description.
    pub fn only(self: &Arc<Self>, files: Vec<Arc<ChangedFile>>) -> Self {
        match self.whole {
            Some(_) => self.parts(vec![files]).swap_remove(0),
            None => Self::new(self.about(), files, self.snapshot.clone()),
        }
    }

    /// Whether it may be someone else's code, which the user has not chosen to run.
    pub fn is_foreign(&self) -> bool {
        matches!(self.kind, ChangeKind::Pull | ChangeKind::Patch)
    }

    /// The paths of the whole change, also for a part.
    pub fn paths(&self) -> Arc<[String]> {
        self.part_of.clone().unwrap_or_else(|| self.files.iter().map(|file| file.path.clone()).collect())
    }

    /// The file with this path, or else the one that had it before.
    pub fn file(&self, path: &str) -> Option<&Arc<ChangedFile>> {
        let now = self.files.iter().find(|file| file.path == path);
        now.or_else(|| self.files.iter().find(|file| file.old_path.as_deref() == Some(path)))
    }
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

impl Revision {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), sha: None }
    }

    pub fn commit(name: impl Into<String>, sha: impl Into<String>) -> Self {
        Self { name: name.into(), sha: Some(sha.into()) }
    }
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

    fn add_to(&self, digest: &mut Digest) {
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
