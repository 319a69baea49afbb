//! Runs every workflow on every case, and reuses the reviews that are already on record.

use std::path::PathBuf;

use indexmap::IndexMap;

use super::files::{read_json, save};
use super::matching::{Judge, Matcher};
use super::pending::{Pending, PendingFile};
use super::record::{Finding, Review};
use super::runner::{FinishedRun, Halt, Runner, fingerprint};
use super::suite::{Case, Suite};
use crate::external::workspace::STAGED_RANGE;
use crate::language::expr::{Type, Value, value};
use crate::runtime::app::{Error, Session, Shard};
use crate::runtime::report::inert_json;
use crate::util::digest::Digest;

pub struct Evaluation<'a> {
    pub suite: &'a Suite,
    /// The workflows by name. Each review runs a copy of the session.
    pub candidates: IndexMap<String, Session>,
    pub matcher: Matcher,
    pub repeats: u32,
    pub shard: Shard,
    /// The folder of the records, each named by a hash of all its inputs.
    pub records: PathBuf,
    pub retries_failed: bool,
}

impl Evaluation<'_> {
    pub fn len(&self) -> usize {
        self.candidates.len() * self.cases_with_repeats().count()
    }

    /// This shard's cases, once for each repeat.
    fn cases_with_repeats(&self) -> impl Iterator<Item = (u32, &Case)> {
        let all = (1..=self.repeats).flat_map(|repeat| self.suite.cases.iter().map(move |case| (repeat, case)));
        all.enumerate().filter(|(position, _)| self.shard.has(*position)).map(|(_, turn)| turn)
    }

    /// Calls `done` with each review once it is matched. All workflows finish one case before any starts the next, so that an
    /// evaluation that is cut short still compares like with like.
    pub fn run(&self, runner: &mut Runner, mut done: impl FnMut(Review)) -> Result<(), Halt> {
        // A judge's task and a score both reveal labels, so the host sees neither until it has finished all reviews.
        let mut sessions = self.candidates.values().chain(self.matcher.judge.as_ref().map(|Judge(session)| session));
        let matches_last = sessions.any(|session| session.config.models.has_host());
        let mut unmatched = Vec::new();
        let mut files = Vec::new();
        for (repeat, case) in self.cases_with_repeats() {
            for workflow in self.candidates.keys() {
                let outcome = self.review(runner, workflow, case, repeat).and_then(|(file, review)| {
                    files.push((file, review.clone()));
                    unmatched.extend(review.map(|review| (review, case)));
                    if matches_last { Ok(()) } else { self.match_all(runner, &mut unmatched, &mut done) }
                });
                if runner.is_interrupted() {
                    return Err(Halt::Interrupted);
                }
                outcome?;
            }
        }
        if runner.tasks.is_empty() {
            self.match_all(runner, &mut unmatched, &mut done)?;
        }
        if runner.tasks.is_empty() {
            files.iter().for_each(|(file, _)| file.remove());
            return Ok(());
        }
        // Finished reviews are marked as done. Otherwise --no-cache and --retry-failed would redo them on every command.
        for (file, review) in &files {
            review.iter().try_for_each(|review| file.finish(review))?;
        }
        Err(Halt::Waiting)
    }

    fn match_all(
        &self,
        runner: &mut Runner,
        reviews: &mut Vec<(Review, &Case)>,
        done: &mut impl FnMut(Review),
    ) -> Result<(), Halt> {
        for (review, case) in reviews.drain(..) {
            self.matcher.matched(runner, review, case)?.into_iter().for_each(&mut *done);
        }
        Ok(())
    }

    /// The review is `None` while its run waits for the host.
    fn review(
        &self,
        runner: &mut Runner,
        workflow: &str,
        case: &Case,
        repeat: u32,
    ) -> Result<(PendingFile, Option<Review>), Halt> {
        let mut session = self.candidates[workflow].clone();
        let key = Digest::of([fingerprint(&session), self.suite.digest(case), repeat.to_string()]);
        let file = self.records.join(format!("{key}.json"));
        let pending = runner.pending_file(&key);
        let is_reusable = |review: &Review| !(session.options.no_cache || self.retries_failed && !review.is_complete());
        let earlier = match pending.read() {
            Some(Pending::Done(review)) => Some(review),
            Some(Pending::Waiting(_)) => None,
            None => read_json::<Review>(&file).ok().filter(is_reusable),
        };
        if let Some(review) = earlier {
            return Ok((pending, Some(Review { workflow: workflow.into(), case: case.name.clone(), ..review })));
        }
        let checkout = |runner: &Runner, session: &Session| {
            runner.checkout(self.suite, case, session).map_err(|error| match error {
                Error::Usage { message, hint } => Error::usage(format!("the case `{}`: {message}", case.name), hint),
                error => error,
            })
        };
        set_target(&mut session);
        let Some(ran) = runner.advance(session, repeat, &pending, checkout)? else { return Ok((pending, None)) };
        let review = review_of_run(workflow, &case.name, repeat, ran);
        // A failure before any answer, as with a wrong key, is not saved, since trying again costs nothing.
        if review.failure.is_none() || review.price.tokens > 0 {
            save(&file, inert_json(&review).as_bytes())?;
        }
        if pending.exists() {
            pending.finish(&review)?;
        }
        Ok((pending, Some(review)))
    }
}

/// The case's change is the checkout's branch. If the workflow's `target` defaults to something else, this sets it.
fn set_target(session: &mut Session) {
    let target = session.command().parameters.iter().find(|parameter| parameter.key == "target");
    let Some(is_list) = target.map(|target| matches!(target.ty.required(), Type::List(_))) else { return };
    let invocation = &mut session.invocation;
    if !invocation.typed.contains("target") && value::field(&invocation.args, "target").as_str() != Some("branch") {
        let range = Value::from(STAGED_RANGE);
        invocation.args = value::with(&invocation.args, [("target", if is_list { vec![range].into() } else { range })]);
    }
}

fn review_of_run(workflow: &str, case: &str, repeat: u32, run: FinishedRun) -> Review {
    let FinishedRun { report, price, observer } = run;
    let failure = match (&report.error, report.result["findings"].is_array()) {
        (Some(problem), _) => Some(problem.message.clone()),
        (None, true) => None,
        (None, false) => {
            let last = report.output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it printed nothing");
            Some(format!("it ended without a list of findings: {last}"))
        }
    };
    let findings: Vec<_> = report.findings.iter().filter(|_| failure.is_none()).map(Finding::new).collect();
    Review {
        workflow: workflow.into(),
        case: case.into(),
        repeat,
        run: report.run,
        is_estimated: report.usage.estimated,
        models: report.usage.models.into_iter().collect(),
        is_partial: failure.is_none() && !report.gaps.is_empty(),
        parts: if failure.is_none() { observer.parts(&report.fates.unwrap_or_default()) } else { Vec::new() },
        failure,
        price,
        findings,
        defects: 0,
    }
}
