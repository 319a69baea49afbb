//! One run of a workflow, through as many processes as it takes.

use std::fs::{self, File};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::chaos::{Chaos, Kill, Plan, Record};
use super::oracles::{self, Verdict};
use super::project::Project;
use super::scenarios::Scenario;
use crate::support::{Forge, Model, Ran};

const MOST_PROCESSES: usize = 12;
/// How often a run that has failed is resumed.
const SECOND_CHANCES: usize = 1;
const POLL: Duration = Duration::from_millis(10);

/// The program under test.
#[derive(Clone)]
pub struct Binary {
    pub path: String,
    /// How long a server stalls.
    pub stall: Duration,
    /// A process that takes longer hangs.
    pub patience: Duration,
}

pub struct Trial {
    pub scenario: &'static Scenario,
    pub project: Project,
    pub binary: Binary,
    /// The last report.
    pub report: Value,
    pub processes: usize,
    pub kills: usize,
    /// How many notes the forge had before the run.
    pub earlier_notes: usize,
    chaos: Arc<Mutex<Chaos>>,
    model: Model,
}

impl Binary {
    /// A debug build of this checkout heeds `MOOT_HURRY`, so its servers can stall until it gives up.
    pub fn chosen() -> Self {
        let other = std::env::var("MOOT_FAULT_BINARY").ok();
        let (stall, patience) = if other.is_none() && cfg!(debug_assertions) { (3600, 180) } else { (2, 600) };
        let path = other.unwrap_or_else(|| env!("CARGO_BIN_EXE_moot").into());
        Self { path, stall: Duration::from_secs(stall), patience: Duration::from_secs(patience) }
    }
}

impl Trial {
    pub fn new(scenario: &'static Scenario, plan: Plan, binary: Binary) -> Self {
        let mut project = Project::new(scenario.place, plan.on_gitlab, plan.is_picky && scenario.edits);
        let dir = project.sandbox.dir();
        let stall = binary.stall;
        let record = Record::default();
        let base = project.forge.iter().map(|forge| forge.state().repository.git(&["rev-parse", "main"])).collect();
        let chaos = Chaos { plan, dir, base, stall, is_on: false, child: None, kill: None, kill_at: None, record };
        let chaos = Arc::new(Mutex::new(chaos));
        let for_model = chaos.clone();
        let for_forge = chaos.clone();
        let model = Model::start(move |asked| for_model.lock().unwrap().model(asked));
        if let Some(forge) = &project.forge {
            forge.fault(move |request, forge| for_forge.lock().unwrap().forge(request, forge));
        }
        project.sandbox = project.sandbox.model(&model).env("MOOT_HURRY", "1");
        Self { scenario, project, binary, report: Value::Null, processes: 0, kills: 0, earlier_notes: 0, chaos, model }
    }

    pub fn chaos(&self) -> MutexGuard<'_, Chaos> {
        self.chaos.lock().unwrap()
    }

    /// Runs the scenario to its end, and asks the oracles after every process.
    pub fn run(&mut self) -> Verdict {
        if let Some(words) = self.scenario.after {
            self.process(&format!("run {words}"), None)?.exits(3);
            self.process("resume last --approve post", None)?.exits(0);
        }
        self.earlier_notes = self.project.forge.as_ref().map_or(0, |forge| forge.notes().len());
        self.chaos().is_on = true;

        let plan = self.chaos().plan;
        let start = format!("run {} --fail-on error --no-cache", self.scenario.words);
        let mut words = start.clone();
        let mut failures = 0;
        while self.processes < MOST_PROCESSES {
            let has_effects = self.scenario.posts || self.scenario.edits;
            let kill = (self.kills < plan.kills).then(|| Kill::any(plan.rng(("kill", self.kills)), has_effects));
            let ran = self.process(&words, kill)?;
            self.processes += 1;
            oracles::no_second_post(self)?;
            oracles::no_lost_edit(self)?;
            words = "resume last".into();
            if ran.code.is_none() {
                self.kills += 1;
                if self.process("runs --format json", None)?.json().as_array().unwrap().len() == self.earlier_runs() {
                    words = start.clone();
                }
                continue;
            }
            self.report = serde_json::from_str(&ran.stdout).map_err(|_| format!("no report: {ran}"))?;
            oracles::no_clean_verdict_over_a_failure(self, ran.code)?;
            match self.report["status"].as_str().unwrap() {
                "suspended" => words += &format!(" --approve {}", self.report["question"]["name"].as_str().unwrap()),
                "failed" if failures < SECOND_CHANCES => failures += 1,
                _ => return Ok(()),
            }
        }
        Err(format!("hang: the run has not ended after {MOST_PROCESSES} processes"))
    }

    fn earlier_runs(&self) -> usize {
        self.scenario.after.iter().count()
    }

    /// Only a process that the test has killed comes back without an exit code.
    fn process(&self, words: &str, kill: Option<Kill>) -> Result<Ran, String> {
        let url = self.project.forge.as_ref().map(Forge::url).unwrap_or_default();
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| self.project.sandbox.home().join(name));
        let mut command = self.project.sandbox.program(&self.binary.path);
        command.args(words.replace("URL", &url).split(' '));
        if !words.contains("--format") {
            command.args(["--format", "json"]);
        }
        command.stdout(File::create(&stdout).unwrap()).stderr(File::create(&stderr).unwrap());

        let mut chaos = self.chaos();
        chaos.record.log.push(format!("$ moot {words}  (kill: {kill:?})"));
        (chaos.child, chaos.kill) = (Some(command.spawn().unwrap()), kill);
        let started = Instant::now();
        chaos.kill_at = if let Some(Kill::After(time)) = kill { Some(started + time) } else { None };
        drop(chaos);
        let (status, was_killed) = loop {
            let mut chaos = self.chaos();
            chaos.kill_if_due();
            let kill_at = chaos.kill_at;
            let child = chaos.child.as_mut().unwrap();
            if let Some(status) = child.try_wait().unwrap() {
                break (status, kill_at.is_some_and(|at| at <= Instant::now()));
            }
            if started.elapsed() > self.binary.patience {
                child.kill().and_then(|()| child.wait()).unwrap();
                return Err(format!("hang: `moot {words}` still ran after {:?}", self.binary.patience));
            }
            drop(chaos);
            sleep(kill_at.map_or(POLL, |at| at.saturating_duration_since(Instant::now()).clamp(POLL / 50, POLL)));
        };
        let [stdout, stderr] = [stdout, stderr].map(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).into());
        let ran = Ran { code: status.code(), stdout, stderr };
        self.chaos().record.log.push(format!("exit: {:?}", ran.code));
        oracles::no_panic(&ran, was_killed).map(|()| ran)
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        self.model.close();
        self.project.forge.iter().for_each(|forge| forge.close());
    }
}
