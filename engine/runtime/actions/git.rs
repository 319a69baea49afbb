//! `git.commit` and `git.push`.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::action::{Action, Scene, Services, Step, blocking, failed};
use super::trail::Marks;
use crate::external::workspace::rewrite::Content;
use crate::external::workspace::{self, Git, Project, Status, Writer, splice};
use crate::language::compiler::{Effect, Facts, Needs};
use crate::language::expr::record;
use crate::review::{Change, Gap, Side};
use crate::runtime::exec::Failure;

pub struct Commit;
pub struct Push;

record! {
    pub struct CommitInput {
        /// From the repository's root.
        paths: Vec<String>,
        /// The subject, and a body after an empty line.
        message: String,
        /// Commit in this change's checkout.
        change: Option<Arc<Change>>,
        /// Commit nothing unless each file is as this change has it, such as the one that the checks ran on.
        checked: Option<Arc<Change>>,
        /// Another checkout than the one that the run started in.
        dir: Option<String>,
    }

    pub struct Committed {
        /// False when these files had nothing to commit.
        committed: bool,
        /// The commit that is checked out now.
        sha: String,
        /// The files in the new commit.
        paths: Vec<String>,
        /// The repository's root.
        dir: String,
    }

    pub struct PushInput {
        /// The commit to send, with those before it.
        commit: String,
        /// Push from this change's checkout and, for a request, to its branch.
        change: Option<Arc<Change>>,
        /// Another checkout than the one that the run started in.
        dir: Option<String>,
    }

    pub struct Pushed {
        /// False when the branch was at this commit already.
        pushed: bool,
        /// The commit that the branch is at.
        sha: String,
        /// The remote that it went to.
        remote: String,
        /// The branch there.
        branch: String,
    }
}

impl Action for Commit {
    const NAME: &str = "git.commit";
    const EFFECT: Effect = Effect::Commit;
    const FACTS: Facts = Facts::TRUSTED;
    const ABOUT: &str = "Commits the named files, and leaves all other staged and unstaged work as it is.";
    type Input = CommitInput;
    type Output = Committed;

    async fn run(input: CommitInput, step: &mut Step<'_>) -> Result<Committed, Failure> {
        let Services { trail, forges, .. } = step.services;
        let dir = step.services.checkout(input.change.as_deref(), input.dir);
        let writer = writer(step.services);
        let trail = trail.clone();
        let was_interrupted = step.context.was_interrupted;
        let message = forges.secrets.redact(&input.message).into_owned();
        let work = blocking(move || {
            let project = Project::at(&dir)?;
            let git = project.working_repository()?;
            input.change.iter().try_for_each(|change| git.require_checkout_of(change))?;
            let named = input.paths.iter().map(|path| name(&project, path)).collect::<Result<Vec<_>, _>>()?;
            let files = git.uncommitted(&named)?;
            for (path, status) in &files {
                refuse_others_work(git, &project.root, path, *status, &trail.marks())?;
            }
            if let Some(checked) = &input.checked {
                files.keys().try_for_each(|path| refuse_unchecked(&project.root, path, checked))?;
            }
            if !files.is_empty() {
                git.commit_only(&files, &message, &writer)?;
            }
            let (sha, said) = git.last_commit()?.unwrap_or_default();
            let subject = |message: &str| message.trim().lines().next().map(|line| line.trim().to_owned());
            let was_made = was_interrupted && files.is_empty() && subject(&said) == subject(&message);
            let paths: Vec<_> = if was_made { named } else { files.into_keys().collect() };
            Ok(Committed { committed: !paths.is_empty(), sha, paths, dir: project.root.to_string_lossy().into() })
        });
        work.await.map_err(|failure| redacted(failure, step.services))
    }

    fn note(output: Committed, services: &Services) {
        let mut marks = services.trail.marks();
        output.paths.iter().for_each(|path| _ = marks.touched.remove(&Path::new(&output.dir).join(path)));
    }
}

/// A link is committed itself, and not the file that it leads to.
fn name(project: &Project, path: &str) -> Result<String, Failure> {
    let is_link = project.root.join(path).is_symlink();
    Ok(if is_link { path.trim_start_matches("./").into() } else { project.writable(path)? })
}

fn refuse_unchecked(root: &Path, path: &str, checked: &Change) -> Result<(), Failure> {
    let on_disk = Content::read(&root.join(path))?.map(|content| splice::fingerprint(&content.bytes));
    if on_disk == checked.snapshot.read(path, Side::New)?.as_deref().map(splice::fingerprint) {
        return Ok(());
    }
    Err(failed(format!("nothing was committed: `{path}` is not as it was checked"))
        .hint("the edits are in the working tree; look at `git diff`, and commit them yourself"))
}

fn refuse_others_work(git: &Git, root: &Path, path: &str, status: Status, marks: &Marks) -> Result<(), Failure> {
    let refused = |why: &str| {
        Err(failed(format!("nothing was committed: `{path}` {why}"))
            .hint("the edits are in the working tree; look at `git diff`, and commit them yourself"))
    };
    let file = root.join(path);
    let reviewed = marks.reviewed(root, path);
    if status.is_partly_staged() && reviewed.is_empty() {
        return refused("has staged work of yours");
    }
    let Some(touch) = marks.touched.get(&file) else { return Ok(()) };
    if !touch.accounts_for(Content::read(&file)?.as_ref().map(Content::digest).as_deref()) {
        return refused("was edited after this run wrote it");
    }
    // Such as the report of an earlier run.
    if touch.is_replaced && status.is_untracked() {
        return Ok(());
    }
    let copy = touch.original.as_deref();
    let original = copy.map(Content::read).transpose()?.flatten();
    let was_reviewed = reviewed.contains(&original.map(|original| splice::fingerprint(&original.bytes)));
    if was_reviewed || git.has_committed(path, copy)? {
        return Ok(());
    }
    refused("had uncommitted work of yours before this run edited it")
}

impl Push {
    fn plan(input: PushInput, services: &Services) -> Result<(Git, workspace::Push), Failure> {
        let change = input.change.as_deref().map(|change| change.whole.as_deref().unwrap_or(change));
        let git = Project::at(&services.checkout(change, input.dir))?.working_repository()?.clone();
        change
            .filter(|change| change.pull.is_none())
            .into_iter()
            .try_for_each(|change| git.require_checkout_of(change))?;
        let push = git.plan_push(&input.commit, change)?;
        Ok((git, push))
    }
}

impl Action for Push {
    const NAME: &str = "git.push";
    const EFFECT: Effect = Effect::Publish;
    const FACTS: Facts = Facts { needs: Needs::Remote, ..Facts::TRUSTED };
    const ABOUT: &str = "Pushes a commit to its branch: never by force, and never to the default branch.";
    type Input = PushInput;
    type Output = Pushed;

    fn preview(input: PushInput, _gaps: &[Gap], services: &Services) -> Result<String, Failure> {
        let (_, push) = Self::plan(input, services)?;
        let shown = services.forges.secrets.redact(&push.to_string()).into_owned();
        services.trail.marks().shown.push(push);
        Ok(shown)
    }

    fn plausible(scene: &Scene) -> Option<Json> {
        Some(json!({ "pushed": true, "sha": scene.inputs["commit"], "remote": "origin", "branch": scene.branch }))
    }

    async fn run(input: PushInput, step: &mut Step<'_>) -> Result<Pushed, Failure> {
        let services = step.services;
        let (git, push) = Self::plan(input, services)?;
        if !services.trail.marks().shown.contains(&push) {
            return Err(failed("not pushed: the commit, the branch or the remote is no longer what was shown"));
        }
        let pushed = git.push(&push, &writer(services), |commit| services.forges.was_pushed(commit)).await;
        let pushed = pushed.map_err(|error| redacted(error.into(), services))? || step.context.was_interrupted;
        Ok(Pushed { pushed, remote: push.remote(), sha: push.commit, branch: push.branch })
    }

    fn note(output: Pushed, services: &Services) {
        services.forges.note_pushed(&output.sha);
    }
}

/// A hook may be a file of the change, so it runs only where a command may.
pub fn writer(services: &Services) -> Writer {
    Writer { env: services.child_env(), runs_hooks: !services.trail.marks().is_wary }
}

/// Git repeats what hooks and servers say.
fn redacted(failure: Failure, services: &Services) -> Failure {
    Failure { message: services.forges.secrets.redact(&failure.message).into_owned(), ..failure }
}
