//! Reads a target in `git diff` syntax: `[--cached] [--merge-base] [COMMIT [COMMIT] | RANGE] [--] [PATH…]`.

use std::collections::BTreeSet;
use std::path::Path;

use super::delta::{Comparison, Delta};
use super::history::{committed, ends, uncommitted};
use super::pathspec::Pathspec;
use super::target::{self, Target};
use super::{Git, Project, Result, usage, worktree};
use crate::review::{ChangeInfo, ChangeKind, ChangedFile, Globs, Revision};

const MERGE_BASE: &str = "--merge-base";

pub fn compare(project: &Project, dir: &Path, words: &[String]) -> Result<(ChangeInfo, Comparison)> {
    let git = project.repository()?;
    let (flags, words): (Vec<&String>, Vec<_>) =
        words.iter().partition(|it| matches!(it.as_str(), "--cached" | "--staged" | MERGE_BASE));
    let mut commits = Vec::new();
    // The argument parser removes `--`, so a second word that is both a commit and a path counts as a path.
    for word in words.iter().take(2).take_while(|word| !matches!(word.as_str(), "--" | "..") && !word.starts_with(':'))
    {
        match commits_of(git, word)?.filter(|_| commits.is_empty() || !dir.join(word).exists()) {
            Some(commit) => commits.push(commit),
            None => break,
        }
    }
    let paths: Vec<&str> = words[commits.len()..].iter().map(|word| word.as_str()).filter(|it| *it != "--").collect();
    if flags.iter().any(|flag| *flag == MERGE_BASE) {
        commits[0] = Target::Revision(merge_base(git, &commits)?);
    }
    let (info, mut comparison) = match (&commits[..], flags.iter().any(|flag| *flag != MERGE_BASE)) {
        ([], true) => against(project, Revision { name: "HEAD".into(), sha: git.commit("HEAD")? }, true)?,
        ([], false) => unstaged(project.working_repository()?)?,
        ([Target::Revision(base)], is_cached) => against(project, base.clone(), is_cached)?,
        ([Target::Revision(base), Target::Revision(head)] | [Target::Range { base, head }], false) => {
            committed(git, &ends(ChangeKind::Range, base.clone(), head.clone()))?
        }
        (_, true) => return Err(usage("`--cached` compares the index with one commit, not two")),
        _ => return Err(usage("a diff is of one range, or of at most two commits")),
    };
    comparison.deltas = keep_paths(comparison.deltas, project, dir, &paths)?;
    Ok((info, comparison))
}

fn commits_of(git: &Git, word: &str) -> Result<Option<Target>> {
    let Some(commit) = word.strip_suffix("^!") else { return target::commits(git, word) };
    if git.commit(&format!("{commit}^2"))?.is_some() {
        return Err(usage(format!("`{commit}` is a merge, so it has no one diff"))
            .hint(format!("write `{commit}^..{commit}` for what it brought in")));
    }
    target::commits(git, &format!("{commit}^..{commit}"))
}

/// The merge base of two commits, or of one commit and `HEAD`.
fn merge_base(git: &Git, commits: &[Target]) -> Result<Revision> {
    let (base, head) = match commits {
        [Target::Revision(base)] => (base, None),
        [Target::Revision(base), Target::Revision(head)] => (base, head.sha.as_deref()),
        _ => return Err(usage("`--merge-base` takes one commit or two, and no range")),
    };
    let sha = git.merge_base(&base.name, head.unwrap_or("HEAD"), base.sha.as_slice())?;
    Ok(Revision { name: base.name.clone(), sha: Some(sha) })
}

/// Compares the index or the tracked files with `base` itself, not with a merge base.
fn against(project: &Project, base: Revision, is_cached: bool) -> Result<(ChangeInfo, Comparison)> {
    let git = project.working_repository()?;
    let sha = base.sha.as_deref();
    let (info, comparison) = match is_cached {
        true => (uncommitted(git, ChangeKind::Staged, "Staged changes", None)?, worktree::index(git, sha)?),
        false => {
            let title = format!("Changes since {}", base.name);
            (uncommitted(git, ChangeKind::Local, &title, None)?, tracked_files(git, sha)?)
        }
    };
    Ok((ChangeInfo { base, ..info }, comparison))
}

/// Compares the tracked files with the index.
fn unstaged(git: &Git) -> Result<(ChangeInfo, Comparison)> {
    let info = uncommitted(git, ChangeKind::Local, "Unstaged changes", None)?;
    let head = info.base.sha.as_deref();
    let index = worktree::index(git, head)?;
    let mut files = tracked_files(git, head)?;
    let touched = index.deltas.iter().chain(&files.deltas).flat_map(|it| [&it.path].into_iter().chain(&it.old_path));
    let mut deltas = Vec::new();
    for path in touched.collect::<BTreeSet<_>>() {
        let old = index.new.get(Some(git), path)?.cloned();
        let new = files.new.get(Some(git), path)?.cloned();
        deltas.extend((old != new).then(|| Delta { path: path.clone(), old_path: None, old, new }));
    }
    files.captured.extend(index.captured);
    Ok((info, Comparison { old: index.new, deltas, ..files }))
}

/// As in `git diff`, untracked files are neither compared nor reported as left out.
fn tracked_files(git: &Git, base: Option<&str>) -> Result<Comparison> {
    Ok(Comparison { excluded: Vec::new(), ..worktree::working_tree(git, base, &Globs::new(["**"])?)? })
}

/// Drops the files that git's pathspecs, written in `dir`, leave out.
fn keep_paths(deltas: Vec<Delta>, project: &Project, dir: &Path, words: &[&str]) -> Result<Vec<Delta>> {
    let mut wanted = Vec::new();
    let mut unwanted = Vec::new();
    for word in words {
        let spec = Pathspec::new(word, project, dir)?;
        let is_pattern = word.starts_with(':') || word.contains(['*', '?', '[']);
        if !is_pattern && !dir.join(word).exists() && !deltas.iter().any(|delta| matches(&spec, delta)) {
            return Err(usage(format!("`{word}` is no revision and no path"))
                .hint("check its name; commits come first, then paths"));
        }
        if spec.excludes { unwanted.push(spec) } else { wanted.push(spec) }
    }
    let is_kept = |path: &str, is_submodule| {
        let any = |specs: &[Pathspec]| specs.iter().any(|spec| spec.matches(path, is_submodule));
        (wanted.is_empty() || any(&wanted)) && !any(&unwanted)
    };
    let mut kept: Vec<_> = deltas.into_iter().filter_map(|delta| kept_part(delta, is_kept)).collect();
    kept.sort_by(|left, right| left.path.cmp(&right.path));
    Ok(kept)
}

/// As in git, a rename with only one of its paths kept is an addition or a deletion.
fn kept_part(delta: Delta, is_kept: impl Fn(&str, bool) -> bool) -> Option<Delta> {
    let old_path = delta.old_path.clone().unwrap_or_else(|| delta.path.clone());
    match (is_kept(&old_path, is_submodule(&delta)), is_kept(&delta.path, is_submodule(&delta))) {
        (true, true) => Some(delta),
        (false, true) => Some(Delta { old_path: None, old: None, ..delta }),
        (true, false) => Some(Delta { path: old_path, old_path: None, old: delta.old, new: None }),
        (false, false) => None,
    }
}

fn matches(spec: &Pathspec, delta: &Delta) -> bool {
    [&delta.path].into_iter().chain(&delta.old_path).any(|path| spec.matches(path, is_submodule(delta)))
}

fn is_submodule(delta: &Delta) -> bool {
    delta.old.iter().chain(&delta.new).any(|entry| entry.mode == ChangedFile::SUBMODULE)
}
