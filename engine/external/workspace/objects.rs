//! Reads blobs through one `git cat-file` process, and caches the first that are read.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::Arc;

use super::git::{self, Git};
use super::{Failure, Result, failed, limits};

/// A file's bytes, or why they cannot be read.
pub type Content = Result<Arc<[u8]>, String>;

/// Git streams blobs over this size. It holds smaller ones in memory before sending them.
const STREAMED: &str = "core.bigFileThreshold=16m";
/// Each blob is read once, so git's default cache of 96 MiB would be wasted.
const SMALL_CACHE: &str = "core.deltaBaseCacheLimit=16m";
const MAX_CACHED_BYTES: usize = 2 << 20;

#[derive(Debug)]
pub struct Objects {
    git: Git,
    /// The ids that a stream has not returned yet.
    queue: Option<VecDeque<String>>,
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Objects {
    /// Starts a reader for use with `get`.
    pub fn open(git: &Git) -> Result<Self> {
        Self::spawn(git, None)
    }

    /// Starts a reader whose `next` returns these objects in order. Missing objects are not fetched, because a partial
    /// clone would fetch them one by one.
    pub fn stream(git: &Git, ids: VecDeque<String>) -> Result<Self> {
        Self::spawn(git, Some(ids))
    }

    fn spawn(git: &Git, queue: Option<VecDeque<String>>) -> Result<Self> {
        let mut command = git.command();
        command.args(["-c", STREAMED, "-c", SMALL_CACHE, "cat-file", "--batch"]).stdin(Stdio::piped());
        if let Some(ids) = &queue {
            command.arg("--buffer").env("GIT_NO_LAZY_FETCH", "1").stdin(lines(ids)?);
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
            // Starting a new process is quicker than waiting for this one to send the whole blob.
            *self = Self::spawn(&self.git, self.queue.take())?;
            return Ok(Err(cause));
        }
        let mut bytes = vec![0; usize::try_from(size).map_err(|_| stopped())?];
        self.output.read_exact(&mut bytes).and_then(|()| self.output.read_exact(&mut [0])).map_err(|_| stopped())?;
        Ok(Ok(bytes.into()))
    }
}

fn lines(ids: &VecDeque<String>) -> Result<Stdio> {
    git::input(ids.iter().flat_map(|id| [id, "\n"]).collect::<String>().as_bytes())
}

/// The sizes of those objects that the repository has.
pub(super) fn sizes(git: &Git, ids: &VecDeque<String>) -> Result<Vec<u64>> {
    let mut command = git.command();
    command.args(["cat-file", "--batch-check=%(objectsize)", "--buffer"]).env("GIT_NO_LAZY_FETCH", "1");
    let answer = git::stdout("cat-file", command.stdin(lines(ids)?).output())?;
    Ok(String::from_utf8_lossy(&answer).lines().filter_map(|size| size.parse().ok()).collect())
}

impl Drop for Objects {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn stopped() -> Failure {
    failed("git could not read an object").hint("run `git fsck`; a partial clone also needs its remote to be reachable")
}

/// The first blobs that are read are the changed files, which tools and grounding read again.
#[derive(Debug, Default)]
pub struct BlobCache {
    pub by_id: HashMap<String, Arc<[u8]>>,
    bytes: usize,
}

impl BlobCache {
    /// Caches the blob if there is room.
    pub fn insert(&mut self, id: &str, content: &Content) {
        if let Ok(bytes) = content
            && self.bytes + id.len() + bytes.len() <= MAX_CACHED_BYTES
            && self.by_id.insert(id.into(), bytes.clone()).is_none()
        {
            self.bytes += id.len() + bytes.len();
        }
    }
}
