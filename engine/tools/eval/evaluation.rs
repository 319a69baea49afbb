//! Has every workflow review every case, apart from the reviews that are on record.

use std::path::PathBuf;

use super::bench::{Bench, Ran};
use super::pending::{Pending, PendingFile};
use super::record::{Finding, Review};
use super::suite::{Case, Suite, json};
use super::{Judge, Matcher, save};
use crate::external::model;
use crate::external::workspace::STAGED_RANGE;
use crate::language::expr::{Type, Value, value};
use crate::runtime::app::{Error, Session, Shard};
use crate::runtime::report::inert_json;
use crate::util::digest::Digest;

/// Why an evaluation ended before its last review.
pub enum Halt {
    Interrupted,
    Budget,
    /// For the host, whose tasks the bench has.
    Waiting,
    Refused(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

/// A workflow with its arguments.
pub struct Entrant<'a> {
    pub name: String,
    /// Gives a new session of it each time.
    pub launch: Box<dyn Fn() -> Result<Session, Error> + 'a>,
}

pub struct Evaluation<'a> {
    pub suite: &'a Suite,
    pub entrants: Vec<Entrant<'a>>,
    pub matcher: Matcher<'a>,
    pub repeats: u32,
    pub shard: Shard,
    /// The folder of the records, each named by a hash of all that made it.
    pub records: PathBuf,
    /// The folder of what waits for the host.
    pub pending: PathBuf,
    pub retries_failed: bool,
}

impl Evaluation<'_> {
    pub fn len(&self) -> usize {
        self.entrants.len() * self.turns().count()
    }

    /// Each case that this job has, with its repeat.
    fn turns(&self) -> impl Iterator<Item = (u32, &Case)> {
        let all = (1..=self.repeats).flat_map(|repeat| self.suite.cases.iter().map(move |case| (repeat, case)));
        all.enumerate().filter(|(position, _)| self.shard.has(*position)).map(|(_, turn)| turn)
    }

    /// Hands over each review once it is matched. All workflows finish one case before any starts the next, so that an
    /// evaluation that is cut short still compares like with like.
    pub fn run(&self, bench: &mut Bench, mut done: impl FnMut(Review)) -> Result<(), Halt> {
        // A judge's task shows a label, and so does a score. The host gets neither while it has a review to do.
        let launches = self.entrants.iter().chain(self.matcher.judge.as_ref().map(Judge::workflow));
        let matches_last =
            launches.filter_map(|it| (it.launch)().ok()).any(|session| model::has_host(&session.config.models));
        let mut unmatched = Vec::new();
        let mut files = Vec::new();
        for (repeat, case) in self.turns() {
            for entrant in &self.entrants {
                let outcome = self.review(bench, entrant, case, repeat).and_then(|(file, review)| {
                    files.push((file, review.clone()));
                    unmatched.extend(review.map(|review| (review, case)));
                    if matches_last { Ok(()) } else { self.match_all(bench, &mut unmatched, &mut done) }
                });
                if bench.is_interrupted() {
                    return Err(Halt::Interrupted);
                }
                outcome?;
            }
        }
        if bench.tasks.is_empty() {
            self.match_all(bench, &mut unmatched, &mut done)?;
        }
        if bench.tasks.is_empty() {
            files.iter().for_each(|(file, _)| file.remove());
            return Ok(());
        }
        // Or --no-cache and --retry-failed would start them again with every command.
        for (file, review) in &files {
            review.iter().try_for_each(|review| file.finish(review))?;
        }
        Err(Halt::Waiting)
    }

    fn match_all(
        &self,
        bench: &mut Bench,
        reviews: &mut Vec<(Review, &Case)>,
        done: &mut impl FnMut(Review),
    ) -> Result<(), Halt> {
        for (review, case) in reviews.drain(..) {
            self.matcher.matched(bench, review, case, &self.pending)?.into_iter().for_each(&mut *done);
        }
        Ok(())
    }

    /// There is no review while its run waits for the host.
    fn review(
        &self,
        bench: &mut Bench,
        entrant: &Entrant,
        case: &Case,
        repeat: u32,
    ) -> Result<(PendingFile, Option<Review>), Halt> {
        let mut session = (entrant.launch)()?;
        let key = Digest::of([fingerprint(&session), self.suite.digest(case), repeat.to_string()]);
        let file = self.records.join(format!("{key}.json"));
        let pending = PendingFile::new(&self.pending, &key);
        let stands = |review: &Review| !(session.terms.no_cache || self.retries_failed && !review.is_whole());
        let earlier = match pending.read() {
            Some(Pending::Done(review)) => Some(review),
            Some(Pending::Waiting(_)) => None,
            None => json::<Review>(&file).ok().filter(stands),
        };
        if let Some(review) = earlier {
            return Ok((pending, Some(Review { workflow: entrant.name.clone(), case: case.name.clone(), ..review })));
        }
        let checkout = |bench: &Bench, session: &Session| {
            bench.checkout(self.suite, case, session).map_err(|error| match error {
                Error::Usage { message, hint } => Error::usage(format!("the case `{}`: {message}", case.name), hint),
                error => error,
            })
        };
        aim(&mut session);
        let Some(ran) = bench.advance(session, repeat, &pending, checkout)? else { return Ok((pending, None)) };
        let review = Review::new(&entrant.name, &case.name, repeat, ran);
        // A failure before any answer, as with a wrong key, costs nothing to try again.
        if review.failure.is_none() || review.price.tokens > 0 {
            save(&file, inert_json(&review).as_bytes())?;
        }
        if pending.exists() {
            pending.finish(&review)?;
        }
        Ok((pending, Some(review)))
    }
}

/// A hash of all that decides how a session reviews.
pub(super) fn fingerprint(session: &Session) -> String {
    let Session { program, invocation, config, terms, .. } = session;
    let settings = (invocation.command, &invocation.typed, model::pin(config), &terms.answers, terms.limits);
    let mut digest = Digest::default();
    digest.add(env!("CARGO_PKG_VERSION")).add(inert_json(&settings)).add(value::digest(&invocation.args));
    program.sources.iter().for_each(|source| _ = digest.add(&*source.text));
    digest.hex()
}

/// The checkout's branch is the change. A workflow whose `target` would default to anything else is given it.
fn aim(session: &mut Session) {
    let target = session.command().parameters.iter().find(|parameter| parameter.key == "target");
    let Some(is_list) = target.map(|target| matches!(target.ty.required(), Type::List(_))) else { return };
    let invocation = &mut session.invocation;
    if !invocation.typed.contains("target") && value::field(&invocation.args, "target").as_str() != Some("branch") {
        let range = Value::from(STAGED_RANGE);
        invocation.args = value::with(&invocation.args, [("target", if is_list { vec![range].into() } else { range })]);
    }
}

impl Review {
    fn new(workflow: &str, case: &str, repeat: u32, Ran { report, price, observer }: Ran) -> Self {
        let failure = match (&report.error, report.result["findings"].is_array()) {
            (Some(problem), _) => Some(problem.message.clone()),
            (None, true) => None,
            (None, false) => {
                let last = report.output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it printed nothing");
                Some(format!("it ended without a list of findings: {last}"))
            }
        };
        let findings: Vec<_> = report.findings.iter().filter(|_| failure.is_none()).map(Finding::new).collect();
        Self {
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

    fn is_whole(&self) -> bool {
        self.failure.is_none() && !self.is_partial
    }
}
