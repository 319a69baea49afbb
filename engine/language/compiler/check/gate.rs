//! `gate`.

use super::Checker;
use super::expression::literal;
use super::frame::Origin;
use super::step::Built;
use crate::language::compiler::ast;
use crate::language::compiler::program::StepKind;
use crate::language::expr::{Type, Value};

impl Checker<'_> {
    pub(super) fn gate(&mut self, step: &ast::Step, cases: &[ast::Case]) -> Built {
        let mut conditional = Vec::new();
        let mut values = Vec::<Value>::new();
        let mut origin = Origin::default();
        let mut repeated = None;
        for (position, case) in cases.iter().enumerate() {
            let (value, _) = literal(&case.value);
            if value.as_str().is_some_and(|text| text.contains("{{") || text.starts_with('$')) {
                self.error(&case.value.span, "a case's value is a plain word or number")
                    .hint("use `let` to compute a value");
            }
            if !values.contains(&value) {
                values.push(value.clone());
            } else if values.last() != Some(&value) {
                repeated.get_or_insert(case.value.span.clone());
            }
            match (&case.when, position + 1 == cases.len()) {
                (None, true) => {}
                (None, false) => self
                    .error(&case.value.span, "this case has no condition, so those below it can never hold")
                    .hint("add `when=`, or make it the last"),
                (Some(when), is_last) => {
                    let condition = self.expression(when);
                    self.assume(&condition.if_false, &Origin::default());
                    self.frame().flow.known.compact();
                    origin.switches.extend(condition.origin.switches);
                    conditional.push((value, condition.expr));
                    if is_last {
                        self.error(&when.span, "the last case of a gate takes no condition")
                            .hint("add a `case` below it, for when nothing else holds");
                    }
                }
            }
        }
        let Some(last) = cases.last() else {
            self.error(step.span(), "a gate needs a case").hint("add `{ case block when=\"…\"; case pass }`");
            return Built::invalid(step);
        };
        let kind = StepKind::Gate { cases: conditional, otherwise: literal(&last.value).0 };
        let ty = Type::one_of(values);
        self.unranked_gates.extend(repeated.map(|case| (ty.clone(), case)));
        Built { origin, ..Built::new(kind, ty) }
    }

    /// `--fail-on` ranks a verdict by the place of its case, so it cannot have two.
    pub(super) fn require_ranked(&mut self, verdict: &Type) {
        let gates = std::mem::take(&mut self.unranked_gates);
        if let Some((_, case)) = gates.iter().find(|(ty, _)| ty == verdict) {
            self.error(case, format!("the verdict {} has two places in this gate, and so no one rank", case.text()))
                .hint("give each value one case, worst first: join the conditions with `or` and `and not`");
        }
    }
}
