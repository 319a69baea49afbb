//! Forecasts blocks, conditions, calls and loops. A loop's body is walked once for each segment of its list.

use futures_util::future::BoxFuture;
use indexmap::IndexMap;

use super::position::Position;
use super::scope::{Scope, StepGuess};
use super::state::State;
use super::{agents, leaves};
use crate::language::compiler::program::{Block, Carry, Each, Repeat, Step, StepKind};
use crate::language::expr::{Count, Guess, Segment, Value, typical, value};
use crate::runtime::exec::{EarlyExit, Result};
use crate::util::limits::ROUNDS;

/// The values of a loop's carries, by name.
type Carried = IndexMap<String, Guess>;

/// A carry that may contain itself can double in size with each turn, so it becomes unknown after this many.
const MAX_DEEPENING_TURNS: usize = 10;

/// Returns an error if a run that gets to this block is certain to end in it.
pub fn block<'f>(
    state: &'f mut State,
    block: &'f Block,
    scope: &'f mut Scope<'_>,
    position: &'f Position,
) -> BoxFuture<'f, Result<()>> {
    Box::pin(async move {
        for (index, step) in block.steps().enumerate() {
            scope.assumed = std::iter::successors(step.guard, |guard| block.step(guard.step).guard).collect();
            let done = guarded_step(state, step, scope, position).await?;
            if let (StepKind::Break { .. }, Some(done)) = (&step.kind, &done) {
                let first = scope.broken.map_or(index, |(first, _)| first);
                scope.broken = Some((first, done.is_wanted && done.needs.is_none()));
            }
            scope.steps.push(done);
            if scope.broken.is_some_and(|(_, is_certain)| is_certain) {
                break;
            }
        }
        scope.assumed.clear();
        Ok(())
    })
}

/// Applies a step's guard, `when=` and `on-fail=`. Returns `None` if the step is certain to be skipped.
async fn guarded_step(
    state: &mut State,
    step: &Step,
    scope: &Scope<'_>,
    position: &Position,
) -> Result<Option<StepGuess>> {
    let passes = step.guard.map_or(Some(true), |guard| scope.passes(guard));
    if passes == Some(false) {
        return Ok(None);
    }
    scope.ctx.count_step().await?;
    let wanted = scope.holds(step.when.as_ref());
    // A vote that is skipped still yields its items.
    let is_vote = matches!(step.kind, StepKind::Vote(_));
    if wanted == Some(false) && !is_vote {
        return Ok(None);
    }
    let count = Count::given(passes) * Count::given(wanted) * Count::given(scope.broken.is_none().then_some(true));
    let position = position.step(&step.name).times(count);
    let gaps = state.gaps;
    let continues = step.on_fail.as_ref().is_some_and(|it| scope.guess(it).truth() != Some(false));
    let outcome = perform(state, step, scope, &position).await;
    let (value, error) = match outcome.as_ref().err().and_then(EarlyExit::catchable) {
        Some((_, failure)) if continues => {
            state.gaps += 1;
            (Guess::none(), Guess::Known(failure.message.as_str().into()))
        }
        _ => match state.catch_if_optional(outcome, count)? {
            None => (Guess::unknown(&step.name), Guess::none()),
            Some(value) if continues && (state.gaps > gaps || value.known().is_none()) => {
                state.gaps += 1;
                (value.or_none(), Guess::Scalar(format!("errors.{}", step.name).into()))
            }
            Some(value) => (value, Guess::none()),
        },
    };
    let needs = step.guard.filter(|_| passes.is_none());
    let is_wanted = is_vote || wanted.is_some();
    Ok(Some(StepGuess { value, error, may_have_gaps: state.gaps > gaps, needs, is_wanted }))
}

async fn perform(state: &mut State, step: &Step, scope: &Scope<'_>, position: &Position) -> Result<Guess> {
    let name = step.name.as_str();
    Ok(match &step.kind {
        StepKind::Agent(agent) => agents::agent(state, agent, scope, position)?,
        StepKind::Vote(vote) => agents::vote(state, vote, scope, position)?,
        StepKind::Action(action) => leaves::action(state, action, scope, position).await?,
        StepKind::Confirm(confirm) => leaves::confirm(state, confirm, scope, position).await?,
        StepKind::Each(each) => each_loop(state, each, scope, position).await?,
        StepKind::Repeat(repeat) => repeat_loop(state, repeat, scope, position).await?,
        StepKind::Call(call) => {
            let mut inner = Scope::new(scope.ctx, call.inputs.iter().map(|input| scope.guess(input)).collect());
            block(state, &call.body, &mut inner, position).await?;
            inner.yielded(&call.body).item
        }
        StepKind::Gate { cases, otherwise } => {
            let mut open = Vec::new();
            let decided = cases.iter().find(|(value, condition)| {
                let holds = scope.holds(Some(condition));
                open.extend(holds.is_none().then(|| value.clone()));
                holds == Some(true)
            });
            open.push(decided.map_or(otherwise, |(value, _)| value).clone());
            Guess::either(open.into_iter().map(Guess::Known))
        }
        StepKind::Let(expr) | StepKind::When(expr) => scope.guess(expr),
        StepKind::Text(text) => match scope.guess(text) {
            Guess::Known(text) => Guess::Known(value::to_text(&text).into()),
            _ => Guess::Scalar(name.into()),
        },
        StepKind::Result(fields) => Guess::record(fields.iter().map(|(key, expr)| (key.clone(), scope.guess(expr)))),
        StepKind::Print { .. } | StepKind::Break { .. } => Guess::none(),
        StepKind::End(ending, message) => {
            let message = message.as_ref().map(|message| value::to_text(&scope.preview(message)));
            return Err(EarlyExit::Ended(*ending, message.unwrap_or_default()));
        }
    })
}

fn first_carried(carries: &[Carry], scope: &Scope) -> Carried {
    carries.iter().map(|carry| (carry.name.clone(), scope.guess(&carry.first))).collect()
}

async fn each_loop(state: &mut State, each: &Each, scope: &Scope<'_>, position: &Position) -> Result<Guess> {
    let mut carried = first_carried(&each.carries, scope);
    let mut results = Vec::new();
    let mut goes_on = Count::ONCE;
    let mut next_index = Some(0_usize);
    for (Segment { item, mut count, source }, position) in position.items(&scope.guess(&each.list)) {
        let index = next_index.filter(|_| count.max == Some(1));
        next_index = index.filter(|_| count == Count::ONCE).map(|index| index + 1);
        let index = index.map_or_else(|| Guess::Scalar("an index".into()), |index| Guess::Known(index.into()));
        scope.ctx.count_step().await?;
        if each.in_turn && count.max != Some(1) {
            // This walk stands for several turns, and each can see the effects of earlier ones or be cut off by them.
            carried.iter_mut().for_each(|(name, guess)| *guess = Guess::unknown(name));
            state.widest_effect = state.widest_effect.max(each.body.effect());
            count.min = count.min.min(1);
        }
        let locals = [item.clone(), index].into_iter().chain(carried.values().cloned()).collect();
        let mut inner = scope.inner(locals);
        let picked = match inner.holds(each.filter.as_ref()) {
            None => Count::MAYBE.typically(typical::PICKED),
            known => Count::given(known),
        };
        let count = count * goes_on * picked;
        if count == Count::NEVER || each.body.steps().next().is_none() {
            results.push(Segment { item, count, source });
            continue;
        }
        let position = state.enter_loop(&position, count, &source);
        let outcome = block(state, &each.body, &mut inner, &position).await;
        state.catch_if_optional(outcome, count)?;
        let next = inner.results(&each.body, carried.clone());
        carried = if count.min > 0 { next } else { either(carried, next) };
        forget_deep(&mut carried, &each.carries, results.len());
        results.push(Segment { source, ..inner.yielded(&each.body) }.times(count));
        match inner.broken {
            Some((_, true)) if count.min > 0 => break,
            Some(_) => goes_on = Count::MAYBE,
            None => {}
        }
    }
    Ok(Guess::list(results))
}

async fn repeat_loop(state: &mut State, repeat: &Repeat, scope: &Scope<'_>, position: &Position) -> Result<Guess> {
    let max = scope.guess(&repeat.max);
    let limits = max.cases().iter().map(|case| case.known().and_then(Value::as_usize));
    let min_rounds = limits.clone().map(|limit| limit.unwrap_or(1)).min().unwrap_or(1);
    let max_rounds = limits.map(|limit| limit.unwrap_or(usize::MAX)).max().unwrap_or(1).min(ROUNDS.count());

    let mut carried = first_carried(&repeat.carries, scope);
    let mut rounds = Vec::new();
    let mut goes_on = Count::ONCE;
    // The carries after any round that may be the last.
    let mut ends = None;
    // Like `rounds`, but each is counted by whether the loop gets to it.
    let mut reached = Vec::new();
    let gaps_before = state.gaps;
    for round in 1..=max_rounds {
        scope.ctx.count_step().await?;
        let own = [Guess::Known(round.into()), Guess::list(rounds.clone())];
        let mut inner = scope.inner(own.into_iter().chain(carried.values().cloned()).collect());
        let position = Position { location: position.location.turn(round, round), ..*position }.times(goes_on);
        let outcome = block(state, &repeat.body, &mut inner, &position).await;
        if state.catch_if_optional(outcome, goes_on)?.is_none() {
            break;
        }
        carried = inner.results(&repeat.body, carried);
        forget_deep(&mut carried, &repeat.carries, round);
        rounds.push(inner.yielded(&repeat.body));
        reached.push(inner.yielded(&repeat.body).times(goes_on));

        let unset = repeat.result_keys.iter().map(|key| (key.clone(), Guess::none())).collect();
        let results = inner.results(&repeat.body, unset).into_values();
        let locals = [Guess::list(rounds.clone())].into_iter().chain(carried.values().cloned()).chain(results);
        let after = inner.inner(locals.collect());
        let until = repeat.until.as_ref().map_or(Some(false), |until| after.holds(Some(until)));
        // A round with a gap cannot converge.
        let is_last = inner.broken.is_some_and(|(_, sure)| sure) || (until == Some(true) && state.gaps == gaps_before);
        if inner.broken.is_some() || until != Some(false) || round >= min_rounds {
            ends = Some(ends.map_or_else(|| carried.clone(), |ends| either(ends, carried.clone())));
            goes_on = goes_on * Count::MAYBE;
        }
        if is_last {
            break;
        }
    }
    let rounds = Guess::list(reached);
    let name = position.location.path.name();
    let unknown =
        ["count", "converged", "reason"].map(|key| (key.into(), Guess::Scalar(format!("{name}.{key}").into())));
    let own = [("last".into(), rounds.last()), ("rounds".into(), rounds)];
    Ok(Guess::record(own.into_iter().chain(unknown).chain(ends.unwrap_or(carried))))
}

fn forget_deep(carried: &mut Carried, carries: &[Carry], turns: usize) {
    for carry in carries.iter().filter(|carry| carry.may_deepen && turns > MAX_DEEPENING_TURNS) {
        carried.insert(carry.name.clone(), Guess::unknown(&carry.name));
    }
}

fn either(one: Carried, other: Carried) -> Carried {
    one.into_iter().zip(other.into_values()).map(|((name, a), b)| (name, Guess::either([a, b]))).collect()
}
