//! `checks.discover` and `checks.files`.

use std::cell::OnceCell;
use std::env;
use std::path::Path;
use std::sync::Arc;

use super::action::{Action, Services, Step, blocking};
use crate::external::config::NamedCheck;
use crate::external::workspace::checks::{self, Kind, Survey};
use crate::language::compiler::{Effect, Facts};
use crate::language::expr::{choice, record};
use crate::review::{Change, ChangeKind, Side, SnapshotError, text};
use crate::runtime::exec::Failure;
use crate::util::platform::is_program;

pub struct Discover;
pub struct Files;

choice!(Kind { Format = "format", Lint = "lint", Types = "types", Build = "build", Test = "test" });

record! {
    pub struct Input {
        /// The change whose base is read.
        change: Arc<Change>,
        /// Only checks of these kinds.
        kind: Option<Vec<Kind>>,
        /// Also those whose program is not installed.
        missing: Option<bool>,
    }

    pub struct Check {
        /// The command, as one would type it.
        name: String,
        /// What it checks.
        kind: Kind,
        /// For `command.run`, which runs it in the sandbox.
        argv: Vec<String>,
    }

    pub struct FilesInput {
        /// The change, before any edits.
        change: Arc<Change>,
        /// Paths, such as those of a patch.
        among: Vec<String>,
    }
}

impl Action for Discover {
    const NAME: &str = "checks.discover";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts::TRUSTED;
    const ABOUT: &str = "The installed commands with which the base revision lints, builds and tests itself.";
    type Input = Input;
    type Output = Vec<Check>;

    async fn run(Input { change, kind, missing }: Input, step: &mut Step<'_>) -> Result<Vec<Check>, Failure> {
        let root = step.services.checkout(Some(&change), None);
        let path = step.services.config.env.path("PATH");
        let named = named(step.services, &root);
        let (mut checks, unread) = blocking(move || {
            if let Some(named) = named {
                return Ok((named.iter().map(checks::Check::from).collect(), None));
            }
            let base = Base::of(&change);
            let find = |folder: &str, program: &str| {
                let in_environment = |folder: &str| {
                    // One that the change brings is not the project's.
                    let is_there = |it: &String| change.file(it).is_none() && is_program(&root.join(it));
                    let mut places = [".venv", "venv"].into_iter().map(|name| format!("{name}/bin/{program}"));
                    places.find(|place| is_there(&format!("{folder}{place}")))
                };
                let is_on_path = || path.iter().flat_map(env::split_paths).any(|dir| is_program(&dir.join(program)));
                // The sandbox has the root's environment on its PATH.
                in_environment(folder)
                    .or_else(|| (in_environment("").is_some() || is_on_path()).then(|| program.into()))
            };
            let paths = base.paths();
            let read = |path: &str| base.read(path);
            let checks = Survey { paths: paths.as_deref(), read: &read, find: &find }.checks(&change.paths());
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
        services.trail.marks().checks.extend(checks.into_iter().map(|check| check.argv));
    }
}

impl Action for Files {
    const NAME: &str = "checks.files";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { is_derived: true, ..Facts::TRUSTED };
    const ABOUT: &str = "Which paths define a check: a recipe, a tool's settings, or a script that a recipe calls.";
    type Input = FilesInput;
    type Output = Vec<String>;

    async fn run(FilesInput { change, mut among }: FilesInput, step: &mut Step<'_>) -> Result<Vec<String>, Failure> {
        let named = named(step.services, &step.services.checkout(Some(&change), None)).unwrap_or_default();
        blocking(move || {
            let base = Base::of(&change);
            among
                .retain(|path| checks::defines_a_check(path, change.file(path).is_some(), &named, &|it| base.read(it)));
            Ok(among)
        })
        .await
    }
}

/// The setting, which says nothing about another checkout than the run's own.
fn named(services: &Services, root: &Path) -> Option<Vec<NamedCheck>> {
    let is_own = services.dir.canonicalize().is_ok_and(|dir| root.canonicalize().is_ok_and(|it| dir.starts_with(it)));
    services.config.checks.clone().filter(|_| is_own)
}

/// The files before a change.
struct Base<'a> {
    change: &'a Change,
    unread: OnceCell<SnapshotError>,
}

impl<'a> Base<'a> {
    fn of(change: &'a Change) -> Self {
        Self { change: change.whole.as_deref().unwrap_or(change), unread: OnceCell::new() }
    }

    fn read(&self, path: &str) -> Option<String> {
        // Whole files have no base.
        let is_whole = matches!(self.change.kind, ChangeKind::Workspace | ChangeKind::Paths);
        let bytes = self.change.snapshot.read(path, if is_whole { Side::New } else { Side::Old });
        Some(text::decode_any(&bytes.map_err(|error| _ = self.unread.set(error)).ok()??).into_owned())
    }

    /// Those of both sides, since a snapshot lists only the new one.
    fn paths(&self) -> Option<Vec<String>> {
        let mut paths = self.change.searchable.then(|| self.change.snapshot.paths().ok())??.to_vec();
        paths.extend(self.change.files.iter().filter_map(|file| file.old_path.clone()));
        paths.extend_from_slice(&self.change.paths());
        paths.sort();
        paths.dedup();
        Some(paths)
    }
}
