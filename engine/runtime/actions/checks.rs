//! The actions `checks.discover` and `checks.files`.

use std::cell::OnceCell;
use std::env;
use std::path::Path;
use std::sync::Arc;

use super::action::{Action, Services, Step};
use crate::external::config::NamedCheck;
use crate::external::workspace::checks::{self, Kind, Repository};
use crate::language::compiler::{Effect, Facts};
use crate::language::expr::{choice, record};
use crate::review::{Change, SnapshotError, encoding};
use crate::runtime::exec::Failure;
use crate::util::blocking::blocking;
use crate::util::platform::is_program;

choice!(Kind { Format = "format", Lint = "lint", Types = "types", Build = "build", Test = "test" });

record! {
    pub struct Discover {
        /// The change whose base is read.
        change: Arc<Change>,
        /// List only these kinds of check.
        kind: Option<Vec<Kind>>,
        /// Also list checks whose program is not installed.
        missing: Option<bool>,
    }

    pub struct Check {
        /// The command as a user would type it.
        name: String,
        /// What the command checks.
        kind: Kind,
        /// The `argv` for `command.run`, which runs it in the sandbox.
        argv: Vec<String>,
    }

    pub struct Files {
        /// The change, before any edits.
        change: Arc<Change>,
        /// The paths to test, such as those of a patch.
        among: Vec<String>,
    }
}

impl Action for Discover {
    const NAME: &str = "checks.discover";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts::TRUSTED;
    const ABOUT: &str = "Lists the installed commands that lint, build and test the base revision.";
    type Output = Vec<Check>;

    async fn run(self, step: &mut Step<'_>) -> Result<Vec<Check>, Failure> {
        let Self { change, kind, missing } = self;
        let root = step.services.checkout(Some(&change), None);
        let path = step.services.config.env.path("PATH");
        let configured = configured_checks(step.services, &root);
        let (mut checks, unread) = blocking::<_, Failure>(move || {
            if let Some(configured) = configured {
                return Ok((configured.iter().map(checks::Check::from).collect(), None));
            }
            let base = Base::of(&change);
            let find = |folder: &str, program: &str| find_program(&change, &root, path.as_deref(), folder, program);
            let paths = base.paths();
            let read = |path: &str| base.read(path);
            let checks =
                checks::find(&Repository { paths: paths.as_deref(), read: &read, find: &find }, &change.paths());
            Ok((checks, base.unread.get().cloned()))
        })
        .await?;
        if let Some(error) = unread {
            step.unread(format!("some checks may not have been found: {error}"));
        }
        checks.retain(|check| kind.as_ref().is_none_or(|kinds| kinds.contains(&check.kind)));
        checks.retain(|check| check.is_installed || missing == Some(true));
        Ok(checks.into_iter().map(|checks::Check { name, kind, argv, .. }| Check { name, kind, argv }).collect())
    }

    fn note(checks: Vec<Check>, services: &Services) {
        services.activity().checks.extend(checks.into_iter().map(|check| check.argv));
    }
}

impl Action for Files {
    const NAME: &str = "checks.files";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { is_derived: true, ..Facts::TRUSTED };
    const ABOUT: &str =
        "Selects the paths that define a check: a recipe, a tool's settings or a script that a recipe calls.";
    type Output = Vec<String>;

    async fn run(self, step: &mut Step<'_>) -> Result<Vec<String>, Failure> {
        let Self { change, mut among } = self;
        let configured =
            configured_checks(step.services, &step.services.checkout(Some(&change), None)).unwrap_or_default();
        blocking(move || {
            let base = Base::of(&change);
            let read = |path: &str| base.read(path);
            among.retain(|path| checks::defines_a_check(path, change.file(path).is_some(), &configured, &read));
            Ok(among)
        })
        .await
    }
}

/// The command that starts `program` for the project in `folder`, if the program is installed.
fn find_program(change: &Change, root: &Path, path: Option<&Path>, folder: &str, program: &str) -> Option<String> {
    let in_virtualenv = |folder: &str| {
        // A program that the change itself adds is not trusted.
        let exists = |file: &String| change.file(file).is_none() && is_program(&root.join(file));
        let mut candidates = [".venv", "venv"].into_iter().map(|name| format!("{name}/bin/{program}"));
        candidates.find(|candidate| exists(&format!("{folder}{candidate}")))
    };
    let is_on_path = || path.into_iter().flat_map(env::split_paths).any(|dir| is_program(&dir.join(program)));
    // The sandbox puts the root's virtualenv on its PATH.
    in_virtualenv(folder).or_else(|| (in_virtualenv("").is_some() || is_on_path()).then(|| program.into()))
}

/// The checks in the configuration. They apply only to the checkout that the run started in.
fn configured_checks(services: &Services, root: &Path) -> Option<Vec<NamedCheck>> {
    let is_own = services.dir.canonicalize().is_ok_and(|dir| root.canonicalize().is_ok_and(|it| dir.starts_with(it)));
    services.config.checks.clone().filter(|_| is_own)
}

/// Reads the files as they were before a change.
struct Base<'a> {
    change: &'a Change,
    unread: OnceCell<SnapshotError>,
}

impl<'a> Base<'a> {
    fn of(change: &'a Change) -> Self {
        Self { change: change.unsplit(), unread: OnceCell::new() }
    }

    fn read(&self, path: &str) -> Option<String> {
        let bytes = self.change.snapshot.read(path, self.change.info.kind.trusted_side());
        Some(encoding::decode(&bytes.map_err(|error| _ = self.unread.set(error)).ok()??).into_owned())
    }

    /// The paths on both sides of the change. A snapshot lists only the new side.
    fn paths(&self) -> Option<Vec<String>> {
        let mut paths = self.change.snapshot.is_whole().then(|| self.change.snapshot.paths().ok())??.to_vec();
        paths.extend(self.change.files.iter().filter_map(|file| file.old_path.clone()));
        paths.extend_from_slice(&self.change.paths());
        paths.sort();
        paths.dedup();
        Some(paths)
    }
}
