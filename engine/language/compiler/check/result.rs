//! Checks `result`, and the steps that end a run: `stop`, `reject` and `fail`.

use std::rc::Rc;

use super::expression::ExprChecker;
use super::frame::Frame;
use super::step::{CheckedKind, OpenStep};
use super::{data, mistaken_text, passage};
use crate::language::compiler::ast;
use crate::language::compiler::program::{Ending, StepKind};
use crate::language::expr::Type;
use crate::language::expr::value::identifier;
use crate::language::syntax::Name;

pub fn check(open: OpenStep, values: &[(Name, ast::Data)], exprs: &mut ExprChecker) {
    let mut checked = Vec::new();
    for (name, data) in values {
        if let ast::Data::Value(entry) = data {
            mistaken_text::check_result(name, entry, &exprs.scope, exprs.context, exprs.report);
        }
        let key = identifier(&name.text);
        let typed = data::check(data, None, exprs);
        let results = &mut exprs.frame().results;
        results.switches.extend(typed.origin.switches);
        results.types.entry(key.clone()).and_modify(|ty| *ty = ty.join(&typed.ty)).or_insert(typed.ty);
        checked.push((key, typed.expr));
    }
    let Frame { results, flow, .. } = exprs.frame();
    results.switches.extend(flow.switches.iter().cloned());
    let keys: Vec<String> = checked.iter().map(|(key, _)| key.clone()).collect();
    let index = open.add(CheckedKind::new(StepKind::Result(checked), Type::None), exprs);
    let frame = exprs.frame();
    frame.results.steps.push(index);
    if open.when.is_none() {
        // `open` shares the set of keys, so `make_mut` would otherwise copy it.
        drop(open);
        Rc::make_mut(&mut frame.flow.results).extend(keys);
    }
}

pub fn check_end(open: OpenStep, ending: Ending, message: Option<&ast::Passage>, exprs: &mut ExprChecker) {
    let message = message.map(|message| passage::body(message, exprs).expr);
    open.add(CheckedKind::new(StepKind::End(ending, message), Type::None), exprs);
    // `stop when="not args.fix"` makes `--fix` a switch of the steps below. Rejecting a mix of flags turns nothing on.
    open.assume_skipped(ending == Ending::Stop, &mut exprs.frame().flow);
}
