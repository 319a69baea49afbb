//! The `history.*` actions: a review that goes on from the last one. `std/history.kdl` puts them to use.

use std::path::Path;
use std::sync::Arc;

use minijinja::value::Serde;
use serde::Serialize;
use serde_json::Value as Json;

use super::action::{Action, Step, blocking, usage};
use crate::external::config;
use crate::external::model::{Notice, Notify};
use crate::external::store::Store;
use crate::external::workspace;
use crate::language::compiler::{Effect, Facts};
use crate::language::expr::{Value, record, value};
use crate::review::history::{self, Dismissals, Options, Outcome, Session, State, Status};
use crate::review::{Change, ChangeKind, Finding};
use crate::runtime::exec::Failure;
use crate::util::digest::Digest;

pub struct Recall;
pub struct Finish;
pub struct Find;

record! {
    pub struct RecallInput {
        /// The change as it is now.
        change: Arc<Change>,
        /// The `state` that `history.finish` last gave for this branch or request.
        state: Value,
        /// The `dismissals` that it last gave in this repository.
        dismissals: Value,
        /// Whatever steers the reviewers beside the models, the workflow's files and the change's `instructions`.
        rules: Value,
        /// Read everything, and start without the open findings.
        full: Option<bool>,
        /// Ids to dismiss in this repository.
        dismiss: Option<Vec<String>>,
        /// Ids that a request's comments dismiss.
        dismissed: Option<Vec<String>>,
        /// Ids to show again.
        restore: Option<Vec<String>>,
        /// Ids that are stale whatever has changed.
        recheck: Option<Vec<String>>,
    }

    pub struct Recalled {
        /// The change with only what has to be read.
        news: Arc<Change>,
        /// Whether an earlier reading still counts.
        continued: bool,
        /// The files from which changes were taken away since.
        withdrawn: Vec<Withdrawn>,
        /// The earlier findings that need no judging, at their present places.
        open: Vec<Value>,
        /// The open ones whose code has changed, each with its `earlier_quote`.
        stale: Vec<Value>,
        /// Those that have to be tried again: their jury failed or was put off, or the code that refuted them has changed.
        untried: Vec<Value>,
        /// The dismissed and the refuted ones, which are not to be raised again.
        closed: Vec<Value>,
        /// Those that were fixed earlier, and under `full` those that were open. One that is raised again keeps its id.
        forgotten: Vec<Value>,
        /// What the code around each finding is now.
        bases: Vec<Basis>,
        /// For `history.finish`.
        session: Value,
    }

    pub struct Basis {
        /// The finding's.
        id: String,
        /// It changes when the finding's lines do, or the definition around them.
        hash: String,
    }

    pub struct FindInput {
        /// As a report shows it.
        id: String,
        /// The `state` that `history.finish` last gave for a branch or request.
        state: Value,
    }

    pub struct Withdrawn {
        /// The file.
        path: String,
        /// Whether it is gone. Otherwise some or all of it is as in the base again.
        deleted: bool,
    }

    pub struct FinishInput {
        /// The change that `history.recall` was given.
        change: Arc<Change>,
        /// What it gave as `session`.
        session: Value,
        /// The stale findings that a recheck left open, with their `votes`.
        standing: Option<Vec<Value>>,
        /// Those that it found fixed.
        fixed: Option<Vec<Value>>,
        /// All that reviewers raised, repeats included.
        raised: Option<Vec<Value>>,
        /// The pairs that a model found the same, as for `merge`.
        same: Option<Vec<Value>>,
        /// The new findings that stand.
        kept: Option<Vec<Value>>,
        /// The new findings that were refuted.
        refuted: Option<Vec<Value>>,
        /// Open findings that a jury has refuted after a reply. They stay so until code that they rest on changes.
        withdrawn: Option<Vec<Value>>,
        /// Whether a part of the reading failed. Then nothing counts as read.
        partial: bool,
        /// The paths that nobody read.
        unread: Option<Vec<String>>,
    }

    pub struct Finished {
        /// Every open finding. Those of an earlier review have `earlier=true`.
        open: Vec<Value>,
        /// Those that this review closed as fixed.
        fixed: Vec<Value>,
        /// Those raised in it that a jury has refuted, now or before.
        refuted: Vec<Value>,
        /// Those that a dismissal hides.
        dismissed: Vec<Value>,
        /// Those that were open before a full review, and that it did not raise.
        forgotten: Vec<Value>,
        /// All that are not open, each with a `fate`: `fixed`, `refuted`, `dismissed`, `dropped` by a full review, or `dormant`.
        closed: Vec<Value>,
        /// To keep for this branch or request.
        state: Value,
        /// To keep for the repository; `none` if they have not changed.
        dismissals: Value,
        /// The ids that were given and that name no finding.
        unknown: Vec<String>,
    }
}

impl Action for Recall {
    const NAME: &str = "history.recall";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { is_derived: true, ..Facts::DEFAULT };
    const ABOUT: &str = "Holds the last review against a change: what is new, and where its findings stand now.";
    type Input = RecallInput;
    type Output = Recalled;

    async fn run(input: RecallInput, step: &mut Step<'_>) -> Result<Recalled, Failure> {
        let notify = &step.context.notify;
        let state = or_empty(State::read(value::to_json(&input.state)), "the memory of the last review", notify);
        let dismissals = or_empty(Dismissals::read(value::to_json(&input.dismissals)), "the dismissals", notify);
        let setup = step.services.setup.as_ref().map(|setup| Digest::of([setup, &value::digest(&input.rules)]));
        let secrets = step.services.forges.secrets.clone();
        let home = config::home(&step.services.config.env);
        let change = input.change.clone();
        let recalled = blocking(move || {
            let reported = |id: &str| reported(home.as_deref(), id);
            let options = Options {
                setup,
                is_same_work: is_same_work(&state, &input.change),
                is_full: input.full == Some(true),
                dismiss: input.dismiss.unwrap_or_default(),
                restore: input.restore.unwrap_or_default(),
                recheck: input.recheck.unwrap_or_default(),
                dismissed_there: input.dismissed.unwrap_or_default(),
                reported: &reported,
            };
            Ok(history::recall(&input.change, &secrets, state, dismissals, options)?)
        })
        .await?;

        recalled.unread.iter().for_each(|error| step.unread(format!("an earlier finding was not followed: {error}")));
        let having = |statuses: &[Status]| values(recalled.session.having(statuses));
        let withdrawn = recalled.withdrawn.into_iter().map(|it| Withdrawn { path: it.path, deleted: it.is_deleted });
        Ok(Recalled {
            news: Arc::new(change.remembering(recalled.news, |_| true)),
            continued: recalled.is_continued,
            withdrawn: withdrawn.collect(),
            open: having(&[Status::Open]),
            stale: having(&[Status::Stale]),
            untried: having(&[Status::Untried]),
            closed: having(&[Status::Dismissed, Status::DismissedElsewhere, Status::Refuted]),
            forgotten: having(&[Status::Forgotten, Status::Guarded]),
            bases: recalled.session.bases().map(|(id, hash)| Basis { id: id.into(), hash: hash.into() }).collect(),
            session: plain(&recalled.session),
        })
    }
}

impl Action for Finish {
    const NAME: &str = "history.finish";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { is_derived: true, ..Facts::DEFAULT };
    const ABOUT: &str = "Gives each old and new finding its id and its fate, and makes the state for the next review.";
    type Input = FinishInput;
    type Output = Finished;

    async fn run(input: FinishInput, step: &mut Step<'_>) -> Result<Finished, Failure> {
        let session: Session = serde_json::from_value(value::to_json(&input.session))
            .map_err(|_| usage("history.finish: `session` is not what `history.recall` gave"))?;
        let json = |list: Option<Vec<Value>>| list.iter().flatten().map(value::to_json).collect::<Vec<Json>>();
        let pair = |pair: Json| (Finding::read(&pair["first"]), Finding::read(&pair["second"]));
        let outcome = Outcome {
            standing: json(input.standing),
            fixed: json(input.fixed),
            raised: json(input.raised),
            same: json(input.same).into_iter().map(pair).collect(),
            kept: json(input.kept),
            refuted: json(input.refuted),
            withdrawn: json(input.withdrawn),
            unread: (!input.partial).then(|| input.unread.unwrap_or_default()),
        };
        let secrets = step.services.forges.secrets.clone();
        let finished = blocking(move || Ok(session.finish(&input.change, &secrets, outcome)?)).await?;
        for id in &finished.spared {
            let warning = format!(
                "{id} is not dismissed, since it is an error that was not shown here before: read it, and dismiss it again"
            );
            (step.context.notify)(Notice::Warning(warning));
        }
        Ok(Finished {
            open: values(finished.open),
            fixed: values(finished.fixed),
            refuted: values(finished.refuted),
            dismissed: values(finished.dismissed),
            forgotten: values(finished.forgotten),
            closed: values(finished.closed),
            state: plain(&finished.state),
            dismissals: plain(&finished.dismissals),
            unknown: finished.unknown,
        })
    }
}

impl Action for Find {
    const NAME: &str = "history.find";
    const EFFECT: Effect = Effect::Read;
    const ABOUT: &str = "The finding with an id, from a history or else from a report on this machine; or `none`.";
    type Input = FindInput;
    type Output = Value;

    async fn run(input: FindInput, step: &mut Step<'_>) -> Result<Value, Failure> {
        let state = State::read(value::to_json(&input.state));
        let state = or_empty(state, "the memory of the last review", &step.context.notify);
        let home = config::home(&step.services.config.env);
        blocking(move || {
            let found = state.finding(&input.id).cloned().or_else(|| reported(home.as_deref(), &input.id));
            Ok(plain(&found))
        })
        .await
    }
}

fn reported(home: Option<&Path>, id: &str) -> Option<Json> {
    Store::open(home?).ok()?.reported_finding(id).ok()?
}

/// A branch's name may be used again for other work, and every detached checkout is called `HEAD`.
fn is_same_work(state: &State, change: &Change) -> bool {
    let Some(last) = state.head.as_deref().filter(|_| change.kind != ChangeKind::Pull) else { return true };
    change.head.name != "HEAD" && state.shares_a_file_with(&change.paths()) || workspace::descends_from(change, last)
}

fn or_empty<T: Default>(read: Result<T, String>, what: &str, notify: &Notify) -> T {
    read.unwrap_or_else(|why| {
        notify(Notice::Warning(format!("going on without {what}: {why}")));
        T::default()
    })
}

fn plain(data: &impl Serialize) -> Value {
    Serde(data).into()
}

fn values(findings: Vec<Json>) -> Vec<Value> {
    findings.iter().map(plain).collect()
}
