//! Manages the sandbox's copy of a change, in which a run's checks are run.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::services::Services;
use crate::external::sandbox::{NotRun, ProjectCopy, Sandbox};
use crate::external::workspace::copy::{Contents, Edits};
use crate::external::workspace::{self, root_of};
use crate::review::failure::{Failure, failed};
use crate::review::{Change, Side};
use crate::util::blocking::blocking;
use crate::util::mutex::MutexExt;

/// Commands on the same files share one copy, so that a test finds what the build before it produced.
pub struct Copies {
    pub sandbox: Arc<Sandbox>,
    latest: Mutex<Option<CachedCopy>>,
}

struct CachedCopy {
    snapshot: String,
    edits: Edits,
    copy: Arc<ProjectCopy>,
}

impl Copies {
    pub fn new(services: &Services) -> Self {
        Self { sandbox: Arc::new(Sandbox::new(&services.config, services.secrets().clone())), latest: Mutex::default() }
    }

    /// A copy of the change with every file that the run has written, so that a check after an edit tests the edit.
    pub async fn of(
        &self,
        change: Arc<Change>,
        services: &Services,
    ) -> Result<Result<Arc<ProjectCopy>, NotRun>, Failure> {
        let sandbox = self.sandbox.clone();
        let latest = self.latest.lock_unpoisoned().take();
        let written: Vec<_> = services.activity().written.iter().cloned().collect();
        let cached = blocking::<_, Failure>(move || {
            let snapshot = change.snapshot.id().to_owned();
            let edits = edits(&change, &written)?;
            if let Some(cached) = latest.filter(|cached| cached.snapshot == snapshot && cached.edits == edits) {
                return Ok(Ok(cached));
            }
            let copy = sandbox.copy(&Contents { change: &change, side: Side::New, edits: &edits, hidden: None });
            Ok(copy.map(|copy| CachedCopy { snapshot, edits, copy: Arc::new(copy) }))
        });
        Ok(cached.await?.map(|cached| self.latest.lock_unpoisoned().insert(cached).copy.clone()))
    }
}

fn edits(change: &Change, written: &[PathBuf]) -> Result<Edits, Failure> {
    let mut edits = Edits::new();
    // The files on disk are irrelevant to a change that is not checked out, or that was edited in memory.
    if !change.info.checked_out || workspace::is_edited(change) {
        return Ok(edits);
    }
    for file in written {
        let Some(path) = root_of(change).and_then(|root| file.strip_prefix(root).ok()) else { continue };
        let path = path.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/");
        match fs::read(file) {
            Ok(bytes) => edits.insert(path, Some(bytes)),
            Err(error) if error.kind() == ErrorKind::NotFound => edits.insert(path, None),
            Err(error) => return Err(failed(format!("cannot read `{path}`: {error}"))),
        };
    }
    Ok(edits)
}
