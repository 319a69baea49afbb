//! One run of a scenario, through as many processes as it takes, with the oracles asked after each process.

use std::collections::BTreeSet;
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;

use super::assistant;
use super::chaos::{Chaos, Kill, Plan};
use super::model::{Behavior, items};
use super::oracles::{self, Observed, Outcome};
use super::process::{Binary, Runner};
use super::project::Project;
use super::scenarios::{Scenario, Setup};
use super::tally::{self, Tally};
use crate::support::{Forge, Model, Note};

const MAX_PROCESSES: usize = 12;
/// A `--model host` run also needs a process for each round of tasks.
const MAX_HOST_PROCESSES: usize = 40;
const MAX_RESUMES_AFTER_FAILURE: usize = 1;

pub struct Trial {
    pub scenario: &'static Scenario,
    pub project: Project,
    pub binary: Binary,
    /// The last report.
    pub report: Value,
    /// The steps of the tasks whose answers moot has accepted.
    pub answered: BTreeSet<String>,
    /// The forge's notes as the setup left them.
    earlier_notes: Vec<Note>,
    chaos: Arc<Mutex<Chaos>>,
    model: Model,
}

impl Trial {
    pub fn new(scenario: &'static Scenario, plan: Plan, binary: Binary) -> Self {
        let mut project = Project::new(scenario.location, plan.on_gitlab, plan.checks_reject_edits && scenario.edits);
        let chaos = Arc::new(Mutex::new(Chaos::new(scenario, plan, &project, binary.stall)));
        let for_model = chaos.clone();
        let for_forge = chaos.clone();
        let model = Model::start(move |asked| for_model.lock().unwrap().serve_model(asked));
        if let Some(forge) = &project.forge {
            forge.fault(move |request, forge| for_forge.lock().unwrap().serve_forge(request, forge));
        }
        project.sandbox = project.sandbox.model(&model).env("MOOT_HURRY", "1");
        let answered = BTreeSet::new();
        Self { scenario, project, binary, report: Value::Null, answered, earlier_notes: Vec::new(), chaos, model }
    }

    pub fn chaos(&self) -> MutexGuard<'_, Chaos> {
        self.chaos.lock().unwrap()
    }

    pub fn observed(&self) -> Observed<'_> {
        let Self { scenario, project, report, earlier_notes, .. } = self;
        let chaos = self.chaos();
        Observed { scenario, project, report, earlier_notes, plan: chaos.plan, record: chaos.record.clone() }
    }

    fn runner(&self) -> Runner<'_> {
        Runner { binary: &self.binary, project: &self.project, chaos: &self.chaos }
    }

    pub fn run(&mut self) -> Outcome {
        self.set_up()?;
        self.earlier_notes = self.project.forge.iter().flat_map(|forge| forge.notes()).collect();
        self.chaos().injects_faults = true;

        let start = format!("run {} --fail-on error --no-cache", self.scenario.args);
        let max_processes = if self.scenario.uses_host() { MAX_HOST_PROCESSES } else { MAX_PROCESSES };
        let mut args = start.clone();
        let mut kills = 0;
        let mut failures = 0;
        for _ in 0..max_processes {
            let ran = self.runner().run(&args, "", self.next_kill(kills))?;
            self.chaos().record.tally.add("processes", 1);
            oracles::no_second_post(&self.observed())?;
            oracles::no_lost_edit(&self.observed())?;
            oracles::no_unverified_fix(&self.observed())?;
            args = "resume last".into();
            if ran.code.is_none() {
                kills += 1;
                self.chaos().count_kill();
                if !self.is_run_stored()? {
                    args = start.clone();
                }
                continue;
            }
            self.report = serde_json::from_str(&ran.stdout).map_err(|_| format!("no report: {ran}"))?;
            oracles::no_clean_verdict_over_a_failure(&self.observed(), ran.code)?;
            oracles::no_false_proof(&self.report)?;
            oracles::no_lost_answer(&self.report, &self.answered)?;
            oracles::no_unanswered_comment(&self.observed())?;
            match self.report["status"].as_str().unwrap() {
                "suspended" if !items(&self.report["tasks"]).is_empty() => self.do_tasks()?,
                "suspended" => args += &format!(" --approve {}", self.report["question"]["name"].as_str().unwrap()),
                "failed" if failures < MAX_RESUMES_AFTER_FAILURE => failures += 1,
                _ => return Ok(()),
            }
        }
        Err(format!("hang: the run has not ended after {max_processes} processes"))
    }

    fn set_up(&self) -> Outcome {
        let runner = self.runner();
        match self.scenario.setup {
            Setup::None => {}
            Setup::Post(args) => {
                runner.run(&format!("run {args}"), "", None)?.exits(3);
                runner.run("resume last --approve post", "", None)?.exits(0);
            }
            Setup::Discussion => {
                let behavior = mem::replace(&mut self.chaos().plan.behavior, Behavior::FindsBugs);
                runner.run("run review URL --post", "", None)?.exits(0);
                self.chaos().plan.behavior = behavior;
                self.chaos().record.has_written = false;
                self.project.answer_review();
            }
        }
        Ok(())
    }

    fn next_kill(&self, kills_so_far: usize) -> Option<Kill> {
        let chaos = self.chaos();
        match kills_so_far < chaos.plan.kills {
            false => None,
            true if self.scenario.uses_host() => chaos.next_host_kill(),
            true => Some(Kill::random(chaos.plan.rng(("kill", kills_so_far)), self.scenario)),
        }
    }

    /// A run that is killed very early is not in the store, so it has to be started again.
    fn is_run_stored(&self) -> Result<bool, String> {
        let earlier_runs = usize::from(self.scenario.setup != Setup::None);
        Ok(items(&self.runner().run("runs", "", None)?.json()).len() > earlier_runs)
    }

    fn do_tasks(&mut self) -> Outcome {
        for task in items(&self.report["tasks"]) {
            if assistant::do_task(&self.runner(), task["id"].as_str().unwrap())? {
                self.answered.insert(task["step"].as_str().unwrap().into());
            }
        }
        Ok(())
    }

    /// What was counted on the way, and what the run has left in the report, the files and the forge.
    pub fn tally(&self) -> Tally {
        let observed = self.observed();
        let mut counts = observed.record.tally.clone();
        counts.add("posts", observed.posts().len());
        counts.add("patches", observed.record.patches.len());
        counts.add(tally::FINDINGS_PROVED, oracles::proofs(&self.report).count());
        if self.scenario.workflow() == "review" {
            let written = observed.written_patches();
            counts.add(tally::FIXES_WRITTEN, written.len());
            counts.add(tally::PROVED_FIXES_WRITTEN, written.iter().filter(|patch| patch.proved.is_some()).count());
        }
        if self.scenario.setup == Setup::Discussion {
            let posts = observed.posts();
            let count = |is_counted: &dyn Fn(&Note) -> bool| posts.iter().filter(|note| is_counted(note)).count();
            counts.add(tally::SUMMARIES_EDITED, count(&|note| self.earlier_notes.iter().any(|old| old.id == note.id)));
            counts.add(tally::THREAD_REPLIES, count(&|note| note.place.is_some() && note.thread != note.id));
            counts.add(tally::COMMANDS_ANSWERED, observed.command_answers());
            let resolved = observed.notes().into_iter().filter(|note| note.resolved == Some(true));
            counts.add(tally::THREADS_RESOLVED, resolved.filter(|note| note.thread == note.id).count());
        }
        counts
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        self.model.close();
        self.project.forge.iter().for_each(|forge| forge.close());
    }
}
