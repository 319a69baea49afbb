//! Runs a program of the project's within limits, and leaves nothing of it behind.

use std::io::{self, Read};
use std::path::Path;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use tokio::process::Command;
use tokio::sync::mpsc;

use crate::external::config::Env;
use crate::util::limits::{COMMAND_SECONDS, OUTPUT_MIB};
use crate::util::platform::{self, Group};

/// A daemon that has left the group may hold the pipe open for ever.
const LAST_OUTPUT: Duration = Duration::from_secs(1);
const USUAL_LIMIT: Duration = Duration::from_secs(600);
/// So much is kept of a long output, which has to fit a model's context. Tools sum up at the end.
const HEAD: usize = 16 << 10;
const TAIL: usize = 48 << 10;
/// How long a supervisor may take to end all that its command started.
const LAST_KILLS: Duration = Duration::from_secs(30);

pub struct Finished {
    pub end: End,
    /// Both streams, as they came.
    pub output: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// Without a code, a signal ended it.
    Exited(Option<i32>),
    TimedOut,
    Flooded,
}

/// Dropping the future kills the program and all that it started.
pub async fn run(program: &str, arguments: &[String], dir: &Path, env: &Env, limit: Duration) -> io::Result<Finished> {
    let mut command = std::process::Command::new(program);
    command.args(arguments).current_dir(dir).env_clear().envs(env.iter());
    finish(command, false, limit).await
}

/// A supervisor is not killed: it does the killing, once its input is closed.
pub async fn finish(mut command: std::process::Command, is_supervisor: bool, limit: Duration) -> io::Result<Finished> {
    let (pipe, writer) = io::pipe()?;
    command
        .stdin(if is_supervisor { Stdio::piped() } else { Stdio::null() })
        .stdout(writer.try_clone()?)
        .stderr(writer);
    platform::set_apart(&mut command);
    let mut command = Command::from(command);
    command.kill_on_drop(!is_supervisor);
    let (mut child, group) = if is_supervisor {
        let child = command.spawn()?;
        // It holds the pipe open.
        drop(command);
        (child, None)
    } else {
        Group::spawn(command).map(|(child, group)| (child, Some(group)))?
    };
    let input = child.stdin.take();

    let mut chunks = chunks(pipe);
    let mut output = Vec::new();
    let mut collect = async || {
        while let Some(chunk) = chunks.recv().await {
            output.extend(chunk);
            if output.len() as u64 > OUTPUT_MIB.bytes() {
                return Some(End::Flooded);
            }
        }
        None
    };
    let end = tokio::select! {
        status = child.wait() => End::Exited(status?.code()),
        Some(end) = collect() => end,
        () = tokio::time::sleep(limit) => End::TimedOut,
    };
    drop((group, input));
    if is_supervisor {
        let _ = tokio::time::timeout(LAST_KILLS, child.wait()).await;
    }
    let _ = child.kill().await;
    let _ = tokio::time::timeout(LAST_OUTPUT, collect()).await;
    Ok(Finished { end, output })
}

pub fn usual_limit() -> Duration {
    USUAL_LIMIT.min(COMMAND_SECONDS.time())
}

pub fn abridged(output: &str) -> String {
    if output.len() <= HEAD + TAIL {
        return output.into();
    }
    let head = output.floor_char_boundary(HEAD);
    let tail = output.ceil_char_boundary(output.len() - TAIL);
    format!("{}\n({} bytes are left out.)\n{}", &output[..head], tail - head, &output[tail..])
}

fn chunks(mut pipe: io::PipeReader) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel(16);
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(count @ 1..) = pipe.read(&mut buffer)
            && sender.blocking_send(buffer[..count].to_vec()).is_ok()
        {}
    });
    receiver
}
