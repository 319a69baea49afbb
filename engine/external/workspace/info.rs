//! Collects facts about a checkout: its branch, uncommitted files and remote.

use std::path::Path;

use super::Result;
use super::default_branch::default_base;
use super::git::{self, Git};
use super::remotes::Remote;
use crate::language::expr::record;

record! {
    #[derive(Default)]
    pub struct Info {
        /// Whether the folder is in a git working tree.
        pub git: bool,
        /// The root of the working tree, or outside git the folder itself.
        pub root: String,
        /// The root of the main worktree. It differs from `root` only in a linked worktree.
        pub main_root: String,
        /// The checked-out branch, or `HEAD` when detached.
        pub branch: Option<String>,
        /// The checked-out commit.
        pub head: Option<String>,
        /// The base that the target `branch` would use.
        pub default_branch: Option<String>,
        /// The paths with uncommitted changes, including untracked files.
        pub dirty: Vec<String>,
        /// The URL of `origin`, or else of the first remote, without credentials.
        pub remote: Option<String>,
        /// The remote's host.
        pub host: Option<String>,
        /// The remote's user or group, with any subgroups.
        pub owner: Option<String>,
        /// The repository's name on the remote.
        pub name: Option<String>,
    }
}

impl Info {
    pub fn of(dir: &Path) -> Result<Self> {
        let Some(git) = Git::with_worktree(dir)? else {
            let root = dir.display().to_string();
            return Ok(Self { main_root: root.clone(), root, ..Self::default() });
        };
        let ((status, remote), (head, base)) =
            git::both(|| (git.status(), Remote::main(&git)), || (git.head(), default_base(&git)));
        let dirty = status?.into_keys().collect();
        let (branch, head) = head?;
        let default_branch = base?.map(|base| base.name);
        let remote = remote?;
        let Remote { host, owner, name, .. } = remote.clone().unwrap_or_default();
        Ok(Self {
            git: true,
            root: git.root.display().to_string(),
            main_root: git.main_root().display().to_string(),
            branch: Some(branch),
            head,
            default_branch,
            dirty,
            remote: remote.map(|remote| remote.url),
            host,
            owner,
            name,
        })
    }
}
