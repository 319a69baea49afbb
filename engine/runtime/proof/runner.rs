//! Runs a test in a copy of one version of the project, and checks that it leaves the project's files unchanged.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::outcome::{self, Run};
use super::placement;
use super::project::{Project, Version};
use super::test::{Rejection, Test};
use crate::external::sandbox::{CommandResult, NotRun, ProjectCopy, Sandbox};
use crate::external::workspace::copy::Contents;
use crate::external::workspace::process::{self, End};
use crate::review::{Change, Secrets, folders_of, language};
use crate::util::blocking::blocking;
use crate::util::platform;

/// A test, and the change to run it on.
pub struct Trial {
    pub sandbox: Arc<Sandbox>,
    pub secrets: Arc<Secrets>,
    pub change: Arc<Change>,
    pub test: Test,
}

/// A copy of one version with the test's files added.
pub struct TestCopy<'a> {
    trial: &'a Trial,
    project: &'a Project,
    copy: Arc<ProjectCopy>,
    before: ChangeTimes,
}

/// Every entry of the project's folders. Watched files also have the time of their last change.
type ChangeTimes = BTreeMap<String, Option<i128>>;

impl<'a> TestCopy<'a> {
    pub async fn new(
        trial: &'a Trial,
        project: &'a Project,
        version: &Version,
        hides_secrets: bool,
    ) -> Result<Self, Rejection> {
        let side = version.side;
        let mut edits = version.edits.clone();
        edits.extend(trial.test.files.iter().map(|file| (file.path.clone(), Some(file.content.clone().into_bytes()))));
        let sandbox = trial.sandbox.clone();
        let change = trial.change.clone();
        let hidden = hides_secrets.then(|| trial.secrets.clone());
        let copy = blocking(move || match sandbox.obstacle(&change) {
            Some(obstacle) => Err(NotRun::Unable(obstacle)),
            None => sandbox.copy(&Contents { change: &change, side, edits: &edits, hidden: hidden.as_deref() }),
        });
        let copy = copy.await?;
        for script in trial.test.files.iter().filter(|file| file.content.starts_with("#!")) {
            let made = platform::set_executable(&copy.root.join(&script.path), true);
            made.map_err(NotRun::from_error)?;
        }
        Ok(Self { trial, project, before: change_times(&copy.root, project, &trial.test), copy: Arc::new(copy) })
    }

    /// Copies another version, reusing this copy's build cache.
    pub async fn sibling(&self, version: &Version, hides_secrets: bool) -> Result<Self, Rejection> {
        let other = Self::new(self.trial, self.project, version, hides_secrets).await?;
        let from = self.copy.clone();
        let to = other.copy.clone();
        let failed = |error| NotRun::Unable(format!("cannot copy the build cache: {error}"));
        blocking(move || to.copy_build_cache(&from).map_err(failed)).await?;
        Ok(other)
    }

    pub async fn run(&self) -> Result<Run, Rejection> {
        let Trial { sandbox, test, .. } = self.trial;
        // Without `-count=1`, Go would answer from its cache instead of running the test again.
        let command = format!("export GOFLAGS=\"$GOFLAGS -count=1\"; {}", test.command);
        let timeout = process::default_timeout();
        let CommandResult { end, output, blocked } =
            sandbox.run(&self.copy, &["sh".into(), "-c".into(), command], Path::new(""), timeout).await?;
        let stopped = |reason: String| Rejection { reason, output: outcome::excerpt(&output), has_run: true };
        let code = match end {
            End::Exited(code) => code,
            End::TimedOut => return Err(stopped(format!("it was killed after {} s", timeout.as_secs()))),
            End::TooMuchOutput => return Err(stopped("it was killed for too much output".into())),
        };
        // Unlike a check, a proof is rejected for any sandbox denial, even if an assertion failed too.
        let denial = blocked.or_else(|| sandbox.denial(&self.copy, &output).filter(|_| code != Some(0)));
        if let Some(denial) = denial.or_else(|| outcome::missing_program(&output).filter(|_| code != Some(0))) {
            return Err(Rejection { has_run: false, ..stopped(denial) });
        }
        let run = Run::read(code, &output, test, self.project);
        match self.tampering() {
            Some(path) => {
                Err(run.rejected(format!("it wrote to `{path}`, and a test must leave the project as it is")))
            }
            None => Ok(run),
        }
    }

    fn tampering(&self) -> Option<String> {
        let now = change_times(&self.copy.root, self.project, &self.trial.test);
        let edited = self.before.iter().find(|(path, time)| time.is_some() && now.get(*path) != Some(time));
        let added = || {
            let mut added = now.keys().filter(|path| !self.before.contains_key(*path));
            added.find(|path| placement::could_replace_code(path, self.copy.root.join(path).is_dir(), self.project))
        };
        edited.map(|(path, _)| path).or_else(added).cloned()
    }
}

fn change_times(root: &Path, project: &Project, test: &Test) -> ChangeTimes {
    let own = || test.files.iter().map(|file| &file.path);
    let folders: BTreeSet<&str> = project.paths.iter().chain(own()).flat_map(|path| folders_of(path)).collect();
    let mut change_times = ChangeTimes::new();
    for folder in folders {
        for entry in fs::read_dir(root.join(folder)).into_iter().flatten().flatten() {
            let path = format!("{folder}{}", entry.file_name().to_string_lossy());
            // Build tools rewrite lock files, which have no language.
            let is_code = project.paths.contains(&path) && language::of(&path).is_some();
            let is_watched = is_code || project.changed.contains_key(&path) && !path.ends_with(".lock");
            let metadata = entry.metadata().ok().filter(|metadata| is_watched && !metadata.is_dir());
            change_times.insert(path, metadata.map(|metadata| platform::changed_at(&metadata)));
        }
    }
    change_times
}
