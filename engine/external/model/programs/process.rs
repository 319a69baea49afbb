//! One run of an assistant's program, within a model call's limits.

use std::io;
use std::path::Path;
use std::process::Stdio;

use serde_json::Value as Json;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use crate::external::config::Env;
use crate::util::limits::{ANSWER_MIB, CALL_SECONDS};
use crate::util::platform::Group;

/// In longest answers. Some programs repeat the prompt before the answer.
const LONGEST_OUTPUT: u64 = 2;

pub struct Ran {
    pub succeeded: bool,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum Stopped {
    #[error("printed more than the limit of {} MiB; {}", LONGEST_OUTPUT * (ANSWER_MIB.bytes() >> 20), ANSWER_MIB.raise())]
    Flooded,
    #[error("took longer than the limit of {}; {}", CALL_SECONDS, CALL_SECONDS.raise())]
    TimedOut,
}

/// Dropping the future kills the program and all that it started.
pub async fn run(
    program: &Path,
    arguments: &[String],
    dir: &Path,
    env: &Env,
    input: &str,
) -> io::Result<Result<Ran, Stopped>> {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(dir).env_clear().envs(env.iter()).kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, group) = Group::spawn(command)?;
    let stdin = child.stdin.take();
    let stdout = child.stdout.take();
    let stderr = child.stderr.take();
    let write = async {
        // A program that ends without reading it all says why.
        if let Some(mut stdin) = stdin {
            let _ = stdin.write_all(input.as_bytes()).await;
        }
        Ok(())
    };
    let wait = async {
        let status = child.wait().await;
        // What it left behind would hold the pipes open.
        drop(group);
        Ok(status.is_ok_and(|status| status.success()))
    };
    let all =
        tokio::time::timeout(CALL_SECONDS.time(), async { tokio::try_join!(write, read(stdout), read(stderr), wait) })
            .await;
    Ok(all.unwrap_or(Err(Stopped::TimedOut)).map(|((), stdout, stderr, succeeded)| Ran { succeeded, stdout, stderr }))
}

async fn read(pipe: Option<impl AsyncRead + Unpin>) -> Result<Vec<u8>, Stopped> {
    let mut bytes = Vec::new();
    let most = LONGEST_OUTPUT * ANSWER_MIB.bytes();
    if let Some(pipe) = pipe {
        // What was read up to an error then lacks its last event.
        let _ = pipe.take(most + 1).read_to_end(&mut bytes).await;
    }
    if bytes.len() as u64 > most { Err(Stopped::Flooded) } else { Ok(bytes) }
}

impl Ran {
    /// The lines of its output that are JSON. Others are notices, such as of an update.
    pub fn events(&self) -> impl Iterator<Item = Json> {
        self.stdout.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
    }

    /// The end of its stderr.
    pub fn complaint(&self) -> String {
        let stderr = String::from_utf8_lossy(&self.stderr);
        let lines: Vec<&str> = stderr.lines().filter(|line| !line.trim().is_empty()).collect();
        if lines.is_empty() {
            "it ended without an answer".into()
        } else {
            lines[lines.len().saturating_sub(5)..].join(" ")
        }
    }
}
