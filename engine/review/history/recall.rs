//! The start of a review: the last one's findings at their present places, and what is new.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::code::Files;
use super::dismissal::{Dismissals, Lookup};
use super::reading::{Reading, Withdrawn};
use super::state::State;
use super::tracked::{Closed, Lines, Tracked};
use crate::review::{Change, ChangedFile, Secrets, SnapshotError};

pub struct Options<'a> {
    /// A hash of the models and the prompts. Without one, any earlier reading counts.
    pub setup: Option<String>,
    /// Otherwise the state may be of other work under the same name, and only findings whose code is here carry on.
    pub is_same_work: bool,
    /// Read everything, as if there had been no review.
    pub is_full: bool,
    /// The ids that the user dismisses, restores and wants rechecked now.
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
    /// Open, and code that it rests on has changed.
    Stale,
    /// It goes to the jury again: the last one failed or was put off, or refuted it with code that has changed.
    Untried,
    Refuted,
    Dismissed,
    /// Dismissed in other work. It matters only if it is raised here.
    DismissedElsewhere,
    /// Its code was deleted.
    Fixed,
    /// An earlier review found it fixed, and its lines still stand. If it is raised again it keeps its id.
    Guarded,
    /// It is kept but not reported: its file is left out, the base has its lines, or a fix has replaced them.
    Dormant,
    /// A full review starts without it. If it is raised again it keeps its id.
    Forgotten,
}

/// A review under way.
#[derive(Serialize, Deserialize)]
pub struct Session {
    pub(super) findings: Vec<(Status, Tracked)>,
    pub(super) readings: Vec<Reading>,
    /// The whole change, as it will have been read.
    pub(super) reading: Reading,
    pub(super) retired: Vec<String>,
    pub(super) setup: Option<String>,
    pub(super) dismissals: Dismissals,
    pub(super) have_dismissals_changed: bool,
    /// Dismissed ids whose claims are not known: by the user now, and by comments.
    pub(super) dismiss: Vec<String>,
    pub(super) dismissed_there: Vec<String>,
    /// Ids that the user gave, and that name nothing.
    pub(super) unknown: Vec<String>,
}

pub struct Recalled {
    pub session: Session,
    /// What has to be read.
    pub news: Vec<Arc<ChangedFile>>,
    pub withdrawn: Vec<Withdrawn>,
    /// Whether earlier reading counts.
    pub is_continued: bool,
    /// Why findings could not be followed. They stay as they were.
    pub unread: Vec<SnapshotError>,
}

pub fn recall(
    change: &Change,
    secrets: &Secrets,
    state: State,
    mut dismissals: Dismissals,
    options: Options,
) -> Result<Recalled, SnapshotError> {
    let files = &mut Files::new(change, secrets);
    let State { mut readings, findings, mut retired, old_marks, .. } = state;
    readings.retain(|_| options.is_same_work);
    let last = readings.iter().find(|reading| reading.base == change.base.name).cloned().unwrap_or_default();
    let news = last.news(options.setup.as_deref(), &old_marks, files)?;

    let mut have_dismissals_changed = dismissals.upgrade(&findings, options.reported);
    let find = |id: &str| findings.iter().find(|tracked| tracked.id() == id);
    let mut dismiss = Vec::new();
    for id in options.dismiss.iter().filter(|id| !options.restore.contains(id)) {
        let shown = || (options.reported)(id).map(Tracked::unanchored).filter(Tracked::is_sound);
        match find(id).cloned().or_else(shown) {
            Some(claim) => dismissals.add(&claim),
            None => dismiss.push(id.clone()),
        }
        have_dismissals_changed = true;
    }
    let mut unknown: Vec<String> = options.recheck.iter().filter(|id| find(id).is_none()).cloned().collect();
    for id in &options.restore {
        let was_dismissed = dismissals.remove(id);
        have_dismissals_changed |= was_dismissed;
        unknown.extend((!was_dismissed && find(id).is_none()).then(|| id.clone()));
    }

    let has_other_bases = readings.iter().any(|reading| reading.base != change.base.name);
    let mut followed = Vec::new();
    let mut unread = Vec::new();
    for before in findings {
        let is_dismissed = dismissals.cover(&before) || options.dismissed_there.iter().any(|id| id == before.id());
        let mut tracked = before.clone();
        let lines = locate(&mut tracked, &news.unseen, files).unwrap_or_else(|error| {
            unread.push(error);
            tracked = before;
            Lines::Intact
        });
        let is_here =
            matches!(lines, Lines::Intact | Lines::Moved | Lines::Edited) && tracked.finding["in_diff"] == true;
        if !options.is_same_work && !is_here {
            continue;
        }
        if options.recheck.iter().any(|id| id == tracked.id()) {
            tracked.judged_quote.get_or_insert(tracked.read().quote);
        }
        // A full review against one base does not look at what only another base shows.
        let is_full = options.is_full && (is_here || !has_other_bases);
        let is_other_jury =
            |setup: &Option<String>| news.has_new_reader || options.setup.is_some() && *setup != options.setup;
        let is_void = !tracked.is_withdrawn
            && matches!(&tracked.closed, Some(Closed::Refuted(setup)) if is_full || is_other_jury(setup));
        match status(&mut tracked, lines, is_dismissed, is_full)
            .filter(|status| !is_void || *status == Status::Dismissed)
        {
            Some(Status::Open) if news.has_new_reader && tracked.is_put_off() => {
                followed.push((Status::Untried, tracked))
            }
            Some(status) => followed.push((status, tracked)),
            None => retired.extend((!tracked.is_refuted()).then(|| tracked.id().to_owned())),
        }
    }

    let paths: HashSet<&str> = change.files.iter().map(|file| &*file.path).collect();
    for claim in dismissals.claims() {
        let is_here = followed.iter().any(|(status, it)| *status == Status::Dismissed && it.id() == claim.id());
        let may_be_raised = claim.finding["path"]
            .as_str()
            .is_none_or(|path| paths.contains(files.name_now(path)) || claim.finding["in_diff"] == false);
        if !is_here && may_be_raised {
            followed.extend(claim.unmoved(files)?.map(|tracked| (Status::DismissedElsewhere, tracked)));
        }
    }
    followed.iter_mut().for_each(|(_, tracked)| tracked.finding["earlier"] = true.into());

    let is_taken = |id: &String| retired.contains(id) || followed.iter().any(|(_, tracked)| tracked.id() == id);
    let dismissed_there = options.dismissed_there.iter().filter(|id| !is_taken(id)).cloned().collect();
    let is_continued = !(options.is_full
        || last.files.is_empty()
        || news.has_new_reader && news.files.len() >= news.reading.files.len());
    Ok(Recalled {
        session: Session {
            findings: followed,
            readings,
            reading: news.reading,
            retired,
            setup: options.setup,
            dismissals,
            have_dismissals_changed,
            dismiss,
            dismissed_there,
            unknown,
        },
        news: if options.is_full { change.files.clone() } else { news.files },
        withdrawn: if is_continued { news.withdrawn } else { Vec::new() },
        is_continued,
        unread,
    })
}

/// Moves a finding to its present place. One whose lines a fix has replaced has none, unless they are back.
fn locate(tracked: &mut Tracked, unseen: &[Arc<ChangedFile>], files: &mut Files) -> Result<Lines, SnapshotError> {
    if tracked.finding["path"].as_str().is_some_and(|path| files.change.excludes(path)) {
        return Ok(Lines::Absent);
    }
    if tracked.closed != Some(Closed::Replaced) {
        return tracked.follow(unseen, files);
    }
    let Some(back) = tracked.unmoved(files)? else { return Ok(Lines::Absent) };
    *tracked = back;
    tracked.judged_quote = Some(tracked.read().quote);
    Ok(Lines::Intact)
}

/// `None` for a finding that is of no more use. Where its lines have changed, reviewers read them anew.
fn status(tracked: &mut Tracked, lines: Lines, is_dismissed: bool, is_full: bool) -> Option<Status> {
    let is_stale = tracked.judged_quote.is_some();
    let has_its_lines = matches!(lines, Lines::Intact | Lines::Moved);
    Some(match lines {
        Lines::Absent => Status::Dormant,
        Lines::Intact if is_dismissed => Status::Dismissed,
        _ if is_dismissed || tracked.closed.is_some() && !has_its_lines => return None,
        _ if tracked.is_refuted() && is_stale => Status::Untried,
        _ if tracked.is_refuted() => Status::Refuted,
        _ if tracked.is_fixed() && (is_full || !is_stale) => Status::Guarded,
        _ if tracked.is_fixed() => Status::Stale,
        Lines::Deleted => Status::Fixed,
        _ if is_full => Status::Forgotten,
        // The code for which its jury lowered it may be gone.
        _ if is_stale && has_its_lines && tracked.restore_severity() => Status::Untried,
        _ if is_stale => Status::Stale,
        _ if tracked.is_untried => Status::Untried,
        _ => Status::Open,
    })
}

impl Session {
    /// Each finding's id, and a hash of the code around it.
    pub fn bases(&self) -> impl Iterator<Item = (&str, &str)> {
        self.findings.iter().map(|(_, tracked)| (tracked.id(), tracked.basis()))
    }

    /// The findings with any of these, in the order of `statuses`.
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
