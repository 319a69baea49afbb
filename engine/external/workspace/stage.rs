//! A throwaway repository that holds one change and nothing else: `main` before it, and the branch `change` after.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::git::{self, Git};
use super::{Result, WorkspaceError};

/// The change, as a target.
pub const STAGED_RANGE: &str = "main..change";
/// How the name of its folder starts.
pub const STAGED_PREFIX: &str = "moot-case-";

/// The files of a commit, with those of a folder laid over them. Either may be missing.
pub struct Version {
    pub commit: Option<String>,
    pub overlay: PathBuf,
}

/// Equal contents give equal commits, so that reviews of them share the cache. No history of `source` comes along.
pub fn stage(source: Option<&Git>, before: &Version, after: &Version, title: &str, parent: &Path) -> Result<TempDir> {
    fs::create_dir_all(parent).map_err(WorkspaceError::temporary)?;
    let folder = TempDir::with_prefix_in(STAGED_PREFIX, parent).map_err(WorkspaceError::temporary)?;
    let root = folder.path();
    let run = |args: &[&str]| output(isolated(root, root), args);
    let format = source.map(|source| source.ask(&["rev-parse", "--show-object-format"])).transpose()?.flatten();
    run(&["init", "-q", "--template=", "-b", "main", "--object-format", format.as_deref().unwrap_or("sha1")])?;
    if let Some(source) = source {
        let alternates = root.join(".git/objects/info/alternates");
        fs::write(alternates, source.objects.as_os_str().as_encoded_bytes()).map_err(WorkspaceError::temporary)?;
    }
    let tree = |version: &Version| {
        run(&["read-tree", version.commit.as_deref().unwrap_or("--empty")])?;
        if version.overlay.is_dir() {
            output(isolated(root, &version.overlay), &["add", "--force", "--no-all", "."])?;
        }
        run(&["write-tree"])
    };
    let old = tree(before)?;
    let new = tree(after)?;
    if old == new {
        return Err(WorkspaceError::usage("it changes nothing"));
    }
    let base = run(&["commit-tree", "-m", "Start", &old])?;
    let head = run(&["commit-tree", "-m", title, "-p", &base, &new])?;
    run(&["read-tree", "--empty"])?;
    run(&["checkout", "-q", "-b", "change", &head])?;
    run(&["branch", "main", &base])?;
    Ok(folder)
}

/// Git on the repository at `root`, working in `tree`, whatever the user's configuration and the time.
fn isolated(root: &Path, tree: &Path) -> Command {
    let mut command = git::program(tree);
    command.env("GIT_DIR", root.join(".git")).env("GIT_WORK_TREE", tree);
    command.env("GIT_CONFIG_GLOBAL", root.join(".git/none")).env("GIT_CONFIG_NOSYSTEM", "1");
    for role in ["AUTHOR", "COMMITTER"] {
        for (part, value) in [("NAME", "Author"), ("EMAIL", "author@example.invalid"), ("DATE", "2020-01-01T00:00Z")] {
            command.env(format!("GIT_{role}_{part}"), value);
        }
    }
    command
}

fn output(mut command: Command, args: &[&str]) -> Result<String> {
    let printed = git::stdout(args.first().unwrap_or(&""), command.args(args).output())?;
    Ok(String::from_utf8_lossy(&printed).trim_end().into())
}

impl Git {
    /// The bare repository in `folder`, which gets these commits from `url` unless it has them.
    pub fn mirror(folder: &Path, url: &str, commits: &[&str]) -> Result<Self> {
        fs::create_dir_all(folder).map_err(|cause| WorkspaceError::unreadable(folder, &cause))?;
        output(git::program(folder), &["init", "-q", "--bare", "--template="])?;
        let mirror = Self::find(folder)?.ok_or_else(|| WorkspaceError::failed("git made no repository"))?;
        for sha in commits {
            if mirror.commit(sha)?.is_none() {
                mirror.run(&["fetch", "-q", "--no-tags", "--", url, &format!("{sha}:refs/heads/at-{sha}")])?;
            }
        }
        Ok(mirror)
    }

    /// Where `head` left `base`.
    pub fn start_of(&self, base: &str, head: &str) -> Result<String> {
        self.merge_base(base, head, &[base.into()])
    }
}
