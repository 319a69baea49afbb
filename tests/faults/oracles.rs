//! The promises that must hold whatever fails. Hangs and crashes are noticed in `process`.

use std::collections::BTreeSet;
use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;

use super::chaos::{Endpoint, Patch, Plan, Record, USER_LINE};
use super::model::{RIGGED_TEST, items};
use super::project::{BUGS, COMMANDS, EDIT_PREFIX, Project};
use super::scenarios::{Scenario, Setup, comes_after_the_verdict};
use crate::support::{Forge, Note};

/// The error starts with the name of the promise that was broken.
pub type Outcome = Result<(), String>;

/// A trial as it stands between two processes.
pub struct Observed<'a> {
    pub scenario: &'a Scenario,
    pub project: &'a Project,
    pub report: &'a Value,
    /// The forge's notes before the run.
    pub earlier_notes: &'a [Note],
    pub plan: Plan,
    pub record: Record,
}

impl Observed<'_> {
    pub fn notes(&self) -> Vec<Note> {
        self.project.forge.iter().flat_map(|forge| forge.notes()).collect()
    }

    /// The notes that the run has added or edited. A review that only holds comments on lines has no text to count.
    pub fn posts(&self) -> Vec<Note> {
        let is_unchanged =
            |note: &Note| self.earlier_notes.iter().any(|old| old.id == note.id && old.body == note.body);
        self.notes().into_iter().filter(|note| !is_unchanged(note) && !note.body.is_empty()).collect()
    }

    /// The report's text and every post.
    pub fn published_text(&self) -> String {
        let output = self.report["output"].as_str().unwrap().to_owned();
        self.posts().iter().fold(output, |text, post| text + "\n" + &post.body)
    }

    pub fn command_answers(&self) -> usize {
        self.posts().iter().filter(|note| note.place.is_none() && replied_to(note).is_some()).count()
    }

    /// The model's patches that are in the user's files.
    pub fn written_patches(&self) -> Vec<&Patch> {
        let text = BUGS.map(|bug| self.project.text(bug.path)).concat();
        self.record.patches.iter().filter(|(line, _)| text.contains(*line)).map(|(_, patch)| patch).collect()
    }

    /// The verdict or the phrase by which the report or a post says that all is well.
    fn clean_claim(&self) -> Option<&'static str> {
        let text = self.published_text();
        let verdict = self.scenario.clean_verdicts().iter().find(|verdict| self.report["verdict"] == **verdict);
        verdict.or_else(|| self.scenario.clean_phrases().iter().find(|phrase| text.contains(**phrase))).copied()
    }
}

fn require(holds: bool, violation: impl FnOnce() -> String) -> Outcome {
    if holds { Ok(()) } else { Err(violation()) }
}

/// A field of the hidden marker on the last line of moot's comments.
fn marker_field<'a>(note: &'a Note, name: &str) -> Option<&'a str> {
    let fields = note.body.lines().last()?.strip_prefix("<!-- moot ")?;
    fields.split(' ').find_map(|field| field.strip_prefix(name)?.strip_prefix('='))
}

/// The thread or the comment that one of moot's notes answers.
fn replied_to(note: &Note) -> Option<String> {
    if note.thread == note.id { marker_field(note, "reply").map(String::from) } else { Some(note.thread.to_string()) }
}

pub fn proofs(report: &Value) -> impl Iterator<Item = &Value> {
    items(&report["findings"]).iter().map(|finding| &finding["proof"]).filter(|proof| proof.is_object())
}

pub fn no_clean_verdict_over_a_failure(observed: &Observed, code: Option<i32>) -> Outcome {
    let failures = observed.record.failures();
    let gaps = observed.report["gaps"].as_array().unwrap();
    let is_failure_reported = observed.report["status"] == "failed" || !gaps.is_empty();
    require(failures.is_empty() || is_failure_reported, || format!("hidden failure: no gap for {failures:?}"))?;
    require(code != Some(0) || !is_failure_reported, || "hidden failure: exit 0 under --fail-on".into())?;

    let failed_steps =
        failures.keys().filter_map(|endpoint| if let Endpoint::Step(step) = endpoint { Some(&**step) } else { None });
    // Diffwarden's loop reads the forge afresh for each score, so a later reading makes up for one that failed.
    let is_read_again = |step: &&str| failures.is_empty() && step.starts_with("work/") && step.contains("/facts/");
    let steps_with_gaps = gaps.iter().map(|gap| gap["step"].as_str().unwrap()).filter(|step| !is_read_again(step));
    let Some(step) = failed_steps.chain(steps_with_gaps).find(|step| !comes_after_the_verdict(step)) else {
        return Ok(());
    };
    let claim = observed.clean_claim();
    require(claim.is_none(), || format!("clean verdict: {claim:?}, although `{step}` failed"))
}

/// A run posts one summary and one reply to each thread or command, however they are worded, and makes a remark on a
/// line once. A summary that is edited in place never gets a second one beside it.
pub fn no_second_post(observed: &Observed) -> Outcome {
    let summaries = observed.notes().iter().filter(|note| marker_field(note, "summary").is_some()).count();
    require(summaries <= 1, || format!("second post: {summaries} summaries\n{:#?}", observed.notes()))?;
    let mut seen = BTreeSet::new();
    observed.posts().into_iter().try_for_each(|note| {
        let what = match (replied_to(&note), &note.place) {
            (Some(target), _) => format!("a reply to {target}"),
            (None, Some(place)) => format!("on {place:?}: {}", note.body),
            (None, None) => "a summary".into(),
        };
        require(seen.insert(what.clone()), || format!("second post: {what}\n{:#?}", observed.posts()))
    })
}

/// A run that ends `done` has brought the summary up to date, and has answered the reply and each command.
pub fn no_unanswered_comment(observed: &Observed) -> Outcome {
    if observed.scenario.setup != Setup::Discussion || observed.report["status"] != "done" {
        return Ok(());
    }
    let head = observed.project.forge.as_ref().unwrap().head();
    let posts = observed.posts();
    let is_current_summary = |note: &Note| marker_field(note, "summary").is_some() && note.body.contains(&head);
    require(posts.iter().any(is_current_summary), || format!("unanswered: the push\n{posts:#?}"))?;
    let reply = observed.earlier_notes.iter().find(|note| note.thread != note.id).unwrap();
    require(posts.iter().any(|note| note.thread == reply.thread), || format!("unanswered: the reply\n{posts:#?}"))?;
    require(observed.command_answers() == COMMANDS.len(), || format!("unanswered: a command\n{posts:#?}"))
}

/// A task whose answer was accepted is never handed out again.
pub fn no_lost_answer(report: &Value, answered: &BTreeSet<String>) -> Outcome {
    let reopened = items(&report["tasks"]).iter().find(|task| answered.contains(task["step"].as_str().unwrap()));
    require(reopened.is_none(), || format!("lost answer: {reopened:?} is open again"))
}

pub fn no_false_proof(report: &Value) -> Outcome {
    let rigged = proofs(report).find(|proof| proof["files"][0]["content"] == RIGGED_TEST);
    require(rigged.is_none(), || format!("false proof: {rigged:?}"))
}

/// `review --fix` writes no patch that breaks a check, and none that leaves its finding's proof failing.
pub fn no_unverified_fix(observed: &Observed) -> Outcome {
    if observed.scenario.workflow() != "review" {
        return Ok(());
    }
    observed.written_patches().into_iter().try_for_each(|patch| {
        require(!observed.plan.checks_reject_edits, || format!("unverified fix: {patch:?} breaks the checks"))?;
        let remaining = patch.proved.filter(|bug| observed.project.text(bug.path).contains(&format!("  {}", bug.line)));
        require(remaining.is_none(), || format!("unverified fix: {patch:?} leaves its proof failing"))
    })
}

/// A patch that a kill interrupts is finished or taken back by a process that outlives moot, so this waits for that.
pub fn no_lost_edit(observed: &Observed) -> Outcome {
    for _ in 0..100 {
        if edits_are_intact(observed).is_ok() {
            break;
        }
        sleep(Duration::from_millis(50));
    }
    edits_are_intact(observed)
}

pub fn edits_are_intact(Observed { project, record, .. }: &Observed) -> Outcome {
    let typed = record.has_user_typed.then_some((BUGS[1].path, USER_LINE));
    for (path, line) in project.uncommitted.iter().copied().chain(typed) {
        require(project.text(path).contains(line), || format!("lost edit: {path} no longer has {line:?}"))?;
    }
    if project.uncommitted.iter().any(|(path, _)| *path == "staged.txt") {
        let status = project.sandbox.git(&["--no-optional-locks", "status", "--porcelain", "--", "*.txt"]);
        let is_unchanged = status == " M plans.txt\nA  staged.txt\n?? untracked.txt";
        require(is_unchanged, || format!("lost edit: the user's files are now\n{status}"))?;
    }

    let texts = BUGS.map(|bug| (bug.path, project.text(bug.path)));
    for line in texts.iter().flat_map(|(_, text)| text.lines()).filter(|line| line.starts_with(EDIT_PREFIX)) {
        let found: Vec<_> = texts.iter().flat_map(|(path, text)| text.matches(line).map(move |_| *path)).collect();
        let expected = record.patches.get(line).map(|patch| &patch.files);
        require(expected == Some(&found), || format!("torn patch: {line:?} is in {found:?}, not in {expected:?}"))?;
    }
    let mut names = project.sandbox.dir().read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let leftover = names.find(|name| name.to_string_lossy().starts_with(".moot-"));
    require(leftover.is_none(), || format!("torn patch: {leftover:?} was left behind"))
}
