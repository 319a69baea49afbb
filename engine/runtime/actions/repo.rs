//! The action `repo.info`.

use super::action::{Action, Step};
use crate::external::workspace;
use crate::language::compiler::{Effect, Facts};
use crate::language::expr::record;
use crate::runtime::exec::Failure;
use crate::util::blocking::blocking;

record! {
    pub struct Info {
        /// Work in this folder.
        dir: Option<String>,
    }

    #[derive(Default)]
    pub struct InfoOutput {
        /// Whether the folder is in a git working tree.
        git: bool,
        /// The root of the working tree, or outside git the folder itself.
        root: String,
        /// The root of the main worktree. It differs from `root` only in a linked worktree.
        main_root: String,
        /// The checked-out branch, or `HEAD` when detached.
        branch: Option<String>,
        /// The checked-out commit.
        head: Option<String>,
        /// The base that the target `branch` would use.
        default_branch: Option<String>,
        /// The paths with uncommitted changes, including untracked files.
        dirty: Vec<String>,
        /// The URL of `origin`, or else of the first remote, without credentials.
        remote: Option<String>,
        /// The remote's host.
        host: Option<String>,
        /// The remote's user or group, with any subgroups.
        owner: Option<String>,
        /// The repository's name on the remote.
        name: Option<String>,
    }
}

impl Action for Info {
    const NAME: &str = "repo.info";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts::TRUSTED;
    const ABOUT: &str = "Describes the checkout. It also works outside git.";
    type Output = InfoOutput;

    async fn run(self, step: &mut Step<'_>) -> Result<InfoOutput, Failure> {
        let dir = step.dir(self.dir);
        blocking(move || {
            let Some(info) = workspace::Info::of(&dir)? else {
                let root = dir.display().to_string();
                return Ok(InfoOutput { main_root: root.clone(), root, ..InfoOutput::default() });
            };
            let remote = info.remote.clone().unwrap_or_default();
            Ok(InfoOutput {
                git: true,
                root: info.root.display().to_string(),
                main_root: info.main_root.display().to_string(),
                branch: Some(info.branch),
                head: info.head,
                default_branch: info.default_branch,
                dirty: info.dirty,
                remote: info.remote.map(|remote| remote.url),
                host: remote.host,
                owner: remote.owner,
                name: remote.name,
            })
        })
        .await
    }
}
