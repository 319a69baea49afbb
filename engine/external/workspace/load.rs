//! Loads the change that a target names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::assemble::{Loaded, assemble};
use super::default_branch::{USUAL_NAMES, default_base};
use super::delta::{self, Comparison};
use super::history::{self, committed, ends, uncommitted};
use super::snapshot::{Checkout, Scope};
use super::target::{self, Reading, Target};
use super::{Git, Project, Result, failed, git, git_diff, patch, paths, worktree};
use crate::review::{Change, ChangeInfo, ChangeKind, Globs, Revision};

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

pub fn load(request: Request) -> Result<Loaded> {
    let project = Project::at(&request.dir)?;
    let mut scope = Scope { paths: Vec::new(), exclude: request.exclude };
    let base = request.base.as_deref();
    let of_commits = |info: ChangeInfo| committed(project.repository()?, &info);
    let (info, comparison) = match target::resolve(&project, &request.dir, &request.target, request.reading)? {
        Target::Branch => of_commits(branch(project.repository()?, base, &request.bases)?)?,
        Target::Revision(head) => of_commits(revision(project.repository()?, base, head)?)?,
        Target::Range { base, head } => of_commits(ends(ChangeKind::Range, base, head))?,
        Target::Staged => {
            let git = project.working_repository()?;
            let info = uncommitted(git, ChangeKind::Staged, "Staged changes", base)?;
            let comparison = worktree::index(git, info.base.sha.as_deref())?;
            (info, comparison)
        }
        Target::Local => {
            let git = project.working_repository()?;
            working_tree(git, uncommitted(git, ChangeKind::Local, "Uncommitted changes", base)?, &scope)?
        }
        Target::Workspace => {
            scope.paths = vec![String::new()];
            (whole_files(&project, ChangeKind::Workspace, "All files".into())?, paths::compare(&project, &scope)?)
        }
        Target::Paths(paths) => {
            scope.paths = paths;
            (whole_files(&project, ChangeKind::Paths, request.target.join(", "))?, paths::compare(&project, &scope)?)
        }
        Target::GitDiff => git_diff::compare(&project, &request.dir, &request.target)?,
        Target::Patch(name) => return patch::load(project, &request.dir, &name, scope),
    };
    assemble(info, comparison, project, scope)
}

/// Loads a pull request whose commits, `info.base.sha` and `info.head.sha`, are in the repository at `dir`. Their
/// merge base becomes `base.sha`, unless the clone is too shallow to find it.
pub fn between(dir: &Path, mut info: ChangeInfo, exclude: Vec<String>) -> Result<Loaded> {
    let project = Project::at(dir)?;
    let git = project.repository()?;
    let commit = |end: &Revision| {
        let sha = end.sha.as_deref().unwrap_or(&end.name);
        git.commit(sha)?.ok_or_else(|| failed(format!("the repository lacks {sha}")).hint("fetch it"))
    };
    let base = commit(&info.base)?;
    let head = commit(&info.head)?;
    info.base.sha = Some(git.merge_base(&info.base.name, &head, std::slice::from_ref(&base)).unwrap_or(base));
    info.head.sha = Some(head);
    let comparison = delta::between(git, &info)?;
    assemble(info, comparison, project, Scope { paths: Vec::new(), exclude })
}

/// Loads the change again, from the same base to the current working tree.
pub fn reload(change: &Change) -> Result<Loaded> {
    let change = change.unsplit();
    let checkout = Checkout::of(&*change.snapshot).filter(|_| change.info.kind != ChangeKind::Patch);
    let recipe = checkout.map(|checkout| &checkout.recipe).filter(|recipe| recipe.root.is_absolute());
    let recipe = recipe.ok_or_else(|| {
        failed("this change did not come from a checkout, so it has no working tree to reload")
            .hint("apply it or check it out, and review `local` or `branch`")
    })?;
    let project = Project::at(&recipe.root)?;
    let scope = recipe.scope.clone();
    let info = ChangeInfo { omitted: Arc::new([]), ..change.info.clone() };
    if !change.info.kind.has_base() {
        return assemble(info, paths::compare(&project, &scope)?, project, scope);
    }
    let git = project.working_repository()?;
    if let Some(head) = &change.info.head.sha
        && git.branch()? != change.info.head.name
        && !git.is_ancestor(head, "HEAD")?
    {
        return Err(
            failed(format!("the working tree does not hold `{}`", change.info.head.name)).hint("check it out first")
        );
    }
    let (info, comparison) = working_tree(git, info, &scope)?;
    assemble(info, comparison, project, scope)
}

fn branch(git: &Git, base: Option<&str>, bases: &[String]) -> Result<ChangeInfo> {
    let base = || {
        if base.is_some() || bases.is_empty() { history::find_base(git, base) } else { history::first_base(git, bases) }
    };
    let (base, head) = git::both(base, || git.head());
    let (name, head) = head?;
    let head = head
        .ok_or_else(|| failed(format!("the branch `{name}` has no commits")).hint("commit first, or review `local`"))?;
    let base = base?;
    // In a single-branch clone, `origin/HEAD` may be that same branch.
    if base.name == name && !USUAL_NAMES.contains(&&*name) && git.is_shallow()? {
        return Err(failed(format!("this shallow clone has no base but `{name}` itself"))
            .hint("fetch the base, as in `git fetch --unshallow origin main:main`"));
    }
    let start = if base.name == name { head.clone() } else { history::fork_point(git, &base, &head)? };
    let info = ends(ChangeKind::Branch, Revision::commit(base.name, start), Revision::commit(name, head));
    Ok(ChangeInfo { checked_out: git.has_worktree, ..info })
}

/// Compares a branch with its base, and any other revision with its parent.
fn revision(git: &Git, base: Option<&str>, head: Revision) -> Result<ChangeInfo> {
    let sha = head.sha.as_deref().unwrap_or(&head.name);
    let branch = history::branch_named(git, &head.name)?.filter(|_| !matches!(&*head.name, "HEAD" | "@"));
    let base = match (base, &branch) {
        (Some(_), _) => Some(history::find_base(git, base)?),
        (None, Some(branch)) => default_base(git)?.filter(|base| base.name != *branch),
        (None, None) => None,
    };
    let Some(base) = base else {
        let parent = Revision { name: format!("{}^", head.name), sha: history::parent(git, sha)? };
        return Ok(ends(ChangeKind::Revision, parent, head));
    };
    let start = history::fork_point(git, &base, sha)?;
    let kind = if branch.is_some() { ChangeKind::Branch } else { ChangeKind::Range };
    Ok(ends(kind, Revision::commit(base.name, start), Revision { name: branch.unwrap_or(head.name), ..head }))
}

fn whole_files(project: &Project, kind: ChangeKind, title: String) -> Result<ChangeInfo> {
    let branch = project.git.as_ref().map(Git::branch).transpose()?;
    Ok(ChangeInfo { title, head: Revision::named(branch.unwrap_or_default()), ..ChangeInfo::new(kind) })
}

fn working_tree(git: &Git, info: ChangeInfo, scope: &Scope) -> Result<(ChangeInfo, Comparison)> {
    let comparison = worktree::working_tree(git, info.base.sha.as_deref(), &Globs::new(&scope.exclude)?)?;
    Ok((info, comparison))
}
