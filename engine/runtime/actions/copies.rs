//! The copy in which a run's checks take place.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use super::action::{Services, blocking, failed};
use crate::external::sandbox::{Copy, NotRun, Sandbox};
use crate::external::workspace::copy::{Contents, Edits};
use crate::external::workspace::{self, root_of};
use crate::review::{Change, Side};
use crate::runtime::exec::Failure;
use crate::util::locked::Locked;

/// Commands on the same files share a copy, so that a test finds what the build before it made.
#[derive(Default)]
pub struct Copies {
    sandbox: OnceLock<Arc<Sandbox>>,
    latest: Mutex<Option<Kept>>,
}

struct Kept {
    snapshot: String,
    edits: Edits,
    copy: Arc<Copy>,
}

impl Copies {
    pub fn sandbox(&self, services: &Services) -> &Arc<Sandbox> {
        self.sandbox.get_or_init(|| Arc::new(Sandbox::new(&services.config, services.forges.secrets.clone())))
    }

    /// The change, with each file that the run has written as it is now: a check after an edit is a check of that edit.
    pub async fn of(&self, change: Arc<Change>, services: &Services) -> Result<Result<Arc<Copy>, NotRun>, Failure> {
        let sandbox = self.sandbox(services).clone();
        let latest = self.latest.locked().take();
        let written: Vec<_> = services.trail.marks().written.iter().cloned().collect();
        let kept = blocking(move || {
            let snapshot = change.snapshot.id().to_owned();
            let edits = edits(&change, &written)?;
            if let Some(kept) = latest.filter(|kept| kept.snapshot == snapshot && kept.edits == edits) {
                return Ok(Ok(kept));
            }
            let copy = sandbox.copy(&Contents { change: &change, side: Side::New, edits: &edits, hidden: None });
            Ok(copy.map(|copy| Kept { snapshot, edits, copy: Arc::new(copy) }))
        });
        Ok(kept.await?.map(|kept| self.latest.locked().insert(kept).copy.clone()))
    }
}

fn edits(change: &Change, written: &[PathBuf]) -> Result<Edits, Failure> {
    let mut edits = Edits::new();
    // What is on disk is no part of these.
    if !change.checked_out || workspace::is_edited(change) {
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
