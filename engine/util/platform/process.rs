//! Signals, process groups, and opening a file on the desktop.

use std::env;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::Path;
use std::process::{self, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// Waits for Ctrl-C or SIGTERM.
#[cfg(unix)]
pub async fn interrupt() {
    use tokio::signal::unix::{SignalKind, signal};
    match (signal(SignalKind::interrupt()), signal(SignalKind::terminate())) {
        (Ok(mut interrupt), Ok(mut terminate)) => tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        },
        _ => std::future::pending().await,
    }
}

/// Waits for Ctrl-C.
#[cfg(not(unix))]
pub async fn interrupt() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

/// A shell script that cleans up if moot is killed, which the script sees as the end of its input. Dropping the value
/// cancels the script. It does nothing on a system without `/bin/sh`.
pub struct CleanupScript(Option<process::Child>);

impl CleanupScript {
    pub fn start(script: &str, arguments: &[&OsStr], dir: &Path) -> Self {
        let mut command = process::Command::new("/bin/sh");
        command.args(["-c", script, "moot"]).args(arguments).current_dir(dir);
        command.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path)));
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        new_process_group(&mut command);
        Self(command.spawn().ok())
    }

    /// Runs the script now, and waits for it.
    pub fn run_now(&mut self) {
        let _ = self.0.take().map(|mut shell| shell.wait());
    }

    pub fn send(&mut self, line: &str) {
        if let Some(input) = self.0.as_mut().and_then(|shell| shell.stdin.as_mut()) {
            let _ = input.write_all(format!("{line}\n").as_bytes());
        }
    }

    /// Has the command's process send its own id before its program starts. If moot sent it afterwards, moot could be
    /// killed in between, and nothing would end the program.
    #[cfg(unix)]
    #[allow(unsafe_code)]
    fn send_id_of(&self, command: &mut process::Command) -> io::Result<()> {
        use std::os::fd::AsFd;
        use std::os::unix::process::CommandExt;
        if let Some(input) = self.0.as_ref().and_then(|shell| shell.stdin.as_ref()) {
            let mut input = io::PipeWriter::from(input.as_fd().try_clone_to_owned()?);
            // SAFETY: between `fork` and `exec`, this only calls `getpid` and `write`. It neither allocates nor locks.
            unsafe { command.pre_exec(move || writeln!(input, "{}", process::id())) };
        }
        Ok(())
    }
}

impl Drop for CleanupScript {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.0 {
            let _ = shell.kill().and_then(|()| shell.wait());
        }
    }
}

/// A process group: a program and its descendants. They are killed when this value is dropped or moot is killed.
pub struct Group {
    leader: u32,
    _cleanup: CleanupScript,
}

impl Group {
    pub fn spawn(mut command: tokio::process::Command) -> io::Result<(tokio::process::Child, Self)> {
        new_process_group(command.as_std_mut());
        let script = r#"read -r leader && { read -r never; kill -s KILL -- "-$leader"; }"#;
        let cleanup = CleanupScript::start(script, &[], Path::new("/"));
        #[cfg(unix)]
        cleanup.send_id_of(command.as_std_mut())?;
        let child = command.spawn()?;
        let leader = child.id().ok_or_else(|| io::Error::other("it has no process id"))?;
        Ok((child, Self { leader, _cleanup: cleanup }))
    }
}

impl Drop for Group {
    #[cfg(unix)]
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        if let Some(leader) = self.leader.try_into().ok().and_then(Pid::from_raw) {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }

    #[cfg(not(unix))]
    fn drop(&mut self) {
        let _ = process::Command::new("taskkill").args(["/T", "/F", "/PID", &self.leader.to_string()]).output();
    }
}

/// Makes the command start in a new process group.
#[cfg(unix)]
pub fn new_process_group(command: &mut process::Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

#[cfg(not(unix))]
pub fn new_process_group(_: &mut process::Command) {}

/// Opens a file in the desktop's default program.
pub fn open(file: &Path) -> io::Result<()> {
    // Some openers run until the browser closes, so only an early failure is waited for.
    const TIMEOUT: Duration = Duration::from_secs(2);
    let opener = match env::consts::OS {
        "macos" => "open",
        "windows" => "explorer",
        _ => "xdg-open",
    };
    let mut command = process::Command::new(opener);
    command.arg(file).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    new_process_group(&mut command);
    let mut child = command.spawn().map_err(|error| io::Error::other(format!("`{opener}` did not start: {error}")))?;
    let (sender, ended) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait()));
    match ended.recv_timeout(TIMEOUT) {
        // Explorer exits with 1 on success.
        Ok(Ok(status)) if !status.success() && !cfg!(windows) => {
            Err(io::Error::other(format!("`{opener}` failed ({status})")))
        }
        _ => Ok(()),
    }
}
