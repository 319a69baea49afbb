//! Runs an assistant's program once, within the time and size limits of a model call.

use std::io;
use std::process::Stdio;

use serde_json::Value as Json;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use crate::util::limits::{ANSWER_MIB, CALL_SECONDS};
use crate::util::platform::Group;

/// The output limit, as a multiple of `ANSWER_MIB`. Some programs repeat the prompt before the answer.
const MAX_OUTPUT_FACTOR: u64 = 2;

pub struct ProcessOutput {
    pub succeeded: bool,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum Stopped {
    #[error("printed more than the limit of {} MiB; {}", MAX_OUTPUT_FACTOR * (ANSWER_MIB.bytes() >> 20), ANSWER_MIB.raise())]
    TooMuchOutput,
    #[error("took longer than the limit of {}; {}", CALL_SECONDS, CALL_SECONDS.raise())]
    TimedOut,
}

/// Dropping the future kills the program and all that it started.
pub async fn run(mut command: Command, input: &str) -> io::Result<Result<ProcessOutput, Stopped>> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let (mut child, group) = Group::spawn(command)?;
    let stdin = child.stdin.take();
    let stdout = child.stdout.take();
    let stderr = child.stderr.take();
    let write = async {
        // Ignore write errors: a program that exits without reading its input reports the reason itself.
        if let Some(mut stdin) = stdin {
            let _ = stdin.write_all(input.as_bytes()).await;
        }
        Ok(())
    };
    let wait = async {
        let status = child.wait().await;
        // Kill any remaining child processes, which would keep the pipes open.
        drop(group);
        Ok(status.is_ok_and(|status| status.success()))
    };
    let output = async {
        let ((), stdout, stderr, succeeded) = tokio::try_join!(write, read(stdout), read(stderr), wait)?;
        Ok(ProcessOutput { succeeded, stdout, stderr })
    };
    Ok(tokio::time::timeout(CALL_SECONDS.time(), output).await.unwrap_or(Err(Stopped::TimedOut)))
}

async fn read(pipe: Option<impl AsyncRead + Unpin>) -> Result<Vec<u8>, Stopped> {
    let mut bytes = Vec::new();
    let max = MAX_OUTPUT_FACTOR * ANSWER_MIB.bytes();
    if let Some(pipe) = pipe {
        // After a read error the output lacks its final event, which the caller reports.
        let _ = pipe.take(max + 1).read_to_end(&mut bytes).await;
    }
    if bytes.len() as u64 > max { Err(Stopped::TooMuchOutput) } else { Ok(bytes) }
}

impl ProcessOutput {
    /// The lines of stdout that are JSON. Other lines are notices, such as of an available update.
    pub fn events(&self) -> impl Iterator<Item = Json> {
        self.stdout.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
    }

    /// The last lines of stderr, for an error message.
    pub fn stderr_tail(&self) -> String {
        let stderr = String::from_utf8_lossy(&self.stderr);
        let lines: Vec<&str> = stderr.lines().filter(|line| !line.trim().is_empty()).collect();
        if lines.is_empty() {
            "it ended without an answer".into()
        } else {
            lines[lines.len().saturating_sub(5)..].join(" ")
        }
    }
}
