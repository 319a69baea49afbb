//! The two processes of moot's between a run and its command on Linux.
//!
//! The supervisor stays outside the walls. It adopts every orphan of the command, so that none can slip away by
//! becoming a daemon. Its child raises the walls around itself, and then becomes the command.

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

use super::{Confined, Orders, SUPERVISE, bubblewrap, restrict};

const ENTER: &str = "--sandbox-enter";
const PAUSE: Duration = Duration::from_millis(5);
const BETWEEN_MEASUREMENTS: Duration = Duration::from_millis(100);
/// What a process counts for at least, so that the limit on memory also bounds their number.
const LEAST_BYTES: u64 = 1 << 20;
/// A shell's code for a program that cannot be started.
const UNSTARTED: u8 = 126;

type Outcome<T> = Result<T, Box<dyn Error>>;

pub fn serve(stage: &str, text: &str) -> Option<ExitCode> {
    let orders = || serde_json::from_str::<Orders>(text).map_err(Box::from);
    let outcome = match stage {
        SUPERVISE => orders().and_then(|orders| supervise(&orders.confined, text)),
        ENTER => orders().and_then(|orders| enter(&orders)).map(|never| match never {}),
        _ => return None,
    };
    Some(ExitCode::from(outcome.unwrap_or_else(|error| {
        eprintln!("{error}");
        UNSTARTED
    })))
}

fn enter(Orders { confined, bubblewrap }: &Orders) -> Outcome<Infallible> {
    process::setsid()?;
    restrict::system_calls()?;
    let mut command = match bubblewrap {
        Some(program) => bubblewrap::command(program, confined)?,
        None => {
            restrict::without_namespaces(&confined.walls)?;
            let (program, arguments) = confined.argv.split_first().ok_or("there is no command")?;
            let mut command = Command::new(program);
            command.args(arguments).current_dir(&confined.dir);
            command
        }
    };
    let error = command.exec();
    Err(format!("cannot start {}: {error}", command.get_program().display()).into())
}

fn supervise(confined: &Confined, orders: &str) -> Outcome<u8> {
    process::set_child_subreaper(Some(process::getpid()))?;
    fcntl_setfl(io::stdin(), OFlags::NONBLOCK)?;
    let child = Command::new("/proc/self/exe").args([ENTER, orders]).stdin(Stdio::null()).spawn()?;
    let code = watch(Pid::from_child(&child), confined);
    // It fails once there is no child left.
    while let Ok(ended) = process::wait(WaitOptions::NOHANG) {
        if ended.is_none() {
            descendants().into_iter().for_each(|pid| _ = process::kill_process(pid, Signal::KILL));
            thread::sleep(PAUSE);
        }
    }
    if code.is_none() {
        // So that the run sees a command that was killed, and no exit code.
        process::kill_process(process::getpid(), Signal::KILL)?;
    }
    Ok(code.unwrap_or(UNSTARTED))
}

/// The command's exit code. `None` if a signal ended it, it took too much memory, or the run has let go of it.
fn watch(command: Pid, confined: &Confined) -> Option<u8> {
    let mut measured = Instant::now();
    while io::stdin().read(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
        match process::wait(WaitOptions::NOHANG).ok()? {
            Some((pid, status)) if pid == command => return status.exit_status()?.try_into().ok(),
            Some(_) => {}
            None => thread::sleep(PAUSE),
        }
        if measured.elapsed() > BETWEEN_MEASUREMENTS {
            if descendants().into_iter().map(memory).sum::<u64>() > confined.memory_bytes {
                // The run may have stopped reading.
                let _ = io::Write::write_all(&mut io::stderr(), confined.memory_note.as_bytes());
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
        // The program's name, in parentheses, may hold anything.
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

/// Bytes that no file backs. Address space does not count, since runtimes reserve far more than they use.
fn memory(pid: Pid) -> u64 {
    let status = fs::read(format!("/proc/{}/status", pid.as_raw_nonzero())).unwrap_or_default();
    let kibibytes = |line: &str| {
        let amount = ["RssAnon:", "RssShmem:", "VmSwap:"].iter().find_map(|name| line.strip_prefix(name))?;
        amount.strip_suffix("kB")?.trim().parse::<u64>().ok()
    };
    (String::from_utf8_lossy(&status).lines().filter_map(kibibytes).sum::<u64>() << 10).max(LEAST_BYTES)
}
