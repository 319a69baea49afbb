//! Runs a project's command within limits on time and output, and kills whatever it leaves running.

use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use tokio::sync::mpsc;

use crate::review::encoding;
use crate::util::limits::{COMMAND_SECONDS, OUTPUT_MIB};
use crate::util::platform::{self, Group};

/// How long to wait for the last output. A daemon that has left the process group may hold the pipe open for ever.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
/// How much of the start and the end of long output is kept for a model. Tools put their summary at the end.
const HEAD_BYTES: usize = 16 << 10;
const TAIL_BYTES: usize = 48 << 10;
/// How long a supervisor may take to kill the command's descendants.
const KILL_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// `None` if a signal ended the command.
    Exited(Option<i32>),
    TimedOut,
    TooMuchOutput,
}

/// Returns how the command ended, and its stdout and stderr, interleaved. Dropping the future kills the command and its
/// descendants. A supervisor is not killed: it kills the command itself once its input is closed.
pub async fn run(mut command: Command, is_supervisor: bool, timeout: Duration) -> io::Result<(End, String)> {
    let (pipe, writer) = io::pipe()?;
    command.stdin(if is_supervisor { Stdio::piped() } else { Stdio::null() });
    command.stdout(writer.try_clone()?).stderr(writer);
    platform::new_process_group(&mut command);
    let mut command = tokio::process::Command::from(command);
    command.kill_on_drop(!is_supervisor);
    let (mut child, group) = if is_supervisor {
        let child = command.spawn()?;
        // `command` holds the pipe's write end open.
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
                return Some(End::TooMuchOutput);
            }
        }
        None
    };
    let end = tokio::select! {
        status = child.wait() => End::Exited(status?.code()),
        Some(end) = collect() => end,
        () = tokio::time::sleep(timeout) => End::TimedOut,
    };
    drop((group, input));
    if is_supervisor {
        let _ = tokio::time::timeout(KILL_TIMEOUT, child.wait()).await;
    }
    let _ = child.kill().await;
    let _ = tokio::time::timeout(DRAIN_TIMEOUT, collect()).await;
    Ok((end, encoding::decode(&output).into_owned()))
}

pub fn default_timeout() -> Duration {
    DEFAULT_TIMEOUT.min(COMMAND_SECONDS.time())
}

pub fn abridged(output: &str) -> String {
    if output.len() <= HEAD_BYTES + TAIL_BYTES {
        return output.into();
    }
    let head = output.floor_char_boundary(HEAD_BYTES);
    let tail = output.ceil_char_boundary(output.len() - TAIL_BYTES);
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
