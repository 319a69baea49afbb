//! Reads blobs through one `git cat-file` process.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::Arc;

use super::git::{self, Git};
use super::{Result, WorkspaceError, limits};

/// A file's bytes, or why they cannot be had.
pub type Content = std::result::Result<Arc<[u8]>, String>;

/// Git holds a smaller blob in memory, whole, before it sends any of it.
const STREAMED: &str = "core.bigFileThreshold=16m";
/// Each blob is read once, so git's usual 96 MiB would fill with what is never wanted again.
const SMALL_CACHE: &str = "core.deltaBaseCacheLimit=16m";

#[derive(Debug)]
pub struct Objects {
    git: Git,
    /// The ids that a stream has yet to give.
    queue: Option<VecDeque<String>>,
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Objects {
    /// For `get`.
    pub fn open(git: &Git) -> Result<Self> {
        Self::spawn(git, None)
    }

    /// For `next`, which gives these objects in order. A partial clone does not fetch them: that would go one by one.
    pub fn stream<'a>(git: &Git, ids: impl Iterator<Item = &'a str>) -> Result<Self> {
        Self::spawn(git, Some(ids.map(String::from).collect()))
    }

    fn spawn(git: &Git, queue: Option<VecDeque<String>>) -> Result<Self> {
        let mut command = git.command();
        command.args(["-c", STREAMED, "-c", SMALL_CACHE, "cat-file", "--batch"]).stdin(Stdio::piped());
        if let Some(ids) = &queue {
            command.arg("--buffer").env("GIT_NO_LAZY_FETCH", "1").stdin(lines(ids.iter().map(String::as_str))?);
        }
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(git::cannot_start)?;
        let output = child.stdout.take().ok_or_else(stopped)?;
        Ok(Self { git: git.clone(), queue, child, output: BufReader::with_capacity(64 * 1024, output) })
    }

    pub fn get(&mut self, id: &str) -> Result<Content> {
        let input = self.child.stdin.as_mut().ok_or_else(stopped)?;
        input.write_all(format!("{id}\n").as_bytes()).map_err(|_| stopped())?;
        self.next()
    }

    /// Reads `ID TYPE SIZE`, the bytes and a newline, or `ID missing`.
    pub fn next(&mut self) -> Result<Content> {
        self.queue.as_mut().and_then(VecDeque::pop_front);
        let mut header = String::new();
        self.output.read_line(&mut header).map_err(|_| stopped())?;
        let size: u64 = match header.trim_end().rsplit_once(' ').ok_or_else(stopped)? {
            (id, "missing") => return Ok(Err(format!("the repository lacks its object {id}"))),
            (_, size) => size.parse().map_err(|_| stopped())?,
        };
        if let Err(cause) = limits::check_file(size) {
            // A new process is quicker than waiting for this one to send it all.
            *self = Self::spawn(&self.git, self.queue.take())?;
            return Ok(Err(cause));
        }
        let mut bytes = vec![0; usize::try_from(size).map_err(|_| stopped())?];
        self.output.read_exact(&mut bytes).and_then(|()| self.output.read_exact(&mut [0])).map_err(|_| stopped())?;
        Ok(Ok(bytes.into()))
    }
}

fn lines<'a>(ids: impl Iterator<Item = &'a str>) -> Result<Stdio> {
    git::input(ids.flat_map(|id| [id, "\n"]).collect::<String>().as_bytes())
}

impl Git {
    /// Of those of these objects that it has.
    pub(super) fn sizes<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Result<Vec<u64>> {
        let mut command = self.command();
        command.args(["cat-file", "--batch-check=%(objectsize)", "--buffer"]).env("GIT_NO_LAZY_FETCH", "1");
        let answer = git::stdout("cat-file", command.stdin(lines(ids)?).output())?;
        Ok(String::from_utf8_lossy(&answer).lines().filter_map(|size| size.parse().ok()).collect())
    }

    /// A file as this commit has it, through links that stay within the commit.
    pub fn file_at(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        let name = git::input(format!("{commit}:{path}\n").as_bytes())?;
        let output =
            self.command().args(["cat-file", "--batch=%(objecttype)", "--follow-symlinks"]).stdin(name).output();
        let answer = git::stdout("cat-file", output)?;
        Ok(answer.strip_prefix(b"blob\n").and_then(|rest| rest.strip_suffix(b"\n")).map(Vec::from))
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn stopped() -> WorkspaceError {
    WorkspaceError::failed("git could not read an object")
        .hint("run `git fsck`; a partial clone also needs its remote to be reachable")
}
