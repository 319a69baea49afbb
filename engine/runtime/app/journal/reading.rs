//! Reads a journal as plain JSON and diffs for the HTML report. This needs neither the workflow nor the repository.

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde_json::Value as Json;

use super::values::Tagged;
use super::{Saved, changes};
use crate::external::store::{JournalRow, RunHandle, StoreError};
use crate::review::{ChangedFile, Secrets};
use crate::runtime::report::html::Journaled;

/// `secrets` is applied to patches and paths, which the journal has to store unredacted.
pub fn read(run: &RunHandle, secrets: &Secrets) -> Result<Journaled, StoreError> {
    let mut steps = IndexMap::new();
    let mut reader = Reader { secrets, wholes: IndexSet::new() };
    for JournalRow { step, entry, .. } in run.journal()? {
        steps.insert(step, Saved::try_map(entry, |value| reader.plain(value))?);
    }
    let mut about = None;
    let mut blobs = IndexSet::new();
    for whole in &reader.wholes {
        let (its_own, files) = changes::contents(run, whole)?;
        about.get_or_insert(its_own);
        blobs.extend(files);
    }
    let mut files: Vec<ChangedFile> = blobs.iter().map(|blob| changes::get(run, blob)).collect::<Result<_, _>>()?;
    for path in files.iter_mut().flat_map(|file| file.old_path.iter_mut().chain([&mut file.path])) {
        *path = secrets.redact(path).into_owned();
    }
    Ok(Journaled { steps, about, files })
}

struct Reader<'a> {
    secrets: &'a Secrets,
    /// The blob of each change that a step yielded.
    wholes: IndexSet<String>,
}

impl Reader<'_> {
    fn plain(&mut self, saved: Json) -> Result<Json, StoreError> {
        let tagged = match saved {
            Json::Object(_) => Tagged::deserialize(saved).map_err(StoreError::damaged)?,
            Json::Array(items) => return items.into_iter().map(|item| self.plain(item)).collect(),
            plain => return Ok(plain),
        };
        Ok(match tagged {
            Tagged::Number(text) => text.parse::<f64>().ok().into(),
            Tagged::Record(fields) => {
                let fields = fields.into_iter().map(|(name, field)| Ok((name, self.plain(field)?)));
                fields.collect::<Result<_, StoreError>>()?
            }
            Tagged::Indexed { items, .. } => self.plain(items.into())?,
            Tagged::Persona(text) | Tagged::Lane(text) | Tagged::Excerpt { text, .. } => text.into(),
            Tagged::Change(change) => {
                self.wholes.insert(change.whole);
                "(a change)".into()
            }
            Tagged::Patch(json) => self.secrets.redacted_json(json),
        })
    }
}
