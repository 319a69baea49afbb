//! The front end of an evaluated run: answers its questions, and records what each lane, round and voter did and cost.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::Mutex;

use futures_util::future::BoxFuture;
use serde_json::Value as Json;

use super::record::{Finding, NO_ROUND, Part, PartKind, Price};
use crate::external::model::{Bill, Notice, Usage};
use crate::language::compiler::program::{Command, StepKind};
use crate::language::expr::{Value, value};
use crate::review::same::{Index, Judged};
use crate::review::{self, Secrets};
use crate::runtime::exec::{Answer, Event, Failure, Form, Question, User};
use crate::runtime::report::fates::{self, Fate, FindingFate};
use crate::runtime::report::trace::{Attempt, Trace};
use crate::util::mutex::MutexExt;
use crate::util::step_path::{Segment, StepPath};

pub struct Observer {
    /// The names of the workflow's `repeat` steps.
    loops: HashSet<String>,
    secrets: Secrets,
    observed: Mutex<Observed>,
}

#[derive(Default)]
struct Observed {
    /// The bills of each step's answers, whether they are new or cached.
    bills: HashMap<StepPath, Vec<Bill>>,
    answers: BTreeMap<StepPath, AgentAnswer>,
    /// By step: the item with its votes, whether it was dropped, and the step of each vote.
    votes: BTreeMap<StepPath, (Json, bool, Vec<StepPath>)>,
}

struct AgentAnswer {
    author: String,
    lanes: Vec<String>,
    answer: Json,
}

/// Accepts the preset of a pick that publishes nothing, and answers every other question with no.
impl User for Observer {
    fn answer<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Result<Option<Answer>, Failure>> {
        let is_harmless = matches!(question.form, Form::Pick { .. }) && question.shown.is_empty();
        Box::pin(async move { Ok(Some(if is_harmless { Answer::Yes } else { Answer::No })) })
    }
}

impl Observer {
    pub fn new(command: &Command, secrets: Secrets) -> Self {
        let mut loops = HashSet::new();
        command
            .body
            .visit(&mut |step| loops.extend(matches!(step.kind, StepKind::Repeat(_)).then(|| step.name.clone())));
        Self { loops, secrets, observed: Mutex::default() }
    }

    pub fn observe(&self, event: &Event) {
        let mut observed = self.observed.lock_unpoisoned();
        let mut note = |step: &StepPath, bill| observed.bills.entry(step.clone()).or_default().push(bill);
        match event {
            Event::Model { step, notice: Notice::Spent { usage, cost, .. } } => {
                note(step, Bill { usage: *usage, cost: *cost, during: 0..0 });
            }
            Event::Model { step, notice: Notice::Cached { bill, .. } } => note(step, bill.clone().unwrap_or_default()),
            Event::Answered { step, author, lanes, answer } => {
                let agent_answer =
                    AgentAnswer { author: author.clone(), lanes: lanes.clone(), answer: self.json(answer) };
                observed.answers.insert(step.clone(), agent_answer);
            }
            Event::Voted { step, item, is_dropped, voters } => {
                _ = observed.votes.insert(step.clone(), (self.json(item), *is_dropped, voters.clone()))
            }
            _ => {}
        }
    }

    /// Counts the calls of a resumed run's earlier processes, since replaying them reports no tokens.
    pub fn count_earlier(&self, trace: &Trace) {
        for Attempt { step, usage, cached_bills, .. } in &trace.attempts {
            let tokens =
                Usage { input_tokens: usage.input_tokens, output_tokens: usage.output_tokens, ..Usage::default() };
            // The trace has only the sum of a step's calls, so the first call gets all of it.
            let first = Bill { usage: tokens, cost: usage.cost, ..Bill::default() };
            let others = std::iter::repeat(Bill { cost: Some(0.0), ..Bill::default() });
            let bills = [first].into_iter().chain(others).take(usage.calls as usize).chain(cached_bills.clone());
            bills.for_each(|bill| self.observed.lock_unpoisoned().bills.entry(step.clone()).or_default().push(bill));
        }
    }

    fn json(&self, value: &Value) -> Json {
        self.secrets.redacted_json(value::to_json(value))
    }

    /// A cached answer counts with its original cost and time. `during` is the run's own time.
    pub fn price(&self, during: Range<i64>) -> Price {
        let observed = self.observed.lock_unpoisoned();
        let bills = || observed.bills.values().flatten();
        let cost = bills().try_fold(0.0, |sum, bill| Some(sum + bill.cost?));
        let millis = union_length(bills().map(|bill| bill.during.clone()).chain([during]).collect());
        Price { calls: bills().count() as u64, tokens: bills().map(tokens).sum(), cost, seconds: millis as f64 / 1e3 }
    }

    pub fn parts(&self, account: &[FindingFate]) -> Vec<Part> {
        let observed = self.observed.lock_unpoisoned();
        let mut parts = Parts::default();
        let tokens_of = |step: &StepPath| observed.bills.get(step).into_iter().flatten().map(tokens).sum::<u64>();
        let is_reported =
            |it: &&FindingFate| it.into.and_then(|into| account.get(into)).unwrap_or(it).fate == Fate::Reported;
        let reported: Vec<&FindingFate> = account.iter().filter(is_reported).collect();
        let index = Index::of(&reported.iter().map(|it| review::Finding::read(&it.finding)).collect::<Vec<_>>());
        let is_gone = |step: &StepPath, json: &Json| {
            let is_reworded = |it: &&FindingFate| it.step.as_ref() == Some(step) && it.finding["id"] == json["id"];
            index.same_as(&review::Finding::read(json), &Judged::default()).is_empty()
                && !reported.iter().any(is_reworded)
        };
        for step in observed.bills.keys() {
            parts.of(PartKind::Round, &self.round(step)).tokens += tokens_of(step);
        }
        let mut ballots = HashSet::new();
        for (step, (item, is_dropped, voters)) in &observed.votes {
            let finding = Some(item).filter(|item| fates::is_raised(item)).map(Finding::new);
            let vote = step.name();
            for (ballot, step) in item["votes"].as_array().into_iter().flatten().zip(voters) {
                let voter = ballot["voter"].as_str().unwrap_or_default();
                let choice = ballot["choice"].as_str();
                let part = parts.of(PartKind::Voter, &format!("{vote}/{voter}: {}", choice.unwrap_or("abstained")));
                part.tokens += tokens_of(step);
                finding.iter().for_each(|finding| part.note(finding, *is_dropped));
                ballots.insert(step);
            }
            if let Some(finding) = finding.filter(|_| *is_dropped) {
                parts.of(PartKind::Round, &self.round(step)).note(&finding, true);
            }
        }
        for (step, AgentAnswer { author, lanes, answer }) in
            observed.answers.iter().filter(|(step, _)| !ballots.contains(*step))
        {
            parts.of(PartKind::Lane, author).tokens += tokens_of(step);
            lanes.iter().for_each(|lane| _ = parts.of(PartKind::Lane, lane));
            for json in fates::raised_in(answer) {
                // An agent with several lanes says which one each finding belongs to.
                let fields = || json.as_object().into_iter().flat_map(|fields| fields.values());
                let lane = lanes.iter().find(|lane| fields().any(|field| field == *lane)).unwrap_or(author);
                let finding = Finding::new(json);
                let is_dropped = is_gone(step, json);
                parts.of(PartKind::Lane, lane).note(&finding, is_dropped);
                parts.of(PartKind::Round, &self.round(step)).note(&finding, is_dropped);
            }
        }
        parts.0.into_values().collect()
    }

    /// The round that a step is in: `debate[2]` for `debate[2]/claims[0]/critic`.
    fn round(&self, step: &StepPath) -> String {
        let is_round = |segment: &&Segment| segment.index.is_some() && self.loops.contains(&*segment.name);
        let rounds: StepPath = step.segments().iter().filter(is_round).cloned().collect();
        if rounds.is_root() { NO_ROUND.into() } else { rounds.to_string() }
    }
}

#[derive(Default)]
struct Parts(BTreeMap<(PartKind, String), Part>);

impl Parts {
    fn of(&mut self, kind: PartKind, name: &str) -> &mut Part {
        let new = || Part { kind, name: name.into(), tokens: 0, kept: Vec::new(), dropped: Vec::new() };
        self.0.entry((kind, name.into())).or_insert_with(new)
    }
}

impl Part {
    fn note(&mut self, finding: &Finding, is_dropped: bool) {
        let list = if is_dropped { &mut self.dropped } else { &mut self.kept };
        list.extend((!list.contains(finding)).then(|| finding.clone()));
    }
}

fn tokens(bill: &Bill) -> u64 {
    bill.usage.input_tokens.saturating_add(bill.usage.output_tokens)
}

/// The length of the union of the ranges, so that parallel work counts once.
fn union_length(mut times: Vec<Range<i64>>) -> i64 {
    times.sort_by_key(|time| time.start);
    let add = |(sum, until): (i64, i64), time: &Range<i64>| {
        (sum + (time.end - time.start.max(until)).max(0), until.max(time.end))
    };
    times.iter().fold((0, 0), add).0
}
