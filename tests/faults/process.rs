//! Runs one moot process at a time, kills it when the plan says so, and notices a hang or a crash.

use std::fs::{self, File};
use std::sync::{Mutex, MutexGuard};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::chaos::{Chaos, Kill};
use super::project::Project;
use crate::support::{Forge, RunResult};

const POLL: Duration = Duration::from_millis(10);

/// The program under test.
#[derive(Clone)]
pub struct Binary {
    pub path: String,
    /// How long a server stalls.
    pub stall: Duration,
    /// A process that takes longer than this counts as hung.
    pub timeout: Duration,
}

impl Binary {
    /// `MOOT_FAULT_BINARY`, or this checkout's build. A debug build heeds `MOOT_HURRY`, so its servers can stall until
    /// it gives up.
    pub fn from_env() -> Self {
        let other = std::env::var("MOOT_FAULT_BINARY").ok();
        let can_hurry = other.is_none() && cfg!(debug_assertions);
        Self {
            path: other.unwrap_or_else(|| env!("CARGO_BIN_EXE_moot").into()),
            stall: Duration::from_secs(if can_hurry { 3600 } else { 2 }),
            timeout: Duration::from_secs(if can_hurry { 180 } else { 600 }),
        }
    }
}

pub struct Runner<'a> {
    pub binary: &'a Binary,
    pub project: &'a Project,
    pub chaos: &'a Mutex<Chaos>,
}

impl Runner<'_> {
    pub fn chaos(&self) -> MutexGuard<'_, Chaos> {
        self.chaos.lock().unwrap()
    }

    /// Only a process that the test has killed comes back without an exit code.
    pub fn run(&self, args: &str, input: &str, kill: Option<Kill>) -> Result<RunResult, String> {
        let sandbox = &self.project.sandbox;
        let url = self.project.forge.as_ref().map(Forge::url).unwrap_or_default();
        let [stdin, stdout, stderr] = ["stdin", "stdout", "stderr"].map(|name| sandbox.home().join(name));
        sandbox.write(&stdin, input);
        let mut command = sandbox.program(&self.binary.path);
        command.args(args.replace("URL", &url).split(' ')).args(["--format", "json"]);
        command.stdin(File::open(stdin).unwrap());
        command.stdout(File::create(&stdout).unwrap()).stderr(File::create(&stderr).unwrap());

        let started = Instant::now();
        self.chaos().spawn(&mut command, args, kill);
        let (status, was_killed) = loop {
            let mut chaos = self.chaos();
            chaos.kill_if_due();
            let kill_at = chaos.kill_at;
            let child = chaos.child.as_mut().unwrap();
            if let Some(status) = child.try_wait().unwrap() {
                break (status, kill_at.is_some_and(|at| at <= Instant::now()));
            }
            if started.elapsed() > self.binary.timeout {
                child.kill().and_then(|()| child.wait()).unwrap();
                return Err(format!("hang: `moot {args}` still ran after {:?}", self.binary.timeout));
            }
            drop(chaos);
            sleep(kill_at.map_or(POLL, |at| at.saturating_duration_since(Instant::now()).clamp(POLL / 50, POLL)));
        };
        let [stdout, stderr] = [stdout, stderr].map(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).into());
        let ran = RunResult { code: status.code(), stdout, stderr };
        self.chaos().record.log.push(format!("exit: {:?}", ran.code));
        if ran.code.is_some() {
            self.chaos().last_duration = started.elapsed();
        }

        let has_ended_normally = ran.code.map_or(was_killed, |code| code <= 4);
        if has_ended_normally && !ran.stderr.contains("panicked") && !ran.stdout.contains("panicked") {
            Ok(ran)
        } else {
            Err(format!("panic: {ran}"))
        }
    }
}
