//! What this run has done to the checkout, so that a commit can tell its work from the user's.
//!
//! It is made from what actions yield, so a resumed run has it again.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use super::write::Written;
use crate::external::workspace::{self, Push, splice};
use crate::review::{Change, ChangeKind, Side};
use crate::util::locked::Locked;

#[derive(Default)]
pub struct Trail(Mutex<Marks>);

#[derive(Default)]
pub struct Marks {
    /// By absolute path, until they are committed.
    pub touched: HashMap<PathBuf, Touch>,
    /// Every file that was written or deleted, committed or not.
    pub written: BTreeSet<PathBuf>,
    /// The commands that were found to be the project's checks.
    pub checks: BTreeSet<Vec<String>>,
    /// The change that was loaded last.
    pub latest: Option<Arc<Change>>,
    /// The pushes that were previewed.
    pub shown: Vec<Push>,
    loaded: Vec<Arc<Change>>,
    /// Someone else's change was loaded, and no command has run outside the sandbox since.
    pub is_wary: bool,
}

pub struct Touch {
    /// A copy of the file from before the run touched it; `None` where there was no file.
    pub original: Option<PathBuf>,
    /// It was written anew, rather than edited.
    pub is_replaced: bool,
    /// The digest of what was last written.
    latest: Option<String>,
    /// A command, such as a formatter, has run since.
    is_loose: bool,
}

impl Trail {
    pub fn marks(&self) -> MutexGuard<'_, Marks> {
        self.0.locked()
    }
}

impl Touch {
    /// Whether the file, which now has this digest, is still as the run left it.
    pub fn accounts_for(&self, digest: Option<&str>) -> bool {
        self.is_loose || self.latest.as_deref() == digest
    }
}

impl Marks {
    pub fn loaded(&mut self, change: &Arc<Change>) {
        self.latest = Some(change.clone());
        self.is_wary |= change.is_foreign();
        if matches!(change.kind, ChangeKind::Local | ChangeKind::Staged | ChangeKind::Workspace | ChangeKind::Paths) {
            self.loaded.push(change.clone());
        }
    }

    pub fn edited(&mut self, written: &Written, is_replaced: bool) {
        if written.before == written.after {
            return;
        }
        self.written.insert(written.file());
        let earlier = self.touched.remove(&written.file());
        let (original, is_replaced) = match earlier.filter(|touch| touch.accounts_for(written.before.as_deref())) {
            Some(earlier) => (earlier.original, is_replaced || earlier.is_replaced),
            None => (written.backup.as_ref().map(PathBuf::from), is_replaced),
        };
        let touch = Touch { original, is_replaced, latest: written.after.clone(), is_loose: false };
        self.touched.insert(written.file(), touch);
    }

    pub fn ran_command(&mut self) {
        self.is_wary = false;
        self.touched.values_mut().for_each(|touch| touch.is_loose = true);
    }

    /// The fingerprints with which this file was under review as uncommitted work; `None` for its deletion.
    pub fn reviewed(&self, root: &Path, path: &str) -> Vec<Option<String>> {
        let holds = |change: &&Arc<Change>| workspace::root_of(change) == Some(root) && change.file(path).is_some();
        let versions = self.loaded.iter().filter(holds).filter_map(|change| change.snapshot.read(path, Side::New).ok());
        versions.map(|bytes| bytes.as_deref().map(splice::fingerprint)).collect()
    }
}
