//! Checks `each` and `repeat`, with their `carry` and `break`.

use indexmap::IndexMap;

use super::expression::ExprChecker;
use super::frame::{Frame, Origin, UNNAMED};
use super::scope::Publishing;
use super::step::{CheckSteps, CheckedKind, OpenStep, limit_size};
use crate::language::compiler::ast;
use crate::language::compiler::program::{Block, Carry, Each, Expr, Repeat, StepKind, Yields};
use crate::language::expr::value::identifier;
use crate::language::expr::{Facts, Type};
use crate::language::syntax::{Entry, Name};
use crate::util::limits::ROUNDS;

const REPEAT_FIELDS: [&str; 6] = ["round", "rounds", "last", "count", "converged", "reason"];

/// The types of what an iteration gets from the iterations before it.
struct Carried {
    carries: IndexMap<String, Type>,
    result: Type,
}

/// A loop's body, checked.
struct Body<T> {
    block: Block,
    carries: Vec<Carry>,
    /// The reasons of its `break`s.
    breaks: Vec<String>,
    carried: Carried,
    /// The `where=` or the `until=`, which is checked in the body's scope.
    condition: T,
}

pub fn check_each(each: &ast::Each, exprs: &mut ExprChecker, nested: &mut CheckSteps) -> CheckedKind {
    let (list, item) = exprs.list(&each.list);
    let jobs = each.jobs.as_ref().map(|jobs| exprs.count(jobs, "jobs", 1..=usize::MAX));
    exprs.frame().flow.assume(&Facts::default(), &list.origin);
    let is_settled = list.expr.is_settled;
    let body = check_body(&each.body, is_settled, !each.body.carries.is_empty(), exprs, |exprs, carried| {
        let frame = exprs.frame();
        let span = &each.item.span;
        frame.declare_input(identifier(&each.item.text), span, item.clone(), Origin::default(), is_settled);
        let (index, span) = each.index.as_ref().map_or((UNNAMED.into(), span), |it| (identifier(&it.text), &it.span));
        frame.declare_input(index, span, Type::Int, Origin::default(), is_settled);
        declare_carries(&each.body, carried, frame);
        let filter = each.filter.as_ref().map(|filter| exprs.expression(filter));
        if let Some(filter) = &filter {
            exprs.frame().flow.assume(&filter.if_true, &filter.origin);
        }
        nested(&each.body.steps, exprs);
        filter.map(|filter| filter.expr)
    });
    let Body { block, carries, breaks, carried, condition: filter } = body;
    let ty = Type::list(if each.body.steps.is_empty() { item } else { carried.result });
    let in_turn = !carries.is_empty() || !breaks.is_empty() || block.holds_fence();
    // `as=it` says nothing to a reader of the report.
    let item = if each.item.text == "it" { "item".into() } else { each.item.text.clone() };
    let each = Each { list: list.expr, item, filter, jobs, carries, body: block, in_turn };
    CheckedKind::new(StepKind::Each(Box::new(each)), ty)
}

pub fn check_repeat(
    step: &ast::Step,
    repeat: &ast::Repeat,
    exprs: &mut ExprChecker,
    nested: &mut CheckSteps,
) -> CheckedKind {
    let max = exprs.count(&repeat.max, "max", 1..=usize::MAX);
    if max.as_constant().and_then(|max| max.as_usize()).is_some_and(|max| max > ROUNDS.count()) {
        exprs
            .error(&repeat.max.span, "`max=` is out of range")
            .hint(format!("the limit is {ROUNDS} rounds; lower it, or {}", ROUNDS.raise()));
    }
    for (name, _) in repeat.body.carries.iter().filter(|(name, _)| REPEAT_FIELDS.contains(&name.text.as_str())) {
        exprs.error(&name.span, format!("`repeat` has a `{}` of its own", name.text)).hint("choose another name");
    }
    let body = check_body(&repeat.body, false, true, exprs, |exprs, carried| {
        let frame = exprs.frame();
        frame.declare_local("round", step.span(), Type::Int);
        frame.declare_local("rounds", step.span(), Type::list(carried.result.clone()));
        declare_carries(&repeat.body, carried, frame);
        nested(&repeat.body.steps, exprs);
        repeat.until.as_ref().map(|until| check_until(until, &repeat.body, carried, exprs))
    });
    let Body { block, carries, breaks, carried, condition } = body;
    let (until, result_keys) = condition.unzip();
    let ty = repeat_type(&block, breaks, carried);
    let repeat = Repeat { max, until, result_keys: result_keys.unwrap_or_default(), carries, body: block };
    CheckedKind::new(StepKind::Repeat(Box::new(repeat)), ty)
}

pub fn check_break(open: OpenStep, reason: Option<&Name>, exprs: &mut ExprChecker) {
    let reason = reason.map_or("break", |reason| &reason.text).to_owned();
    let frame = exprs.frame();
    if !frame.results.steps.is_empty() {
        let set = &*frame.flow.results;
        let earlier = frame.results.set_at_breaks.as_ref();
        frame.results.set_at_breaks = Some(earlier.map_or_else(|| set.clone(), |earlier| earlier & set));
    }
    match &mut frame.breaks {
        Some(reasons) if reasons.contains(&reason) => {}
        Some(reasons) => reasons.push(reason.clone()),
        None => exprs
            .error(open.step.span(), "`break` has no loop to end")
            .hint("it belongs in a `repeat` or an `each`; `stop` ends the run"),
    }
    open.add(CheckedKind::new(StepKind::Break { reason }, Type::None), exprs);
    open.assume_skipped(true, &mut exprs.frame().flow);
}

/// Checks a loop's carries, and runs `check` in a new block. `is_settled` says whether the iterations are known before
/// an enclosing `confirm` asks.
///
/// If the body `sees_own_results`, it is checked twice, first only to infer their types. A loop inside that first pass
/// is checked once, or nested loops would take exponential time.
fn check_body<T>(
    body: &ast::LoopBody,
    is_settled: bool,
    sees_own_results: bool,
    exprs: &mut ExprChecker,
    mut check: impl FnMut(&mut ExprChecker, &Carried) -> T,
) -> Body<T> {
    let mut carries = Vec::new();
    let mut carried = Carried { carries: IndexMap::new(), result: Type::Any };
    for (name, first) in &body.carries {
        let first = exprs.expression(first);
        carried.carries.insert(identifier(&name.text), limit_size(first.ty, name, exprs.report));
        carries.push(Carry { name: identifier(&name.text), first: first.expr, may_deepen: true });
    }
    let outer_publishing = exprs.scope.publishing;
    if !is_settled && outer_publishing != Publishing::Unconfirmed {
        exprs.scope.publishing = Publishing::InUnknownLoop;
    }
    let mut pass = |exprs: &mut ExprChecker, carried: &Carried| {
        exprs.in_block(|exprs| {
            exprs.frame().breaks = Some(Vec::new());
            check(exprs, carried)
        })
    };
    if sees_own_results && !exprs.report.is_inferring {
        let (_, frame) = exprs.inferring(true, |exprs| pass(exprs, &carried));
        finish_pass(frame, &mut carried, &mut carries);
    }
    let (condition, mut frame) = pass(exprs, &carried);
    exprs.scope.publishing = outer_publishing;
    let breaks = frame.breaks.take().unwrap_or_default();
    let block = finish_pass(frame, &mut carried, &mut carries);
    Body { block, carries, breaks, carried, condition }
}

/// Widens the `carried` types by the results of a pass over the body, and notes which carries' types are stable.
fn finish_pass(frame: Frame, carried: &mut Carried, carries: &mut [Carry]) -> Block {
    for ((name, ty), carry) in carried.carries.iter_mut().zip(carries) {
        let joined = frame.results.types.get(name).map(|next| ty.join(next));
        carry.may_deepen = joined.as_ref().is_some_and(|joined| joined != ty || holds_any(joined));
        *ty = joined.unwrap_or(ty.clone());
    }
    let (block, result) = frame.finish();
    carried.result = result;
    block
}

fn holds_any(ty: &Type) -> bool {
    match ty {
        Type::Any => true,
        Type::Optional(inner) | Type::List(inner) | Type::Map(inner) | Type::Indexed(inner, _) => holds_any(inner),
        Type::Record(record) => record.fields.values().any(|field| holds_any(&field.ty)),
        _ => false,
    }
}

fn declare_carries(body: &ast::LoopBody, carried: &Carried, frame: &mut Frame) {
    for ((name, _), (key, ty)) in body.carries.iter().zip(&carried.carries) {
        frame.declare_local(key, &name.span, ty.clone());
    }
}

/// Besides the round's steps, `until=` sees the new `rounds`, the new carries and the round's results. Returns the
/// keys of those results too.
fn check_until(until: &Entry, body: &ast::LoopBody, carried: &Carried, exprs: &mut ExprChecker) -> (Expr, Vec<String>) {
    let round = &exprs.scope.frame;
    let mut results = round.results.types.clone();
    results.retain(|key, _| !round.bindings.contains_key(key));
    for (_, ty) in results.iter_mut().filter(|(key, _)| !round.flow.results.contains(*key)) {
        *ty = ty.clone().optional();
    }
    let (until, _) = exprs.in_block(|exprs| {
        let frame = exprs.frame();
        frame.declare_local("rounds", &until.span, Type::list(carried.result.clone()));
        declare_carries(body, carried, frame);
        results.iter().for_each(|(key, ty)| frame.declare_local(key, &until.span, ty.clone()));
        exprs.expression(until).expr
    });
    (until, results.into_keys().collect())
}

fn repeat_type(body: &Block, mut reasons: Vec<String>, carried: Carried) -> Type {
    let first_yield = match &body.yields {
        Yields::Last(steps) | Yields::Results { steps, .. } => steps.iter().min().copied(),
        Yields::Nothing => None,
    };
    let may_yield_nothing =
        body.steps().take(first_yield.unwrap_or(0)).any(|step| matches!(step.kind, StepKind::Break { .. }));
    reasons.extend(["converged".into(), "max".into()]);
    let own = [
        ("rounds", Type::list(carried.result.clone())),
        ("last", if may_yield_nothing { carried.result.optional() } else { carried.result }),
        ("count", Type::Int),
        ("converged", Type::Bool),
        ("reason", Type::one_of(reasons)),
    ];
    Type::record(own.map(|(name, ty)| (name.to_owned(), ty)).into_iter().chain(carried.carries))
}
