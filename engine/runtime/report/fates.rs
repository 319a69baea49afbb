//! Works out what became of each finding. It compares what agents raised and voters dropped with what the workflow
//! yielded, so it also works for a workflow that filters findings with its own expressions.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::review::Finding;
use crate::review::same::{Index, Judged};
use crate::review::text::counted;
use crate::util::step_path::StepPath;

/// The keys of a workflow's result, beside `findings`, that give findings their fate.
const LISTS: [(&str, Fate); 3] = [("fixed", Fate::Fixed), ("dismissed", Fate::Dismissed), ("refuted", Fate::Refuted)];
const LEFT_OUT: &str = "The workflow left it out of its result.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Reported,
    Merged,
    Refuted,
    Dismissed,
    Ungrounded,
    Fixed,
    /// The finding has no fate yet, because the run has not yielded a list of `findings`.
    Raised,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FindingFate {
    pub fate: Fate,
    /// Null for an ungrounded finding, so that no report repeats an invented quote.
    pub finding: Json,
    /// The step that raised the finding in this run.
    pub step: Option<StepPath>,
    /// The index of the entry that the finding was merged into.
    pub into: Option<usize>,
    pub why: Option<String>,
}

/// What happened to findings during a run.
#[derive(Default)]
pub struct FindingEvents {
    /// The findings that agents raised, each with its step.
    pub raised: Vec<(StepPath, Json)>,
    /// The items that a vote dropped.
    pub voted_out: Vec<Json>,
    pub ungrounded: usize,
}

/// How a summary words each fate, in the order in which it lists them.
const WORDS: [(Fate, &str); 7] = [
    (Fate::Reported, "reported"),
    (Fate::Merged, "merged into another"),
    (Fate::Refuted, "refuted"),
    (Fate::Dismissed, "dismissed or left out by the workflow"),
    (Fate::Ungrounded, "ungrounded"),
    (Fate::Fixed, "fixed"),
    (Fate::Raised, "raised"),
];

impl FindingFate {
    pub fn new(fate: Fate, finding: Json) -> Self {
        Self { fate, finding, step: None, into: None, why: None }
    }
}

/// A line such as `5 findings: 3 reported, 2 refuted`. There is none if every finding was reported.
pub fn summary(fates: &[FindingFate]) -> Option<String> {
    let count = |fate: Fate| fates.iter().filter(|it| it.fate == fate).count();
    let counts = WORDS.into_iter().filter(|(fate, _)| count(*fate) > 0);
    let counts: Vec<_> = counts.map(|(fate, word)| format!("{} {word}", count(fate))).collect();
    (count(Fate::Reported) + count(Fate::Raised) < fates.len())
        .then(|| format!("{}: {}", counted(fates.len(), "finding"), counts.join(", ")))
}

/// Whether this record is a finding made by grounding, rather than by a workflow or an action.
pub fn is_raised(record: &Json) -> bool {
    ["id", "by", "quote"].iter().all(|name| record.get(name).is_some())
}

/// The findings in an agent's answer, however deep.
pub fn raised_in(answer: &Json) -> Vec<&Json> {
    match answer {
        _ if is_raised(answer) => vec![answer],
        Json::Array(items) => items.iter().flat_map(raised_in).collect(),
        Json::Object(fields) => fields.values().flat_map(raised_in).collect(),
        _ => Vec::new(),
    }
}

/// Lists every finding with its fate. The reported findings come first, in their order.
pub fn account(finding_events: FindingEvents, result: &Json) -> Vec<FindingFate> {
    let list = |name: &str| result[name].as_array().into_iter().flatten();
    let mut account = Account::default();
    list("findings").for_each(|finding| account.add(FindingFate::new(Fate::Reported, finding.clone())));
    for (name, fate) in LISTS {
        list(name).filter(|it| is_raised(it)).for_each(|finding| account.add_unless_listed(fate, finding.clone()));
    }
    finding_events.voted_out.into_iter().for_each(|item| account.add_unless_listed(Fate::Refuted, item));

    let mut raised: Vec<_> =
        finding_events.raised.into_iter().map(|(step, it)| (Finding::read(&it), step, it)).collect();
    raised.sort_by(|one, other| (one.0.level, &one.1).cmp(&(other.0.level, &other.1)));
    raised.retain(|(finding, step, _)| !account.credit(finding, step));
    let has_list = result["findings"].is_array();
    for (finding, step, json) in raised {
        let into = account.all.same_as(&finding, &Judged::default()).first().copied();
        let into = into.map(|number| account.entries[number].into.unwrap_or(number));
        if into.is_none() && account.credit_reworded(&finding, &step) {
            continue;
        }
        let (fate, why) = match into {
            Some(_) => (Fate::Merged, None),
            None if has_list => (Fate::Dismissed, Some(LEFT_OUT.into())),
            None => (Fate::Raised, None),
        };
        account.add(FindingFate { step: Some(step), into, why, ..FindingFate::new(fate, json) });
    }
    account.entries.extend((0..finding_events.ungrounded).map(|_| FindingFate::new(Fate::Ungrounded, Json::Null)));
    account.entries
}

#[derive(Default)]
struct Account {
    entries: Vec<FindingFate>,
    /// `all` indexes entries with the findings merged into them. `own` indexes, without those, the entries that may
    /// have been raised in this run.
    all: Index,
    own: Index,
    /// The indexes of the entries in `own`, by finding id.
    ids: HashMap<String, Vec<usize>>,
}

impl Account {
    fn add(&mut self, entry: FindingFate) {
        let number = self.entries.len();
        let mut finding = Finding::read(&entry.finding);
        if entry.into.is_none() {
            self.all.add(number, &finding);
        }
        if entry.step.is_none() && !finding.is_earlier {
            finding.also.clear();
            self.own.add(number, &finding);
            self.ids.entry(finding.id.unwrap_or_default()).or_default().push(number);
        }
        self.entries.push(entry);
    }

    fn add_unless_listed(&mut self, fate: Fate, json: Json) {
        let finding = Finding::read(&json);
        let is_it = |number: &usize| Finding::read(&self.entries[*number].finding).level == finding.level;
        if !self.all.same_as(&finding, &Judged::default()).iter().any(is_it) {
            self.add(FindingFate::new(fate, json));
        }
    }

    /// If the finding matches an entry that has no step yet, gives that entry the step and returns true.
    fn credit(&mut self, finding: &Finding, step: &StepPath) -> bool {
        self.credit_first(self.own.same_as(finding, &Judged::default()), step)
    }

    /// Like `credit`, but matches by id, since a workflow may reword a finding and keep its id.
    fn credit_reworded(&mut self, finding: &Finding, step: &StepPath) -> bool {
        self.credit_first(finding.id.as_ref().and_then(|id| self.ids.get(id)).cloned().unwrap_or_default(), step)
    }

    fn credit_first(&mut self, numbers: impl IntoIterator<Item = usize>, step: &StepPath) -> bool {
        let free = numbers.into_iter().find(|number| self.entries[*number].step.is_none());
        free.map(|number| self.entries[number].step = Some(step.clone())).is_some()
    }
}
