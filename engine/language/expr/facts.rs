//! What guards establish.

use std::collections::BTreeSet;
use std::sync::Arc;

use minijinja::machinery::ast::{BinOp, BinOpKind, Expr, UnaryOpKind};

use super::tree::Canonical;

/// Filters whose result is true only where their input is.
const KEEP_EMPTINESS: [&str; 9] =
    ["length", "count", "first", "last", "pluck", "where", "matching", "at_least", "without"];

const MOST_RECENT: usize = 16;

/// Conditions known to hold at some place in a workflow. Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Facts {
    recent: Arc<BTreeSet<Fact>>,
    /// The largest first. They are shared, so that one more fact does not copy all that is known.
    older: Arc<[Arc<Layer>]>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Layer {
    facts: BTreeSet<Fact>,
    /// All that they mention.
    names: BTreeSet<String>,
}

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

    pub fn is_empty(&self) -> bool {
        self.recent.is_empty() && self.older.is_empty()
    }

    pub fn and(&self, more: &Self) -> Self {
        match (self.is_empty(), more.is_empty()) {
            (true, _) => more.clone(),
            (_, true) => self.clone(),
            _ => self.with_recent(self.recent.iter().chain(more.iter().filter(|fact| !self.contains(fact)))),
        }
    }

    /// The same facts, made cheap to add to. For those that will hold for many steps.
    pub fn compact(&mut self) {
        if self.recent.len() > MOST_RECENT {
            let mut facts = BTreeSet::clone(&self.recent);
            let mut older = self.older.to_vec();
            while let Some(layer) = older.pop_if(|layer| layer.facts.len() <= 2 * facts.len()) {
                facts.extend(layer.facts.iter().cloned());
            }
            older.push(Layer::of(facts));
            *self = Self { recent: Arc::default(), older: older.into() };
        }
    }

    pub fn implies(&self, others: &Self) -> bool {
        others.iter().all(|goal| self.states(goal) || self.holds_in_each_case(goal))
    }

    /// Without what mentions `name`, which now means something else.
    pub fn forgetting(&self, name: &str) -> Self {
        let is_kept = |fact: &&Fact| !fact.mentions(name);
        let kept = |layer: &Arc<Layer>| match layer.names.contains(name) {
            true => Layer::of(layer.facts.iter().filter(is_kept).cloned().collect()),
            false => layer.clone(),
        };
        if self.mentions(name) {
            let recent = Arc::new(self.recent.iter().filter(is_kept).cloned().collect());
            Self { recent, older: self.older.iter().map(kept).collect() }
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
            // Nothing true comes of a field of `none`, even through `?.`.
            Expr::GetAttr(get) if holds => own().and(&Self::presence(condition, true)).and(&Self::of(&get.expr, true)),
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
        if self.older == other.older {
            self.with_recent(self.recent.intersection(&other.recent))
        } else {
            Self::all(self.iter().filter(|fact| other.contains(fact)).cloned())
        }
    }

    fn or(&self, other: &Self) -> Self {
        Self::all([Fact::Either(self.min(other).clone(), self.max(other).clone())])
    }

    fn all(facts: impl IntoIterator<Item = Fact>) -> Self {
        Self { recent: Arc::new(facts.into_iter().collect()), older: Arc::default() }
    }

    fn with_recent<'f>(&self, recent: impl Iterator<Item = &'f Fact>) -> Self {
        Self { recent: Arc::new(recent.cloned().collect()), older: self.older.clone() }
    }

    fn sets(&self) -> impl Iterator<Item = &BTreeSet<Fact>> {
        [&*self.recent].into_iter().chain(self.older.iter().map(|layer| &layer.facts))
    }

    fn iter(&self) -> impl Iterator<Item = &Fact> {
        self.sets().flatten()
    }

    fn contains(&self, fact: &Fact) -> bool {
        self.sets().any(|set| set.contains(fact))
    }

    fn states(&self, goal: &Fact) -> bool {
        self.contains(goal)
            || matches!(goal, Fact::Either(a, b) if [a, b].iter().any(|case| case.iter().all(|fact| self.states(fact))))
    }

    /// Reasons by cases: from `a or b` and `not a` follows `b`.
    fn holds_in_each_case(&self, goal: &Fact) -> bool {
        self.cases().any(|cases| cases.iter().all(|case| self.settles(case, goal)))
    }

    fn settles(&self, case: &Self, goal: &Fact) -> bool {
        case.states(goal)
            || case.iter().filter_map(Fact::opposite).any(|opposite| self.contains(&opposite))
            || case.cases().any(|cases| cases.iter().all(|case| self.settles(case, goal)))
    }

    fn cases(&self) -> impl Iterator<Item = [&Self; 2]> {
        // They sort first.
        self.sets().flat_map(|set| {
            set.iter().map_while(|fact| if let Fact::Either(a, b) = fact { Some([a, b]) } else { None })
        })
    }

    fn mentions(&self, name: &str) -> bool {
        self.recent.iter().any(|fact| fact.mentions(name)) || self.older.iter().any(|layer| layer.names.contains(name))
    }
}

impl Layer {
    fn of(facts: BTreeSet<Fact>) -> Arc<Self> {
        let mut names = BTreeSet::new();
        let mut open = Vec::from_iter(&facts);
        while let Some(fact) = open.pop() {
            match fact {
                Fact::Truth(expr, _) | Fact::Presence(expr, _) => names.extend(expr.names().iter().cloned()),
                Fact::Either(a, b) => open.extend(a.iter().chain(b.iter())),
            }
        }
        Arc::new(Self { facts, names })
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
