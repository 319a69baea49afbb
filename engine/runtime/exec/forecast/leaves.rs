//! Forecasts `action` and `confirm` steps.

use super::outcome::{EffectForecast, QuestionForecast};
use super::position::Position;
use super::scope::Scope;
use super::state::State;
use crate::language::compiler::program::{Action, Confirm, Expr, Reply};
use crate::language::compiler::{Effect, Needs};
use crate::language::expr::{Count, Guess, Segment, Value, value};
use crate::runtime::exec::confirm::{self, yielded};
use crate::runtime::exec::context::StepContext;
use crate::runtime::exec::{ActionCall, Answer, EarlyExit, Form, Question, RUN_COMMANDS, Result, action, ask};

pub async fn action(state: &mut State, action: &Action, scope: &Scope<'_>, position: &Position) -> Result<Guess> {
    let name = position.location.path.name();
    let signature = &action.signature;
    let known = |(key, expr): &(String, Expr)| Some((key.clone(), scope.constant(expr)?));
    let inputs: Option<Vec<_>> = action.inputs.iter().map(known).collect();
    if let Some(inputs) = inputs.filter(|inputs| signature.effect == Effect::Read && !is_stale(state, action, inputs)) {
        let ctx = scope.ctx.at(&position.location);
        return read(state, &Action { signature: signature.clone(), inputs }, name, ctx).await;
    }
    // The checks below only ask whether an input is true, so each input is replaced with whether it certainly is.
    let is_set = |(key, expr): &(String, Expr)| (key.clone(), Value::from(scope.guess(expr).truth() == Some(true)));
    let call = ActionCall::new(signature.clone(), value::record(action.inputs.iter().map(is_set)));
    if call.needs_trust() && std::mem::take(&mut state.is_untrusted) {
        permission(state, "Let a workflow that may be someone else's act with your rights?", scope, position).await;
    }
    if signature.effect == Effect::Run && !call.assumes_permission() && std::mem::take(&mut state.is_foreign) {
        permission(state, "Run commands on a change that may be someone else's?", scope, position).await;
    }
    if signature.effect > Effect::Read {
        state.found.effects.push(EffectForecast {
            step: position.location.path.clone(),
            action: signature.name,
            effect: signature.effect,
            times: state.times_reached(position),
        });
    }
    state.widest_effect = state.widest_effect.max(signature.effect);
    state.gaps += 1;
    Ok(Guess::of_type(&signature.output, name))
}

/// Really performs an action that only reads, and whose inputs are all constants.
async fn read(state: &mut State, action: &Action, name: &str, ctx: StepContext<'_>) -> Result<Guess> {
    let gaps = ctx.run.output.gaps().len();
    let found = match action::run(ctx, action, None).await {
        // A forecast that is made during a run sees only what the run has already read.
        Err(EarlyExit::Deferred) => {
            state.gaps += 1;
            return Ok(Guess::of_type(&action.signature.output, name));
        }
        found => found?,
    };
    state.gaps += ctx.run.output.gaps().len() - gaps;
    state.is_foreign |= value::as_change(&found).is_some_and(|change| change.is_foreign());
    Ok(Guess::Known(found))
}

/// Records a question for permission, which the engine asks by itself.
async fn permission(state: &mut State, ask: &str, scope: &Scope<'_>, position: &Position) {
    let form = Form::YesOrNo { yes: "Yes".into(), no: "No".into() };
    let answer = ask::ask(scope.ctx, &Question::new(RUN_COMMANDS, ask.into(), form), false).await.ok();
    let times = state.times_reached(position).capped(1);
    let answer = answer.map(|answer| answer == Answer::Yes);
    state.found.questions.push(QuestionForecast { step: RUN_COMMANDS.into(), ask: ask.into(), times, answer });
}

/// Whether an earlier effect may change what the action reads. A change that is already loaded stays as it is.
fn is_stale(state: &State, action: &Action, inputs: &[(String, Expr)]) -> bool {
    let has_change = inputs.iter().any(|(_, input)| input.as_constant().and_then(value::as_change).is_some());
    match action.signature.facts.needs {
        needs if needs.is_of_forge() => state.widest_effect == Effect::Publish,
        needs => state.widest_effect > Effect::Read && (needs == Needs::WorkingTree || !has_change),
    }
}

pub async fn confirm(state: &mut State, confirm: &Confirm, scope: &Scope<'_>, position: &Position) -> Result<Guess> {
    let name = position.location.path.name();
    // The executor is given a copy of the step that holds only constants.
    let mut is_exact = true;
    let mut or_none = |expr: &Expr| {
        let known = scope.constant(expr);
        is_exact &= known.is_some();
        known.unwrap_or_else(|| Expr::constant(Value::from(()), expr.span.clone()))
    };
    let (reply, unanswered) = match &confirm.reply {
        Reply::YesOrNo => (Reply::YesOrNo, Guess::Scalar(name.into())),
        Reply::Text => (Reply::Text, Guess::Scalar(name.into())),
        Reply::One(from) => (Reply::One(or_none(from)), Segment::merged(&scope.guess(from).segments()).item.or_none()),
        Reply::Many(from) => {
            let items = scope.guess(from).segments().into_iter();
            (Reply::Many(or_none(from)), Guess::list(items.map(|segment| segment.times(Count::MAYBE))))
        }
    };
    let preset = confirm.preset.as_ref().map(&mut or_none);
    let [yes, no, assume] = [&confirm.yes, &confirm.no, &confirm.assume].map(|expr| scope.constant(expr.as_ref()?));
    let preview = |ask: &Expr| Expr::constant(value::to_text(&scope.preview(ask)).into(), ask.span.clone());
    let ask = confirm.ask.as_ref().map(preview);
    let consent = confirm.consent.clone();
    let constant = Confirm { ask, yes, no, assume, consent, preset, reply, body: 0..0, ..*confirm };

    let ctx = scope.ctx.at(&position.location);
    let (question, items) = confirm::question(ctx, &constant, name)?;
    let answer = match confirm::show_and_ask(ctx, &constant, &question).await {
        Err(early_exit @ EarlyExit::Failed { .. }) if is_exact => return Err(early_exit),
        answer => answer.ok(),
    };
    let step = position.location.path.clone();
    let times = state.times_reached(position);
    let is_yes = answer.as_ref().map(|answer| *answer != Answer::No);
    state.found.questions.push(QuestionForecast { step, ask: question.ask, times, answer: is_yes });
    let answer = answer.filter(|answer| is_exact || *answer == Answer::No);
    Ok(answer.map_or(unanswered, |answer| Guess::Known(yielded(&question.form, answer, &items))))
}
