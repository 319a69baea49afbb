//! `repo.info`.

use super::action::{Action, Step, blocking};
use crate::external::workspace;
use crate::language::compiler::{Effect, Facts};
use crate::language::expr::record;
use crate::runtime::exec::Failure;

pub struct Info;

record! {
    pub struct Input {
        /// Another folder than the one that the run started in.
        dir: Option<String>,
    }

    #[derive(Default)]
    pub struct Output {
        /// Whether the folder is in a git working tree.
        git: bool,
        /// The top of the working tree; outside git, the folder itself.
        root: String,
        /// In a linked worktree, the top of the main one; otherwise `root`.
        main_root: String,
        /// The branch that is checked out; `HEAD` when detached.
        branch: Option<String>,
        /// The commit that is checked out.
        head: Option<String>,
        /// The base that the target `branch` would take.
        default_branch: Option<String>,
        /// The paths with uncommitted changes, untracked files included.
        dirty: Vec<String>,
        /// The URL of `origin`, or else of the first remote, without credentials.
        remote: Option<String>,
        /// The remote's host.
        host: Option<String>,
        /// The remote's user or group, with any subgroups.
        owner: Option<String>,
        /// The remote's name for the repository.
        name: Option<String>,
    }
}

impl Action for Info {
    const NAME: &str = "repo.info";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts::TRUSTED;
    const ABOUT: &str = "Facts about the checkout. Outside git, `git` is false.";
    type Input = Input;
    type Output = Output;

    async fn run(input: Input, step: &mut Step<'_>) -> Result<Output, Failure> {
        let dir = step.dir(input.dir);
        blocking(move || {
            let Some(info) = workspace::Info::of(&dir)? else {
                let root = dir.display().to_string();
                return Ok(Output { main_root: root.clone(), root, ..Output::default() });
            };
            let remote = info.remote.clone().unwrap_or_default();
            Ok(Output {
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
