//! The `history.*` actions, with which a review continues from the previous one. `std/history.kdl` uses them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use minijinja::value::Serde;
use serde::Serialize;
use serde_json::Value as Json;

use super::action::{Action, Step, usage};
use crate::external::config;
use crate::external::store::Store;
use crate::external::workspace;
use crate::language::compiler::{Effect, Facts};
use crate::language::expr::{Value, record, value};
use crate::review::history::{self, Dismissals, Options, Outcome, Session, State, Status};
use crate::review::{Change, ChangeKind, Finding};
use crate::runtime::exec::Failure;
use crate::util::blocking::blocking;
use crate::util::digest::Digest;

/// Stored reports cover all repositories, so a shorter start of an id could match one of their findings by accident.
const MIN_STORED_PREFIX: usize = 4;

record! {
    pub struct Recall {
        /// The current change.
        change: Arc<Change>,
        /// The last `state` from `history.finish` for this branch or request.
        state: Value,
        /// The last `dismissals` from `history.finish` in this repository.
        dismissals: Value,
        /// Anything that steers the reviewers besides the models, the workflow's files and the change's `instructions`.
        rules: Value,
        /// Read everything, and start without the open findings.
        full: Option<bool>,
        /// Dismiss these ids in this repository.
        dismiss: Option<Vec<String>>,
        /// The ids that a request's comments dismiss.
        dismissed: Option<Vec<String>>,
        /// Show these ids again.
        restore: Option<Vec<String>>,
        /// Treat these ids as stale, whatever has changed.
        recheck: Option<Vec<String>>,
    }

    pub struct RecallOutput {
        /// The part of the change that must be read.
        news: Arc<Change>,
        /// Whether the earlier review still counts.
        continued: bool,
        /// The files whose changes were taken back since then.
        withdrawn: Vec<Withdrawn>,
        /// Earlier findings that need no judging, at their current places.
        open: Vec<Value>,
        /// Open findings whose code has changed, each with its `earlier_quote`.
        stale: Vec<Value>,
        /// Findings to try again, because their jury failed or was put off, or the code that refuted them has changed.
        untried: Vec<Value>,
        /// Dismissed and refuted findings, which must not be raised again.
        closed: Vec<Value>,
        /// Findings fixed earlier, and with `full` the open ones. One that is raised again keeps its id.
        forgotten: Vec<Value>,
        /// The current code around each finding.
        bases: Vec<Basis>,
        /// Pass this to `history.finish`.
        session: Value,
    }

    pub struct Basis {
        /// The finding's id.
        id: String,
        /// A hash of the finding's lines and the definition around them.
        hash: String,
    }

    pub struct Find {
        /// The id that a report shows.
        id: String,
        /// The last `state` from `history.finish` for a branch or request.
        state: Value,
    }

    pub struct Withdrawn {
        /// The file's path.
        path: String,
        /// Whether the file is gone. Otherwise all or part of it matches the base again.
        deleted: bool,
    }

    pub struct Finish {
        /// The change that `history.recall` was given.
        change: Arc<Change>,
        /// The `session` from `history.recall`.
        session: Value,
        /// Stale findings that a recheck left open, with their `votes`.
        standing: Option<Vec<Value>>,
        /// Stale findings that a recheck found fixed.
        fixed: Option<Vec<Value>>,
        /// Everything that reviewers raised, including repeats.
        raised: Option<Vec<Value>>,
        /// Pairs that a model found to be the same, as for `merge`.
        same: Option<Vec<Value>>,
        /// New findings that were upheld.
        kept: Option<Vec<Value>>,
        /// New findings that were refuted.
        refuted: Option<Vec<Value>>,
        /// Open findings that a jury refuted after a reply. They stay refuted until the code that they rest on changes.
        withdrawn: Option<Vec<Value>>,
        /// Whether part of the review failed. If so, nothing counts as read.
        partial: bool,
        /// The paths that nobody read.
        unread: Option<Vec<String>>,
    }

    pub struct FinishOutput {
        /// Every open finding. Those from an earlier review have `earlier=true`.
        open: Vec<Value>,
        /// Findings that this review closed as fixed.
        fixed: Vec<Value>,
        /// Findings raised in this review that a jury refuted, now or earlier.
        refuted: Vec<Value>,
        /// Findings that a dismissal hides.
        dismissed: Vec<Value>,
        /// Findings that were open before a full review, which did not raise them.
        forgotten: Vec<Value>,
        /// All findings that are not open. Each has a `fate`: `fixed`, `refuted`, `dismissed`, `dropped` (by a full
        /// review) or `dormant`.
        closed: Vec<Value>,
        /// Keep this for the branch or request.
        state: Value,
        /// Keep this for the repository. It is `none` if unchanged.
        dismissals: Value,
        /// The given ids that name no finding.
        unknown: Vec<String>,
    }
}

impl Action for Recall {
    const NAME: &str = "history.recall";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { is_derived: true, ..Facts::DEFAULT };
    const ABOUT: &str = "Compares a change with the last review: what is new, and where the earlier findings stand.";
    type Output = RecallOutput;

    async fn run(self, step: &mut Step<'_>) -> Result<RecallOutput, Failure> {
        let state = or_empty(State::read(value::to_json(&self.state)), "the memory of the last review", step);
        let dismissals = or_empty(Dismissals::read(value::to_json(&self.dismissals)), "the dismissals", step);
        let setup = step.services.setup.as_ref().map(|setup| Digest::of([setup, &value::digest(&self.rules)]));
        let secrets = step.services.secrets().clone();
        let home = config::home(&step.services.config.env);
        let change = self.change.clone();
        let recalled = blocking::<_, Failure>(move || {
            let reported = |id: &str| reported(home.as_deref(), id);
            let known: Vec<&str> = state.ids().chain(dismissals.ids()).collect();
            let whole_ids = |given: Option<Vec<String>>| -> Result<Vec<String>, Failure> {
                given.iter().flatten().map(|given| whole_id(given, &known, home.as_deref())).collect()
            };
            let options = Options {
                setup,
                is_same_work: is_same_work(&state, &self.change),
                is_full: self.full == Some(true),
                dismiss: whole_ids(self.dismiss)?,
                restore: whole_ids(self.restore)?,
                recheck: whole_ids(self.recheck)?,
                dismissed_there: self.dismissed.unwrap_or_default(),
                reported: &reported,
            };
            Ok(history::recall(&self.change, &secrets, state, dismissals, options)?)
        })
        .await?;

        recalled.unread.iter().for_each(|error| step.unread(format!("an earlier finding was not followed: {error}")));
        let having = |statuses: &[Status]| values(recalled.session.having(statuses));
        let withdrawn = recalled.withdrawn.into_iter().map(|it| Withdrawn { path: it.path, deleted: it.is_deleted });
        Ok(RecallOutput {
            news: Arc::new(change.remembering(recalled.news, |_| true)),
            continued: recalled.is_continued,
            withdrawn: withdrawn.collect(),
            open: having(&[Status::Open]),
            stale: having(&[Status::Stale]),
            untried: having(&[Status::Untried]),
            closed: having(&[Status::Dismissed, Status::DismissedElsewhere, Status::Refuted]),
            forgotten: having(&[Status::Forgotten, Status::Guarded]),
            bases: recalled.session.bases().map(|(id, hash)| Basis { id: id.into(), hash: hash.into() }).collect(),
            session: to_value(&recalled.session),
        })
    }
}

impl Action for Finish {
    const NAME: &str = "history.finish";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { is_derived: true, ..Facts::DEFAULT };
    const ABOUT: &str = "Gives each old and new finding its id and fate, and makes the state for the next review.";
    type Output = FinishOutput;

    async fn run(self, step: &mut Step<'_>) -> Result<FinishOutput, Failure> {
        let session: Session = serde_json::from_value(value::to_json(&self.session))
            .map_err(|_| usage("history.finish: `session` is not what `history.recall` gave"))?;
        let json = |list: Option<Vec<Value>>| list.iter().flatten().map(value::to_json).collect::<Vec<Json>>();
        let pair = |pair: Json| (Finding::read(&pair["first"]), Finding::read(&pair["second"]));
        let outcome = Outcome {
            standing: json(self.standing),
            fixed: json(self.fixed),
            raised: json(self.raised),
            same: json(self.same).into_iter().map(pair).collect(),
            kept: json(self.kept),
            refuted: json(self.refuted),
            withdrawn: json(self.withdrawn),
            unread: (!self.partial).then(|| self.unread.unwrap_or_default()),
        };
        let secrets = step.services.secrets().clone();
        let finished = blocking::<_, Failure>(move || Ok(session.finish(&self.change, &secrets, outcome)?)).await?;
        for id in &finished.spared {
            step.warn(format!(
                "{id} is not dismissed, since it is an error that was not shown here before: \
                 read it, and dismiss it again"
            ));
        }
        Ok(FinishOutput {
            open: values(finished.open),
            fixed: values(finished.fixed),
            refuted: values(finished.refuted),
            dismissed: values(finished.dismissed),
            forgotten: values(finished.forgotten),
            closed: values(finished.closed),
            state: to_value(&finished.state),
            dismissals: to_value(&finished.dismissals),
            unknown: finished.unknown,
        })
    }
}

impl Action for Find {
    const NAME: &str = "history.find";
    const EFFECT: Effect = Effect::Read;
    const ABOUT: &str = "Finds a finding by id in a history, or else in a report on this machine, or gives `none`.";
    type Output = Value;

    async fn run(self, step: &mut Step<'_>) -> Result<Value, Failure> {
        let state = or_empty(State::read(value::to_json(&self.state)), "the memory of the last review", step);
        let home = config::home(&step.services.config.env);
        blocking(move || {
            let id = whole_id(&self.id, &Vec::from_iter(state.ids()), home.as_deref())?;
            let found = state.finding(&id).cloned().or_else(|| reported(home.as_deref(), &id));
            Ok(to_value(&found))
        })
        .await
    }
}

/// Completes the start of an id from the `known` ids, or else from stored reports. What matches nothing stays as it is.
fn whole_id(given: &str, known: &[&str], home: Option<&Path>) -> Result<String, Failure> {
    let mut matches: BTreeSet<String> = known.iter().filter(|id| id.starts_with(given)).map(|&id| id.into()).collect();
    if matches.is_empty() && given.len() >= MIN_STORED_PREFIX {
        matches.extend(home.and_then(|home| Store::open(home).ok()?.reported_ids(given).ok()).unwrap_or_default());
    }
    if given.is_empty() || matches.contains(given) {
        return Ok(given.into());
    }
    if matches.len() > 1 {
        let message = format!("{given} could mean {}", Vec::from_iter(matches).join(" or "));
        return Err(usage(message).hint("give more of the id"));
    }
    Ok(matches.pop_first().unwrap_or_else(|| given.into()))
}

/// The finding with this id in a stored report.
fn reported(home: Option<&Path>, id: &str) -> Option<Json> {
    Store::open(home?).ok()?.reported_finding(id).ok()?
}

/// Whether the change continues the work that `state` describes. The branch's name is not enough: a name may be reused,
/// and every detached checkout is called `HEAD`.
fn is_same_work(state: &State, change: &Change) -> bool {
    let Some(last) = state.head.as_deref().filter(|_| change.info.kind != ChangeKind::Pull) else { return true };
    change.info.head.name != "HEAD" && state.shares_a_file_with(&change.paths())
        || workspace::descends_from(change, last)
}

fn or_empty<T: Default>(read: Result<T, String>, what: &str, step: &Step) -> T {
    read.unwrap_or_else(|why| {
        step.warn(format!("going on without {what}: {why}"));
        T::default()
    })
}

fn to_value(data: &impl Serialize) -> Value {
    Serde(data).into()
}

fn values(findings: Vec<Json>) -> Vec<Value> {
    findings.iter().map(to_value).collect()
}
