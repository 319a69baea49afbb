//! The report's account of the findings, with what only the trace has: each ballot, and what was ungrounded.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::Value as Json;

use super::{Ending, Record};
use crate::review::same::{Index, Judged};
use crate::review::{Finding, Level};
use crate::runtime::report::Report;
use crate::runtime::report::fates::{self, Fate, Fated, Happenings};
use crate::util::step_path::StepPath;

#[derive(Serialize)]
pub struct Shown<'a> {
    #[serde(flatten)]
    fated: Fated,
    ballots: Vec<Ballot<'a>>,
    /// Of an ungrounded finding, which has only its severity.
    level: Option<Level>,
}

#[derive(Serialize)]
struct Ballot<'a> {
    vote: Cow<'a, Json>,
    step: Option<StepPath>,
}

pub fn of<'a>(report: &'a Report, record: &'a Record) -> Vec<Shown<'a>> {
    let account = report.fates.clone().unwrap_or_else(|| fates::account(happenings(report, record), &report.result));
    let mut shown: Vec<_> =
        account.into_iter().map(|fated| Shown { fated, ballots: Vec::new(), level: None }).collect();

    let index = Index::of(&shown.iter().map(|it| Finding::read(&it.fated.finding)).collect::<Vec<_>>());
    for vote in &record.trace.votes {
        let same = index.same_as(&Finding::read(&vote.item), &Judged::default());
        let is_item = |number: &usize| shown[*number].fated.finding == vote.item;
        let number = match same.first() {
            Some(first) => same.iter().copied().find(is_item).or(Some(*first)),
            None if vote.is_dropped => (0..shown.len()).find(is_item),
            None => None,
        };
        let ballots = votes(&vote.item).iter().enumerate();
        let ballots = ballots.map(|(seat, it)| Ballot { vote: Cow::Borrowed(it), step: vote.voter_step(seat) });
        if let Some(number) = number {
            shown[number].ballots.extend(ballots);
        }
    }
    // A workflow may count votes of its own making, and an old run may have no trace.
    for Shown { fated, ballots, .. } in shown.iter_mut().filter(|it| it.ballots.is_empty()) {
        ballots.extend(votes(&fated.finding).iter().map(|it| Ballot { vote: Cow::Owned(it.clone()), step: None }));
    }

    let attempts = record.trace.attempts.iter();
    let mut discards = attempts.flat_map(|attempt| attempt.discarded.iter().map(move |it| (&attempt.step, it)));
    for Shown { fated, level, .. } in shown.iter_mut().filter(|it| it.fated.fate == Fate::Ungrounded) {
        let Some((step, discard)) = discards.next() else { break };
        *fated = Fated {
            step: Some(step.clone()),
            why: Some(discard.why.clone()),
            ..Fated::new(fated.fate, discard.claim.clone())
        };
        *level = discard.level;
    }
    shown
}

/// For a stored report that has no account.
fn happenings(report: &Report, record: &Record) -> Happenings {
    let mut happenings = Happenings { ungrounded: report.ungrounded, ..Happenings::default() };
    for (step, ending) in record.journal.steps.iter().filter(|(step, _)| record.kind(step) != Some("action")) {
        let Ending::Done(answer) = ending else { continue };
        happenings.raised.extend(fates::raised_in(answer).into_iter().map(|it| (step.clone(), it.clone())));
    }
    happenings.voted_out = record.trace.votes.iter().filter(|it| it.is_dropped).map(|it| it.item.clone()).collect();
    happenings
}

fn votes(item: &Json) -> &[Json] {
    item["votes"].as_array().map_or(&[], Vec::as_slice)
}
