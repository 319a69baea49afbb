//! `each`, `repeat`, `carry` and `break`.

use std::mem;

use indexmap::IndexMap;

use super::Checker;
use super::expression::Typed;
use super::frame::{Frame, Origin, UNNAMED};
use super::scope::Publishing;
use super::step::{Built, Opened};
use crate::language::compiler::ast;
use crate::language::compiler::program::{Block, Carry, Each, Expr, Repeat, StepKind, Yields};
use crate::language::expr::Type;
use crate::language::expr::value::identifier;
use crate::language::syntax::{Entry, Name};
use crate::util::limits::ROUNDS;

const REPEAT_FIELDS: [&str; 6] = ["round", "rounds", "last", "count", "converged", "reason"];

/// What a turn of a loop gets from the turns before it.
struct Carried {
    types: IndexMap<String, Type>,
    result: Type,
}

/// A loop's body, checked.
struct Body<T> {
    block: Block,
    breaks: Vec<String>,
    carried: Carried,
    /// What the loop checked inside the body's scope.
    extra: T,
    /// For each carry: a turn leaves its type as it was, and that type is wholly known.
    are_steady: Vec<bool>,
}

impl<T> Body<T> {
    fn mark_steady(&self, carries: &mut [Carry]) {
        carries.iter_mut().zip(&self.are_steady).for_each(|(carry, is_steady)| carry.may_deepen = !is_steady);
    }
}

impl Checker<'_> {
    pub(super) fn each(&mut self, each: &ast::Each) -> Built {
        let (list, item) = self.list(&each.list);
        let jobs = each.jobs.as_ref().map(|jobs| self.count(jobs, "jobs", 1..=usize::MAX));
        self.assume(&Default::default(), &list.origin);
        let (mut carries, types) = self.carries(&each.body);
        let rehearse = !carries.is_empty();
        let body = self.loop_body(types, list.expr.is_settled, rehearse, |checker, carried| {
            let name = identifier(&each.item.text);
            let span = &each.item.span;
            checker.frame().declare_local(name, span, item.clone(), Origin::default(), list.expr.is_settled);
            let (name, span) =
                each.index.as_ref().map_or((UNNAMED.into(), span), |it| (identifier(&it.text), &it.span));
            checker.frame().declare_local(name, span, Type::Int, Origin::default(), list.expr.is_settled);
            checker.declare_carries(&each.body, carried);
            let filter = each.filter.as_ref().map(|filter| checker.expression(filter));
            if let Some(Typed { if_true, origin, .. }) = &filter {
                checker.assume(if_true, origin);
            }
            checker.steps(&each.body.steps);
            filter.map(|filter| filter.expr)
        });
        body.mark_steady(&mut carries);
        let Body { block, breaks, carried, extra: filter, .. } = body;
        let yielded = if each.body.steps.is_empty() { item } else { carried.result };
        let in_turn = !carries.is_empty() || !breaks.is_empty() || block.holds_fence();
        let built = Built::around(&block, Type::list(yielded));
        built(StepKind::Each(Box::new(Each { list: list.expr, filter, jobs, carries, body: block, in_turn })))
    }

    pub(super) fn repeat(&mut self, step: &ast::Step, repeat: &ast::Repeat) -> Built {
        let max = self.count(&repeat.max, "max", 1..=usize::MAX);
        if max.as_constant().and_then(|max| max.as_usize()).is_some_and(|max| max > ROUNDS.count()) {
            self.error(&repeat.max.span, "`max=` is out of range")
                .hint(format!("the limit is {ROUNDS} rounds; lower it, or {}", ROUNDS.raise()));
        }
        for (name, _) in repeat.body.carries.iter().filter(|(name, _)| REPEAT_FIELDS.contains(&name.text.as_str())) {
            self.error(&name.span, format!("`repeat` has a `{}` of its own", name.text)).hint("choose another name");
        }
        let (mut carries, types) = self.carries(&repeat.body);
        let body = self.loop_body(types, false, true, |checker, carried| {
            let mut local =
                |name: &str, ty| checker.frame().declare_local(name.into(), step.span(), ty, Origin::default(), false);
            local("round", Type::Int);
            local("rounds", Type::list(carried.result.clone()));
            checker.declare_carries(&repeat.body, carried);
            checker.steps(&repeat.body.steps);
            repeat.until.as_ref().map(|until| checker.until(until, &repeat.body, carried))
        });
        body.mark_steady(&mut carries);
        let Body { block, mut breaks, carried, extra, .. } = body;
        let (until, result_keys) = extra.map_or((None, Vec::new()), |(until, keys)| (Some(until), keys));

        let first_yield = match &block.yields {
            Yields::Last(steps) | Yields::Results { steps, .. } => steps.iter().min().copied(),
            Yields::Nothing => None,
        };
        let may_yield_nothing =
            block.steps().take(first_yield.unwrap_or(0)).any(|step| matches!(step.kind, StepKind::Break { .. }));
        breaks.extend(["converged".into(), "max".into()]);
        let own = [
            ("rounds", Type::list(carried.result.clone())),
            ("last", if may_yield_nothing { carried.result.optional() } else { carried.result }),
            ("count", Type::Int),
            ("converged", Type::Bool),
            ("reason", Type::one_of(breaks)),
        ];
        let ty = Type::record(own.map(|(name, ty)| (name.to_owned(), ty)).into_iter().chain(carried.types));
        let built = Built::around(&block, ty);
        built(StepKind::Repeat(Box::new(Repeat { max, until, result_keys, carries, body: block })))
    }

    /// Besides the round's steps, `until` sees the new `rounds`, the new carries and the round's results.
    fn until(&mut self, until: &Entry, body: &ast::LoopBody, carried: &Carried) -> (Expr, Vec<String>) {
        let frame = &self.scope.frame;
        let results: Vec<(String, Type)> = (frame.results.types.iter())
            .filter(|(key, _)| !frame.bindings.contains_key(*key))
            .map(|(key, ty)| {
                (key.clone(), if frame.flow.results.contains(key) { ty.clone() } else { ty.clone().optional() })
            })
            .collect();
        let (until, _) = self.in_block(|checker| {
            let local = |checker: &mut Self, name: &str, ty: &Type| {
                checker.frame().declare_local(name.into(), &until.span, ty.clone(), Origin::default(), false);
            };
            local(checker, "rounds", &Type::list(carried.result.clone()));
            checker.declare_carries(body, carried);
            results.iter().for_each(|(key, ty)| local(checker, key, ty));
            checker.expression(until).expr
        });
        (until, results.into_iter().map(|(key, _)| key).collect())
    }

    fn carries(&mut self, body: &ast::LoopBody) -> (Vec<Carry>, IndexMap<String, Type>) {
        let check = |(name, first): &(Name, Entry)| {
            let key = identifier(&name.text);
            let first = self.expression(first);
            (Carry { name: key.clone(), first: first.expr, may_deepen: true }, (key, self.bounded(first.ty, name)))
        };
        body.carries.iter().map(check).unzip()
    }

    fn declare_carries(&mut self, body: &ast::LoopBody, carried: &Carried) {
        for ((name, _), (key, ty)) in body.carries.iter().zip(&carried.types) {
            self.frame().declare_local(key.clone(), &name.span, ty.clone(), Origin::default(), false);
        }
    }

    /// A body's types depend on its own results, so a rehearsal learns them first. Inside a rehearsal there is no
    /// other, or nested loops would take exponential time.
    fn loop_body<T>(
        &mut self,
        types: IndexMap<String, Type>,
        is_foreseen: bool,
        rehearse: bool,
        check: impl Fn(&mut Self, &Carried) -> T,
    ) -> Body<T> {
        let publishing = self.scope.publishing;
        if !is_foreseen && publishing != Publishing::Unconfirmed {
            self.scope.publishing = Publishing::Unforeseeable;
        }
        let pass = |checker: &mut Self, carried: Carried| {
            let (extra, frame) = checker.in_block(|checker| {
                checker.frame().breaks = Some(Vec::new());
                check(checker, &carried)
            });
            finish(frame, carried, extra)
        };
        let mut carried = Carried { types, result: Type::Any };
        if rehearse && !self.is_rehearsal {
            carried = self.with_rehearsal(true, |checker| pass(checker, carried)).carried;
        }
        let body = pass(self, carried);
        self.scope.publishing = publishing;
        body
    }

    pub(super) fn break_loop(&mut self, opened: Opened, reason: Option<&Name>) {
        let reason = reason.map_or("break", |reason| &reason.text).to_owned();
        let frame = self.frame();
        if !frame.results.steps.is_empty() {
            let sure = &*frame.flow.results;
            frame.results.sure_at_breaks =
                Some(frame.results.sure_at_breaks.as_ref().map_or(sure.clone(), |so_far| so_far & sure));
        }
        match &mut frame.breaks {
            Some(reasons) if reasons.contains(&reason) => {}
            Some(reasons) => reasons.push(reason.clone()),
            None => self
                .error(opened.step.span(), "`break` has no loop to end")
                .hint("it belongs in a `repeat` or an `each`; `stop` ends the run"),
        }
        self.add(&opened, Built::new(StepKind::Break { reason }, Type::None));
        self.go_on_unless(opened.when.as_ref(), true);
    }

    /// A whole number, checked against `allowed` if it is a constant.
    pub(super) fn count(&mut self, entry: &Entry, key: &str, allowed: std::ops::RangeInclusive<usize>) -> Expr {
        let count = self.value_of(entry, &Type::Int).expr;
        if count.as_constant().is_some_and(|count| count.as_usize().is_none_or(|count| !allowed.contains(&count))) {
            let hint = match allowed.into_inner() {
                (least, usize::MAX) => format!("it is at least {least}"),
                (least, most) => format!("it is at least {least}, and the limit is {most}"),
            };
            self.error(&entry.span, format!("`{key}=` is out of range")).hint(hint);
        }
        count
    }
}

fn finish<T>(mut frame: Frame, mut carried: Carried, extra: T) -> Body<T> {
    let mut are_steady = Vec::new();
    for (name, ty) in &mut carried.types {
        let joined = frame.results.types.get(name).map(|next| ty.join(next));
        are_steady.push(joined.as_ref().is_none_or(|joined| joined == ty && is_known(joined)));
        *ty = joined.unwrap_or(ty.clone());
    }
    let breaks = mem::take(&mut frame.breaks).unwrap_or_default();
    let (block, result) = frame.finish();
    Body { block, breaks, carried: Carried { result, ..carried }, extra, are_steady }
}

fn is_known(ty: &Type) -> bool {
    match ty {
        Type::Any => false,
        Type::Optional(inner) | Type::List(inner) | Type::Map(inner) | Type::Indexed(inner, _) => is_known(inner),
        Type::Record(record) => record.fields.values().all(|field| is_known(&field.ty)),
        _ => true,
    }
}
