//! Finds how the checked-out commit differs from the default branch, for files that only the default branch may decide.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fs;
use std::path::{self, Component, Path, PathBuf};

use tempfile::TempDir;

use super::default_branch::{Base, default_base};
use super::git::{self, Git};
use super::{Result, history};
use crate::review::encoding;

/// How many links a path may pass through, as on Linux.
const MAX_LINKS: usize = 40;

pub struct BaseFiles {
    /// The default branch's name.
    pub name: String,
    git: Git,
    tip: String,
    head: String,
    /// The paths at which the two commits differ, keyed by their case-folded spelling.
    differing: Paths,
    /// The paths that the branch's own commits change. `None` if it has no commits of its own.
    changed: OnceCell<Option<Paths>>,
}

type Paths = HashMap<String, String>;

/// A file that differs between the checked-out commit and the default branch.
pub struct Differing {
    /// Relative to the repository's root.
    pub path: String,
    pub on_base: Option<Vec<u8>>,
    pub committed: Option<Vec<u8>>,
    /// If false, the file differs because the default branch has moved on.
    pub is_changed_by_branch: bool,
}

impl BaseFiles {
    /// `None` outside git, without a commit, or if the checkout does not seem to be a branch of its own.
    /// `compared_with` is the base that the command line names.
    pub fn of(dir: &Path, compared_with: Option<&str>) -> Result<Option<Self>> {
        let Some(git) = Git::with_worktree(dir)? else { return Ok(None) };
        let (base, head) = git::both(|| default_base(&git), || git.commit("HEAD"));
        let Some(mut head) = head? else { return Ok(None) };
        let base = base?;
        let (name, tip) = match base.as_ref().map(|base| (base.name.clone(), &base.tips[..])) {
            // A local `main` may be far behind.
            Some((name, [local, upstream]))
                if ![local, upstream].contains(&&head) && local != upstream && git.is_ancestor(local, upstream)? =>
            {
                (name, upstream.clone())
            }
            Some((name, tips @ [tip, ..])) if !tips.contains(&head) => (name, tip.clone()),
            // A merge that is under way has put the other branch's files on the disk.
            Some((name, _)) if let Some(merged) = git.merging()? => (name, std::mem::replace(&mut head, merged)),
            _ => match fork(&git, &head, base.as_ref(), compared_with)? {
                Some(fork) => fork,
                None => return Ok(None),
            },
        };
        let differing = differences(&git, &tip, &head)?;
        Ok(Some(Self { name, git, tip, head, differing, changed: OnceCell::new() }))
    }

    /// `None` if both commits agree on the file, so that any difference on disk is the user's own edit.
    pub fn differing(&self, file: &Path) -> Result<Option<Differing>> {
        let Some((entry, rest)) = self.first_on_the_way(file, &self.differing) else { return Ok(None) };
        let Some(changed) = self.changed()? else { return Ok(None) };
        let is_changed_by_branch = self.first_on_the_way(file, changed).is_some();
        // The default branch has updated a submodule, whose files are not in its tree.
        if !is_changed_by_branch && entry.join(".git").exists() {
            return Ok(None);
        }
        let mut whole = entry;
        for component in rest.components() {
            match component {
                Component::ParentDir => _ = whole.pop(),
                _ => whole.push(component),
            }
        }
        let path = self.path_of(&whole).unwrap_or_default();
        let on_base = self.git.file_at(&self.tip, &path)?;
        let committed = self.git.file_at(&self.head, &path)?;
        Ok(Some(Differing { path, on_base, committed, is_changed_by_branch }))
    }

    /// The names of the files directly in `folder` that differ between the commits.
    pub fn differing_in(&self, folder: &Path) -> impl Iterator<Item = String> {
        let real = folder
            .ancestors()
            .find_map(|above| Some(above.canonicalize().ok()?.join(folder.strip_prefix(above).ok()?)));
        let start = real.and_then(|folder| self.path_of(&folder)).map(|folder| folder + "/");
        let name = move |path: &String| Some(path.strip_prefix(start.as_ref()?)?.to_owned());
        self.differing.values().filter_map(name).filter(|name| !name.contains('/'))
    }

    fn changed(&self) -> Result<Option<&Paths>> {
        if self.changed.get().is_none() {
            let changed = match self.git.ask(&["merge-base", &self.tip, &self.head])? {
                Some(fork) if fork == self.head => None,
                Some(fork) => Some(differences(&self.git, &fork, &self.head)?),
                // A shallow clone, or a branch that shares no history.
                None => Some(self.differing.clone()),
            };
            self.changed.get_or_init(|| changed);
        }
        Ok(self.changed.get().and_then(Option::as_ref))
    }

    /// Resolves `file` step by step, as the system would. Returns the first file, link or submodule on the way that is
    /// in `paths`, and the rest of the path.
    fn first_on_the_way(&self, file: &Path, paths: &Paths) -> Option<(PathBuf, PathBuf)> {
        let mut rest = path::absolute(file).ok()?;
        let mut at = PathBuf::new();
        let mut links = 0;
        loop {
            let mut components = rest.components();
            match components.next()? {
                Component::ParentDir => _ = at.pop(),
                component => at.push(component),
            }
            rest = components.as_path().into();
            if self.path_of(&at).is_some_and(|path| paths.contains_key(&folded(&path))) {
                return Some((at, rest));
            }
            if let Some(target) = fs::read_link(&at).ok().filter(|_| links < MAX_LINKS) {
                at.pop();
                rest = target.join(rest);
                links += 1;
            }
        }
    }

    fn path_of(&self, file: &Path) -> Option<String> {
        let segments: Vec<_> = file.strip_prefix(&self.git.root).ok()?.iter().map(|it| it.to_string_lossy()).collect();
        Some(segments.join("/"))
    }
}

/// The name and commit to trust when the checkout is on the default branch, or there is no default branch. That is
/// where it forked from the named base, or else the history that it shares with every other branch.
fn fork(
    git: &Git,
    head: &str,
    default: Option<&Base>,
    compared_with: Option<&str>,
) -> Result<Option<(String, String)>> {
    let named = compared_with.and_then(|word| Some((word, history::find_base(git, Some(word)).ok()?.tips)));
    let (name, others) = match named {
        Some(_) if git.ask(&["symbolic-ref", "-q", "refs/remotes/origin/HEAD"])?.is_some() && !git.is_shallow()? => {
            return Ok(None);
        }
        Some((word, mut tips)) => (word, tips.split_off(tips.len().saturating_sub(1))),
        None if default.is_some() => return Ok(None),
        None => {
            let tips = git.ask(&["for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes"])?;
            ("the history that all branches share", tips.unwrap_or_default().lines().map(String::from).collect())
        }
    };
    let query: Vec<&str> =
        ["merge-base", "--octopus", head].into_iter().chain(others.iter().map(String::as_str)).collect();
    Ok(git.ask(&query)?.filter(|fork| fork != head).map(|fork| (name.into(), fork)))
}

fn differences(git: &Git, from: &str, to: &str) -> Result<Paths> {
    let listed =
        git.run(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", from, to])?;
    Ok(git::records(&listed).map(encoding::path).map(|path| (folded(&path), path)).collect())
}

/// Folds case, because many file systems open `.MOOT/Review.kdl` for `.moot/review.kdl`.
fn folded(path: &str) -> String {
    path.to_uppercase().to_lowercase()
}

/// Applies the edits from `committed` to `edited` onto `base`. `None` if they conflict.
pub fn with_edits(base: &str, committed: &str, edited: &str) -> Option<String> {
    let folder = TempDir::with_prefix("moot-").ok()?;
    for (name, text) in [("base", base), ("committed", committed), ("edited", edited)] {
        fs::write(folder.path().join(name), text).ok()?;
    }
    let merged = git::program(folder.path()).args(["merge-file", "--stdout", "base", "committed", "edited"]).output();
    String::from_utf8(git::stdout("merge-file", merged).ok()?).ok()
}
