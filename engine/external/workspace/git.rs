//! `Git`: finds a repository, and runs queries on it that only read, whatever its configuration says.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;
use std::{env, fs, panic, thread};

use tempfile::TempDir;

use super::{Failure, Result, failed, temporary_failed};
use crate::review::encoding;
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

/// Git sets these variables for a hook. They apply only to the repository of the current directory.
pub const LOCATION: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"];
const CREDENTIAL_ENDINGS: [&str; 4] = ["_KEY", "_TOKEN", "_SECRET", "_PASSWORD"];
pub(super) const UNSHALLOW: &str = "run `git fetch --unshallow`; in CI, check out the whole history (`fetch-depth: 0`)";

#[derive(Clone, Debug)]
pub struct Git {
    /// The top of the working tree, or a bare repository's own folder.
    pub root: PathBuf,
    pub has_worktree: bool,
    /// Whether git fetches objects as it needs them.
    pub(super) is_partial: bool,
    pub(super) index: PathBuf,
    git_dir: PathBuf,
    /// The folder that the repository's worktrees share.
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
            // `--show-toplevel` fails in a bare repository.
            _ => stdout("rev-parse", query(&asked))?,
        };
        let lines: Vec<_> = output.split(|&byte| byte == b'\n').collect();
        let ([inside, git_dir, common_dir, objects, index, _] | [inside, git_dir, common_dir, objects, index, _, _]) =
            lines[..]
        else {
            return Err(failed("cannot tell where the repository is").hint("moot needs git 2.31"));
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

    /// `None` where `dir` is not in a git working tree.
    pub fn with_worktree(dir: &Path) -> Result<Option<Self>> {
        Ok(if dir.is_dir() { Self::find(dir)?.filter(|git| git.has_worktree) } else { None })
    }

    /// The root of the main worktree. A bare repository has none, so each of its worktrees counts as its own.
    pub fn main_root(&self) -> &Path {
        self.common_dir.parent().filter(|_| self.common_dir.ends_with(".git")).unwrap_or(&self.root)
    }

    /// Whether this is a partial clone. Such a clone has `.promisor` files, unless it borrows its objects from another
    /// repository. Only then is git asked.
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
        Ok(Self { scratch: Some(create().map_err(temporary_failed)?.into()), ..self.clone() })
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

    /// Runs a query, and returns its output. `None` if git fails or prints nothing.
    pub(super) fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.command().args(args).output().map_err(cannot_start)?;
        let answer = String::from_utf8_lossy(&output.stdout).trim_end().to_owned();
        Ok(Some(answer).filter(|answer| output.status.success() && !answer.is_empty()))
    }

    /// Resolves a revision to its commit id.
    pub(super) fn commit(&self, word: &str) -> Result<Option<String>> {
        let id = self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{word}^{{commit}}")])?;
        Ok(id.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())))
    }

    /// The branch that is checked out, or `HEAD`.
    pub(super) fn branch(&self) -> Result<String> {
        let name = self.ask(&["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(name.as_deref().and_then(|name| name.strip_prefix("refs/heads/")).unwrap_or("HEAD").into())
    }

    /// The result of `branch`, and its commit if it has one.
    pub(super) fn head(&self) -> Result<(String, Option<String>)> {
        let answer = self.ask(&["rev-parse", "HEAD^{commit}", "--symbolic-full-name", "HEAD", "--"])?;
        match answer.unwrap_or_default().lines().collect::<Vec<_>>()[..] {
            [commit, name, "--"] => {
                Ok((name.strip_prefix("refs/heads/").unwrap_or("HEAD").into(), Some(commit.into())))
            }
            _ => Ok((self.branch()?, self.commit("HEAD")?)),
        }
    }

    /// The newest commit that `head` shares with any of `others`.
    pub(super) fn merge_base(&self, name: &str, head: &str, others: &[String]) -> Result<String> {
        let args: Vec<&str> = ["merge-base", head].into_iter().chain(others.iter().map(String::as_str)).collect();
        match self.ask(&args)? {
            Some(commit) => Ok(commit),
            None if self.is_shallow()? => {
                Err(failed(format!("this shallow clone lacks the merge base with `{name}`")).hint(UNSHALLOW))
            }
            None => {
                Err(failed(format!("the change shares no history with `{name}`"))
                    .hint("name another base with `base=`"))
            }
        }
    }

    pub(super) fn is_shallow(&self) -> Result<bool> {
        Ok(self.ask(&["rev-parse", "--is-shallow-repository"])?.as_deref() == Some("true"))
    }

    /// Where `head` left `base`.
    pub fn start_of(&self, base: &str, head: &str) -> Result<String> {
        self.merge_base(base, head, &[base.into()])
    }

    /// The commit that a remote's branch was at when it was last fetched.
    pub fn fetched(&self, remote: &str, branch: &str) -> Option<String> {
        self.commit(&format!("refs/remotes/{remote}/{branch}")).ok()?
    }

    pub fn has(&self, commit: &str) -> bool {
        let mut command = program(&self.root);
        command.env("GIT_NO_LAZY_FETCH", "1").args(["cat-file", "-e", &format!("{commit}^{{tree}}")]);
        is_id(commit) && command.output().is_ok_and(|output| output.status.success())
    }

    /// A file's content in this commit. Links are followed within the commit.
    pub fn file_at(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        let name = input(format!("{commit}:{path}\n").as_bytes())?;
        let output =
            self.command().args(["cat-file", "--batch=%(objecttype)", "--follow-symlinks"]).stdin(name).output();
        let answer = stdout("cat-file", output)?;
        Ok(answer.strip_prefix(b"blob\n").and_then(|rest| rest.strip_suffix(b"\n")).map(Vec::from))
    }

    /// False also if git does not have one of the commits.
    pub(super) fn is_ancestor(&self, commit: &str, of: &str) -> Result<bool> {
        let args = ["merge-base", "--is-ancestor", "--end-of-options", commit, of];
        Ok(self.command().args(args).output().map_err(cannot_start)?.status.success())
    }

    /// The uncommitted files.
    pub(super) fn status(&self) -> Result<BTreeMap<String, Status>> {
        let output =
            self.run(&["status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=dirty"])?;
        let file = |record: &[u8]| Some((encoding::path(record.get(3..)?), Status(*record.first_chunk()?)));
        Ok(records(&output).filter_map(file).collect())
    }
}

/// Git's two status letters for an uncommitted file: for the index, and for the working tree.
#[derive(Clone, Copy)]
pub struct Status([u8; 2]);

impl Status {
    pub fn is_untracked(self) -> bool {
        self.0 == *b"??"
    }

    /// Whether the index holds a version that is neither the last commit's nor the one on disk.
    pub fn is_partly_staged(self) -> bool {
        !self.is_untracked() && !self.0.contains(&b' ')
    }
}

/// A git command in `dir`, without hooks, prompts or credentials.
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

/// Runs two queries in parallel. Most of a query's cost is starting its process.
pub(super) fn both<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let first = scope.spawn(first);
        let second = second();
        (first.join().unwrap_or_else(|panic| panic::resume_unwind(panic)), second)
    })
}

/// Standard input for a command. It comes from a file, so that writing it cannot block on a full pipe.
pub(super) fn input(bytes: &[u8]) -> Result<Stdio> {
    let create = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(bytes)?;
        file.rewind()?;
        Ok(file.into())
    };
    create().map_err(temporary_failed)
}

pub(super) fn stdout(subcommand: &str, output: io::Result<Output>) -> Result<Vec<u8>> {
    let output = output.map_err(cannot_start)?;
    if !output.status.success() {
        let words = String::from_utf8_lossy(&output.stderr);
        return Err(failed(format!("git {subcommand} failed: {}", words.trim())));
    }
    Ok(output.stdout)
}

/// The records of a `-z` output.
pub(super) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

pub(super) fn cannot_start(cause: io::Error) -> Failure {
    failed(format!("cannot run git: {cause}")).hint("install git 2.31 or later, and put it on PATH")
}

pub(super) fn is_id(text: &str) -> bool {
    text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The author, committer and time of the commits in a temporary repository.
pub struct Identity {
    pub name: &'static str,
    pub email: &'static str,
    pub date: &'static str,
}

impl Identity {
    /// Runs git in `dir` without the user's configuration, so that equal commits get equal ids anywhere.
    pub fn run(&self, dir: &Path, args: &[&str], stdin: &str) -> Result<String> {
        let mut command = program(dir);
        command.env("GIT_CONFIG_GLOBAL", platform::NULL_DEVICE).env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            for (field, value) in [("NAME", self.name), ("EMAIL", self.email), ("DATE", self.date)] {
                command.env(format!("GIT_{role}_{field}"), value);
            }
        }
        if !stdin.is_empty() {
            command.stdin(input(stdin.as_bytes())?);
        }
        let subcommand = args.iter().find(|arg| !arg.starts_with('-')).unwrap_or(&"");
        let printed = stdout(subcommand, command.args(args).output())?;
        Ok(String::from_utf8_lossy(&printed).trim_end().into())
    }
}

pub fn is_branch_name(name: &str) -> bool {
    let is_ref = || program(Path::new(".")).args(["check-ref-format", &format!("refs/heads/{name}")]).status();
    name != "HEAD" && !name.starts_with('-') && is_ref().is_ok_and(|status| status.success())
}
