//! The `Snapshot` of a local change.

use std::any::Any;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::objects::{BlobCache, Content, Objects};
use super::tree::{Captured, Entry, Listing, Tree};
use super::{Failure, Git, Project, Result, failed, splice};
use crate::language::expr::Splice;
use crate::review::{Change, Side, Snapshot, SnapshotError, Visit};
use crate::util::digest::Digest;
use crate::util::mutex::MutexExt;

/// Files from the working tree are held in memory. Committed files are read from git on demand.
#[derive(Debug)]
pub struct Checkout {
    pub recipe: Recipe,
    pub captured: Captured,
    pub git: Option<Git>,
    objects: Mutex<Option<Objects>>,
    cache: Mutex<BlobCache>,
}

/// Everything needed to rebuild the snapshot, apart from its captured bytes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recipe {
    pub id: String,
    pub root: PathBuf,
    pub old: Tree,
    pub new: Tree,
    pub is_whole: bool,
    pub scope: Scope,
    /// Set if patches were applied in memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edits: Option<Vec<Spliced>>,
}

/// Which files the change was asked to include, for loading it again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scope {
    /// For a `paths` or `workspace` change: the paths, relative to the root. The root itself is the empty path.
    pub paths: Vec<String>,
    pub exclude: Vec<String>,
}

/// How to rebuild an edited file. The store redacts the file's secrets, and no working tree has the original bytes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spliced {
    pub path: String,
    pub from: Option<Entry>,
    pub splices: Vec<Splice>,
    /// The id of the result among the captured bytes.
    pub id: String,
}

impl Checkout {
    pub fn new(project: Project, old: Tree, new: Tree, captured: Captured, scope: Scope) -> Self {
        let is_whole = project.git.is_some() || scope.paths.iter().any(String::is_empty);
        let id = Digest::of([serde_json::to_vec(&(&old, &new, is_whole)).unwrap_or_default()]);
        Self::restore(Recipe { id, root: project.root, old, new, is_whole, scope, edits: None }, captured, project.git)
    }

    pub fn restore(recipe: Recipe, captured: Captured, git: Option<Git>) -> Self {
        Self { recipe, captured, git, objects: Mutex::default(), cache: Mutex::default() }
    }

    /// For a snapshot from the store: rebuilds each edited file in which a secret was redacted.
    pub(super) fn with_edits_redone(mut self) -> Self {
        for Spliced { from, splices, id, .. } in self.recipe.edits.iter().flatten() {
            let old = from.as_ref().and_then(|entry| entry.content(&self.captured, |id| self.stored(id)).ok()?.ok());
            let new = splice::apply(old.as_deref().unwrap_or_default(), splices);
            if let Some(new) = new.filter(|new| Digest::of([new]) == *id) {
                self.captured.insert(id.clone(), new.into());
            }
        }
        self
    }

    pub fn of(snapshot: &dyn Snapshot) -> Option<&Self> {
        (snapshot as &dyn Any).downcast_ref()
    }

    fn tree(&self, side: Side) -> &Tree {
        if side == Side::Old { &self.recipe.old } else { &self.recipe.new }
    }

    pub fn listing(&self, side: Side) -> Result<&Listing> {
        self.tree(side).listing(self.git.as_ref())
    }

    pub fn entry(&self, path: &str, side: Side) -> Result<Option<&Entry>> {
        self.tree(side).get(self.git.as_ref(), path)
    }

    /// The contents of these entries, in order, through at most one git process.
    pub(super) fn contents<'a>(&'a self, entries: Vec<&'a Entry>) -> Result<impl Iterator<Item = Result<Content>>> {
        let cached: Vec<_> = entries.iter().map(|entry| self.cached(entry.stored_id()?)).collect();
        let uncached = entries.iter().zip(&cached).filter(|(_, cached)| cached.is_none());
        let ids: VecDeque<_> = uncached.filter_map(|(entry, _)| entry.stored_id()).map(String::from).collect();
        let git = self.git.as_ref().filter(|_| !ids.is_empty());
        let mut stream = git.map(|git| Objects::stream(git, ids)).transpose()?;
        Ok(entries.into_iter().zip(cached).map(move |(entry, cached)| {
            entry.content(&self.captured, |id| match (cached, &mut stream) {
                (Some(bytes), _) => Ok(Ok(bytes)),
                (None, Some(stream)) => {
                    stream.next().inspect(|content| self.cache.lock_unpoisoned().insert(id, content))
                }
                (None, None) => Ok(Err("its repository is gone".into())),
            })
        }))
    }

    fn cached(&self, id: &str) -> Option<Arc<[u8]>> {
        self.cache.lock_unpoisoned().by_id.get(id).cloned()
    }

    fn stored(&self, id: &str) -> Result<Content> {
        if let Some(bytes) = self.cached(id) {
            return Ok(Ok(bytes));
        }
        let git = self.git.as_ref().ok_or_else(|| failed("its repository is gone"))?;
        let mut slot = self.objects.lock_unpoisoned();
        // A process that fails is not put back, so the next read starts another.
        let mut objects = slot.take().map_or_else(|| Objects::open(git), Ok)?;
        let content = objects.get(id)?;
        *slot = Some(objects);
        Ok(content)
    }
}

/// The root of the checkout that a change came from, if it came from one.
pub fn root_of(change: &Change) -> Option<&Path> {
    Some(&*Checkout::of(&*change.snapshot)?.recipe.root).filter(|root| root.is_absolute())
}

/// Whether this commit is an ancestor of the change's head. False if git no longer has the commit.
pub fn descends_from(change: &Change, commit: &str) -> bool {
    let git = root_of(change).and_then(|root| Git::find(root).ok()?);
    git.zip(change.info.head.sha.as_ref()).is_some_and(|(git, head)| git.is_ancestor(commit, head).unwrap_or(false))
}

impl Snapshot for Checkout {
    fn id(&self) -> &str {
        &self.recipe.id
    }

    fn is_whole(&self) -> bool {
        self.recipe.is_whole
    }

    fn paths(&self) -> Result<Arc<[String]>, SnapshotError> {
        Ok(self.listing(Side::New).map_err(unreadable("the list of files"))?.paths.clone())
    }

    fn read(&self, path: &str, side: Side) -> Result<Option<Arc<[u8]>>, SnapshotError> {
        let read = || {
            let Some(entry) = self.entry(path, side)? else { return Ok(None) };
            entry.content(&self.captured, |id| self.stored(id))?.map(Some).map_err(failed)
        };
        read().map_err(unreadable(path))
    }

    fn sweep(&self, paths: &[&str], visit: &mut Visit<'_>) -> Result<(), SnapshotError> {
        let mut sweep = || {
            let mut present = Vec::new();
            let mut entries = Vec::new();
            for path in paths {
                if let Some(entry) = self.entry(path, Side::New)? {
                    present.push(path);
                    entries.push(entry);
                }
            }
            for (path, content) in present.into_iter().zip(self.contents(entries)?) {
                if visit(path, content?.as_deref().ok()).is_break() {
                    break;
                }
            }
            Ok(())
        };
        sweep().map_err(unreadable("the files"))
    }
}

fn unreadable(what: &str) -> impl FnOnce(Failure) -> SnapshotError {
    move |error| SnapshotError { what: what.into(), cause: error.message }
}
