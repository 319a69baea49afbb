//! Starts a review: moves the last review's findings to their current places, and finds what is new.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::anchor::LineStatus;
use super::code::Files;
use super::dismissal::{Dismissals, Lookup};
use super::reading::{ReadRecord, Reverted};
use super::state::State;
use super::tracked::{Closed, Tracked};
use crate::review::{Change, ChangedFile, Secrets, SnapshotError};

pub struct Options<'a> {
    /// A hash of the models and the prompts. If `None`, what any earlier review read counts as read.
    pub setup: Option<String>,
    /// False if the stored state may belong to an unrelated branch of the same name. Then only the findings whose code
    /// is in this change are kept.
    pub is_same_work: bool,
    /// Read everything, as if there had been no review.
    pub is_full: bool,
    /// The ids that the user dismisses, restores and wants rechecked in this run.
    pub dismiss: Vec<String>,
    pub restore: Vec<String>,
    pub recheck: Vec<String>,
    /// The ids that a request's comments dismiss.
    pub dismissed_there: Vec<String>,
    pub reported: Lookup<'a>,
}

/// What an earlier finding means for this review.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Open,
    /// Open, but code that the finding depends on has changed.
    Stale,
    /// Needs a jury again: the last jury failed or was postponed, or refuted it by citing code that has since changed.
    Untried,
    Refuted,
    Dismissed,
    /// Dismissed on another branch. This matters only if the finding is raised here.
    DismissedElsewhere,
    /// The finding's code was deleted.
    Fixed,
    /// An earlier review found it fixed, and its lines still exist. If raised again, the finding keeps its id.
    Guarded,
    /// Stored but not reported: its file is excluded, its lines are now in the base, or a fix replaced them.
    Dormant,
    /// Set aside for a full review. If raised again, the finding keeps its id.
    Forgotten,
}

/// The state between `recall` and `finish`.
#[derive(Default, Serialize, Deserialize)]
pub struct Session {
    pub(super) findings: Vec<(Status, Tracked)>,
    pub(super) readings: Vec<ReadRecord>,
    /// The record to store once the whole change is read.
    pub(super) reading: ReadRecord,
    pub(super) retired: Vec<String>,
    pub(super) setup: Option<String>,
    pub(super) dismissals: Dismissals,
    pub(super) have_dismissals_changed: bool,
    /// Dismissed ids whose claims are unknown: from the user in this run, and from a request's comments.
    pub(super) dismiss: Vec<String>,
    pub(super) dismissed_there: Vec<String>,
    /// Ids that the user gave, and that match no finding.
    pub(super) unknown: Vec<String>,
}

pub struct Recalled {
    pub session: Session,
    /// The passages that this review must read.
    pub news: Vec<Arc<ChangedFile>>,
    pub withdrawn: Vec<Reverted>,
    /// Whether this review builds on what an earlier one read.
    pub is_continued: bool,
    /// Read errors that kept findings from being followed. Those findings stay unchanged.
    pub unread: Vec<SnapshotError>,
}

pub fn recall(
    change: &Change,
    secrets: &Secrets,
    state: State,
    dismissals: Dismissals,
    options: Options,
) -> Result<Recalled, SnapshotError> {
    let files = &mut Files::new(change, secrets);
    let State { mut readings, mut findings, retired, old_marks, .. } = state;
    readings.retain(|_| options.is_same_work);
    let last = readings.iter().find(|reading| reading.base == change.info.base.name).cloned().unwrap_or_default();
    let news = last.news(options.setup.as_deref(), &old_marks, files)?;
    let has_other_bases = readings.iter().any(|reading| reading.base != change.info.base.name);
    let is_continued = !(options.is_full
        || last.files.is_empty()
        || news.has_new_reader && news.files.len() >= news.reading.files.len());

    let setup = options.setup.clone();
    let mut session = Session { readings, reading: news.reading, retired, setup, dismissals, ..Session::default() };
    session.have_dismissals_changed = session.dismissals.upgrade(&findings, options.reported);
    findings.iter_mut().chain(session.dismissals.claims_mut()).for_each(|tracked| tracked.upgrade_quote(files));
    session.apply_given_ids(&findings, &options);

    let mut unread = Vec::new();
    for before in findings {
        let is_dismissed =
            session.dismissals.cover(&before) || options.dismissed_there.iter().any(|id| id == before.id());
        let mut tracked = before.clone();
        let lines = locate(&mut tracked, &news.unseen, files).unwrap_or_else(|error| {
            unread.push(error);
            tracked = before;
            LineStatus::Intact
        });
        let is_here = matches!(lines, LineStatus::Intact | LineStatus::Moved | LineStatus::Edited)
            && tracked.finding["in_diff"] == true;
        if !options.is_same_work && !is_here {
            continue;
        }
        if options.recheck.iter().any(|id| id == tracked.id()) {
            tracked.judged_quote.get_or_insert(tracked.read().quote);
        }
        // A full review against one base keeps the findings that only another base shows.
        let is_full = options.is_full && (is_here || !has_other_bases);
        let is_other_jury =
            |setup: &Option<String>| news.has_new_reader || options.setup.is_some() && *setup != options.setup;
        let is_void = !tracked.is_withdrawn
            && matches!(&tracked.closed, Some(Closed::Refuted(setup)) if is_full || is_other_jury(setup));
        let now = status(&mut tracked, lines, is_dismissed, is_full);
        match now.filter(|status| !is_void || *status == Status::Dismissed) {
            Some(Status::Open) if news.has_new_reader && tracked.is_postponed() => {
                session.findings.push((Status::Untried, tracked))
            }
            Some(status) => session.findings.push((status, tracked)),
            None => session.retired.extend((!tracked.is_refuted()).then(|| tracked.id().to_owned())),
        }
    }

    let Session { findings: followed, dismissals, retired, .. } = &mut session;
    let paths: HashSet<&str> = change.files.iter().map(|file| &*file.path).collect();
    for claim in dismissals.claims() {
        let is_here = followed.iter().any(|(status, it)| *status == Status::Dismissed && it.id() == claim.id());
        let may_be_raised = claim.finding["path"]
            .as_str()
            .is_none_or(|path| paths.contains(files.current_path(path)) || claim.finding["in_diff"] == false);
        if !is_here && may_be_raised {
            followed.extend(claim.unmoved(files)?.map(|tracked| (Status::DismissedElsewhere, tracked)));
        }
    }
    followed.iter_mut().for_each(|(_, tracked)| tracked.finding["earlier"] = true.into());

    let is_taken = |id: &String| retired.contains(id) || followed.iter().any(|(_, tracked)| tracked.id() == id);
    session.dismissed_there = options.dismissed_there.iter().filter(|id| !is_taken(id)).cloned().collect();
    Ok(Recalled {
        session,
        news: if options.is_full { change.files.clone() } else { news.files },
        withdrawn: if is_continued { news.reverted } else { Vec::new() },
        is_continued,
        unread,
    })
}

/// Moves a finding to its current place. If a fix replaced its lines, it has no place unless those lines are back.
fn locate(tracked: &mut Tracked, unseen: &[Arc<ChangedFile>], files: &mut Files) -> Result<LineStatus, SnapshotError> {
    if tracked.finding["path"].as_str().is_some_and(|path| files.change.excludes(path)) {
        return Ok(LineStatus::Absent);
    }
    if tracked.closed != Some(Closed::Replaced) {
        return tracked.follow(unseen, files);
    }
    let Some(back) = tracked.unmoved(files)? else { return Ok(LineStatus::Absent) };
    *tracked = back;
    tracked.judged_quote = Some(tracked.read().quote);
    Ok(LineStatus::Intact)
}

/// `None` drops the finding. If its lines have changed, reviewers read them again anyway.
fn status(tracked: &mut Tracked, lines: LineStatus, is_dismissed: bool, is_full: bool) -> Option<Status> {
    let is_stale = tracked.judged_quote.is_some();
    let has_its_lines = matches!(lines, LineStatus::Intact | LineStatus::Moved);
    Some(match lines {
        LineStatus::Absent => Status::Dormant,
        LineStatus::Intact if is_dismissed => Status::Dismissed,
        _ if is_dismissed || tracked.closed.is_some() && !has_its_lines => return None,
        _ if tracked.is_refuted() && is_stale => Status::Untried,
        _ if tracked.is_refuted() => Status::Refuted,
        _ if tracked.is_fixed() && (is_full || !is_stale) => Status::Guarded,
        _ if tracked.is_fixed() => Status::Stale,
        LineStatus::Deleted => Status::Fixed,
        _ if is_full => Status::Forgotten,
        // The code for which its jury lowered the severity may be gone.
        _ if is_stale && has_its_lines && tracked.restore_severity() => Status::Untried,
        _ if is_stale => Status::Stale,
        _ if tracked.is_untried => Status::Untried,
        _ => Status::Open,
    })
}

impl Session {
    /// Dismisses and restores the ids that the user gave, and notes those that match none of the earlier `findings`.
    fn apply_given_ids(&mut self, findings: &[Tracked], options: &Options) {
        let find = |id: &str| findings.iter().find(|tracked| tracked.id() == id);
        for id in options.dismiss.iter().filter(|id| !options.restore.contains(id)) {
            let shown = || (options.reported)(id).map(Tracked::unanchored).filter(Tracked::is_valid);
            match find(id).cloned().or_else(shown) {
                Some(claim) => self.dismissals.add(&claim),
                None => self.dismiss.push(id.clone()),
            }
            self.have_dismissals_changed = true;
        }
        self.unknown.extend(options.recheck.iter().filter(|id| find(id).is_none()).cloned());
        for id in &options.restore {
            let was_dismissed = self.dismissals.remove(id);
            self.have_dismissals_changed |= was_dismissed;
            self.unknown.extend((!was_dismissed && find(id).is_none()).then(|| id.clone()));
        }
    }

    /// Each finding's id, and a hash of the code around it.
    pub fn bases(&self) -> impl Iterator<Item = (&str, &str)> {
        self.findings.iter().map(|(_, tracked)| (tracked.id(), tracked.basis()))
    }

    /// The findings that have one of `statuses`, grouped in that order.
    pub fn having(&self, statuses: &[Status]) -> Vec<Json> {
        let with = |status| self.findings.iter().filter(move |(own, _)| own == status);
        let shown = |(status, tracked): &(Status, Tracked)| {
            let mut finding = tracked.finding.clone();
            if *status == Status::Stale {
                finding["earlier_quote"] = tracked.judged_quote.clone().into();
            }
            finding
        };
        statuses.iter().flat_map(with).map(shown).collect()
    }
}
