//! Evaluates an expression over guesses. An operation whose operands are all known is left to MiniJinja.

use std::sync::Arc;

use minijinja::Environment;

use super::{Guess, Segment, lists};
use crate::language::expr::parser::tree::{Argument, ArgumentKind, Binary, Conditional, Expr, ExprKind, Operator};
use crate::language::expr::runtime::or_none;
use crate::language::expr::{Value, cuts, value};

pub struct Evaluator<'a> {
    pub names: &'a [(Arc<str>, Guess)],
    pub environment: &'a Environment<'static>,
}

impl Evaluator<'_> {
    pub fn guess(&self, expr: &Expr) -> Guess {
        let optional = |expr: &Option<Box<Expr>>| expr.as_ref().map_or_else(Guess::none, |expr| self.guess(expr));
        match &expr.kind {
            ExprKind::Literal(value) => Guess::Known(value.clone()),
            ExprKind::Variable(name) => match self.names.iter().find(|(known, _)| **known == *name.text) {
                Some((_, guess)) => guess.clone(),
                None => Guess::unknown(name.as_str()),
            },
            ExprKind::List(items) | ExprKind::Tuple(items) => {
                Guess::list(items.iter().map(|item| Segment::one(self.guess(item))))
            }
            ExprKind::Map(entries) => {
                let field =
                    |(key, it): &(Expr, Expr)| Some((self.guess(key).known()?.as_str()?.into(), self.guess(it)));
                let fields: Option<Vec<_>> = entries.iter().map(field).collect();
                fields.map_or_else(|| Guess::unknown("a record"), Guess::record)
            }
            ExprKind::Field(field) => self.guess(&field.owner).field(field.name.as_str()),
            ExprKind::Not(operand) => {
                let operand = self.guess(operand);
                operand.truth().map_or_else(|| operand.to_unknown(), |holds| Guess::Known((!holds).into()))
            }
            ExprKind::And(left, right) => self.short_circuit(left, false, right),
            ExprKind::Or(left, right) => self.short_circuit(left, true, right),
            ExprKind::Conditional(Conditional { condition, then, otherwise }) => match self.guess(condition).truth() {
                Some(true) => self.guess(then),
                Some(false) => optional(otherwise),
                None => Guess::either([self.guess(then), optional(otherwise)]),
            },
            ExprKind::Filter(filter) => {
                self.call(&expr.operation(), optional(&filter.input), &filter.arguments, |input, given| {
                    lists::filter(filter.name.as_str(), input, given)
                })
            }
            ExprKind::Test(input, name, arguments) => {
                self.call(&expr.operation(), self.guess(input), arguments, |input, _| test(name.as_str(), input))
            }
            ExprKind::Call(callee, arguments) => match callee.as_variable() {
                Some(function) => {
                    let code = expr.operation().replacen("v0", function.as_str(), 1);
                    self.call(&code, Guess::none(), arguments, |input, _| input.to_unknown())
                }
                None => self.guess(callee).to_unknown(),
            },
            ExprKind::Index(..)
            | ExprKind::Slice(..)
            | ExprKind::Negate(_)
            | ExprKind::Binary(_)
            | ExprKind::Chain(..) => self.operator(expr),
        }
    }

    /// `left and right` or `left or right`. The result is `left` if its truth is `decisive`.
    fn short_circuit(&self, left: &Expr, decisive: bool, right: &Expr) -> Guess {
        let left = self.guess(left);
        if left.truth() == Some(decisive) {
            return left;
        }
        let kept = left.cases().iter().filter(|case| case.truth() != Some(!decisive));
        Guess::either(kept.cloned().chain([self.guess(right)]))
    }

    /// An operator that always evaluates all its operands.
    fn operator(&self, expr: &Expr) -> Guess {
        let operands: Vec<Guess> = expr.operands().into_iter().map(|operand| self.guess(operand)).collect();
        let exact = || self.exactly(&expr.operation(), &operands);
        match (&expr.kind, operands.as_slice()) {
            (ExprKind::Index(..), [owner, key]) => match (owner, key.known().and_then(Value::as_str)) {
                (_, Some(name)) if owner.known().is_none() => Some(owner.field(name)),
                (Guess::List(segments), None) => Some(Segment::merged(segments).item.or_none()),
                _ => exact(),
            },
            (ExprKind::Slice(..), [list, _, stop, step]) => exact().or_else(|| Some(lists::slice(list, stop, step))),
            (ExprKind::Binary(Binary { operator: Operator::Add, .. }), sides) if sides.iter().any(Guess::is_list) => {
                Some(Guess::list(sides.iter().flat_map(Guess::segments)))
            }
            _ => exact(),
        }
        .unwrap_or_else(|| unknown_from(&operands))
    }

    /// Runs `code` for each case of `input`. If that case or an argument is not known, `approximate` is used instead.
    fn call(
        &self,
        code: &str,
        input: Guess,
        arguments: &[Argument],
        approximate: impl Fn(&Guess, &lists::Arguments) -> Guess,
    ) -> Guess {
        let given = arguments.iter().map(|it| (it.name().unwrap_or_default().to_owned(), self.guess(&it.value)));
        let given: Vec<_> = given.collect();
        let is_spread = arguments.iter().any(|argument| matches!(argument.kind, ArgumentKind::Spread(_)));
        input.map(|case| {
            let operands: Vec<_> = [case].into_iter().chain(given.iter().map(|(_, guess)| guess)).cloned().collect();
            self.exactly(code, &operands).unwrap_or_else(|| match approximate(case, &given) {
                guess if is_spread || matches!(guess, Guess::Unknown(_)) => unknown_from(&operands),
                guess => guess,
            })
        })
    }

    /// The value of `code`, in which the operands are called `v0`, `v1` and so on. `None` unless they are all known.
    fn exactly(&self, code: &str, operands: &[Guess]) -> Option<Guess> {
        let names = operands.iter().enumerate().map(|(at, operand)| Some((format!("v{at}"), operand.known()?.clone())));
        let observer = self.names.iter().filter(|(name, _)| **name == *cuts::NAME);
        let observer = observer.map(|(name, observer)| Some((name.to_string(), observer.known()?.clone())));
        let names = value::record(names.chain(observer).collect::<Option<Vec<_>>>()?);
        let found = self.environment.compile_expression_owned(code.to_owned()).and_then(|code| code.eval(names));
        Some(found.map_or_else(|_| unknown_from(operands), |found| Guess::Known(or_none(&found))))
    }
}

/// A test on an input that is not fully known.
fn test(name: &str, input: &Guess) -> Guess {
    match (name, input) {
        ("none" | "undefined" | "defined", Guess::Record(_) | Guess::List(_)) => {
            Guess::Known((name == "defined").into())
        }
        _ => input.to_unknown(),
    }
}

/// An unknown value with the source of the first operand that is not known.
fn unknown_from(operands: &[Guess]) -> Guess {
    operands.iter().find(|operand| operand.known().is_none()).unwrap_or(&Guess::none()).to_unknown()
}
