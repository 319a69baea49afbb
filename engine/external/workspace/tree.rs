//! One side of a change: a commit's files, and the edits on top of them.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::git::{self, Git};
use super::objects::Content;
use super::{Result, failed};
use crate::review::{ChangedFile, encoding};
use crate::util::digest::Digest;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tree {
    pub commit: Option<String>,
    /// `None` removes the commit's file.
    edits: BTreeMap<String, Option<Entry>>,
    #[serde(skip)]
    listing: OnceLock<Result<Arc<Listing>>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub mode: u32,
    pub blob: Blob,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Blob {
    /// In the repository, under this id.
    Stored(String),
    /// Among the captured bytes, under this id.
    Captured(String),
    /// The commit of a submodule.
    Submodule(String),
    /// Why the file could not be read.
    Unread(String),
}

/// File contents that are not in the repository, keyed by their hash.
pub type Captured = BTreeMap<String, Arc<[u8]>>;

/// The files of a tree, sorted. A submodule is not a file.
#[derive(Debug)]
pub struct Listing {
    pub paths: Arc<[String]>,
    pub entries: Vec<Entry>,
}

impl Tree {
    pub fn of(commit: Option<&str>) -> Self {
        Self { commit: commit.map(String::from), ..Self::default() }
    }

    pub fn set(&mut self, path: impl Into<String>, entry: Option<Entry>) {
        self.edits.insert(path.into(), entry.filter(|entry| entry.mode != ChangedFile::SUBMODULE));
        self.listing.take();
    }

    /// The path and id of each file among the captured bytes.
    pub fn captured(&self) -> impl Iterator<Item = (&str, &str)> {
        self.edits.iter().filter_map(|(path, entry)| Some((path.as_str(), entry.as_ref()?.captured_id()?)))
    }

    pub fn get(&self, git: Option<&Git>, path: &str) -> Result<Option<&Entry>> {
        if let Some(edit) = self.edits.get(path) {
            return Ok(edit.as_ref());
        }
        let listing = self.listing(git)?;
        Ok(listing.paths.binary_search_by(|known| known.as_str().cmp(path)).ok().and_then(|at| listing.entries.get(at)))
    }

    pub fn listing(&self, git: Option<&Git>) -> Result<&Listing> {
        self.listing.get_or_init(|| self.list(git).map(Arc::new)).as_deref().map_err(Clone::clone)
    }

    fn list(&self, git: Option<&Git>) -> Result<Listing> {
        let mut files = Vec::new();
        if let Some((git, commit)) = git.zip(self.commit.as_deref()) {
            for record in git::records(&git.run(&["ls-tree", "-r", "-z", commit])?) {
                let (path, entry) = listed(record).ok_or_else(|| failed("cannot read git ls-tree"))?;
                if entry.mode != ChangedFile::SUBMODULE && !self.edits.contains_key(&path) {
                    files.push((path, entry));
                }
            }
        }
        files.extend(self.edits.iter().filter_map(|(path, entry)| Some((path.clone(), entry.clone()?))));
        files.sort_by(|(a, _), (b, _)| a.cmp(b));
        let (paths, entries): (Vec<_>, _) = files.into_iter().unzip();
        Ok(Listing { paths: paths.into(), entries })
    }
}

/// Reads `MODE TYPE ID\tPATH`.
fn listed(record: &[u8]) -> Option<(String, Entry)> {
    let (fields, path) = record.split_at(memchr::memchr(b'\t', record)?);
    let mut fields = str::from_utf8(fields).ok()?.split(' ');
    Some((encoding::path(path.get(1..)?), Entry::stored(fields.next()?, fields.nth(1)?)?))
}

impl Entry {
    /// Parses git's mode and object id. `None` for mode 0, which means no file.
    pub fn stored(mode: &str, id: &str) -> Option<Self> {
        match u32::from_str_radix(mode, 8).ok()? {
            0 => None,
            mode @ ChangedFile::SUBMODULE => Some(Self { mode, blob: Blob::Submodule(id.into()) }),
            mode => Some(Self { mode, blob: Blob::Stored(id.into()) }),
        }
    }

    pub fn capture(mode: u32, content: Content, captured: &mut Captured) -> Self {
        let blob = content.map_or_else(Blob::Unread, |bytes| {
            let id = Digest::of([&bytes]);
            captured.insert(id.clone(), bytes);
            Blob::Captured(id)
        });
        Self { mode, blob }
    }

    pub fn stored_id(&self) -> Option<&str> {
        match &self.blob {
            Blob::Stored(id) => Some(id),
            _ => None,
        }
    }

    pub fn captured_id(&self) -> Option<&str> {
        match &self.blob {
            Blob::Captured(id) => Some(id),
            _ => None,
        }
    }

    pub fn content(&self, captured: &Captured, stored: impl FnOnce(&str) -> Result<Content>) -> Result<Content> {
        Ok(match &self.blob {
            Blob::Stored(id) => stored(id)?,
            Blob::Captured(id) => captured.get(id).cloned().ok_or_else(|| "its saved copy is gone".into()),
            Blob::Submodule(id) => Ok(format!("Subproject commit {id}\n").as_bytes().into()),
            Blob::Unread(cause) => Err(cause.clone()),
        })
    }
}
