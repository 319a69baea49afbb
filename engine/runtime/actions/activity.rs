//! Tracks what this run has done to the checkout, so that a commit can tell the run's work from the user's.
//!
//! It is built from the outputs of actions, so a resumed run rebuilds it from the journal.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::external::workspace::{self, Push, splice};
use crate::language::expr::record;
use crate::review::{Change, ChangeKind, Side};

record! {
    /// One file that an action wrote or deleted.
    pub struct Written {
        /// The root that `path` is relative to.
        pub dir: String,
        /// The file's path.
        pub path: String,
        /// A hash of the old content.
        pub before: Option<String>,
        /// A hash of the new content.
        pub after: Option<String>,
        /// A copy of the old content.
        pub backup: Option<String>,
    }
}

impl Written {
    pub fn file(&self) -> PathBuf {
        Path::new(&self.dir).join(&self.path)
    }
}

#[derive(Default)]
pub struct Activity {
    /// The files that the run has edited and not yet committed, by absolute path.
    pub uncommitted: HashMap<PathBuf, EditedFile>,
    /// Every file that the run wrote or deleted, whether committed or not.
    pub written: BTreeSet<PathBuf>,
    /// The commands that `checks.discover` found.
    pub checks: BTreeSet<Vec<String>>,
    /// The change that was loaded last.
    pub latest: Option<Arc<Change>>,
    /// The pushes that were previewed.
    pub previewed: Vec<Push>,
    /// The loaded changes that contain uncommitted work.
    loaded: Vec<Arc<Change>>,
    /// Whether someone else's change was loaded, and no command has run outside the sandbox since.
    pub has_untrusted_change: bool,
}

pub struct EditedFile {
    /// A copy of the file from before the run edited it. `None` if there was no file.
    pub original: Option<PathBuf>,
    /// Whether the run replaced the whole file, rather than patching it.
    pub is_replaced: bool,
    /// The digest of what was last written.
    latest: Option<String>,
    /// Whether a command, such as a formatter, has run since and may have changed the file.
    command_ran_since: bool,
}

impl EditedFile {
    /// Whether the run explains the file's current content, which has this digest.
    pub fn accounts_for(&self, digest: Option<&str>) -> bool {
        self.command_ran_since || self.latest.as_deref() == digest
    }
}

impl Activity {
    pub fn loaded(&mut self, change: &Arc<Change>) {
        self.latest = Some(change.clone());
        self.has_untrusted_change |= change.is_foreign();
        let kind = change.info.kind;
        if matches!(kind, ChangeKind::Local | ChangeKind::Staged | ChangeKind::Workspace | ChangeKind::Paths) {
            self.loaded.push(change.clone());
        }
    }

    pub fn edited(&mut self, written: &Written, is_replaced: bool) {
        if written.before == written.after {
            return;
        }
        self.written.insert(written.file());
        let earlier = self.uncommitted.remove(&written.file());
        let (original, is_replaced) = match earlier.filter(|edit| edit.accounts_for(written.before.as_deref())) {
            Some(earlier) => (earlier.original, is_replaced || earlier.is_replaced),
            None => (written.backup.as_ref().map(PathBuf::from), is_replaced),
        };
        let edit = EditedFile { original, is_replaced, latest: written.after.clone(), command_ran_since: false };
        self.uncommitted.insert(written.file(), edit);
    }

    pub fn ran_command(&mut self) {
        self.has_untrusted_change = false;
        self.uncommitted.values_mut().for_each(|edit| edit.command_ran_since = true);
    }

    /// The fingerprints with which this file was reviewed as uncommitted work. `None` stands for its deletion.
    pub fn reviewed(&self, root: &Path, path: &str) -> Vec<Option<String>> {
        let holds = |change: &&Arc<Change>| workspace::root_of(change) == Some(root) && change.file(path).is_some();
        let versions = self.loaded.iter().filter(holds).filter_map(|change| change.snapshot.read(path, Side::New).ok());
        versions.map(|bytes| bytes.as_deref().map(splice::fingerprint)).collect()
    }
}
