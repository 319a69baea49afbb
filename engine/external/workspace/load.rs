//! From a target to a frozen change.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::delta::{self, Delta};
use super::snapshot::{Checkout, Scope};
use super::target::{self, Reading, Target};
use super::tree::{Captured, Tree};
use super::{Git, Project, Result, WorkspaceError, compare, git, git_diff, patch, paths, worktree};
use crate::review::{About, Change, ChangeKind, Globs, Revision, Showing, Side, Survey};

#[derive(Debug, Default)]
pub struct Request {
    /// The folder that paths in the target start from.
    pub dir: PathBuf,
    pub target: Vec<String>,
    pub base: Option<String>,
    /// For the target `branch` without a `base`: the first of these that exists, in place of the default branch.
    pub bases: Vec<String>,
    pub reading: Option<Reading>,
    pub exclude: Vec<String>,
}

pub struct Loaded {
    pub change: Change,
    /// A sentence for each file of it that could not be read.
    pub unread: Vec<String>,
    pub warnings: Vec<String>,
}

pub fn load(request: Request) -> Result<Loaded> {
    let project = Project::at(&request.dir)?;
    let scope = Scope { paths: Vec::new(), exclude: request.exclude };
    let base = request.base.as_deref();
    match target::resolve(&project, &request.dir, &request.target, request.reading)? {
        Target::Branch => described(branch(project.repository()?, base, &request.bases)?, project, scope),
        Target::Revision(head) => described(revision(project.repository()?, base, head)?, project, scope),
        Target::Range { base, head } => described(ends(ChangeKind::Range, base, head), project, scope),
        Target::Staged => {
            let git = project.working_repository()?;
            let about = uncommitted(git, ChangeKind::Staged, "Staged changes", base)?;
            let capture = worktree::index(git, about.base.sha.as_deref())?;
            captured(about, project, capture, scope)
        }
        Target::Local => {
            let about = uncommitted(project.working_repository()?, ChangeKind::Local, "Uncommitted changes", base)?;
            working_tree(about, project, scope)
        }
        Target::Workspace => {
            let about = whole_files(&project, ChangeKind::Workspace, "All files".into())?;
            paths::load(project, about, Scope { paths: vec![String::new()], ..scope })
        }
        Target::Paths(paths) => {
            let about = whole_files(&project, ChangeKind::Paths, request.target.join(", "))?;
            paths::load(project, about, Scope { paths, ..scope })
        }
        Target::GitDiff => git_diff::load(project, &request.dir, &request.target, scope),
        Target::Patch(name) => patch::load(project, &request.dir, &name, scope),
    }
}

/// A pull request whose commits, `about.base.sha` and `about.head.sha`, are in the repository at `dir`.
/// The change starts at their merge base, which becomes its `base.sha`; in a clone too shallow to tell, at the base.
pub fn between(dir: &Path, mut about: About, exclude: Vec<String>) -> Result<Loaded> {
    let project = Project::at(dir)?;
    let git = project.repository()?;
    let commit = |end: &Revision| {
        let sha = end.sha.as_deref().unwrap_or(&end.name);
        git.commit(sha)?.ok_or_else(|| WorkspaceError::failed(format!("the repository lacks {sha}")).hint("fetch it"))
    };
    let base = commit(&about.base)?;
    let head = commit(&about.head)?;
    about.base.sha = Some(git.merge_base(&about.base.name, &head, std::slice::from_ref(&base)).unwrap_or(base));
    about.head.sha = Some(head);
    let deltas = deltas(git, &about)?;
    committed(about, deltas, project, Scope { paths: Vec::new(), exclude })
}

/// The same change, from the same base to the working tree as it is now.
pub fn reload(change: &Change) -> Result<Loaded> {
    let change = change.whole.as_deref().unwrap_or(change);
    let checkout = Checkout::behind(&*change.snapshot).filter(|_| change.kind != ChangeKind::Patch);
    let recipe = checkout.map(|checkout| &checkout.recipe).filter(|recipe| recipe.root.is_absolute());
    let recipe = recipe.ok_or_else(|| {
        WorkspaceError::failed("this change did not come from a checkout, so it has no working tree to reload")
            .hint("apply it or check it out, and review `local` or `branch`")
    })?;
    let project = Project::at(&recipe.root)?;
    let scope = recipe.scope.clone();
    let about = About { omitted: Arc::new([]), ..change.about() };
    if matches!(change.kind, ChangeKind::Workspace | ChangeKind::Paths) {
        return paths::load(project, about, scope);
    }
    let git = project.working_repository()?;
    if let Some(head) = &change.head.sha
        && git.branch()? != change.head.name
        && git.run(&["merge-base", "--is-ancestor", head, "HEAD"]).is_err()
    {
        return Err(WorkspaceError::failed(format!("the working tree does not hold `{}`", change.head.name))
            .hint("check it out first"));
    }
    working_tree(about, project, scope)
}

fn branch(git: &Git, base: Option<&str>, bases: &[String]) -> Result<About> {
    let base = || if base.is_some() || bases.is_empty() { git.base(base) } else { git.first_base(bases) };
    let (base, head) = git::both(base, || git.head());
    let (name, head) = head?;
    let head = head.ok_or_else(|| {
        WorkspaceError::failed(format!("the branch `{name}` has no commits")).hint("commit first, or review `local`")
    })?;
    let base = base?;
    // A clone of one branch may have that branch as its `origin/HEAD`.
    if base.name == name && !matches!(&*name, "main" | "master" | "trunk" | "develop") && git.is_shallow()? {
        return Err(WorkspaceError::failed(format!("this shallow clone has no base but `{name}` itself"))
            .hint("fetch the base, as in `git fetch --unshallow origin main:main`"));
    }
    let start = if base.name == name { head.clone() } else { git.fork_point(&base, &head)? };
    let about = ends(ChangeKind::Branch, Revision::commit(base.name, start), Revision::commit(name, head));
    Ok(About { checked_out: git.has_worktree, ..about })
}

/// A branch against its base, and any other revision against its parent.
fn revision(git: &Git, base: Option<&str>, head: Revision) -> Result<About> {
    let sha = head.sha.as_deref().unwrap_or(&head.name);
    let branch = git.branch_named(&head.name)?.filter(|_| !matches!(&*head.name, "HEAD" | "@"));
    let base = match (base, &branch) {
        (Some(_), _) => Some(git.base(base)?),
        (None, Some(branch)) => git.default_base()?.filter(|base| base.name != *branch),
        (None, None) => None,
    };
    let Some(base) = base else {
        let parent = Revision { name: format!("{}^", head.name), sha: git.parent(sha)? };
        return Ok(ends(ChangeKind::Revision, parent, head));
    };
    let start = git.fork_point(&base, sha)?;
    let kind = if branch.is_some() { ChangeKind::Branch } else { ChangeKind::Range };
    Ok(ends(kind, Revision::commit(base.name, start), Revision { name: branch.unwrap_or(head.name), ..head }))
}

pub(super) fn uncommitted(git: &Git, kind: ChangeKind, title: &str, base: Option<&str>) -> Result<About> {
    let base = match (base, git.commit("HEAD")?) {
        (Some(_), Some(head)) => {
            let base = git.base(base)?;
            Revision::commit(&base.name, git.fork_point(&base, &head)?)
        }
        (_, sha) => Revision { name: "HEAD".into(), sha },
    };
    let author = git.ask(&["config", "user.name"])?.unwrap_or_default();
    Ok(About { title: title.into(), author, base, head: Revision::named(git.branch()?), ..About::new(kind) })
}

fn whole_files(project: &Project, kind: ChangeKind, title: String) -> Result<About> {
    let branch = project.git.as_ref().map(Git::branch).transpose()?;
    Ok(About { title, head: Revision::named(branch.unwrap_or_default()), ..About::new(kind) })
}

fn ends(kind: ChangeKind, base: Revision, head: Revision) -> About {
    About { base, head, ..About::new(kind) }
}

fn deltas(git: &Git, about: &About) -> Result<Vec<Delta>> {
    delta::between(git, about.base.sha.as_deref(), about.head.sha.as_deref().unwrap_or("HEAD"))
}

/// A change between two commits, which also give it its title.
fn described(ends: About, project: Project, scope: Scope) -> Result<Loaded> {
    let git = project.repository()?;
    let (about, deltas) =
        git::both(|| git.describe(ends.kind, ends.base.clone(), ends.head.clone()), || deltas(git, &ends));
    committed(About { checked_out: ends.checked_out, ..about? }, deltas?, project, scope)
}

fn committed(about: About, deltas: Vec<Delta>, project: Project, scope: Scope) -> Result<Loaded> {
    let base = about.base.sha.as_deref();
    let head = about.head.sha.as_deref();
    let checkout = Checkout::new(project, Tree::of(base), Tree::of(head), Captured::new(), scope);
    finish(about, checkout, deltas)
}

fn working_tree(about: About, project: Project, scope: Scope) -> Result<Loaded> {
    let exclude = Globs::new(&scope.exclude)?;
    let capture = worktree::working_tree(project.working_repository()?, about.base.sha.as_deref(), &exclude)?;
    captured(about, project, capture, scope)
}

fn captured(mut about: About, project: Project, capture: worktree::Capture, scope: Scope) -> Result<Loaded> {
    about.exclude(capture.excluded);
    let old = Tree::of(about.base.sha.as_deref());
    finish(about, Checkout::new(project, old, capture.tree, capture.captured, scope), capture.deltas)
}

pub(super) fn finish(mut about: About, checkout: Checkout, mut deltas: Vec<Delta>) -> Result<Loaded> {
    let exclude = Globs::new(&checkout.recipe.scope.exclude)?;
    about.exclude(deltas.extract_if(.., |delta| exclude.matches(&delta.path)).map(|delta| delta.path));
    let side = if matches!(about.kind, ChangeKind::Workspace | ChangeKind::Paths) { Side::New } else { Side::Old };
    let meanwhile = || {
        // The tree keeps this for the survey, and its error too.
        let _ = checkout.tree(side).listing(checkout.git.as_ref());
        is_checked_out(&about, &checkout)
    };
    let (checked_out, compared) = git::both(meanwhile, || compare::files(&checkout, &deltas));
    let (mut files, causes): (Vec<_>, Vec<_>) = compared?.into_iter().unzip();
    let named: HashSet<&String> = checkout.recipe.scope.paths.iter().collect();
    files.iter_mut().for_each(|file| file.named = named.contains(&file.path));
    let listing = Some(&*checkout.tree(side).listing(checkout.git.as_ref())?.paths);
    let rules = Survey { side, listing, knows_headers: true }.of_snapshot(&mut files, &checkout);
    let missed = files.iter().zip(causes).filter(|(file, _)| file.showing() == Showing::Unreadable);
    let unread = missed.filter_map(|(file, cause)| Some(format!("`{}` was not read: {}", file.path, cause?))).collect();
    about.instructions = rules.documents.into();
    about.checked_out = checked_out?;
    Ok(Loaded { change: Change::new(about, files, Arc::new(checkout)), unread, warnings: rules.warnings })
}

fn is_checked_out(about: &About, checkout: &Checkout) -> Result<bool> {
    Ok(match (&checkout.recipe.new.commit, &about.head.sha, &checkout.git) {
        _ if about.kind == ChangeKind::Patch => false,
        (Some(commit), Some(head), Some(git)) if commit == head && about.kind != ChangeKind::Staged => {
            let is_known = about.kind == ChangeKind::Branch && about.checked_out;
            is_known || git.has_worktree && git.commit("HEAD")?.as_ref() == Some(head)
        }
        _ => true,
    })
}
