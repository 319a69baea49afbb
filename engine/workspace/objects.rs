//! Reads blobs through one `git cat-file` process.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;

use super::git::{self, Git};
use super::{Result, WorkspaceError, limits};

/// A file's bytes, or why they cannot be had.
pub type Content = std::result::Result<Arc<[u8]>, String>;

#[derive(Debug)]
pub struct Objects {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Objects {
    /// For `get`.
    pub fn open(git: &Git) -> Result<Self> {
        Self::spawn(git.command().args(["cat-file", "--batch"]).stdin(Stdio::piped()))
    }

    /// For `next`, which gives these objects in order. A partial clone does not fetch them: that would go one by one.
    pub fn stream<'a>(git: &Git, ids: impl Iterator<Item = &'a str>) -> Result<Self> {
        let ids = git::input(ids.flat_map(|id| [id, "\n"]).collect::<String>().as_bytes())?;
        Self::spawn(git.command().args(["cat-file", "--batch", "--buffer"]).env("GIT_NO_LAZY_FETCH", "1").stdin(ids))
    }

    fn spawn(command: &mut Command) -> Result<Self> {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(git::cannot_start)?;
        let output = child.stdout.take().ok_or_else(stopped)?;
        Ok(Self { child, output: BufReader::with_capacity(64 * 1024, output) })
    }

    pub fn get(&mut self, id: &str) -> Result<Content> {
        let input = self.child.stdin.as_mut().ok_or_else(stopped)?;
        input.write_all(format!("{id}\n").as_bytes()).map_err(|_| stopped())?;
        self.next()
    }

    pub fn next(&mut self) -> Result<Content> {
        self.receive().ok_or_else(stopped)
    }

    /// Reads `ID TYPE SIZE`, the bytes and a newline, or `ID missing`.
    fn receive(&mut self) -> Option<Content> {
        let mut header = String::new();
        self.output.read_line(&mut header).ok()?;
        let size: u64 = match header.trim_end().rsplit_once(' ')? {
            (id, "missing") => return Some(Err(format!("the repository lacks its object {id}"))),
            (_, size) => size.parse().ok()?,
        };
        let content = if size > limits::FILE_BYTES {
            io::copy(&mut self.output.by_ref().take(size), &mut io::sink()).ok()?;
            Err(limits::TOO_LARGE.into())
        } else {
            let mut bytes = vec![0; usize::try_from(size).ok()?];
            self.output.read_exact(&mut bytes).ok()?;
            Ok(bytes.into())
        };
        self.output.read_exact(&mut [0]).ok()?;
        Some(content)
    }
}

impl Git {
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
