//! Runs moot as a child process. The child cannot write to the protocol's streams, and dropping it ends all that it started.

use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::Command;
use tokio::sync::mpsc::UnboundedSender;

use crate::runtime::app::Error;
use crate::runtime::report::Report;
use crate::util::platform::Group;

const MAX_STDERR_LINES: usize = 200;

/// Runs `moot SUBCOMMAND WORDS…` and returns its report. Each line of its stderr is sent to `progress`.
pub async fn run_moot(
    subcommand: &str,
    words: &[String],
    dir: &Path,
    progress: UnboundedSender<String>,
) -> Result<Report, Error> {
    let cannot_start = |error: io::Error| Error::usage(format!("cannot start moot: {error}"), None);
    let mut command = Command::new(std::env::current_exe().map_err(cannot_start)?);
    command.args([subcommand, "--format=json"]).args(words).current_dir(dir).env("NO_COLOR", "1");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, _group) = Group::spawn(command).map_err(cannot_start)?;
    let pipes = child.stdout.take().zip(child.stderr.take());
    let (mut stdout, stderr) = pipes.ok_or_else(|| cannot_start(io::Error::other("it has no pipes")))?;

    let mut printed = Vec::new();
    let mut stderr_tail = VecDeque::new();
    let listen = async {
        let mut lines = BufReader::new(stderr).lines();
        while let Some(line) = lines.next_line().await? {
            if !line.trim().is_empty() {
                let _ = progress.send(line.clone());
            }
            stderr_tail.drain(..stderr_tail.len().saturating_sub(MAX_STDERR_LINES));
            stderr_tail.push_back(line);
        }
        Ok(())
    };
    let (.., status) =
        tokio::try_join!(stdout.read_to_end(&mut printed), listen, child.wait()).map_err(cannot_start)?;
    serde_json::from_slice(&printed).map_err(|_| match status.code() {
        Some(_) => Error::usage(Vec::from(stderr_tail).join("\n"), None),
        None => Error::usage(format!("the run was ended from outside ({status})"), None),
    })
}
