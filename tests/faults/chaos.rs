//! Stands between moot and its servers: decides by the seed what fails and when moot dies, and keeps the record.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::Child;
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::fault::{Fault, deliver};
use super::project::{FLAWS, append};
use super::reviewer::{Reply, Temper, mark, reply};
use crate::support::{Asked, Request, Response};

pub const TYPED: &str = "# Typed while the agent worked.";

/// What a seed stands for.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub seed: u64,
    pub temper: Temper,
    pub on_gitlab: bool,
    pub is_picky: bool,
    /// Whether the user edits a file that an agent is editing.
    pub types: bool,
    /// The shares of the model's steps, the forge's reads and its writes that have a spell of faults.
    pub rates: [f64; 3],
    pub kills: usize,
}

/// What is asked again after a failure.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Step(String),
    Read(String),
    Write(String),
}

/// A moment for `SIGKILL`.
#[derive(Clone, Copy, Debug)]
pub enum Kill {
    /// So long after the start.
    After(Duration),
    /// So long after this many more requests. With no delay, the last of them is served, but moot never hears of it.
    AtRequest(usize, Duration),
    /// The same, but only the forge's writes and the answers of agents that have edited count.
    AtEffect(usize, Duration),
}

pub struct Chaos {
    pub plan: Plan,
    pub dir: PathBuf,
    /// The commit that the request is compared with.
    pub base: String,
    pub stall: Duration,
    /// Off, nothing fails.
    pub is_on: bool,
    pub child: Option<Child>,
    pub kill: Option<Kill>,
    pub kill_at: Option<Instant>,
    pub record: Record,
}

#[derive(Default)]
pub struct Record {
    asked: BTreeMap<Subject, usize>,
    /// The subjects whose latest response was a fault.
    pub unrecovered: BTreeMap<Subject, Fault>,
    /// The line of each finished patch, and the files that it goes into.
    pub patches: BTreeMap<String, BTreeSet<&'static str>>,
    /// The files whose flaw a model was shown.
    shown: BTreeSet<&'static str>,
    has_written: bool,
    pub has_typed: bool,
    pub faults: Vec<Fault>,
    pub log: Vec<String>,
}

impl Record {
    /// The faults that moot has not got past. A diff that the forge withholds can be rebuilt from the files or a clone.
    pub fn losses(&self) -> BTreeMap<Subject, Fault> {
        let is_diff = |route: &str| ["/files?", "/diffs?", "/compare/"].iter().any(|part| route.contains(part));
        let is_rebuilt = self.shown.len() == FLAWS.len();
        let mut losses = self.unrecovered.clone();
        losses.retain(|subject, _| !matches!(subject, Subject::Read(route) if is_rebuilt && is_diff(route)));
        losses
    }
}

impl Plan {
    pub fn calm(temper: Temper) -> Self {
        Self { seed: 0, temper, on_gitlab: false, is_picky: false, types: false, rates: [0.0; 3], kills: 0 }
    }

    pub fn of(seed: u64) -> Self {
        let mut rng = Self { seed, ..Self::calm(Temper::Content) }.rng("plan");
        let mut rate = |rates: [f64; 4]| rates[rng.usize(..4)];
        let rates = [rate([0.0, 0.15, 0.3, 0.6]), rate([0.0, 0.05, 0.15, 0.4]), rate([0.0, 0.5, 0.5, 1.0])];
        let temper = [Temper::Content, Temper::Stern, Temper::Erratic][rng.usize(..3)];
        let on_gitlab = rng.bool();
        let is_picky = rng.u8(..4) == 0;
        let types = rng.u8(..5) == 0;
        Self { seed, temper, on_gitlab, is_picky, types, rates, kills: [0, 1, 1, 2][rng.usize(..4)] }
    }

    /// Each choice has a generator of its own, so that the order in which requests arrive changes none.
    pub fn rng(&self, choice: impl Hash) -> Rng {
        let mut hasher = DefaultHasher::new();
        (self.seed, choice).hash(&mut hasher);
        Rng::with_seed(hasher.finish())
    }
}

impl Kill {
    pub fn any(mut rng: Rng, has_effects: bool) -> Self {
        let delay = Duration::from_micros(if rng.u8(..3) == 0 { 0 } else { 1 << rng.u8(8..17) });
        match rng.u8(..6) {
            0 => Self::After(Duration::from_millis(rng.u64(..300))),
            1..=3 if has_effects => Self::AtEffect(rng.usize(..3) / 2, delay),
            _ => {
                let most = rng.usize(1..20);
                Self::AtRequest(rng.usize(..most), delay)
            }
        }
    }
}

impl Chaos {
    pub fn model(&mut self, asked: &Asked) -> Response {
        let text = asked.text();
        self.record.shown.extend(FLAWS.iter().filter(|flaw| text.contains(flaw.1)).map(|flaw| flaw.0));
        let reply = reply(asked, self.plan.temper, self.plan.rng(&asked.step));
        let (response, edited) = match (self.fault(Subject::Step(asked.step.clone())), &reply) {
            (Some((fault, mut rng)), _) => (fault.spoil_reply(&reply, self.stall, &mut rng), &[][..]),
            (None, Reply::Answer(_, edited)) => (deliver(&reply), &edited[..]),
            (None, Reply::Calls(_)) => (deliver(&reply), &[][..]),
        };
        if !edited.is_empty() {
            self.record.patches.insert(mark(&asked.step), edited.iter().copied().collect());
            if self.plan.types && !std::mem::replace(&mut self.record.has_typed, true) {
                append(&self.dir.join(FLAWS[1].0), TYPED);
            }
        }
        self.count_down(!edited.is_empty());
        response
    }

    pub fn forge(&mut self, request: &Request, forge: &mut dyn FnMut() -> Response) -> Response {
        let is_read = request.method == "GET" || request.body.contains("\"query\":\"query");
        let name = format!("{} {}", request.method, request.path);
        let subject = if is_read { Subject::Read(name) } else { Subject::Write(name) };
        let response = match self.fault(subject.clone()) {
            None => forge(),
            Some((fault, mut rng)) => {
                let is_served = is_read || (fault.may_hide_a_write() && rng.bool());
                if is_served && !is_read {
                    self.record.unrecovered.remove(&subject);
                    self.record.log.push("  but it was written".into());
                }
                let sound = if is_served { forge() } else { Response::new(201, "application/json", "{\"id\": 1}") };
                // A file may hold anything, so no client can tell that other bytes with status 200 are not the file.
                let is_file = request.path.contains("/contents/") || request.path.contains("/raw?");
                let fault = match fault {
                    Fault::Empty | Fault::Invalid | Fault::Truncated | Fault::Html if is_file => Fault::Cut,
                    _ => fault,
                };
                let needed = sound.body.len();
                fault.spoil(sound, needed, self.stall, &mut rng)
            }
        };
        // Nothing is lost with these: the base's tree only spares asking for each instruction file, and a new note
        // stands even if its thread cannot be looked up.
        self.record.has_written |= !is_read;
        let is_shortcut = request.path.contains("/tree") && request.path.contains(&self.base);
        if is_read && (is_shortcut || self.record.has_written && request.path.contains("/discussions")) {
            self.record.unrecovered.remove(&subject);
        }
        self.count_down(!is_read);
        response
    }

    /// A subject has at most one spell of faults: some pass within moot's retries, some by a resume, and some never.
    fn fault(&mut self, subject: Subject) -> Option<(Fault, Rng)> {
        if !self.is_on {
            return None;
        }
        let (rate, latest_start) = match subject {
            Subject::Step(_) => (self.plan.rates[0], 1),
            Subject::Read(_) => (self.plan.rates[1], 3),
            Subject::Write(_) => (self.plan.rates[2], 1),
        };
        let mut spell = self.plan.rng(&subject);
        let start = if spell.u8(..3) == 0 { spell.usize(..=latest_start) } else { 0 };
        let length = [1, 1, 2, 3, 4, 10, 1000][spell.usize(..7)];
        let is_hit = spell.f64() < rate;
        let is_mixed = spell.bool();
        let usual = spell.choice(Fault::QUICK).unwrap();

        let turn = *self.record.asked.entry(subject.clone()).and_modify(|turn| *turn += 1).or_default();
        let mut rng = self.plan.rng((&subject, turn));
        let fault = (is_hit && (start..start + length).contains(&turn)).then(|| match rng.u8(..8) {
            0 if turn == start => rng.choice(Fault::SLOW).unwrap(),
            _ if is_mixed => rng.choice(Fault::QUICK).unwrap(),
            _ => usual,
        });
        self.record.log.push(format!("{subject:?} {}", fault.map_or("ok".into(), |fault| format!("{fault:?}"))));
        self.record.faults.extend(fault);
        match fault {
            Some(fault) => self.record.unrecovered.insert(subject, fault),
            None => self.record.unrecovered.remove(&subject),
        };
        fault.map(|fault| (fault, rng))
    }

    fn count_down(&mut self, is_effect: bool) {
        let (left, delay) = match &mut self.kill {
            Some(Kill::AtRequest(left, delay)) => (left, *delay),
            Some(Kill::AtEffect(left, delay)) if is_effect => (left, *delay),
            _ => return,
        };
        if *left > 0 {
            *left -= 1;
            return;
        }
        (self.kill, self.kill_at) = (None, Some(Instant::now() + delay));
        self.kill_if_due();
    }

    pub fn kill_if_due(&mut self) {
        if let Some(child) = self.child.as_mut().filter(|_| self.kill_at.is_some_and(|at| at <= Instant::now())) {
            child.kill().unwrap();
        }
    }
}
