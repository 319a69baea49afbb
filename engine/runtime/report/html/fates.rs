//! The page's list of findings: the report's fates, with the ballots and the ungrounded claims from the trace.

use serde::Serialize;
use serde_json::Value as Json;

use super::Record;
use crate::review::same::{Index, Judged};
use crate::review::{Finding, Level};
use crate::runtime::exec::{self, Outcome};
use crate::runtime::report::Report;
use crate::runtime::report::fates::{self, Fate, FindingEvents, FindingFate};
use crate::util::step_path::StepPath;

#[derive(Serialize)]
pub struct Entry {
    #[serde(flatten)]
    fated: FindingFate,
    ballots: Vec<Ballot>,
    /// The level of an ungrounded finding, whose claim has only a severity.
    level: Option<Level>,
}

#[derive(Serialize)]
struct Ballot {
    vote: Json,
    step: Option<StepPath>,
}

pub fn entries_of(report: &Report, record: &Record) -> Vec<Entry> {
    let account =
        report.fates.clone().unwrap_or_else(|| fates::account(finding_events(report, record), &report.result));
    let mut entries: Vec<_> =
        account.into_iter().map(|fated| Entry { fated, ballots: Vec::new(), level: None }).collect();

    let index = Index::of(&entries.iter().map(|it| Finding::read(&it.fated.finding)).collect::<Vec<_>>());
    for vote in &record.trace.votes {
        let same = index.same_as(&Finding::read(&vote.item), &Judged::default());
        let is_item = |number: &usize| entries[*number].fated.finding == vote.item;
        let number = match same.first() {
            Some(first) => same.iter().copied().find(is_item).or(Some(*first)),
            None if vote.is_dropped => (0..entries.len()).find(is_item),
            None => None,
        };
        let ballots = votes(&vote.item).iter().enumerate();
        let ballots = ballots.map(|(seat, it)| Ballot { vote: it.clone(), step: vote.voter_step(seat) });
        if let Some(number) = number {
            entries[number].ballots.extend(ballots);
        }
    }
    // Fall back to the finding's own `votes`: a workflow may build those itself, and an old run may have no trace.
    for Entry { fated, ballots, .. } in entries.iter_mut().filter(|it| it.ballots.is_empty()) {
        ballots.extend(votes(&fated.finding).iter().map(|it| Ballot { vote: it.clone(), step: None }));
    }

    let attempts = record.trace.attempts.iter();
    let mut discards = attempts.flat_map(|attempt| attempt.discarded.iter().map(move |it| (&attempt.step, it)));
    for Entry { fated, level, .. } in entries.iter_mut().filter(|it| it.fated.fate == Fate::Ungrounded) {
        let Some((step, discard)) = discards.next() else { break };
        *fated = FindingFate {
            step: Some(step.clone()),
            why: Some(discard.why.clone()),
            ..FindingFate::new(fated.fate, discard.claim.clone())
        };
        *level = discard.level;
    }
    entries
}

/// Reconstructs what happened to the findings, for an old stored report that has no fates.
fn finding_events(report: &Report, record: &Record) -> FindingEvents {
    let mut finding_events = FindingEvents { ungrounded: report.ungrounded, ..FindingEvents::default() };
    for (step, entry) in record.journal.steps.iter().filter(|(step, _)| record.kind(step) != Some("action")) {
        let exec::Entry::Done(Outcome { value: answer, .. }) = entry else { continue };
        finding_events.raised.extend(fates::raised_in(answer).into_iter().map(|it| (step.clone(), it.clone())));
    }
    finding_events.voted_out = record.trace.votes.iter().filter(|it| it.is_dropped).map(|it| it.item.clone()).collect();
    finding_events
}

fn votes(item: &Json) -> &[Json] {
    item["votes"].as_array().map_or(&[], Vec::as_slice)
}
