//! Whether a condition can hold at all. What is not understood counts as possible, so a "no" is certain.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use minijinja::machinery::ast::{BinOpKind, CallArg, Expr, UnaryOpKind};
use minijinja::machinery::parse_expr;

use crate::language::compiler::literal;
use crate::language::expr::{Canonical, Value, value};
use crate::language::syntax::Entry;
use crate::review::Scale;

/// After so many guesses, the condition counts as possible.
const MOST_GUESSES: usize = 5_000;
const MOST_UNKNOWNS: usize = 100;

#[derive(Clone)]
pub enum Condition {
    Constant(bool),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
    Test(Unknown, Test),
}

/// Something that is known only when the workflow runs.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unknown {
    Value(Canonical),
    Length(Canonical),
    /// The rank of the worst finding in a list, on the scale of this name.
    Worst(Canonical, String),
    /// `count(OPTION)` in a vote's rule.
    Tally(String),
}

#[derive(Clone)]
pub enum Test {
    IsTrue,
    Among(Vec<Value>),
    Is(Ordering, f64),
}

pub type Guess = BTreeMap<Unknown, Value>;

impl Condition {
    /// Of a `when=` that has passed its check.
    pub fn read(entry: &Entry, scales: &[Arc<Scale>]) -> Self {
        let Some(text) = entry.value.as_string() else { return Self::Constant(literal(entry).0.is_true()) };
        let unread = || Self::Test(Unknown::Value(Canonical::name(text)), Test::IsTrue);
        parse_expr(text.trim_start_matches('$')).map_or_else(|_| unread(), |expr| Self::of(&expr, scales))
    }

    pub fn negated(self) -> Self {
        Self::Not(self.into())
    }

    /// `values` gives all that an unknown can be, where that is known, and `fits` rules out whole guesses.
    pub fn can_hold(&self, values: &dyn Fn(&Unknown) -> Option<Vec<Value>>, fits: &dyn Fn(&Guess) -> bool) -> bool {
        let mut tests = BTreeMap::new();
        self.collect_tests(&mut tests);
        let candidates = |(unknown, tests): (&Unknown, Vec<&Test>)| {
            (unknown.clone(), values(unknown).unwrap_or_else(|| telling_values(unknown, &tests)))
        };
        let open: Vec<_> = tests.into_iter().map(candidates).collect();
        self.search(&open, &mut Guess::new(), fits, &mut { MOST_GUESSES })
    }

    fn search(
        &self,
        open: &[(Unknown, Vec<Value>)],
        guess: &mut Guess,
        fits: &dyn Fn(&Guess) -> bool,
        guesses: &mut usize,
    ) -> bool {
        *guesses = guesses.saturating_sub(1);
        if *guesses == 0 || open.len() > MOST_UNKNOWNS {
            return true;
        }
        if self.given(guess) == Some(false) || !fits(guess) {
            return false;
        }
        let Some(((unknown, values), rest)) = open.split_first() else { return true };
        let holds = values.iter().any(|value| {
            guess.insert(unknown.clone(), value.clone());
            self.search(rest, guess, fits, guesses)
        });
        guess.remove(unknown);
        holds
    }

    /// `None` where it depends on what has not been guessed yet.
    fn given(&self, guess: &Guess) -> Option<bool> {
        let decided_by = |parts: &[Self], decisive: bool| {
            let mut outcome = Some(!decisive);
            for part in parts {
                match part.given(guess) {
                    Some(holds) if holds == decisive => return Some(decisive),
                    Some(_) => {}
                    None => outcome = None,
                }
            }
            outcome
        };
        match self {
            Self::Constant(holds) => Some(*holds),
            Self::Not(inner) => inner.given(guess).map(|holds| !holds),
            Self::All(parts) => decided_by(parts, false),
            Self::Any(parts) => decided_by(parts, true),
            Self::Test(unknown, test) => guess.get(unknown).map(|value| match test {
                Test::IsTrue => value.is_true(),
                Test::Among(values) => values.contains(value),
                Test::Is(order, bound) => number(value).and_then(|it| it.partial_cmp(bound)) == Some(*order),
            }),
        }
    }

    fn collect_tests<'c>(&'c self, tests: &mut BTreeMap<&'c Unknown, Vec<&'c Test>>) {
        match self {
            Self::Constant(_) => {}
            Self::Not(inner) => inner.collect_tests(tests),
            Self::All(parts) | Self::Any(parts) => parts.iter().for_each(|part| part.collect_tests(tests)),
            Self::Test(unknown, test) => tests.entry(unknown).or_default().push(test),
        }
    }

    fn of(expr: &Expr, scales: &[Arc<Scale>]) -> Self {
        let understood = match expr {
            Expr::Const(constant) => Some(Self::Constant(constant.value.is_true())),
            Expr::UnaryOp(op) if matches!(op.op, UnaryOpKind::Not) => Some(Self::of(&op.expr, scales).negated()),
            Expr::BinOp(op) => match op.op {
                BinOpKind::ScAnd => Some(Self::All(vec![Self::of(&op.left, scales), Self::of(&op.right, scales)])),
                BinOpKind::ScOr => Some(Self::Any(vec![Self::of(&op.left, scales), Self::of(&op.right, scales)])),
                kind => Self::comparison(kind, &op.left, &op.right, scales),
            },
            Expr::Test(test) if test.name == "none" => {
                Some(Self::test(&test.expr, Test::Among(vec![Value::from(())]), scales))
            }
            Expr::Filter(filter) if filter.name == "at_least" => match (&filter.expr, filter.args.as_slice()) {
                (Some(list), [CallArg::Pos(grade)]) => Self::at_least(list, grade, scales),
                _ => None,
            },
            _ => None,
        };
        understood.unwrap_or_else(|| Self::test(expr, Test::IsTrue, scales))
    }

    fn comparison(kind: BinOpKind, left: &Expr, right: &Expr, scales: &[Arc<Scale>]) -> Option<Self> {
        if let (BinOpKind::In, Expr::List(list)) = (kind, right) {
            let values = list.items.iter().map(constant).collect::<Option<_>>()?;
            return Some(Self::test(left, Test::Among(values), scales));
        }
        let (side, bound, less) = match (constant(left), constant(right)) {
            (None, Some(bound)) => (left, bound, Ordering::Less),
            (Some(bound), None) => (right, bound, Ordering::Greater),
            _ => return None,
        };
        let equal = || Self::test(side, Test::Among(vec![bound.clone()]), scales);
        let is = |order| Some(Self::test(side, Test::Is(order, number(&bound)?), scales));
        match kind {
            BinOpKind::Eq => Some(equal()),
            BinOpKind::Ne => Some(equal().negated()),
            BinOpKind::Lt => is(less),
            BinOpKind::Gt => is(less.reverse()),
            BinOpKind::Lte => Some(Self::Any(vec![is(less)?, equal()])),
            BinOpKind::Gte => Some(Self::Any(vec![is(less.reverse())?, equal()])),
            _ => None,
        }
    }

    fn test(expr: &Expr, test: Test, scales: &[Arc<Scale>]) -> Self {
        if let Expr::Filter(filter) = expr
            && let ("length" | "count", Some(list)) = (filter.name, &filter.expr)
        {
            // A list is true exactly where its length is.
            let length = Unknown::Length(Canonical::of(list));
            let is_true = Self::of(list, scales);
            let has_items = Self::Test(length.clone(), Test::IsTrue);
            let if_empty = Self::Test(length.clone(), test.clone()).given(&[(length.clone(), 0.into())].into());
            return Self::Any(vec![
                Self::All(vec![is_true.clone(), has_items, Self::Test(length, test)]),
                Self::All(vec![is_true.negated(), Self::Constant(if_empty == Some(true))]),
            ]);
        }
        Self::Test(tally(expr).unwrap_or_else(|| Unknown::Value(Canonical::of(expr))), test)
    }

    fn at_least(list: &Expr, grade: &Expr, scales: &[Arc<Scale>]) -> Option<Self> {
        let grade = constant(grade)?;
        let grade = grade.as_str()?;
        // A grade that several scales have could be meant on any of them.
        let mut holders = scales.iter().filter(|scale| scale.rank(grade).is_some());
        let scale = holders.next().filter(|_| holders.next().is_none())?;
        let worst = Unknown::Worst(Canonical::of(list), scale.name.clone());
        let is_bad_enough = Self::Test(worst, Test::Is(Ordering::Less, scale.rank(grade)? as f64 + 0.5));
        Some(Self::All(vec![Self::of(list, scales), is_bad_enough]))
    }
}

fn tally(expr: &Expr) -> Option<Unknown> {
    let Expr::Call(call) = expr else { return None };
    match (&call.expr, call.args.as_slice()) {
        (Expr::Var(function), [CallArg::Pos(option)]) if function.id == "count" => {
            Some(Unknown::Tally(value::to_text(&constant(option)?)))
        }
        _ => None,
    }
}

/// A text, a number or `none`. `true` is left out, since it may equal 1.
fn constant(expr: &Expr) -> Option<Value> {
    match expr {
        Expr::Const(it) if it.value.as_str().is_some() || it.value.is_number() || it.value.is_none() => {
            Some(it.value.clone())
        }
        Expr::UnaryOp(op) if matches!(op.op, UnaryOpKind::Neg) => Some((-number(&constant(&op.expr)?)?).into()),
        _ => None,
    }
}

fn number(value: &Value) -> Option<f64> {
    value.is_number().then(|| value.to_string().parse().ok()).flatten()
}

/// One value for each way in which these tests can turn out.
fn telling_values(unknown: &Unknown, tests: &[&Test]) -> Vec<Value> {
    let mut values = BTreeSet::from([Value::from(0)]);
    for test in tests {
        match test {
            Test::IsTrue => {}
            Test::Among(among) => values.extend(among.iter().cloned()),
            Test::Is(_, bound) => drop(values.insert((*bound).into())),
        }
    }
    let numbers: Vec<f64> = values.iter().filter_map(number).collect();
    let between = numbers.array_windows().map(|[low, high]| low.midpoint(*high));
    let beyond = numbers.first().map(|least| least - 1.0).into_iter().chain(numbers.last().map(|most| most + 1.0));
    values.extend(between.chain(beyond).map(Value::from));
    match unknown {
        Unknown::Value(_) => values.extend([Value::from(()), "".into(), "\0".into(), false.into()]),
        _ => values.retain(|value| number(value).is_some_and(|it| it >= 0.0)),
    }
    values.into_iter().collect()
}
