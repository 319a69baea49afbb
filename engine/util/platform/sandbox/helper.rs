//! The two helper processes between moot and a sandboxed command on Linux.
//!
//! The supervisor stays outside the sandbox. It adopts the command's orphans, so that none can escape by becoming a
//! daemon. The supervisor's child enters the sandbox, and then executes the command.

use std::collections::HashMap;
use std::convert::Infallible;
use std::error::Error;
use std::io::{self, ErrorKind, Read};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::fs::{OFlags, fcntl_setfl};
use rustix::process::{self, Pid, Signal, WaitOptions};

use super::request::{HelperRequest, SUPERVISE, SandboxedCommand};
use super::{bubblewrap, restrict};

const ENTER: &str = "--sandbox-enter";
const POLL_INTERVAL: Duration = Duration::from_millis(5);
const MEMORY_CHECK_INTERVAL: Duration = Duration::from_millis(100);
/// Each process counts as at least this size, so that the memory limit also bounds the number of processes.
const MIN_PROCESS_BYTES: u64 = 1 << 20;
/// The shell's exit code for a program that cannot be started.
const CANNOT_START: u8 = 126;

type Fallible<T> = Result<T, Box<dyn Error>>;

pub fn serve(stage: &str, text: &str) -> Option<ExitCode> {
    let request = || serde_json::from_str::<HelperRequest>(text).map_err(Box::from);
    let outcome = match stage {
        SUPERVISE => request().and_then(|request| supervise(&request.sandboxed, text)),
        ENTER => request().and_then(|request| enter(&request)).map(|never| match never {}),
        _ => return None,
    };
    Some(ExitCode::from(outcome.unwrap_or_else(|error| {
        eprintln!("{error}");
        CANNOT_START
    })))
}

fn enter(HelperRequest { sandboxed, bubblewrap }: &HelperRequest) -> Fallible<Infallible> {
    process::setsid()?;
    restrict::system_calls()?;
    let mut command = match bubblewrap {
        Some(program) => bubblewrap::command(program, sandboxed)?,
        None => {
            restrict::without_namespaces(&sandboxed.access)?;
            let (program, arguments) = sandboxed.argv.split_first().ok_or("there is no command")?;
            let mut command = Command::new(program);
            command.args(arguments).current_dir(&sandboxed.dir);
            command
        }
    };
    let error = command.exec();
    Err(format!("cannot start {}: {error}", command.get_program().display()).into())
}

fn supervise(sandboxed: &SandboxedCommand, request: &str) -> Fallible<u8> {
    process::set_child_subreaper(Some(process::getpid()))?;
    fcntl_setfl(io::stdin(), OFlags::NONBLOCK)?;
    let child = Command::new("/proc/self/exe").args([ENTER, request]).stdin(Stdio::null()).spawn()?;
    let code = watch(Pid::from_child(&child), sandboxed);
    // `wait` fails once no child is left.
    while let Ok(ended) = process::wait(WaitOptions::NOHANG) {
        if ended.is_none() {
            descendants().into_iter().for_each(|pid| _ = process::kill_process(pid, Signal::KILL));
            thread::sleep(POLL_INTERVAL);
        }
    }
    if code.is_none() {
        // Die by a signal, so that moot sees a killed command and no exit code.
        process::kill_process(process::getpid(), Signal::KILL)?;
    }
    Ok(code.unwrap_or(CANNOT_START))
}

/// Waits for the command's exit code. `None` if a signal ended it, it used too much memory, or moot cancelled it.
fn watch(command: Pid, sandboxed: &SandboxedCommand) -> Option<u8> {
    let mut measured = Instant::now();
    while io::stdin().read(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
        match process::wait(WaitOptions::NOHANG).ok()? {
            Some((pid, status)) if pid == command => return status.exit_status()?.try_into().ok(),
            Some(_) => {}
            None => thread::sleep(POLL_INTERVAL),
        }
        if measured.elapsed() > MEMORY_CHECK_INTERVAL {
            if descendants().into_iter().map(memory).sum::<u64>() > sandboxed.memory_bytes {
                // moot may have stopped reading.
                let _ = io::Write::write_all(&mut io::stderr(), sandboxed.memory_note.as_bytes());
                return None;
            }
            measured = Instant::now();
        }
    }
    None
}

fn descendants() -> Vec<Pid> {
    let with_parent = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let line = fs::read(entry.path().join("stat")).ok()?;
        // The program's name, in parentheses, may contain any character.
        let parent = String::from_utf8_lossy(&line).rsplit(')').next()?.split_whitespace().nth(1)?.parse().ok()?;
        Some((pid, Pid::from_raw(parent)?))
    };
    let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
    for (pid, parent) in fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(with_parent) {
        children.entry(parent).or_default().push(pid);
    }
    let mut open = vec![process::getpid()];
    let mut found = Vec::new();
    while let Some(parent) = open.pop() {
        let own = children.remove(&parent).unwrap_or_default();
        open.extend(&own);
        found.extend(own);
    }
    found
}

/// A process's anonymous memory in bytes. Address space is not counted: runtimes reserve far more than they use.
fn memory(pid: Pid) -> u64 {
    let status = fs::read(format!("/proc/{}/status", pid.as_raw_nonzero())).unwrap_or_default();
    let kibibytes = |line: &str| {
        let amount = ["RssAnon:", "RssShmem:", "VmSwap:"].iter().find_map(|name| line.strip_prefix(name))?;
        amount.strip_suffix("kB")?.trim().parse::<u64>().ok()
    };
    (String::from_utf8_lossy(&status).lines().filter_map(kibibytes).sum::<u64>() << 10).max(MIN_PROCESS_BYTES)
}
