//! Decides whether a condition can hold at all, by searching for values that make it true. A part that is not
//! understood counts as possible, so the answer "no" is always right.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::language::compiler::literal;
use crate::language::expr::tree::{Binary, Expr, ExprKind, Filter, Operator};
use crate::language::expr::{Canonical, Value, parse_expression, value};
use crate::language::syntax::Entry;
use crate::review::Scale;

/// A condition that needs more steps of search than this, or has more unknowns, counts as possible.
const MAX_SEARCH_STEPS: usize = 5_000;
const MAX_UNKNOWNS: usize = 100;

#[derive(Clone)]
pub enum Condition {
    Constant(bool),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
    Test(Unknown, Test),
}

/// A value that is known only when the workflow runs.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unknown {
    Value(Canonical),
    Length(Canonical),
    /// The rank of the worst finding in a list, on the named scale.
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

/// The values that the search has chosen so far.
pub type Assignment = BTreeMap<Unknown, Value>;

impl Condition {
    /// Reads a `when=` that has passed the type check.
    pub fn read(entry: &Entry, scales: &[Arc<Scale>]) -> Self {
        let Some(text) = entry.value.as_string() else { return Self::Constant(literal(entry).0.is_true()) };
        let opaque = || Self::Test(Unknown::Value(Canonical::name(text)), Test::IsTrue);
        parse_expression(text.trim_start_matches('$')).map_or_else(opaque, |expr| Self::of(&expr, scales))
    }

    pub fn negated(self) -> Self {
        Self::Not(self.into())
    }

    /// `values` lists every possible value of an unknown, if the caller knows them. `fits` rules out combinations.
    pub fn can_hold(
        &self,
        values: &dyn Fn(&Unknown) -> Option<Vec<Value>>,
        fits: &dyn Fn(&Assignment) -> bool,
    ) -> bool {
        let mut tests = BTreeMap::new();
        self.collect_tests(&mut tests);
        let candidates = |(unknown, tests): (&Unknown, Vec<&Test>)| {
            (unknown.clone(), values(unknown).unwrap_or_else(|| representative_values(unknown, &tests)))
        };
        let unassigned: Vec<_> = tests.into_iter().map(candidates).collect();
        self.search(&unassigned, &mut Assignment::new(), fits, &mut { MAX_SEARCH_STEPS })
    }

    fn search(
        &self,
        unassigned: &[(Unknown, Vec<Value>)],
        assignment: &mut Assignment,
        fits: &dyn Fn(&Assignment) -> bool,
        steps_left: &mut usize,
    ) -> bool {
        *steps_left = steps_left.saturating_sub(1);
        if *steps_left == 0 || unassigned.len() > MAX_UNKNOWNS {
            return true;
        }
        if self.evaluate(assignment) == Some(false) || !fits(assignment) {
            return false;
        }
        let Some(((unknown, values), rest)) = unassigned.split_first() else { return true };
        let holds = values.iter().any(|value| {
            assignment.insert(unknown.clone(), value.clone());
            self.search(rest, assignment, fits, steps_left)
        });
        assignment.remove(unknown);
        holds
    }

    /// Whether the condition holds, or `None` if that depends on an unknown that has no value yet.
    fn evaluate(&self, assignment: &Assignment) -> Option<bool> {
        let decided_by = |parts: &[Self], decisive: bool| {
            let mut outcome = Some(!decisive);
            for part in parts {
                match part.evaluate(assignment) {
                    Some(holds) if holds == decisive => return Some(decisive),
                    Some(_) => {}
                    None => outcome = None,
                }
            }
            outcome
        };
        match self {
            Self::Constant(holds) => Some(*holds),
            Self::Not(inner) => inner.evaluate(assignment).map(|holds| !holds),
            Self::All(parts) => decided_by(parts, false),
            Self::Any(parts) => decided_by(parts, true),
            Self::Test(unknown, test) => assignment.get(unknown).map(|value| match test {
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
        let understood = match &expr.kind {
            ExprKind::Literal(value) => Some(Self::Constant(value.is_true())),
            ExprKind::Not(operand) => Some(Self::of(operand, scales).negated()),
            ExprKind::And(left, right) => Some(Self::All(vec![Self::of(left, scales), Self::of(right, scales)])),
            ExprKind::Or(left, right) => Some(Self::Any(vec![Self::of(left, scales), Self::of(right, scales)])),
            ExprKind::Binary(binary) => Self::comparison(binary, scales),
            ExprKind::Test(input, name, _) if name.text == "none" => {
                Some(Self::test(input, Test::Among(vec![Value::from(())]), scales))
            }
            ExprKind::Filter(filter) if filter.name.text == "at_least" => Self::at_least(filter, scales),
            _ => None,
        };
        understood.unwrap_or_else(|| Self::test(expr, Test::IsTrue, scales))
    }

    fn comparison(Binary { left, operator, right, .. }: &Binary, scales: &[Arc<Scale>]) -> Option<Self> {
        if let (Operator::In, ExprKind::List(items)) = (operator, &right.kind) {
            let values = items.iter().map(constant).collect::<Option<_>>()?;
            return Some(Self::test(left, Test::Among(values), scales));
        }
        let (side, bound, less) = match (constant(left), constant(right)) {
            (None, Some(bound)) => (left, bound, Ordering::Less),
            (Some(bound), None) => (right, bound, Ordering::Greater),
            _ => return None,
        };
        let equal = || Self::test(side, Test::Among(vec![bound.clone()]), scales);
        let is = |order| Some(Self::test(side, Test::Is(order, number(&bound)?), scales));
        match operator {
            Operator::Eq => Some(equal()),
            Operator::Ne => Some(equal().negated()),
            Operator::Lt => is(less),
            Operator::Gt => is(less.reverse()),
            Operator::Le => Some(Self::Any(vec![is(less)?, equal()])),
            Operator::Ge => Some(Self::Any(vec![is(less.reverse())?, equal()])),
            _ => None,
        }
    }

    fn test(expr: &Expr, test: Test, scales: &[Arc<Scale>]) -> Self {
        if let ExprKind::Filter(Filter { input: Some(list), name, .. }) = &expr.kind
            && matches!(name.as_str(), "length" | "count")
        {
            // A list is true if and only if its length is not zero.
            let length = Unknown::Length(Canonical::of(list));
            let is_true = Self::of(list, scales);
            let has_items = Self::Test(length.clone(), Test::IsTrue);
            let if_empty = Self::Test(length.clone(), test.clone()).evaluate(&[(length.clone(), 0.into())].into());
            return Self::Any(vec![
                Self::All(vec![is_true.clone(), has_items, Self::Test(length, test)]),
                Self::All(vec![is_true.negated(), Self::Constant(if_empty == Some(true))]),
            ]);
        }
        Self::Test(tally(expr).unwrap_or_else(|| Unknown::Value(Canonical::of(expr))), test)
    }

    fn at_least(filter: &Filter, scales: &[Arc<Scale>]) -> Option<Self> {
        let list = filter.input.as_ref()?;
        let [grade] = filter.arguments.as_slice() else { return None };
        let grade = grade.positional()?.as_text()?;
        // A grade that several scales have could be meant on any of them.
        let mut holders = scales.iter().filter(|scale| scale.rank(grade).is_some());
        let scale = holders.next().filter(|_| holders.next().is_none())?;
        let worst = Unknown::Worst(Canonical::of(list), scale.name.clone());
        let is_bad_enough = Self::Test(worst, Test::Is(Ordering::Less, scale.rank(grade)? as f64 + 0.5));
        Some(Self::All(vec![Self::of(list, scales), is_bad_enough]))
    }
}

fn tally(expr: &Expr) -> Option<Unknown> {
    let ExprKind::Call(function, arguments) = &expr.kind else { return None };
    let ("count", [option]) = (function.as_variable()?.as_str(), arguments.as_slice()) else { return None };
    Some(Unknown::Tally(value::to_text(&constant(option.positional()?)?)))
}

/// A literal text, number or `none`. Bools are left out, because `true` may equal 1.
fn constant(expr: &Expr) -> Option<Value> {
    match &expr.kind {
        ExprKind::Literal(it) if it.as_str().is_some() || it.is_number() || it.is_none() => Some(it.clone()),
        ExprKind::Negate(operand) => Some((-number(&constant(operand)?)?).into()),
        _ => None,
    }
}

fn number(value: &Value) -> Option<f64> {
    value.is_number().then(|| value.to_string().parse().ok()).flatten()
}

/// Values for `unknown` that cover every way in which these tests can turn out.
fn representative_values(unknown: &Unknown, tests: &[&Test]) -> Vec<Value> {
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
    let beyond = numbers.first().map(|min| min - 1.0).into_iter().chain(numbers.last().map(|max| max + 1.0));
    values.extend(between.chain(beyond).map(Value::from));
    match unknown {
        Unknown::Value(_) => values.extend([Value::from(()), "".into(), "\0".into(), false.into()]),
        _ => values.retain(|value| number(value).is_some_and(|it| it >= 0.0)),
    }
    values.into_iter().collect()
}
