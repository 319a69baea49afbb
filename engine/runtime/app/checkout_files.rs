//! Reads the checkout as if its branch had committed nothing: the default branch's files, plus uncommitted edits.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::Error;
use crate::external::workspace::{self, BaseFiles, Differing};
use crate::language::compiler::{Disk, Files};
use crate::language::syntax::{Source, SourceError};

pub struct CheckoutFiles {
    base: Option<BaseFiles>,
    /// The paths whose version on the branch was ignored since the last `take_ignored`.
    ignored: RefCell<BTreeSet<String>>,
}

impl CheckoutFiles {
    pub fn of(dir: &Path, compared_with: Option<&str>) -> Result<Self, Error> {
        Ok(Self { base: BaseFiles::of(dir, compared_with)?, ignored: RefCell::default() })
    }

    /// Returns a warning about the files whose version on the branch was ignored, if there are any.
    pub fn take_ignored(&self) -> Option<String> {
        let base = self.base.as_ref()?;
        let ignored = Vec::from_iter(self.ignored.take());
        let said = format!(
            "ignoring this branch's changes to {}: `{}` decides how it is reviewed",
            ignored.join(", "),
            base.name
        );
        (!ignored.is_empty()).then_some(said)
    }

    /// The version to read in place of this file, or `None` if the file on disk is to be used.
    pub fn in_place_of(&self, name: &str) -> Option<Result<Arc<Source>, SourceError>> {
        let base = self.base.as_ref().filter(|_| !name.starts_with("moot:"))?;
        match base.differing(Path::new(name)) {
            Ok(differing) => self.choose(name, differing?),
            Err(error) => Some(Err(io::Error::other(error.message).into())),
        }
    }

    fn choose(&self, name: &str, file: Differing) -> Option<Result<Arc<Source>, SourceError>> {
        let decode = |bytes: Option<Vec<u8>>| Source::decode(name, &bytes.ok_or(SourceError::Missing)?);
        let on_base = decode(file.on_base);
        let committed = decode(file.committed).ok();
        // The branch may have replaced the file with a link to a pipe.
        let on_disk = Path::new(name).is_file().then(|| Disk.read(name).ok()).flatten();
        let chosen = match (on_base, &committed, &on_disk) {
            (on_base, ..) if committed == on_disk => on_base,
            _ if !file.is_changed_by_branch => return None,
            (Ok(base), Some(committed), Some(edited)) => {
                let merged = workspace::with_edits(&base.text, &committed.text, &edited.text);
                Ok(merged.map_or(base, |text| Source::new(name, &text)))
            }
            (on_base, ..) => on_base,
        };
        if file.is_changed_by_branch && chosen.as_ref().ok() != on_disk.as_ref() {
            self.ignored.borrow_mut().insert(file.path);
        }
        Some(chosen)
    }
}

impl Files for CheckoutFiles {
    fn read(&self, name: &str) -> Result<Arc<Source>, SourceError> {
        self.in_place_of(name).unwrap_or_else(|| Disk.read(name))
    }

    fn siblings(&self, name: &str) -> Vec<String> {
        let Some(base) = self.base.as_ref().filter(|_| !name.starts_with("moot:")) else { return Disk.siblings(name) };
        let folder = Path::new(name).with_file_name("");
        let all: BTreeSet<String> = Disk.siblings(name).into_iter().chain(base.differing_in(&folder)).collect();
        let ignored = self.ignored.take();
        let is_missing = |file: &String| {
            matches!(self.in_place_of(&folder.join(file).to_string_lossy()), Some(Err(SourceError::Missing)))
        };
        let siblings = all.into_iter().filter(|file| !is_missing(file)).collect();
        // A file that was only listed must not be reported as ignored.
        self.ignored.replace(ignored);
        siblings
    }
}
