//! The action `change.split`.

use std::collections::HashSet;
use std::sync::Arc;

use super::action::{Action, Step, usage};
use crate::language::compiler::{Effect, Facts, Needs};
use crate::language::expr::{Value, choice, record};
use crate::review::{Change, ChangedFile, Globs, pack};
use crate::runtime::exec::Failure;
use crate::util::blocking::blocking;

/// A part's size if the model's window is unknown: about 20,000 tokens, which suits a window of 32,000.
const DEFAULT_BYTES: usize = 64 * 1024;

#[derive(Clone, Copy)]
pub enum By {
    Size,
    File,
}

choice!(By { Size = "size", File = "file" });

record! {
    pub struct Split {
        /// The change to split.
        change: Arc<Change>,
        /// Use only these files, given as file records or paths.
        files: Option<Vec<Value>>,
        /// Leave out files that match these globs.
        exclude: Option<Vec<String>>,
        /// `size` (the default) packs files together, and `file` gives each its own part.
        by: Option<By>,
        /// With `by=size`, make this many parts if there are enough files and they fit.
        parts: Option<usize>,
        /// The model or tier that will read the parts.
        model: Option<String>,
    }
}

impl Action for Split {
    const NAME: &str = "change.split";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { needs: Needs::ModelSize, is_derived: true, ..Facts::TRUSTED };
    const ABOUT: &str =
        "Splits a change into parts that each fit a model. Generated and binary files alone make no part.";
    type Output = Vec<Arc<Change>>;

    async fn run(self, step: &mut Step<'_>) -> Result<Vec<Arc<Change>>, Failure> {
        let count = match (self.by.unwrap_or(By::Size), self.parts) {
            (By::File, Some(_)) => return Err(usage("change.split: `parts` does not go with `by=file`")),
            (_, Some(0)) => return Err(usage("change.split: `parts` must be 1 or more")),
            // There are never more groups than files, so each file gets its own.
            (By::File, None) => usize::MAX,
            (By::Size, parts) => parts.unwrap_or(1),
        };
        let exclude = Globs::new(self.exclude.unwrap_or_default())?;
        let only: Option<HashSet<String>> = self.files.map(|files| files.iter().map(path_of).collect()).transpose()?;
        let part_bytes = step.services.part_bytes.clone();
        blocking(move || {
            let is_wanted = |file: &&Arc<ChangedFile>| {
                only.as_ref().is_none_or(|only| only.contains(&file.path)) && !exclude.matches(&file.path)
            };
            let files: Vec<_> = self.change.files.iter().filter(is_wanted).cloned().collect();
            let bytes = part_bytes(self.model.as_deref()).unwrap_or(DEFAULT_BYTES);
            let mut groups = pack(&files, &self.change.paths(), &self.change.rules, bytes, count);
            // Drop parts without content, unless the workflow chose only such files and so expects a part for them.
            if only.is_none() || files.iter().any(|file| file.has_content()) {
                groups.retain(|group| group.iter().any(|file| file.has_content()));
            }
            Ok(self.change.parts(groups).into_iter().map(Arc::new).collect())
        })
        .await
    }
}

fn path_of(file: &Value) -> Result<String, Failure> {
    let path = file.as_str().map(String::from).or_else(|| Some(file.get_attr("path").ok()?.as_str()?.into()));
    path.ok_or_else(|| usage("change.split: each of `files` must be a path, or a record with a `path`"))
}
