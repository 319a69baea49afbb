//! Writes files for an action, and keeps a backup of what it overwrites.

use std::path::PathBuf;

use super::action::Step;
use super::activity::Written;
use crate::external::workspace::Project;
use crate::external::workspace::rewrite::{self, Content, Rewrite, digest};
use crate::runtime::exec::Failure;
use crate::util::digest::Digest;

/// The backups of one step.
pub struct Backups {
    folder: PathBuf,
    was_interrupted: bool,
}

impl Backups {
    pub fn of(step: &Step) -> Self {
        let folder = step.services.run_dir.join("backups").join(&Digest::of([step.context.step.as_str()])[..12]);
        Self { folder, was_interrupted: step.context.was_interrupted }
    }

    /// The file's content before this step. If an interrupted attempt already wrote it (`is_done`), that is the backup.
    pub fn original(&self, path: &str, now: Option<&Content>, is_done: bool) -> Result<Option<Content>, Failure> {
        if !(self.was_interrupted && is_done) {
            return Ok(now.cloned());
        }
        Content::read(&rewrite::backup(&self.folder, path))
    }

    /// Writes the files that are not written yet. Each rewrite's `before` must come from [`Self::original`].
    pub fn write(&self, project: &Project, rewrites: Vec<Rewrite>) -> Result<Vec<Written>, Failure> {
        let written = |Rewrite { path, before, after }: &Rewrite| Written {
            dir: project.root.to_string_lossy().into_owned(),
            path: path.clone(),
            before: digest(before),
            after: digest(after),
            backup: (before.is_some() && before != after)
                .then(|| rewrite::backup(&self.folder, path).to_string_lossy().into_owned()),
        };
        let written: Vec<_> = rewrites.iter().map(written).collect();
        let is_done = |file: &Written| {
            self.was_interrupted && Content::read(&file.file()).is_ok_and(|now| digest(&now) == file.after)
        };
        let due = rewrites.into_iter().zip(&written).filter(|(_, file)| !is_done(file));
        rewrite::apply(project, &due.map(|(rewrite, _)| rewrite).collect::<Vec<_>>(), &self.folder)?;
        Ok(written)
    }
}
