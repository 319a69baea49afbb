//! The actions `change.load`, `change.reload` and `change.edit`.

use std::sync::Arc;

use super::action::{Action, Services, Step};
use crate::external::forge;
use crate::external::workspace::{self, Loaded, Reading, Request, copy};
use crate::language::compiler::{Effect, Facts, Needs, Untrusted};
use crate::language::expr::{Patch, choice, record};
use crate::review::{Change, Presentation};
use crate::runtime::exec::Failure;
use crate::util::blocking::blocking;

choice!(Reading { Diff = "diff", Paths = "paths", GitDiff = "git-diff" });

record! {
    pub struct Load {
        /// What to review: `branch` (the default), `staged`, `local`, `workspace`, a revision, a range, paths, a patch
        /// file, `-`, a request's URL, `#123` or `!123`. In a CI job for a request, `branch` means that request.
        target: Option<Vec<String>>,
        /// The revision to compare a branch, a revision or uncommitted work with.
        base: Option<String>,
        /// If `branch` has no `base`, the first of these that exists replaces the default branch.
        bases: Option<Vec<String>>,
        /// Work in this folder.
        dir: Option<String>,
        /// How to read a target that could be a diff or paths. `git-diff` reads commits and paths as git does.
        r#as: Option<Reading>,
        /// Leave out files that match these globs.
        exclude: Option<Vec<String>>,
    }

    pub struct Reload {
        /// The change to load again.
        change: Arc<Change>,
    }

    pub struct Edit {
        /// The change that the first patch was made for.
        change: Arc<Change>,
        /// The patches, oldest first. Each builds on the ones before it.
        patches: Option<Vec<Patch>>,
        /// Reset these paths to the base, whatever the change and the patches do.
        restore: Option<Vec<String>>,
    }

    pub struct EditOutput {
        /// The edited change.
        change: Arc<Change>,
        /// All patches combined, for `patch.apply`.
        patch: Patch,
        /// The added files that git would ignore.
        ignored: Vec<String>,
    }
}

impl Action for Load {
    const NAME: &str = "change.load";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { needs: Needs::Target, ..Facts::TRUSTED };
    const ABOUT: &str = "Loads a target as a frozen change, with its files, diffs and surrounding tree.";
    type Output = Arc<Change>;

    async fn run(self, step: &mut Step<'_>) -> Result<Arc<Change>, Failure> {
        let request = Request {
            dir: step.dir(self.dir),
            target: self.target.unwrap_or_default(),
            base: self.base,
            bases: self.bases.unwrap_or_default(),
            reading: self.r#as,
            exclude: self.exclude.unwrap_or_default(),
        };
        let mut loaded = forge::load(&step.services.forges, request, &step.context.notify).await?;
        loaded.unread.extend_from_slice(&step.services.unread);
        Ok(with_gaps(loaded, step))
    }

    fn note(change: Arc<Change>, services: &Services) {
        services.activity().loaded(&change);
    }
}

impl Action for Reload {
    const NAME: &str = "change.reload";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { needs: Needs::WorkingTree, is_derived: true, ..Facts::TRUSTED };
    const ABOUT: &str = "Loads a change again, from the same base to the current working tree.";
    type Output = Arc<Change>;

    async fn run(self, step: &mut Step<'_>) -> Result<Arc<Change>, Failure> {
        Ok(with_gaps(blocking(move || workspace::reload(&self.change)).await?, step))
    }
}

impl Action for Edit {
    const NAME: &str = "change.edit";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { is_derived: true, untrusted: Untrusted::Fields(&["patch.diff"]), ..Facts::DEFAULT };
    const ABOUT: &str = "Applies patches to a change in memory, to check or read the result. No file is written.";
    type Output = EditOutput;

    async fn run(self, step: &mut Step<'_>) -> Result<EditOutput, Failure> {
        let Self { change, patches, restore } = self;
        let secrets = step.services.secrets().clone();
        blocking(move || {
            let (change, patch) =
                workspace::edit(&change, &patches.unwrap_or_default(), &restore.unwrap_or_default(), &secrets)?;
            let added = patch.files.iter().filter(|file| file.before.is_none()).map(|file| file.path.clone());
            let is_ignored =
                |path: &String| workspace::root_of(&change).is_some_and(|root| copy::is_ignored(root, path));
            let ignored = added.filter(is_ignored).collect();
            Ok(EditOutput { change: Arc::new(change), patch, ignored })
        })
        .await
    }
}

/// Reports what could not be loaded as gaps and warnings, and returns the change.
fn with_gaps(loaded: Loaded, step: &mut Step) -> Arc<Change> {
    loaded.unread.into_iter().for_each(|message| step.unread(message));
    let unreadable = loaded.change.files.iter().filter(|file| file.presentation() == Presentation::Unreadable);
    for file in unreadable.filter(|file| !file.unread) {
        let why = if file.named { "it is binary" } else { "it is source code by its name, and its content is binary" };
        step.unread(format!("`{}` was not read: {why}", file.path));
    }
    loaded.warnings.into_iter().for_each(|warning| step.warn(warning));
    Arc::new(loaded.change)
}
