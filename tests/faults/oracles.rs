//! What must hold whatever fails. A hang is for `trial` to notice.

use std::collections::BTreeSet;
use std::thread::sleep;
use std::time::Duration;

use super::chaos::{Subject, TYPED};
use super::project::{FLAWS, MARK};
use super::scenarios::is_aftermath;
use super::trial::Trial;
use crate::support::{Forge, Note, Ran};

/// The error starts with the promise that was broken.
pub type Verdict = Result<(), String>;

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(complaint()) }
}

pub fn no_panic(ran: &Ran, was_killed: bool) -> Verdict {
    let is_orderly = ran.code.map_or(was_killed, |code| code <= 4);
    require(is_orderly && !ran.stderr.contains("panicked") && !ran.stdout.contains("panicked"), || {
        format!("panic: {ran}")
    })
}

pub fn no_clean_verdict_over_a_failure(trial: &Trial, code: Option<i32>) -> Verdict {
    let report = &trial.report;
    let unrecovered = trial.chaos().record.losses();
    let gaps = report["gaps"].as_array().unwrap();
    let has_failed = report["status"] == "failed";
    require(unrecovered.is_empty() || has_failed || !gaps.is_empty(), || {
        format!("hidden failure: no gap for {unrecovered:?}")
    })?;
    require(code != Some(0) || (gaps.is_empty() && !has_failed), || "hidden failure: exit 0 under --fail-on".into())?;

    let lost =
        unrecovered.keys().filter_map(|subject| if let Subject::Step(step) = subject { Some(&**step) } else { None });
    // Diffwarden's loop reads the forge afresh for each score, so a later reading makes up for one that failed.
    let is_made_up = |step: &&str| unrecovered.is_empty() && step.starts_with("work/") && step.contains("/facts/");
    let mut lost = lost.chain(gaps.iter().map(|gap| gap["step"].as_str().unwrap()).filter(|step| !is_made_up(step)));
    let Some(step) = lost.find(|step| !is_aftermath(step)) else { return Ok(()) };
    let claim = clean_claim(trial);
    require(claim.is_none(), || format!("clean verdict: {claim:?}, although `{step}` failed"))
}

/// How the report or a post says that all is well, if one does.
pub fn clean_claim(trial: &Trial) -> Option<&'static str> {
    let (verdicts, words) = trial.scenario.clean();
    let verdict = verdicts.iter().find(|verdict| trial.report["verdict"] == **verdict);
    verdict.or_else(|| words.iter().find(|word| published(trial).contains(**word))).copied()
}

pub fn published(trial: &Trial) -> String {
    let posts = posts(trial).into_iter().map(|note| note.body);
    posts.fold(trial.report["output"].as_str().unwrap().into(), |all: String, post| all + "\n" + &post)
}

pub fn posts(trial: &Trial) -> Vec<Note> {
    let notes = trial.project.forge.iter().flat_map(|forge| forge.notes());
    // A review that only holds comments on lines has no text of its own.
    notes.skip(trial.earlier_notes).filter(|note| !note.body.is_empty()).collect()
}

/// A run has one summary and one reply in a thread, however they are worded, and says a thing once on a line.
pub fn no_second_post(trial: &Trial) -> Verdict {
    let mut seen = BTreeSet::new();
    posts(trial).into_iter().try_for_each(|note| {
        let what = match &note.place {
            _ if note.thread != note.id => format!("a reply to {}", note.thread),
            Some(place) => format!("on {place:?}: {}", note.body),
            None => "a summary".into(),
        };
        require(seen.insert(what.clone()), || format!("second post: {what}\n{:#?}", posts(trial)))
    })
}

/// A patch that a kill interrupts is finished or taken back by a process that outlives moot, so this allows it time.
pub fn no_lost_edit(trial: &Trial) -> Verdict {
    for _ in 0..100 {
        if edits_are_whole(trial).is_ok() {
            break;
        }
        sleep(Duration::from_millis(50));
    }
    edits_are_whole(trial)
}

pub fn edits_are_whole(trial: &Trial) -> Verdict {
    let project = &trial.project;
    let chaos = trial.chaos();
    let typed = chaos.record.has_typed.then_some((FLAWS[1].0, TYPED));
    for (path, line) in project.unsaved.iter().copied().chain(typed) {
        require(project.text(path).contains(line), || format!("lost edit: {path} no longer has {line:?}"))?;
    }
    if project.unsaved.iter().any(|(path, _)| *path == "staged.txt") {
        let status = project.sandbox.git(&["--no-optional-locks", "status", "--porcelain", "--", "*.txt"]);
        let is_as_left = status == " M plans.txt\nA  staged.txt\n?? untracked.txt";
        require(is_as_left, || format!("lost edit: the user's files are now\n{status}"))?;
    }

    let texts = FLAWS.map(|(path, _)| (path, project.text(path)));
    for line in texts.iter().flat_map(|(_, text)| text.lines()).filter(|line| line.starts_with(MARK)) {
        let found = texts.iter().flat_map(|(path, text)| text.matches(line).map(move |_| *path));
        let found = Vec::from_iter(found);
        let meant = chaos.record.patches.get(line);
        require(meant.is_some_and(|meant| meant.iter().eq(&found)), || {
            format!("torn patch: {line:?} is in {found:?}, and was meant for {meant:?}")
        })?;
    }
    let mut names = project.sandbox.dir().read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let litter = names.find(|name| name.to_string_lossy().starts_with(".moot-"));
    require(litter.is_none(), || format!("torn patch: {litter:?} was left behind"))
}
