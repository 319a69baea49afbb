//! The actions `git.commit` and `git.push`.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::action::{Action, MockContext, Services, Step, failed};
use super::activity::Activity;
use crate::external::workspace::rewrite::{self, Content};
use crate::external::workspace::{self, Git, Project, Status, commit, push, splice};
use crate::language::compiler::{Effect, Facts, Needs};
use crate::language::expr::record;
use crate::review::{Change, Side};
use crate::runtime::exec::{ActionCall, Failure};
use crate::util::blocking::blocking;
use crate::util::mutex::MutexExt;

record! {
    pub struct Commit {
        /// The paths from the repository's root.
        paths: Vec<String>,
        /// The subject, then an empty line and the body.
        message: String,
        /// Commit in this change's checkout.
        change: Option<Arc<Change>>,
        /// Commit nothing unless every file matches this change, such as the one that the checks ran on.
        checked: Option<Arc<Change>>,
        /// Work in this folder.
        dir: Option<String>,
    }

    pub struct CommitOutput {
        /// False if these files had nothing to commit.
        committed: bool,
        /// The commit that is checked out now.
        sha: String,
        /// The files in the new commit.
        paths: Vec<String>,
        /// The repository's root.
        dir: String,
    }

    pub struct Push {
        /// The commit to push, with its ancestors.
        commit: String,
        /// Push from this change's checkout. For a request, push to its branch.
        change: Option<Arc<Change>>,
        /// Work in this folder.
        dir: Option<String>,
    }

    pub struct PushOutput {
        /// False if the branch was already at this commit.
        pushed: bool,
        /// The commit that the branch is at.
        sha: String,
        /// The remote that was pushed to.
        remote: String,
        /// The branch on that remote.
        branch: String,
    }
}

impl Action for Commit {
    const NAME: &str = "git.commit";
    const EFFECT: Effect = Effect::Commit;
    const FACTS: Facts = Facts::TRUSTED;
    const ABOUT: &str = "Commits the named files, and leaves all other staged and unstaged work alone.";
    type Output = CommitOutput;

    async fn run(self, step: &mut Step<'_>) -> Result<CommitOutput, Failure> {
        let dir = step.services.checkout(self.change.as_deref(), self.dir);
        let writer = step.services.git_writer();
        let activity = step.services.activity.clone();
        let was_interrupted = step.context.was_interrupted;
        let message = step.services.secrets().redact(&self.message).into_owned();
        let work = blocking(move || {
            let project = Project::at(&dir)?;
            let git = project.working_repository()?;
            self.change.iter().try_for_each(|change| commit::require_checkout_of(git, change))?;
            let named = self.paths.iter().map(|path| commit_path(&project, path)).collect::<Result<Vec<_>, _>>()?;
            let files = commit::uncommitted(git, &named)?;
            for (path, status) in &files {
                refuse_others_work(git, &project.root, path, *status, &activity.lock_unpoisoned())?;
            }
            if let Some(checked) = &self.checked {
                files.keys().try_for_each(|path| refuse_unchecked(&project.root, path, checked))?;
            }
            if !files.is_empty() {
                commit::commit_only(git, &files, &message, &writer)?;
            }
            let (sha, last_message) = commit::last_commit(git)?.unwrap_or_default();
            let subject = |message: &str| message.trim().lines().next().map(|line| line.trim().to_owned());
            // An interrupted attempt may already have made the commit.
            let was_made = was_interrupted && files.is_empty() && subject(&last_message) == subject(&message);
            let paths: Vec<_> = if was_made { named } else { files.into_keys().collect() };
            Ok(CommitOutput { committed: !paths.is_empty(), sha, paths, dir: project.root.to_string_lossy().into() })
        });
        work.await.map_err(|failure| redacted(failure, step.services))
    }

    fn note(output: CommitOutput, services: &Services) {
        let mut activity = services.activity();
        output.paths.iter().for_each(|path| _ = activity.uncommitted.remove(&Path::new(&output.dir).join(path)));
    }
}

/// The path to commit. For a link, that is the link itself and not its target.
fn commit_path(project: &Project, path: &str) -> Result<String, Failure> {
    let is_link = project.root.join(path).is_symlink();
    Ok(if is_link { path.trim_start_matches("./").into() } else { rewrite::writable(project, path)? })
}

/// Fails unless the file on disk matches the change that was checked.
fn refuse_unchecked(root: &Path, path: &str, checked: &Change) -> Result<(), Failure> {
    let on_disk = Content::read(&root.join(path))?.map(|content| splice::fingerprint(&content.bytes));
    if on_disk == checked.snapshot.read(path, Side::New)?.as_deref().map(splice::fingerprint) {
        return Ok(());
    }
    Err(refusal(path, "is not as it was checked"))
}

fn refusal(path: &str, why: &str) -> Failure {
    failed(format!("nothing was committed: `{path}` {why}"))
        .hint("the edits are in the working tree; look at `git diff`, and commit them yourself")
}

/// Fails if committing the file would also commit work of the user's that this run did not review.
fn refuse_others_work(git: &Git, root: &Path, path: &str, status: Status, activity: &Activity) -> Result<(), Failure> {
    let refused = |why: &str| Err(refusal(path, why));
    let file = root.join(path);
    let reviewed = activity.reviewed(root, path);
    if status.is_partly_staged() && reviewed.is_empty() {
        return refused("has staged work of yours");
    }
    let Some(edit) = activity.uncommitted.get(&file) else { return Ok(()) };
    if !edit.accounts_for(rewrite::digest(&Content::read(&file)?).as_deref()) {
        return refused("was edited after this run wrote it");
    }
    // An untracked file that the run replaced whole, such as an earlier run's report, holds nothing of the user's.
    if edit.is_replaced && status.is_untracked() {
        return Ok(());
    }
    let copy = edit.original.as_deref();
    let original = copy.map(Content::read).transpose()?.flatten();
    let was_reviewed = reviewed.contains(&original.map(|original| splice::fingerprint(&original.bytes)));
    if was_reviewed || commit::has_committed(git, path, copy)? {
        return Ok(());
    }
    refused("had uncommitted work of yours before this run edited it")
}

impl Push {
    fn plan(self, services: &Services) -> Result<(Git, workspace::Push), Failure> {
        let change = self.change.as_deref().map(Change::unsplit);
        let git = Project::at(&services.checkout(change, self.dir))?.working_repository()?.clone();
        if let Some(change) = change.filter(|change| change.info.pull.is_none()) {
            commit::require_checkout_of(&git, change)?;
        }
        let push = push::plan(&git, &self.commit, change)?;
        Ok((git, push))
    }
}

impl Action for Push {
    const NAME: &str = "git.push";
    const EFFECT: Effect = Effect::Publish;
    const FACTS: Facts = Facts { needs: Needs::Remote, ..Facts::TRUSTED };
    const ABOUT: &str = "Pushes a commit to its branch. It never forces, and never pushes to the default branch.";
    type Output = PushOutput;

    fn preview(self, _call: &ActionCall, services: &Services) -> Result<String, Failure> {
        let (_, push) = self.plan(services)?;
        let previewed = services.secrets().redact(&push.to_string()).into_owned();
        services.activity().previewed.push(push);
        Ok(previewed)
    }

    fn mock_output(mock: &MockContext) -> Option<Json> {
        Some(json!({ "pushed": true, "sha": mock.inputs["commit"], "remote": "origin", "branch": mock.branch }))
    }

    async fn run(self, step: &mut Step<'_>) -> Result<PushOutput, Failure> {
        let services = step.services;
        let (git, push) = self.plan(services)?;
        if !services.activity().previewed.contains(&push) {
            return Err(failed("not pushed: the commit, the branch or the remote is no longer what was shown"));
        }
        let pushed = push::send(&git, &push, &services.git_writer(), |commit| services.forges.was_pushed(commit)).await;
        let pushed = pushed.map_err(|error| redacted(error, services))? || step.context.was_interrupted;
        Ok(PushOutput { pushed, remote: push.remote(), sha: push.commit, branch: push.branch })
    }

    fn note(output: PushOutput, services: &Services) {
        services.forges.note_pushed(&output.sha);
    }
}

/// Hides secrets in a failure, because git repeats the output of hooks and servers.
fn redacted(failure: Failure, services: &Services) -> Failure {
    Failure { message: services.secrets().redact(&failure.message).into_owned(), ..failure }
}
