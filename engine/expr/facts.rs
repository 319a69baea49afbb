//! What guards establish.

use std::collections::BTreeSet;
use std::sync::Arc;

use minijinja::machinery::ast::{BinOp, BinOpKind, Expr, UnaryOpKind};

use super::tree::Canonical;

/// Filters whose result is true only where their input is.
const KEEP_EMPTINESS: [&str; 9] =
    ["length", "count", "first", "last", "pluck", "where", "matching", "at_least", "without"];

/// Conditions known to hold at some place in a workflow. Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Facts(Arc<BTreeSet<Fact>>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fact {
    /// One of the two holds.
    Either(Facts, Facts),
    Truth(Arc<Canonical>, bool),
    /// Whether it is something other than `none`.
    Presence(Arc<Canonical>, bool),
}

impl Facts {
    /// That the value called `name` is true.
    pub fn truth_of(name: &str) -> Self {
        let name = Arc::new(Canonical::name(name));
        Self::all([Fact::Truth(name.clone(), true), Fact::Presence(name, true)])
    }

    pub fn and(&self, more: &Self) -> Self {
        match (self.0.is_empty(), more.0.is_empty()) {
            (true, _) => more.clone(),
            (_, true) => self.clone(),
            _ => Self::all(self.0.union(&more.0).cloned()),
        }
    }

    pub fn implies(&self, others: &Self) -> bool {
        others.0.iter().all(|goal| self.states(goal) || self.holds_in_each_case(goal))
    }

    /// Without what mentions `name`, which now means something else.
    pub fn forgetting(&self, name: &str) -> Self {
        if self.mentions(name) {
            Self::all(self.0.iter().filter(|fact| !fact.mentions(name)).cloned())
        } else {
            self.clone()
        }
    }

    /// What follows from `condition` being true, or being false.
    pub(super) fn of(condition: &Expr, holds: bool) -> Self {
        let own = || Self::all([Fact::Truth(Canonical::of(condition).into(), holds)]);
        match condition {
            Expr::UnaryOp(op) if matches!(op.op, UnaryOpKind::Not) => Self::of(&op.expr, !holds),
            Expr::BinOp(op) => Self::of_operator(op, holds, own),
            Expr::Test(test) => match test.name {
                "none" | "undefined" => Self::presence(&test.expr, !holds),
                "defined" => Self::presence(&test.expr, holds),
                "string" | "number" | "mapping" | "sequence" if holds => own().and(&Self::presence(&test.expr, true)),
                _ => own(),
            },
            Expr::Filter(filter) if holds && KEEP_EMPTINESS.contains(&filter.name) => {
                let input = filter.expr.as_ref().map(|input| Self::of(input, true)).unwrap_or_default();
                own().and(&Self::presence(condition, true)).and(&input)
            }
            _ if holds => own().and(&Self::presence(condition, true)),
            _ => own(),
        }
    }

    fn of_operator(BinOp { op, left, right }: &BinOp, holds: bool, own: impl Fn() -> Self) -> Self {
        let constant = |side: &Expr| if let Expr::Const(constant) = side { Some(constant.value.clone()) } else { None };
        match (op, holds) {
            (BinOpKind::ScAnd, true) | (BinOpKind::ScOr, false) => Self::of(left, holds).and(&Self::of(right, holds)),
            (BinOpKind::ScAnd | BinOpKind::ScOr, _) => Self::of(left, holds).or(&Self::of(right, holds)),
            (BinOpKind::Eq | BinOpKind::Ne, _) => {
                let is_equal = matches!(op, BinOpKind::Eq) == holds;
                let own = Self::all([Fact::Truth(Canonical::equality(left, right).into(), is_equal)]);
                match constant(right).map(|value| (left, value)).or(constant(left).map(|value| (right, value))) {
                    Some((side, value)) if value.is_none() => Self::presence(side, !is_equal),
                    Some((side, value)) if is_equal && value.is_true() => own.and(&Self::of(side, true)),
                    Some((side, _)) if is_equal => own.and(&Self::presence(side, true)),
                    _ => own,
                }
            }
            // `list | length > 0`
            (BinOpKind::Gt, true) if constant(right).is_some_and(|least| least.is_number()) => {
                own().and(&Self::of(left, true))
            }
            _ => own(),
        }
    }

    /// That `expr` is, or is not, something other than `none`.
    pub(super) fn presence(expr: &Expr, is_present: bool) -> Self {
        let expr = Arc::new(Canonical::of(expr));
        let falsity = (!is_present).then(|| Fact::Truth(expr.clone(), false));
        Self::all(falsity.into_iter().chain([Fact::Presence(expr, is_present)]))
    }

    pub(super) fn presence_of(name: &str) -> Self {
        Self::all([Fact::Presence(Canonical::name(name).into(), true)])
    }

    /// What is known after one of two ways was taken.
    pub(super) fn shared_with(&self, other: &Self) -> Self {
        Self::all(self.0.intersection(&other.0).cloned())
    }

    fn or(&self, other: &Self) -> Self {
        Self::all([Fact::Either(self.min(other).clone(), self.max(other).clone())])
    }

    fn all(facts: impl IntoIterator<Item = Fact>) -> Self {
        Self(Arc::new(facts.into_iter().collect()))
    }

    fn states(&self, goal: &Fact) -> bool {
        self.0.contains(goal)
            || matches!(goal, Fact::Either(a, b) if [a, b].iter().any(|case| case.0.iter().all(|fact| self.states(fact))))
    }

    /// Reasons by cases: from `a or b` and `not a` follows `b`.
    fn holds_in_each_case(&self, goal: &Fact) -> bool {
        self.cases().any(|cases| cases.iter().all(|case| self.settles(case, goal)))
    }

    fn settles(&self, case: &Self, goal: &Fact) -> bool {
        case.states(goal)
            || case.0.iter().filter_map(Fact::opposite).any(|opposite| self.0.contains(&opposite))
            || case.cases().any(|cases| cases.iter().all(|case| self.settles(case, goal)))
    }

    fn cases(&self) -> impl Iterator<Item = [&Self; 2]> {
        // They sort first.
        self.0.iter().map_while(|fact| if let Fact::Either(a, b) = fact { Some([a, b]) } else { None })
    }

    fn mentions(&self, name: &str) -> bool {
        self.0.iter().any(|fact| fact.mentions(name))
    }
}

impl Fact {
    fn opposite(&self) -> Option<Self> {
        match self {
            Self::Truth(expr, holds) => Some(Self::Truth(expr.clone(), !holds)),
            Self::Presence(expr, holds) => Some(Self::Presence(expr.clone(), !holds)),
            Self::Either(..) => None,
        }
    }

    fn mentions(&self, name: &str) -> bool {
        match self {
            Self::Truth(expr, _) | Self::Presence(expr, _) => expr.mentions(name),
            Self::Either(a, b) => a.mentions(name) || b.mentions(name),
        }
    }
}
