//! What an action is, and what it has to work with.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value as Json;

use super::code::Searches;
use super::copies::Copies;
use super::trail::Trail;
use crate::external::config::{Config, Env};
use crate::external::forge::Forges;
use crate::external::workspace::{self, Fault, WorkspaceError};
use crate::language::compiler::{Effect, Facts};
use crate::language::expr::Typed;
use crate::review::{Change, ForgeKind, Gap, GapKind, SnapshotError};
use crate::runtime::exec::{Context, Failure, FailureKind};

pub trait Action {
    const NAME: &str;
    const EFFECT: Effect;
    const FACTS: Facts = Facts::DEFAULT;
    /// Its reference text.
    const ABOUT: &str;
    /// A record, whose fields' doc comments are their reference text.
    type Input: Typed + Send;
    type Output: Typed;

    /// Of an action that publishes: exactly what `run` would send, and where. It asks no server.
    fn preview(_input: Self::Input, _gaps: &[Gap], _services: &Services) -> Result<String, Failure> {
        Err(usage(format!("`{}` publishes nothing", Self::NAME)))
    }

    /// Of an action that posts a report: puts the notice of the run's coverage below it.
    fn add_coverage(_input: &mut Self::Input, _notice: &str) {}

    fn run(input: Self::Input, step: &mut Step) -> impl Future<Output = Result<Self::Output, Failure>> + Send;

    /// Keeps what later actions need to know of an output, be it new or replayed from a journal.
    fn note(_output: Self::Output, _services: &Services) {}

    /// The fields of its result in a test, which does not really run it, where the test's script leaves them out.
    fn plausible(_scene: &Scene) -> Option<Json> {
        None
    }
}

/// What a test knows when it plays an action.
pub struct Scene<'a> {
    pub inputs: &'a Json,
    /// What the script gives, or null.
    pub scripted: &'a Json,
    pub branch: &'a str,
    pub base: &'a str,
    /// The fixture's request, or else the one that would be opened.
    pub request: Option<PlayedRequest>,
}

pub struct PlayedRequest {
    pub url: String,
    pub number: u64,
    pub forge: ForgeKind,
    pub title: String,
    pub is_draft: bool,
    pub exists: bool,
    /// It is open, and its branch is checked out.
    pub is_current: bool,
}

/// How many bytes of diff fit a model or tier, where that is known.
pub type PartBytes = dyn Fn(Option<&str>) -> Option<usize> + Send + Sync;

pub struct Services {
    /// The folder that the run was started in.
    pub dir: PathBuf,
    pub part_bytes: Arc<PartBytes>,
    pub forges: Forges,
    pub config: Config,
    /// The run's own folder, which may not exist yet.
    pub run_dir: PathBuf,
    /// What the run had to start without. Every change that it loads has these as gaps.
    pub unread: Vec<String>,
    pub trail: Arc<Trail>,
    /// A hash of the run's models and of its workflow's files. A test has none, and takes any earlier run for its like.
    pub setup: Option<String>,
}

impl Services {
    /// The top of the checkout that a change came from, or else the folder that a `dir` input names.
    pub fn checkout(&self, change: Option<&Change>, dir: Option<String>) -> PathBuf {
        let start = change.and_then(workspace::root_of).unwrap_or(&self.dir);
        dir.map_or_else(|| start.into(), |dir| start.join(dir))
    }

    /// The environment for a program that the project controls: no credential, by name or by value.
    pub fn child_env(&self) -> Env {
        let is_safe = |(name, value): &(&OsStr, &OsStr)| {
            let name = name.to_string_lossy();
            let value = value.to_string_lossy();
            let holds_secret = !matches!(&*name, "PATH" | "HOME") && self.forges.secrets.redact(&value) != value;
            !(holds_secret || self.config.is_credential(&name) || workspace::GIT_LOCATION.contains(&&*name))
        };
        self.config.env.iter().filter(is_safe).collect()
    }
}

/// One run of an action.
pub struct Step<'a> {
    pub services: &'a Services,
    pub searches: &'a Searches,
    pub copies: &'a Copies,
    pub context: &'a Context,
    /// The run's gaps as they stood when the action was previewed.
    pub shown_gaps: &'a [Gap],
    /// The user said no to this command.
    pub is_declined: bool,
    pub gaps: Vec<Gap>,
}

impl Step<'_> {
    /// The folder that a `dir` input names.
    pub fn dir(&self, given: Option<String>) -> PathBuf {
        self.services.checkout(None, given)
    }

    pub fn unread(&mut self, message: impl Into<String>) {
        self.gaps.push(self.context.gap(GapKind::Unread, message));
    }
}

/// Runs work that waits on the disk or on git, or takes long, away from the executor's threads.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Failure::new(FailureKind::Failed, error.to_string()))?
}

pub fn failed(problem: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Failed, problem)
}

pub fn usage(problem: impl ToString) -> Failure {
    Failure::new(FailureKind::Usage, problem.to_string())
}

impl From<WorkspaceError> for Failure {
    fn from(WorkspaceError { fault, message, hint }: WorkspaceError) -> Self {
        let kind = match fault {
            Fault::Usage => FailureKind::Usage,
            Fault::Failed => FailureKind::Failed,
            Fault::Limit => FailureKind::Limit,
        };
        Self { kind, message, hint }
    }
}

impl From<SnapshotError> for Failure {
    fn from(error: SnapshotError) -> Self {
        Self::new(FailureKind::Failed, error.to_string())
    }
}
