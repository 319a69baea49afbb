//! Ends a review: combines the models' verdicts on old and new findings into the result and the next `State`.

use std::collections::{HashMap, HashSet};

use serde_json::Value as Json;

use super::code::Files;
use super::dismissal::Dismissals;
use super::recall::{Session, Status};
use super::state::{FORMAT, State};
use super::tracked::{Closed, Tracked};
use crate::review::same::{Index, Judged};
use crate::review::{Change, Finding, Level, Secrets, SnapshotError};

const MAX_READINGS: usize = 3;
const MAX_RETIRED: usize = 100;
/// How many refuted and fixed findings are stored, in total.
const MAX_CLOSED: usize = 30;

/// What the models said.
pub struct Outcome {
    /// The stale findings with their `votes`, split by whether a recheck found them fixed.
    pub standing: Vec<Json>,
    pub fixed: Vec<Json>,
    /// Everything that reviewers raised, including repeats.
    pub raised: Vec<Json>,
    pub same: Judged,
    /// The new findings, split by the jury's verdict.
    pub kept: Vec<Json>,
    pub refuted: Vec<Json>,
    /// Open findings that a jury refuted after a reply, with their `votes`.
    pub withdrawn: Vec<Json>,
    /// The paths that were not read. `None` if it is unknown what was read.
    pub unread: Option<Vec<String>>,
}

#[derive(Default)]
pub struct Finished {
    pub open: Vec<Json>,
    pub fixed: Vec<Json>,
    pub refuted: Vec<Json>,
    pub dismissed: Vec<Json>,
    /// Findings that were open, and that a full review did not raise again.
    pub forgotten: Vec<Json>,
    /// Every finding that is not open, from this review or an earlier one, each with its `fate`.
    pub closed: Vec<Json>,
    pub state: State,
    /// `None` if the dismissals are unchanged.
    pub dismissals: Option<Dismissals>,
    /// Ids that the user gave, and that match no finding.
    pub unknown: Vec<String>,
    /// Ids that the user dismissed before this machine had shown them. They turned out to be errors, so they stay open.
    pub spared: Vec<String>,
}

impl Session {
    pub fn finish(mut self, change: &Change, secrets: &Secrets, outcome: Outcome) -> Result<Finished, SnapshotError> {
        let files = &mut Files::new(change, secrets);
        let mut finished = Finished::default();
        let deleted = self.apply_rechecks(&outcome, files)?;
        let mut settled = self.apply_withdrawals(&outcome, files)?;
        let repeated = self.apply_repeats(&outcome);

        self.apply_trials(&outcome, &deleted, &mut settled, &mut finished, files)?;

        let mut kept = Vec::new();
        let mut closed = Vec::new();
        for (number, (status, mut tracked)) in self.findings.into_iter().enumerate() {
            tracked.is_dismissed = matches!(status, Status::Dismissed | Status::DismissedElsewhere);
            let is_raised = settled.contains(&number) || repeated.contains(&number);
            let finding = tracked.finding.clone();
            if let Some(fate) = fate(status, &tracked, is_raised, outcome.unread.is_some()) {
                let mut closed = finding.clone();
                closed["fate"] = fate.into();
                finished.closed.push(closed);
            }
            match status {
                Status::Untried if tracked.is_refuted() => continue,
                Status::DismissedElsewhere if !is_raised => continue,
                Status::Open | Status::Stale | Status::Untried => finished.open.push(finding),
                Status::Dismissed | Status::DismissedElsewhere => finished.dismissed.push(finding),
                Status::Refuted => finished.refuted.extend(is_raised.then_some(finding)),
                Status::Dormant | Status::Guarded => {}
                // A full review that partly failed may not have looked at this finding.
                Status::Forgotten if outcome.unread.is_none() => finished.open.push(finding),
                Status::Forgotten => {
                    self.retired.push(tracked.id().into());
                    // A review against another base must not take the file for read and clean.
                    let path = finding["path"].as_str().unwrap_or_default();
                    self.readings.iter_mut().for_each(|reading| _ = reading.files.remove(path));
                    finished.forgotten.push(finding);
                    continue;
                }
                Status::Fixed => {
                    self.retired.push(tracked.id().into());
                    finished.fixed.push(finding);
                }
            }
            match tracked.closed {
                Some(_) if tracked.is_fixed() && tracked.read().lines.is_none() => {}
                Some(_) if !tracked.is_withdrawn => closed.push(tracked.stored()),
                _ => kept.push(tracked.stored()),
            }
        }
        kept.extend(latest(closed, MAX_CLOSED));

        if let Some(unread) = outcome.unread {
            unread.iter().for_each(|path| _ = self.reading.files.remove(path));
            self.readings.retain(|reading| reading.base != self.reading.base);
            self.readings.push(self.reading);
        }
        finished.state = State {
            format: FORMAT,
            head: change.info.head.sha.clone(),
            readings: latest(self.readings, MAX_READINGS),
            findings: kept,
            retired: latest(self.retired, MAX_RETIRED),
            old_marks: HashSet::new(),
        };
        finished.dismissals = self.have_dismissals_changed.then_some(self.dismissals);
        finished.unknown = [self.unknown, self.dismiss].concat();
        Ok(finished)
    }

    /// Adds the new findings with the jury's verdicts. One that is the same as an earlier finding takes over its id.
    fn apply_trials(
        &mut self,
        outcome: &Outcome,
        deleted: &HashSet<usize>,
        settled: &mut HashSet<usize>,
        finished: &mut Finished,
        files: &mut Files,
    ) -> Result<(), SnapshotError> {
        let earlier: Vec<Finding> = self.findings.iter().map(|(_, tracked)| tracked.read()).collect();
        let index = Index::of(&earlier);
        let mut ids: HashSet<String> =
            earlier.iter().filter_map(|it| it.id.clone()).chain(self.retired.clone()).collect();
        ids.extend(self.dismissals.claims().map(|claim| claim.id().to_owned()));
        let tried = outcome.kept.iter().map(|it| (it, false)).chain(outcome.refuted.iter().map(|it| (it, true)));
        for (json, is_refuted) in tried {
            let finding = Finding::read(json);
            let mut tracked = Tracked::new(json.clone(), files)?;
            tracked.closed = is_refuted.then(|| Closed::Refuted(self.setup.clone()));
            tracked.is_untried = !is_refuted && is_undecided(json);

            let may_succeed = |number: &usize| match self.findings[*number].0 {
                Status::Open | Status::Untried | Status::Forgotten | Status::Guarded => true,
                Status::Fixed => !deleted.contains(number),
                _ => false,
            };
            let same = index.same_as(&finding, &outcome.same).into_iter();
            let before = same.filter(|number| !settled.contains(number)).find(may_succeed);
            let status = if is_refuted { Status::Refuted } else { Status::Open };
            match before.map(|number| (number, &mut self.findings[number])) {
                // The jury refuted only the higher severity, so the open finding stays.
                Some((_, (Status::Open, _))) if is_refuted => finished.refuted.push(json.clone()),
                Some((_, (Status::Open, open))) if open.read().level < finding.level => add_repeat(open, json),
                Some((number, entry)) if !is_refuted || entry.0 == Status::Untried => {
                    tracked.finding["id"] = entry.1.id().into();
                    tracked.finding["earlier"] = (entry.1.closed.is_none() || entry.0 == Status::Fixed).into();
                    tracked.is_withdrawn = is_refuted && entry.1.is_withdrawn;
                    *entry = (status, tracked);
                    settled.insert(number);
                }
                _ => {
                    let mut id = finding.take_id(&mut ids);
                    // An error must not get an id that was dismissed without its claim, since that would hide it.
                    while finding.level <= Some(Level::Error) && id.as_ref().is_some_and(|id| self.has_bare(id)) {
                        id = finding.take_id(&mut ids);
                    }
                    tracked.finding["id"] = id.into();
                    tracked.finding["earlier"] = false.into();
                    let status =
                        if self.dismisses(&tracked, &mut finished.spared) { Status::Dismissed } else { status };
                    settled.insert(self.findings.len());
                    self.findings.push((status, tracked));
                }
            }
        }
        Ok(())
    }

    /// Applies the rechecks. Returns the indexes of the findings that were fixed by deleting their code.
    fn apply_rechecks(&mut self, outcome: &Outcome, files: &mut Files) -> Result<HashSet<usize>, SnapshotError> {
        let judged = outcome.standing.iter().map(|it| (it, Status::Open));
        let judged = judged.chain(outcome.fixed.iter().map(|it| (it, Status::Fixed)));
        let judged: HashMap<_, _> =
            judged.map(|(json, status)| (json["id"].as_str().unwrap_or_default(), (json, status))).collect();
        let mut deleted = HashSet::new();
        for (number, (status, tracked)) in self.findings.iter_mut().enumerate() {
            match (*status, judged.get(tracked.id()).copied()) {
                (Status::Fixed, _) => {
                    tracked.note_rechecked();
                    tracked.closed = Some(Closed::Replaced);
                    deleted.insert(number);
                }
                (Status::Stale, Some((json, now))) => {
                    *status = if now == Status::Fixed && tracked.is_fixed() { Status::Dormant } else { now };
                    tracked.closed = None;
                    tracked.cite(&json["votes"], files)?;
                    if now == Status::Fixed {
                        tracked.note_fixed();
                    } else if !votes(json).iter().all(has_failed) {
                        tracked.note_rechecked();
                    }
                    tracked.finding["votes"] = json["votes"].clone();
                }
                (Status::Stale, None) => {
                    *status = Status::Open;
                    tracked.closed = None;
                }
                _ => {}
            }
        }
        Ok(deleted)
    }

    /// Closes the open findings that were withdrawn, and returns their indexes.
    fn apply_withdrawals(&mut self, outcome: &Outcome, files: &mut Files) -> Result<HashSet<usize>, SnapshotError> {
        let mut withdrawn = HashSet::new();
        for (number, (status, tracked)) in self.findings.iter_mut().enumerate() {
            let judged = outcome.withdrawn.iter().find(|json| json["id"] == tracked.id());
            let Some(json) = judged.filter(|_| *status == Status::Open) else { continue };
            *status = Status::Refuted;
            tracked.finding = json.clone();
            tracked.closed = Some(Closed::Refuted(self.setup.clone()));
            tracked.is_withdrawn = true;
            tracked.is_untried = false;
            tracked.note_rechecked();
            tracked.cite(&json["votes"], files)?;
            withdrawn.insert(number);
        }
        Ok(withdrawn)
    }

    /// Adds each raised repeat to the earlier finding that covers it. Returns the indexes of those earlier findings.
    fn apply_repeats(&mut self, outcome: &Outcome) -> HashSet<usize> {
        let earlier: Vec<Finding> = self.findings.iter().map(|(_, tracked)| tracked.read()).collect();
        let index = Index::of(&earlier);
        let mut repeated = HashSet::new();
        for json in &outcome.raised {
            let finding = Finding::read(json);
            let covers = |number: &usize| {
                let known = [Status::Open, Status::Dismissed, Status::DismissedElsewhere, Status::Refuted];
                known.contains(&self.findings[*number].0) && earlier[*number].level <= finding.level
            };
            if let Some(number) = index.same_as(&finding, &outcome.same).into_iter().find(covers) {
                add_repeat(&mut self.findings[number].1, json);
                repeated.insert(number);
            }
        }
        repeated
    }

    /// Whether this id was dismissed before this run, without a known claim.
    fn has_bare(&self, id: &str) -> bool {
        self.dismissals.has_bare(id) || self.dismissed_there.iter().any(|named| named == id)
    }

    /// Whether a new finding's id was dismissed without a claim. If so, the finding becomes that dismissal's claim.
    fn dismisses(&mut self, tracked: &Tracked, spared: &mut Vec<String>) -> bool {
        let id = tracked.id();
        let is_named = self.dismiss.iter().any(|named| named == id);
        self.dismiss.retain(|named| named != id);
        if is_named && tracked.read().level <= Some(Level::Error) {
            spared.push(id.into());
            return false;
        }
        if is_named || self.dismissals.has_bare(id) {
            self.dismissals.remove(id);
            self.dismissals.add(tracked);
            self.have_dismissals_changed = true;
            return true;
        }
        self.has_bare(id)
    }
}

/// The `fate` of a closed finding. `None` for one that is open, or that belongs to another branch.
fn fate(status: Status, tracked: &Tracked, is_raised: bool, is_whole_reading: bool) -> Option<&'static str> {
    match status {
        Status::Dismissed => Some("dismissed"),
        Status::DismissedElsewhere => is_raised.then_some("dismissed"),
        Status::Fixed | Status::Guarded => Some("fixed"),
        Status::Forgotten => is_whole_reading.then_some("dropped"),
        _ if tracked.is_refuted() => Some("refuted"),
        Status::Dormant if tracked.is_fixed() => Some("fixed"),
        Status::Dormant => Some("dormant"),
        _ => None,
    }
}

fn add_repeat(tracked: &mut Tracked, repeat: &Json) {
    match tracked.finding["also"].as_array_mut() {
        Some(also) => also.push(repeat.clone()),
        None => tracked.finding["also"] = vec![repeat.clone()].into(),
    }
}

fn votes(finding: &Json) -> &[Json] {
    finding["votes"].as_array().map_or(&[], Vec::as_slice)
}

/// Whether the voter gave no answer at all. An invalid answer is not a failure.
fn has_failed(vote: &Json) -> bool {
    vote["failed"] == true
}

/// Whether some voters failed, and the others have no majority.
fn is_undecided(finding: &Json) -> bool {
    let votes = votes(finding);
    let has_majority =
        |one: &Json| 2 * votes.iter().filter(|other| other["choice"] == one["choice"]).count() > votes.len();
    votes.iter().any(has_failed) && !votes.iter().filter(|vote| !vote["choice"].is_null()).any(has_majority)
}

fn latest<T>(mut items: Vec<T>, max: usize) -> Vec<T> {
    items.split_off(items.len().saturating_sub(max))
}
