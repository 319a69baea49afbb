//! `change.load`, `change.reload` and `change.edit`.

use std::sync::Arc;

use super::action::{Action, Services, Step, blocking};
use crate::external::model::Notice;
use crate::external::workspace::{self, Loaded, Reading, Request, copy};
use crate::language::compiler::{Effect, Facts, Needs, Untrusted};
use crate::language::expr::{Patch, choice, record};
use crate::review::{Change, Showing};
use crate::runtime::exec::Failure;

pub struct Load;
pub struct Reload;
pub struct Edit;

choice!(Reading { Diff = "diff", Paths = "paths", GitDiff = "git-diff" });

record! {
    pub struct LoadInput {
        /// `branch` (the default), `staged`, `local`, `workspace`, a revision, a range, paths, a patch file or `-`,
        /// a pull or merge request's URL, `#123` or `!123`. In a CI job for a request, `branch` is that request.
        target: Option<Vec<String>>,
        /// What a branch, a revision or uncommitted work is compared with.
        base: Option<String>,
        /// For `branch` without a `base`: the first of these that exists, in place of the default branch.
        bases: Option<Vec<String>>,
        /// Another checkout than the one that the run started in.
        dir: Option<String>,
        /// How to take a word that could name either a diff or paths. `git-diff` reads commits and paths as git does.
        r#as: Option<Reading>,
        /// Globs of files to leave out.
        exclude: Option<Vec<String>>,
    }

    pub struct ReloadInput {
        /// The change to load again.
        change: Arc<Change>,
    }

    pub struct EditInput {
        /// The change that the first patch was made for.
        change: Arc<Change>,
        /// Oldest first, each made for what those before it give.
        patches: Option<Vec<Patch>>,
        /// Paths to have as the base has them, whatever the change and the patches do to them.
        restore: Option<Vec<String>>,
    }

    pub struct Edited {
        /// The change with the edits.
        change: Arc<Change>,
        /// All of the patches as one, for `patch.apply`.
        patch: Patch,
        /// The files that it adds and that git would ignore.
        ignored: Vec<String>,
    }
}

impl Action for Load {
    const NAME: &str = "change.load";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { needs: Needs::Target, ..Facts::TRUSTED };
    const ABOUT: &str = "Turns a target into a frozen change: its files, its diffs and the tree around them.";
    type Input = LoadInput;
    type Output = Arc<Change>;

    async fn run(input: LoadInput, step: &mut Step<'_>) -> Result<Arc<Change>, Failure> {
        let request = Request {
            dir: step.dir(input.dir),
            target: input.target.unwrap_or_default(),
            base: input.base,
            bases: input.bases.unwrap_or_default(),
            reading: input.r#as,
            exclude: input.exclude.unwrap_or_default(),
        };
        let mut loaded = step.services.forges.load(request, &step.context.notify).await?;
        loaded.unread.extend_from_slice(&step.services.unread);
        Ok(with_gaps(loaded, step))
    }

    fn note(change: Arc<Change>, services: &Services) {
        services.trail.marks().loaded(&change);
    }
}

impl Action for Reload {
    const NAME: &str = "change.reload";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { needs: Needs::WorkingTree, is_derived: true, ..Facts::TRUSTED };
    const ABOUT: &str = "The same change, from the same base to the working tree as it is now.";
    type Input = ReloadInput;
    type Output = Arc<Change>;

    async fn run(input: ReloadInput, step: &mut Step<'_>) -> Result<Arc<Change>, Failure> {
        Ok(with_gaps(blocking(move || Ok(workspace::reload(&input.change)?)).await?, step))
    }
}

impl Action for Edit {
    const NAME: &str = "change.edit";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { is_derived: true, untrusted: Untrusted::Fields(&["patch.diff"]), ..Facts::DEFAULT };
    const ABOUT: &str = "The change as it would be with these patches, to check or read. No file is written.";
    type Input = EditInput;
    type Output = Edited;

    async fn run(EditInput { change, patches, restore }: EditInput, step: &mut Step<'_>) -> Result<Edited, Failure> {
        let secrets = step.services.forges.secrets.clone();
        blocking(move || {
            let (change, patch) =
                workspace::edit(&change, &patches.unwrap_or_default(), &restore.unwrap_or_default(), &secrets)?;
            let added = patch.files.iter().filter(|file| file.before.is_none()).map(|file| file.path.clone());
            let is_ignored =
                |path: &String| workspace::root_of(&change).is_some_and(|root| copy::is_ignored(root, path));
            let ignored = added.filter(is_ignored).collect();
            Ok(Edited { change: Arc::new(change), patch, ignored })
        })
        .await
    }
}

fn with_gaps(loaded: Loaded, step: &mut Step) -> Arc<Change> {
    loaded.unread.into_iter().for_each(|message| step.unread(message));
    for file in loaded.change.files.iter().filter(|file| !file.unread && file.showing() == Showing::Unreadable) {
        let why = if file.named { "it is binary" } else { "it is source code by its name, and its content is binary" };
        step.unread(format!("`{}` was not read: {why}", file.path));
    }
    loaded.warnings.into_iter().for_each(|warning| (step.context.notify)(Notice::Warning(warning)));
    Arc::new(loaded.change)
}
