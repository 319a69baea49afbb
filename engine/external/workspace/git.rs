//! Runs the git program so that it only reads, whatever the repository's configuration says.

use std::ffi::OsStr;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;
use std::{env, fs, panic, thread};

use tempfile::TempDir;

use super::{Result, WorkspaceError};
use crate::util::platform;

const SETTINGS: &[&str] = &[
    "core.hooksPath=/dev/null",
    "hook.post-index-change.enabled=false",
    "core.fsmonitor=",
    // A split index keeps its shared half in the user's repository.
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "core.safecrlf=false",
    "diff.orderFile=/dev/null",
    // These would follow the fetch with which a partial clone gets its missing objects.
    "maintenance.auto=false",
    "gc.auto=0",
    "fetch.writeCommitGraph=false",
];

/// Git sets these for a hook. They describe the repository of the current directory, and no other.
pub const LOCATION: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"];
const CREDENTIAL_ENDINGS: [&str; 4] = ["_KEY", "_TOKEN", "_SECRET", "_PASSWORD"];

#[derive(Clone, Debug)]
pub struct Git {
    /// The top of the working tree, or a bare repository's own folder.
    pub root: PathBuf,
    pub has_worktree: bool,
    /// Whether git fetches objects as it needs them.
    pub(super) is_partial: bool,
    pub(super) index: PathBuf,
    git_dir: PathBuf,
    /// What the repository's worktrees share.
    pub(super) common_dir: PathBuf,
    pub(super) objects: PathBuf,
    scratch: Option<Arc<TempDir>>,
}

impl Git {
    /// The repository that `dir` is in, if any.
    pub fn find(dir: &Path) -> Result<Option<Self>> {
        let query = |args: &[&str]| {
            let mut command = program(dir);
            if env::current_dir().is_ok_and(|current| dir.canonicalize().is_ok_and(|dir| dir == current)) {
                command.envs(LOCATION.iter().filter_map(|name| Some((name, env::var_os(name)?))));
            }
            command.args(["rev-parse", "--path-format=absolute"]).args(args).output()
        };
        let asked =
            ["--is-inside-work-tree", "--git-dir", "--git-common-dir", "--git-path", "objects", "--git-path", "index"];
        let output = match query(&[&asked[..], &["--show-toplevel"]].concat()) {
            Ok(output) if String::from_utf8_lossy(&output.stderr).contains("not a git repository (or any") => {
                return Ok(None);
            }
            Err(_) if platform::repository_root(dir).is_none() => return Ok(None),
            Ok(output) if output.status.success() => output.stdout,
            // A bare repository has no top.
            _ => stdout("rev-parse", query(&asked))?,
        };
        let lines: Vec<_> = output.split(|&byte| byte == b'\n').collect();
        let ([inside, git_dir, common_dir, objects, index, _] | [inside, git_dir, common_dir, objects, index, _, _]) =
            lines[..]
        else {
            return Err(WorkspaceError::failed("cannot tell where the repository is").hint("moot needs git 2.31"));
        };
        let [git_dir, common_dir, objects, index] =
            [git_dir, common_dir, objects, index].map(platform::path_from_bytes);
        let has_worktree = inside == b"true";
        let root = match lines[..] {
            [_, _, _, _, _, top, _] if has_worktree => platform::path_from_bytes(top),
            _ => git_dir.clone(),
        };
        let git = Self { root, has_worktree, is_partial: false, index, git_dir, common_dir, objects, scratch: None };
        Ok(Some(if git.has_promisor()? { Self { is_partial: true, ..git.with_scratch()? } } else { git }))
    }

    /// Git marks the packs of a partial clone, so only one that borrows its packs takes a process to tell.
    fn has_promisor(&self) -> Result<bool> {
        let mut files = fs::read_dir(self.objects.join("pack")).into_iter().flatten().flatten();
        let query = ["config", "--get-regexp", r"^(extensions\.partialclone|remote\..*\.promisor)$"];
        Ok(files.any(|file| file.path().extension().is_some_and(|extension| extension == "promisor"))
            || self.objects.join("info/alternates").exists() && self.ask(&query)?.is_some())
    }

    /// The same repository, with new objects going to a temporary folder.
    pub(super) fn with_scratch(&self) -> Result<Self> {
        if self.scratch.is_some() {
            return Ok(self.clone());
        }
        let create = || {
            let scratch = TempDir::with_prefix("moot-")?;
            fs::create_dir(scratch.path().join("info"))?;
            fs::write(scratch.path().join("info/alternates"), self.objects.as_os_str().as_encoded_bytes())?;
            Ok(scratch)
        };
        Ok(Self { scratch: Some(create().map_err(WorkspaceError::temporary)?.into()), ..self.clone() })
    }

    /// The commit that is being merged into the checkout.
    pub(super) fn merging(&self) -> Result<Option<String>> {
        if self.git_dir.join("MERGE_HEAD").exists() { self.commit("MERGE_HEAD") } else { Ok(None) }
    }

    pub(super) fn command(&self) -> Command {
        let mut command = program(&self.root);
        command.env("GIT_DIR", &self.git_dir).env("GIT_INDEX_FILE", &self.index);
        command.env("GIT_OBJECT_DIRECTORY", self.scratch.as_ref().map_or(&*self.objects, |scratch| scratch.path()));
        if self.has_worktree {
            command.env("GIT_WORK_TREE", &self.root);
        }
        command
    }

    pub(super) fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        stdout(args.first().unwrap_or(&""), self.command().args(args).output())
    }

    /// A query's answer, or `None` where git says that there is none.
    pub(super) fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.command().args(args).output().map_err(cannot_start)?;
        let answer = String::from_utf8_lossy(&output.stdout).trim_end().to_owned();
        Ok(Some(answer).filter(|answer| output.status.success() && !answer.is_empty()))
    }
}

/// Git in `dir`, without hooks, prompts or credentials.
pub(super) fn program(dir: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(dir).stdin(Stdio::null());
    command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    command.env("LC_ALL", "C").env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0");
    let is_withheld = |name: &OsStr| {
        let name = name.to_string_lossy();
        LOCATION.contains(&&*name) || CREDENTIAL_ENDINGS.iter().any(|ending| name.ends_with(ending))
    };
    for (name, _) in env::vars_os().filter(|(name, _)| is_withheld(name)) {
        command.env_remove(name);
    }
    command
}

/// Both at once. Most of what a query costs is the start of its process.
pub(super) fn both<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let first = scope.spawn(first);
        let second = second();
        (first.join().unwrap_or_else(|panic| panic::resume_unwind(panic)), second)
    })
}

/// Input for a command. From a file, it cannot block on a full pipe.
pub(super) fn input(bytes: &[u8]) -> Result<Stdio> {
    let create = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(bytes)?;
        file.rewind()?;
        Ok(file.into())
    };
    create().map_err(WorkspaceError::temporary)
}

pub(super) fn stdout(subcommand: &str, output: io::Result<Output>) -> Result<Vec<u8>> {
    let output = output.map_err(cannot_start)?;
    if !output.status.success() {
        let words = String::from_utf8_lossy(&output.stderr);
        return Err(WorkspaceError::failed(format!("git {subcommand} failed: {}", words.trim())));
    }
    Ok(output.stdout)
}

/// The records of a `-z` output.
pub(super) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

pub(super) fn cannot_start(cause: io::Error) -> WorkspaceError {
    WorkspaceError::failed(format!("cannot run git: {cause}")).hint("install git 2.31 or later, and put it on PATH")
}
