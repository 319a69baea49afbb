//! The actions `patch.apply` and `patch.revert`.

use std::path::Path;

use indexmap::IndexMap;

use super::action::{Action, Services, Step, failed, usage};
use super::activity::Written;
use super::backups::Backups;
use crate::external::workspace::rewrite::{self, Content, Rewrite, digest};
use crate::external::workspace::{Project, commit, splice};
use crate::language::compiler::{Effect, Facts};
use crate::language::expr::{Patch, PatchFile, record};
use crate::runtime::exec::Failure;
use crate::util::blocking::blocking;

record! {
    pub struct Apply {
        /// The patch from an agent with `tools=edit`.
        patch: Patch,
        /// Keep copies beside the files, with a suffix such as `.orig`, or under a folder that ends in `/`. An older
        /// copy is never overwritten.
        backup: Option<String>,
        /// Also stage the edited files in git.
        stage: Option<bool>,
    }

    pub struct ApplyOutput {
        /// The files that were added, edited or deleted.
        paths: Vec<String>,
        /// The copies that `backup` asked for.
        backups: Vec<String>,
        /// The writes, which `patch.revert` needs.
        files: Vec<Written>,
    }

    pub struct Revert {
        /// The results of `patch.apply`, oldest first.
        applied: Vec<ApplyOutput>,
    }

    #[derive(Default)]
    pub struct RevertOutput {
        /// The files that were restored.
        paths: Vec<String>,
        /// The files that were edited since, and keep those edits.
        kept: Vec<String>,
        /// The writes.
        files: Vec<Written>,
    }
}

impl Action for Apply {
    const NAME: &str = "patch.apply";
    const EFFECT: Effect = Effect::Edit;
    const FACTS: Facts = Facts { applies_edit: true, ..Facts::TRUSTED };
    const ABOUT: &str = "Writes an agent's edits into the checkout, either all files or none.";
    type Output = ApplyOutput;

    async fn run(self, step: &mut Step<'_>) -> Result<ApplyOutput, Failure> {
        let Self { patch, backup, stage } = self;
        let is_suffix = |text: &str| !text.is_empty() && !text.contains(['/', '\\']);
        if backup.as_ref().is_some_and(|backup| !backup.ends_with('/') && !is_suffix(backup)) {
            return Err(usage("patch.apply: `backup` is a suffix such as \".orig\", or a folder such as \"old/\""));
        }
        let dir = step.dir(patch.dir);
        let backups = Backups::of(step);
        let writer = step.services.git_writer();
        blocking(move || {
            let project = Project::at(&dir)?;
            let index = (stage == Some(true)).then(|| project.working_repository()).transpose()?;
            let rewrites = patch.files.iter().map(|file| rewrite(&project, file, &backups));
            let mut rewrites = rewrites.collect::<Result<Vec<_>, _>>()?;
            let copies = rewrites.iter().filter_map(|rewrite| {
                let path = &rewrite.path;
                let backup = backup.as_ref()?;
                let name = if backup.ends_with('/') { format!("{backup}{path}") } else { format!("{path}{backup}") };
                Some(copy(&project, &name, rewrite.before.as_ref()?))
            });
            let copies = copies.collect::<Result<Vec<_>, _>>()?;
            rewrites.extend(copies);

            let mut files = backups.write(&project, rewrites)?;
            let backups = files.split_off(patch.files.len()).into_iter().map(|copy| copy.path).collect();
            let paths: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
            index.into_iter().try_for_each(|git| commit::stage(git, &paths, &writer))?;
            Ok(ApplyOutput { paths, backups, files })
        })
        .await
    }

    fn note(output: ApplyOutput, services: &Services) {
        output.files.iter().for_each(|file| services.activity().edited(file, false));
    }
}

/// Plans the write of one file, and checks that the file is as the agent saw it.
fn rewrite(project: &Project, file: &PatchFile, backups: &Backups) -> Result<Rewrite, Failure> {
    let path = writable_path(project, &file.path)?;
    let fingerprint = |content: &Option<Content>| content.as_ref().map(|content| splice::fingerprint(&content.bytes));
    let now = Content::read(&project.root.join(&path))?;
    let before = backups.original(&path, now.as_ref(), fingerprint(&now) == file.after)?;
    if fingerprint(&before) != file.before {
        return Err(failed(format!("the patch was not applied: `{path}` is not as the agent saw it"))
            .hint("no file was changed; commit or stash your edits to it, or give the agent a `change.reload`"));
    }
    let old = before.as_ref().map_or(&[][..], |before| &before.bytes);
    let after = file.after.as_ref().and_then(|_| splice::apply(old, &file.splices));
    let after = after.map(|bytes| Content::replacing(before.as_ref(), bytes));
    if fingerprint(&after) != file.after {
        return Err(failed(format!("the patch was not applied: its edits to `{path}` are not the agent's")));
    }
    Ok(Rewrite { path, before, after })
}

/// Refuses a path through a link, which could lead an edit outside the agent's `paths=`.
fn writable_path(project: &Project, path: &str) -> Result<String, Failure> {
    let name = Some(rewrite::writable(project, path)?).filter(|name| name == path);
    name.ok_or_else(|| failed(format!("cannot write `{path}`: it is a link, or lies behind one")))
}

/// Plans a backup under the first of `name`, `name.2`, … that is free or already holds this content.
fn copy(project: &Project, name: &str, content: &Content) -> Result<Rewrite, Failure> {
    let mut path = name.to_owned();
    let mut count = 1;
    loop {
        let file = project.root.join(&path);
        let is_free = file.symlink_metadata().is_err();
        if is_free || !file.is_symlink() && Content::read(&file).is_ok_and(|there| there.as_ref() == Some(content)) {
            let after = Some(content.clone());
            let before = after.clone().filter(|_| !is_free);
            return Ok(Rewrite { path: writable_path(project, &path)?, before, after });
        }
        count += 1;
        path = format!("{name}.{count}");
    }
}

impl Action for Revert {
    const NAME: &str = "patch.revert";
    const EFFECT: Effect = Effect::Edit;
    const FACTS: Facts = Facts::TRUSTED;
    const ABOUT: &str = "Undoes applied patches, newest first. A file that was edited since is left alone.";
    type Output = RevertOutput;

    async fn run(self, step: &mut Step<'_>) -> Result<RevertOutput, Failure> {
        let backups = Backups::of(step);
        let mut checkouts: IndexMap<String, IndexMap<String, Vec<Written>>> = IndexMap::new();
        for file in self.applied.into_iter().flat_map(|applied| applied.files) {
            checkouts.entry(file.dir.clone()).or_default().entry(file.path.clone()).or_default().push(file);
        }
        blocking(move || {
            let mut reverted = RevertOutput::default();
            for (dir, histories) in checkouts {
                let project = Project::at(Path::new(&dir))?;
                let mut rewrites = Vec::new();
                for (path, history) in histories {
                    let now = Content::read(&project.root.join(writable_path(&project, &path)?))?;
                    let after = history.iter().rev().try_fold(now.clone(), undo)?;
                    let is_restored = history.first().is_some_and(|first| first.before == digest(&after));
                    if is_restored { &mut reverted.paths } else { &mut reverted.kept }.push(path.clone());
                    rewrites.extend((now != after).then_some(Rewrite { path, before: now, after }));
                }
                reverted.files.extend(backups.write(&project, rewrites)?);
            }
            Ok(reverted)
        })
        .await
    }

    fn note(output: RevertOutput, services: &Services) {
        output.files.iter().for_each(|file| services.activity().edited(file, false));
    }
}

/// Undoes one write, unless the file has changed since.
fn undo(content: Option<Content>, written: &Written) -> Result<Option<Content>, Failure> {
    if digest(&content) != written.after {
        return Ok(content);
    }
    let backup = written.backup.as_ref().map(|backup| Content::read(Path::new(backup))).transpose()?.flatten();
    if digest(&backup) != written.before {
        return Err(failed(format!("nothing was restored: the backup of `{}` is gone or altered", written.path)));
    }
    Ok(backup)
}
