//! The snapshot of a local change.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::edit::Spliced;
use super::kept::Kept;
use super::objects::{Content, Objects};
use super::tree::{self, Captured, Entry, Tree};
use super::{Git, Project, Result, WorkspaceError};
use crate::review::{Change, Side, Snapshot, SnapshotError, Visit};
use crate::util::digest::Digest;
use crate::util::locked::Locked;

/// Files from the working tree are held in memory. The rest are blobs of commits, read when they are asked for.
#[derive(Debug)]
pub struct Checkout {
    pub recipe: Recipe,
    pub captured: Captured,
    pub git: Option<Git>,
    objects: Mutex<Option<Objects>>,
    kept: Kept,
}

/// All that it takes to make the snapshot again, apart from its captured bytes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recipe {
    pub id: String,
    pub root: PathBuf,
    pub old: Tree,
    pub new: Tree,
    pub is_whole: bool,
    pub scope: Scope,
    /// Set where edits were laid over the files in memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edits: Option<Vec<Spliced>>,
}

/// Which files the change was asked to hold, for loading it again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scope {
    /// Of a `paths` or `workspace` change, from the root, which is itself the empty path.
    pub paths: Vec<String>,
    pub exclude: Vec<String>,
}

impl Checkout {
    pub fn new(project: Project, old: Tree, new: Tree, captured: Captured, scope: Scope) -> Self {
        let is_whole = project.git.is_some() || scope.paths.iter().any(String::is_empty);
        let id = Digest::of([serde_json::to_vec(&(&old, &new, is_whole)).unwrap_or_default()]);
        Self::restore(Recipe { id, root: project.root, old, new, is_whole, scope, edits: None }, captured, project.git)
    }

    pub fn restore(recipe: Recipe, captured: Captured, git: Option<Git>) -> Self {
        Self { recipe, captured, git, objects: Mutex::default(), kept: Kept::default() }
    }

    pub fn behind(snapshot: &dyn Snapshot) -> Option<&Self> {
        (snapshot as &dyn Any).downcast_ref()
    }

    pub fn tree(&self, side: Side) -> &Tree {
        if side == Side::Old { &self.recipe.old } else { &self.recipe.new }
    }

    /// In order, through at most one process.
    pub(super) fn contents<'a>(&'a self, entries: Vec<&'a Entry>) -> Result<impl Iterator<Item = Result<Content>>> {
        let kept: Vec<_> = entries.iter().map(|entry| self.kept.get(entry.stored_id()?)).collect();
        let others = entries.iter().zip(&kept).filter(|(_, kept)| kept.is_none()).map(|(entry, _)| *entry).collect();
        let mut others = tree::contents(self.git.as_ref(), &self.captured, others)?;
        Ok(entries.into_iter().zip(kept).map_while(move |(entry, kept)| {
            let offer = |content: &Content| entry.stored_id().into_iter().for_each(|id| self.kept.offer(id, content));
            kept.map(|bytes| Ok(Ok(bytes))).or_else(|| Some(others.next()?.inspect(offer)))
        }))
    }

    pub(super) fn stored(&self, id: &str) -> Result<Content> {
        if let Some(bytes) = self.kept.get(id) {
            return Ok(Ok(bytes));
        }
        let git = self.git.as_ref().ok_or_else(|| WorkspaceError::failed("its repository is gone"))?;
        let mut slot = self.objects.locked();
        // A process that fails is not put back, so the next read starts another.
        let mut objects = slot.take().map_or_else(|| Objects::open(git), Ok)?;
        let content = objects.get(id)?;
        *slot = Some(objects);
        Ok(content)
    }
}

/// The top of the checkout that a change came from, if it came from one.
pub fn root_of(change: &Change) -> Option<&Path> {
    Some(&*Checkout::behind(&*change.snapshot)?.recipe.root).filter(|root| root.is_absolute())
}

/// Whether the change's head has this commit in its history. It has not where git no longer knows the commit.
pub fn descends_from(change: &Change, commit: &str) -> bool {
    let git = root_of(change).and_then(|root| Git::find(root).ok()?);
    git.zip(change.head.sha.as_ref())
        .is_some_and(|(git, head)| git.run(&["merge-base", "--is-ancestor", "--end-of-options", commit, head]).is_ok())
}

impl Snapshot for Checkout {
    fn id(&self) -> &str {
        &self.recipe.id
    }

    fn is_whole(&self) -> bool {
        self.recipe.is_whole
    }

    fn paths(&self) -> std::result::Result<Arc<[String]>, SnapshotError> {
        Ok(self.recipe.new.listing(self.git.as_ref()).map_err(unreadable("the list of files"))?.paths.clone())
    }

    fn read(&self, path: &str, side: Side) -> std::result::Result<Option<Arc<[u8]>>, SnapshotError> {
        let read = || match self.tree(side).get(self.git.as_ref(), path)? {
            Some(entry) => {
                entry.content(&self.captured, |id| self.stored(id))?.map(Some).map_err(WorkspaceError::failed)
            }
            None => Ok(None),
        };
        read().map_err(unreadable(path))
    }

    fn sweep(&self, paths: &[&str], visit: &mut Visit<'_>) -> std::result::Result<(), SnapshotError> {
        let git = self.git.as_ref();
        let mut sweep = || {
            let mut present = Vec::new();
            let mut entries = Vec::new();
            for path in paths {
                if let Some(entry) = self.recipe.new.get(git, path)? {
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

fn unreadable(what: &str) -> impl FnOnce(WorkspaceError) -> SnapshotError {
    move |error| SnapshotError { what: what.into(), cause: error.message }
}
