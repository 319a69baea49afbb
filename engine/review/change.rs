//! `Change`: the files under review and their metadata, whatever they were loaded from.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ChangedFile, Document, Pull, Rules, Side, Snapshot, generated};
use crate::util::digest::Digest;

#[derive(Clone, Debug)]
pub struct Change {
    /// A hash of everything that a step can see of this change.
    pub id: String,
    pub info: ChangeInfo,
    pub files: Vec<Arc<ChangedFile>>,
    /// Set on a part from `change.split`: the paths of the whole change.
    pub part_of: Option<Arc<[String]>>,
    /// Set on a part: the change that it was split from, so that parts can share work. Models never see this.
    pub whole: Option<Arc<Change>>,
    /// Finds which of `info.instructions` apply to a path.
    pub rules: Arc<Rules>,
    pub snapshot: Arc<dyn Snapshot>,
}

/// A change's metadata: everything but its files and its snapshot.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangeInfo {
    pub kind: ChangeKind,
    pub title: String,
    pub description: String,
    /// For a change of several commits: the full messages of those that have a body.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub messages: String,
    pub author: String,
    pub base: Revision,
    pub head: Revision,
    /// The base revision's instruction files, such as AGENTS.md. A part has those of the whole change.
    pub instructions: Arc<[Document]>,
    /// The pull or merge request that the change came from.
    pub pull: Option<Arc<Pull>>,
    /// Whether the head is checked out, so that commands run in the checkout would see it.
    pub checked_out: bool,
    /// The changed files that are not among the change's `files`.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub omitted: Arc<[Omitted]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Omitted {
    pub path: String,
    pub why: Omission,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Omission {
    /// Left out by `exclude=` when the change was loaded.
    Excluded,
    /// An earlier review read the file, and nothing in it is new.
    Remembered,
    /// The file is in the larger change that this change was cut from.
    Elsewhere,
}

impl ChangeInfo {
    pub fn new(kind: ChangeKind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// Records that `exclude=` also left out these paths.
    pub fn exclude(&mut self, paths: impl IntoIterator<Item = String>) {
        let mut all: Vec<Omitted> = paths.into_iter().map(|path| Omitted { path, why: Omission::Excluded }).collect();
        all.extend(self.omitted.iter().cloned());
        all.sort_by(|one, other| one.path.cmp(&other.path));
        all.dedup();
        self.omitted = all.into();
    }
}

impl Change {
    pub fn new(
        info: ChangeInfo,
        files: impl IntoIterator<Item = impl Into<Arc<ChangedFile>>>,
        snapshot: Arc<dyn Snapshot>,
    ) -> Self {
        let files: Vec<_> = files.into_iter().map(Into::into).collect();
        let mut digest = Digest::default();
        digest.add(serde_json::to_vec(&info).unwrap_or_default()).add(snapshot.id());
        files.iter().for_each(|file| file.add_to(&mut digest));
        let rules = Arc::new(Rules::new(info.instructions.clone()));
        Self { id: digest.hex(), info, files, part_of: None, whole: None, rules, snapshot }
    }

    /// Makes a part of each group of files. Parts omit the title, messages and commit ids, so that they stay cached
    /// when a commit is added.
    pub fn parts(self: &Arc<Self>, groups: Vec<Vec<Arc<ChangedFile>>>) -> Vec<Self> {
        let whole = self.whole.as_ref().unwrap_or(self);
        let paths = self.paths();
        let info = ChangeInfo {
            base: Revision::named(&whole.info.base.name),
            head: Revision::named(&whole.info.head.name),
            instructions: whole.info.instructions.clone(),
            pull: whole.info.pull.clone(),
            checked_out: whole.info.checked_out,
            ..ChangeInfo::new(whole.info.kind)
        };
        let part = |files: Vec<Arc<ChangedFile>>| {
            let mut digest = Digest::default();
            digest.add(&whole.id);
            files.iter().for_each(|file| file.add_to(&mut digest));
            Self {
                id: digest.hex(),
                info: info.clone(),
                files,
                part_of: Some(paths.clone()),
                whole: Some(whole.clone()),
                rules: whole.rules.clone(),
                snapshot: whole.snapshot.clone(),
            }
        };
        groups.into_iter().map(part).collect()
    }

    /// The same change with only these files. Unlike a part, it keeps its title and description.
    pub fn only(self: &Arc<Self>, files: Vec<Arc<ChangedFile>>) -> Self {
        self.remembering(files, |_| false)
    }

    /// Like `only`. Coverage counts a file that is left out as remembered if `is_remembered` says so, and otherwise as
    /// unread. A file that is cut down to its new passages counts as read once those passages are read.
    pub fn remembering(self: &Arc<Self>, files: Vec<Arc<ChangedFile>>, is_remembered: impl Fn(&str) -> bool) -> Self {
        let kept: HashSet<&str> = files.iter().map(|file| file.path.as_str()).collect();
        let left = self.files.iter().filter(|file| !kept.contains(file.path.as_str())).map(|file| {
            let why = if is_remembered(&file.path) { Omission::Remembered } else { Omission::Elsewhere };
            Omitted { path: file.path.clone(), why }
        });
        let omitted = self.info.omitted.iter().cloned().chain(left).collect();
        let info = ChangeInfo { omitted, ..self.info.clone() };
        match self.whole {
            Some(_) => Self { info, ..self.parts(vec![files]).swap_remove(0) },
            None => Self::new(info, files, self.snapshot.clone()),
        }
    }

    /// Whether `exclude=` left this changed file out.
    pub fn excludes(&self, path: &str) -> bool {
        self.info.omitted.iter().any(|omitted| omitted.why == Omission::Excluded && omitted.path == path)
    }

    /// The change that this part was split from, or else the change itself.
    pub fn unsplit(&self) -> &Self {
        self.whole.as_deref().unwrap_or(self)
    }

    /// The rules that apply to any of the change's files, outermost first.
    pub fn instructions(&self) -> Vec<&Document> {
        self.rules.of(self.files.iter().map(|file| file.path.as_str()))
    }

    /// Whether the change may be someone else's code, which the user has not chosen to run.
    pub fn is_foreign(&self) -> bool {
        matches!(self.info.kind, ChangeKind::Pull | ChangeKind::Patch)
    }

    /// Every path of the whole change, including omitted files. Lockfiles come first, so the list is not sorted.
    pub fn paths(&self) -> Arc<[String]> {
        self.part_of.clone().unwrap_or_else(|| {
            let own = self.files.iter().map(|file| &file.path);
            let mut paths: Vec<String> = own.chain(self.info.omitted.iter().map(|it| &it.path)).cloned().collect();
            // Prompts cut a long list, and a model would report a lockfile that is missing from it as not updated.
            paths.sort_by_cached_key(|path| (!generated::is_lockfile(path), path.clone()));
            paths.into()
        })
    }

    /// The file with this path, or else the file that was renamed or copied from it.
    pub fn file(&self, path: &str) -> Option<&Arc<ChangedFile>> {
        // Git sorts its files, so the binary search usually succeeds. A patch may list them in any order.
        let in_order = self.files.get(self.files.partition_point(|file| file.path.as_str() < path));
        let now = in_order.into_iter().chain(&self.files).find(|file| file.path == path);
        now.or_else(|| self.files.iter().find(|file| file.old_path.as_deref() == Some(path)))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    #[default]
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

impl ChangeKind {
    /// Whole files have no base: each is shown as if it were added.
    pub fn has_base(self) -> bool {
        !matches!(self, Self::Workspace | Self::Paths)
    }

    /// The side whose rules and settings count. It is the base, if there is one, so that a change cannot rewrite the
    /// rules that it is judged by.
    pub fn trusted_side(self) -> Side {
        if self.has_base() { Side::Old } else { Side::New }
    }
}

/// The base or the head of a change. The index, the working tree and the sides of a patch have no commit.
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
