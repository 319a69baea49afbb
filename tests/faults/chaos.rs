//! Stands between moot and its servers. Decides by the seed what fails and when moot is killed, and records it all.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::fault::{Fault, intact_response};
use super::model::{self, Behavior, Reply};
use super::project::{BUGS, Bug, Project, append};
use super::scenarios::{Scenario, Setup};
use super::tally::Tally;
use crate::support::{ModelRequest, Request, Response};

pub const USER_LINE: &str = "# Typed while the agent worked.";

/// The choices that a seed stands for.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub seed: u64,
    pub behavior: Behavior,
    pub on_gitlab: bool,
    pub checks_reject_edits: bool,
    /// Whether the user edits a file that an agent is editing.
    pub user_types: bool,
    /// The shares of the model's steps, the forge's reads and its writes that have an outage.
    pub outage_rates: [f64; 3],
    pub kills: usize,
}

/// What a request is for. Retries of a request have the same endpoint.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Endpoint {
    Step(String),
    Read(String),
    Write(String),
}

/// When moot gets `SIGKILL`.
#[derive(Clone, Copy, Debug)]
pub enum Kill {
    /// This long after the process starts.
    After(Duration),
    /// This long after that many more requests. With no delay, the last request is served, but moot never hears of it.
    AtRequest(usize, Duration),
    /// Like `AtRequest`, but counts only the forge's writes, and answers that bring edits or a test to run.
    AtEffect(usize, Duration),
}

pub struct Chaos {
    scenario: &'static Scenario,
    pub plan: Plan,
    checkout: PathBuf,
    /// The commit that the request is compared with.
    base: String,
    stall: Duration,
    /// False during a scenario's setup.
    pub injects_faults: bool,
    pub child: Option<Child>,
    kill: Option<Kill>,
    pub kill_at: Option<Instant>,
    /// How long the last process took that was not killed.
    pub last_duration: Duration,
    processes: usize,
    /// Where a kill is counted that comes before the next request.
    kill_label: Option<&'static str>,
    pub record: Record,
}

/// The edits of one agent's conversation.
#[derive(Clone, Debug)]
pub struct Patch {
    pub files: Vec<&'static str>,
    /// The bug whose proof the patch has to pass.
    pub proved: Option<Bug>,
}

#[derive(Clone, Default)]
pub struct Record {
    request_counts: BTreeMap<Endpoint, usize>,
    /// The endpoints whose latest response was a fault.
    pub unrecovered: BTreeMap<Endpoint, Fault>,
    /// Each finished patch, by the line that it inserts.
    pub patches: BTreeMap<String, Patch>,
    /// The files whose bug a model was shown.
    shown: BTreeSet<&'static str>,
    pub has_written: bool,
    pub has_user_typed: bool,
    pub tally: Tally,
    pub log: Vec<String>,
}

impl Record {
    /// The faults that moot has not got past. A diff that the forge withholds can be rebuilt from the files or a clone.
    pub fn failures(&self) -> BTreeMap<Endpoint, Fault> {
        let is_diff = |route: &str| ["/files?", "/diffs?", "/compare/"].iter().any(|part| route.contains(part));
        let is_rebuilt = self.shown.len() == BUGS.len();
        let mut failures = self.unrecovered.clone();
        failures.retain(|endpoint, _| !matches!(endpoint, Endpoint::Read(route) if is_rebuilt && is_diff(route)));
        failures
    }
}

impl Plan {
    pub fn without_faults(behavior: Behavior) -> Self {
        Self {
            seed: 0,
            behavior,
            on_gitlab: false,
            checks_reject_edits: false,
            user_types: false,
            outage_rates: [0.0; 3],
            kills: 0,
        }
    }

    pub fn from_seed(seed: u64) -> Self {
        let mut rng = Self { seed, ..Self::without_faults(Behavior::FindsNothing) }.rng("plan");
        let possible_rates = [[0.0, 0.15, 0.3, 0.6], [0.0, 0.05, 0.15, 0.4], [0.0, 0.5, 0.5, 1.0]];
        Self {
            seed,
            outage_rates: possible_rates.map(|rates| rates[rng.usize(..4)]),
            behavior: [Behavior::FindsNothing, Behavior::FindsBugs, Behavior::Random][rng.usize(..3)],
            on_gitlab: rng.bool(),
            checks_reject_edits: rng.u8(..4) == 0,
            user_types: rng.u8(..5) == 0,
            kills: [0, 1, 1, 2][rng.usize(..4)],
        }
    }

    /// Each choice has a generator of its own, so that no choice depends on the order in which requests arrive.
    pub fn rng(&self, choice: impl Hash) -> Rng {
        let mut hasher = DefaultHasher::new();
        (self.seed, choice).hash(&mut hasher);
        Rng::with_seed(hasher.finish())
    }
}

impl Kill {
    pub fn random(mut rng: Rng, scenario: &Scenario) -> Self {
        // Up to 65 ms, or up to a second where a proof's test is run many times.
        let exponents = if scenario.proves() { 12..21 } else { 8..17 };
        let delay = Duration::from_micros(if rng.u8(..3) == 0 { 0 } else { 1 << rng.u8(exponents) });
        match rng.u8(..6) {
            0 => Self::After(Duration::from_millis(rng.u64(..300))),
            1..=4 if scenario.setup == Setup::Discussion => Self::AtEffect(rng.usize(..7), delay),
            1..=4 if scenario.proves() => Self::AtEffect(rng.usize(..4), delay),
            1..=3 if scenario.posts || scenario.edits => Self::AtEffect(rng.usize(..3) / 2, delay),
            _ => {
                let max = rng.usize(1..20);
                Self::AtRequest(rng.usize(..max), delay)
            }
        }
    }
}

impl Chaos {
    pub fn new(scenario: &'static Scenario, plan: Plan, project: &Project, stall: Duration) -> Self {
        Self {
            scenario,
            plan,
            checkout: project.sandbox.dir(),
            base: project.forge.iter().map(|forge| forge.state().repository.git(&["rev-parse", "main"])).collect(),
            stall,
            injects_faults: false,
            child: None,
            kill: None,
            kill_at: None,
            last_duration: Duration::from_millis(100),
            processes: 0,
            kill_label: None,
            record: Record::default(),
        }
    }

    /// The model's next turn, and the fault that takes its place, if there is one.
    pub fn reply(&mut self, asked: &ModelRequest) -> (Reply, Option<(Fault, Rng)>) {
        let text = asked.text();
        self.record.shown.extend(BUGS.iter().filter(|bug| text.contains(bug.line)).map(|bug| bug.path));
        let reply = model::reply(asked, self.plan.behavior, self.plan.rng(&asked.step));
        let fault = self.next_fault(Endpoint::Step(asked.step.clone()));
        if let (Reply::Answer(answer, edited), None) = (&reply, &fault) {
            if answer["files"][0]["content"] == model::RIGGED_TEST {
                self.record.tally.add("proofs: rigged tests offered", 1);
            }
            if !edited.is_empty() {
                let patch = Patch { files: edited.clone(), proved: model::proved_bug(&text) };
                self.record.patches.insert(model::edit_line(&asked.step), patch);
                if self.plan.user_types && !std::mem::replace(&mut self.record.has_user_typed, true) {
                    append(&self.checkout.join(BUGS[1].path), USER_LINE);
                }
            }
        }
        (reply, fault)
    }

    pub fn serve_model(&mut self, asked: &ModelRequest) -> Response {
        let (reply, fault) = self.reply(asked);
        self.kill_label = match (&reply, &fault) {
            (Reply::Answer(..), None) if model::is_prover(asked) => Some("kills: after a prover's answer"),
            (Reply::Answer(_, edited), None) if !edited.is_empty() => Some("kills: after an editor's answer"),
            _ => None,
        };
        self.count_down_to_kill(self.kill_label.is_some());
        match fault {
            Some((fault, mut rng)) => fault.break_reply(&reply, self.stall, &mut rng),
            None => intact_response(&reply),
        }
    }

    pub fn serve_forge(&mut self, request: &Request, forge: &mut dyn FnMut() -> Response) -> Response {
        let is_read = request.method == "GET" || request.body.contains("\"query\":\"query");
        let name = format!("{} {}", request.method, request.path);
        let endpoint = if is_read { Endpoint::Read(name) } else { Endpoint::Write(name) };
        let response = match self.next_fault(endpoint.clone()) {
            None => forge(),
            Some((fault, mut rng)) => {
                let is_served = is_read || (fault.may_hide_a_write() && rng.bool());
                if is_served && !is_read {
                    self.record.unrecovered.remove(&endpoint);
                    self.record.log.push("  but it was written".into());
                }
                let intact = if is_served { forge() } else { Response::new(201, "application/json", "{\"id\": 1}") };
                // A file may hold anything, so no client can tell that other bytes with status 200 are not the file.
                let is_file = request.path.contains("/contents/") || request.path.contains("/raw?");
                let fault = match fault {
                    Fault::Empty | Fault::Invalid | Fault::Truncated | Fault::Html if is_file => Fault::Cut,
                    _ => fault,
                };
                let length = intact.body.len();
                fault.break_response(intact, length, self.stall, &mut rng)
            }
        };
        self.record.has_written |= !is_read;
        if self.may_fail_without_a_gap(request, is_read) {
            self.record.unrecovered.remove(&endpoint);
        }
        let is_update = self.scenario.setup == Setup::Discussion && self.record.has_written;
        self.kill_label = is_update.then_some("kills: while comments were being updated");
        self.count_down_to_kill(!is_read);
        response
    }

    /// The requests whose failure loses nothing. docs/reliability.md lists them.
    fn may_fail_without_a_gap(&self, request: &Request, is_read: bool) -> bool {
        let path = &request.path;
        // The base's tree only spares asking for each instruction file.
        let is_base_tree = path.contains("/tree") && path.contains(&self.base);
        // A note that was just posted stands, even if it cannot be looked up. Where an update of the comments needs
        // such a read, `no_unanswered_comment` notices the loss.
        let is_update = self.scenario.setup == Setup::Discussion;
        let is_lookup_after_post = self.record.has_written && (is_update || path.contains("/discussions"));
        // `review` only warns of a thread that it could not resolve, and its next run resolves the thread.
        let is_resolving = is_update && (path.ends_with("/graphql") || request.body.contains("\"resolved\":"));
        if is_read { is_base_tree || is_lookup_after_post } else { is_resolving }
    }

    /// An endpoint has at most one outage. Some outages end within moot's retries, some by a resume, and some never.
    fn next_fault(&mut self, endpoint: Endpoint) -> Option<(Fault, Rng)> {
        if !self.injects_faults {
            return None;
        }
        let (rate, latest_start) = match endpoint {
            Endpoint::Step(_) => (self.plan.outage_rates[0], 1),
            Endpoint::Read(_) => (self.plan.outage_rates[1], 3),
            Endpoint::Write(_) => (self.plan.outage_rates[2], 1),
        };
        let mut outage = self.plan.rng(&endpoint);
        let start = if outage.u8(..3) == 0 { outage.usize(..=latest_start) } else { 0 };
        let length = [1, 1, 2, 3, 4, 10, 1000][outage.usize(..7)];
        let has_outage = outage.f64() < rate;
        let is_mixed = outage.bool();
        let usual_fault = outage.choice(Fault::QUICK).unwrap();

        let turn = *self.record.request_counts.entry(endpoint.clone()).and_modify(|turn| *turn += 1).or_default();
        let mut rng = self.plan.rng((&endpoint, turn));
        if !has_outage || !(start..start + length).contains(&turn) {
            self.record.log.push(format!("{endpoint:?} ok"));
            self.record.unrecovered.remove(&endpoint);
            return None;
        }
        let fault = match rng.u8(..8) {
            0 if turn == start => rng.choice(Fault::SLOW).unwrap(),
            _ if is_mixed => rng.choice(Fault::QUICK).unwrap(),
            _ => usual_fault,
        };
        self.record.log.push(format!("{endpoint:?} {fault:?}"));
        self.record.tally.add("faults", 1);
        self.record.tally.add(&format!("faults: {fault:?}"), 1);
        self.record.unrecovered.insert(endpoint, fault);
        Some((fault, rng))
    }

    pub fn spawn(&mut self, command: &mut Command, args: &str, kill: Option<Kill>) {
        self.record.log.push(format!("$ moot {args}  (kill: {kill:?})"));
        self.processes += 1;
        self.child = Some(command.spawn().unwrap());
        self.kill = kill;
        self.kill_at = if let Some(Kill::After(time)) = kill { Some(Instant::now() + time) } else { None };
        self.kill_label = self.scenario.uses_host().then_some("kills: of a `--model host` run");
    }

    /// The processes of a `--model host` run make no requests, so one in three is killed by the clock. The time is late
    /// in the life of the last process, since a process writes to the store only after it has compiled the workflow.
    pub fn next_host_kill(&self) -> Option<Kill> {
        let mut rng = self.plan.rng(("host kill", self.processes));
        let time = self.last_duration.mul_f64(0.5 + 0.6 * rng.f64());
        (self.plan.kills > 0 && rng.u8(..3) == 0).then_some(Kill::After(time))
    }

    fn count_down_to_kill(&mut self, is_effect: bool) {
        let (left, delay) = match &mut self.kill {
            Some(Kill::AtRequest(left, delay)) => (left, *delay),
            Some(Kill::AtEffect(left, delay)) if is_effect => (left, *delay),
            _ => return,
        };
        if *left > 0 {
            *left -= 1;
            return;
        }
        self.kill = None;
        self.kill_at = Some(Instant::now() + delay);
        self.kill_if_due();
    }

    pub fn kill_if_due(&mut self) {
        if let Some(child) = self.child.as_mut().filter(|_| self.kill_at.is_some_and(|at| at <= Instant::now())) {
            child.kill().unwrap();
        }
    }

    pub fn count_kill(&mut self) {
        self.record.tally.add("kills", 1);
        if let Some(label) = self.kill_label {
            self.record.tally.add(label, 1);
        }
    }
}
