//! Facts: the conditions that are known to hold at some place in a workflow, such as `post` inside `post and post.url`.

use std::collections::BTreeSet;
use std::sync::Arc;

use minijinja::Value;

use super::Canonical;
use super::parser::tree::{Binary, Expr, ExprKind, Operator};

/// Filters whose result is true only if their input is.
const EMPTINESS_KEEPING_FILTERS: [&str; 9] =
    ["length", "count", "first", "last", "pluck", "where", "matching", "at_least", "without"];

/// [`Facts::compact`] leaves this many facts outside the shared layers.
const MAX_RECENT: usize = 16;

/// A set of facts, which is cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Facts {
    /// Sorted, and not in any layer.
    recent: Arc<[Fact]>,
    /// Layers that are shared between sets, so that adding a fact does not copy them all. The largest comes first.
    older: Arc<[Arc<Layer>]>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Layer {
    /// Sorted.
    facts: Arc<[Fact]>,
    /// Every name that the facts mention.
    names: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fact {
    /// At least one of the two sets holds.
    Either(Facts, Facts),
    /// Whether the expression is true.
    Truth(Arc<Canonical>, bool),
    /// Whether the expression is something other than `none`.
    Presence(Arc<Canonical>, bool),
}

impl Facts {
    /// The facts that follow from the variable `name` being true.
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

    /// Moves the recent facts into a shared layer. This pays for facts that will hold for many steps.
    pub fn compact(&mut self) {
        if self.recent.len() > MAX_RECENT {
            let mut facts = self.recent.to_vec();
            let mut older = self.older.to_vec();
            while let Some(layer) = older.pop_if(|layer| layer.facts.len() <= 2 * facts.len()) {
                facts.extend_from_slice(&layer.facts);
            }
            older.push(Layer::of(facts));
            *self = Self { recent: Arc::default(), older: older.into() };
        }
    }

    pub fn implies(&self, others: &Self) -> bool {
        others.iter().all(|goal| self.states(goal) || self.holds_in_each_case(goal))
    }

    /// These facts without those that mention `name`.
    pub fn forgetting(&self, name: &str) -> Self {
        let is_kept = |fact: &&Fact| !fact.mentions(name);
        let kept = |layer: &Arc<Layer>| match layer.names.contains(name) {
            true => Layer::of(layer.facts.iter().filter(is_kept).cloned()),
            false => layer.clone(),
        };
        if self.mentions(name) {
            let recent = self.recent.iter().filter(is_kept).cloned().collect();
            Self { recent, older: self.older.iter().map(kept).collect() }
        } else {
            self.clone()
        }
    }

    /// The facts that follow from the truth of `condition` being `holds`.
    pub(super) fn of(condition: &Expr, holds: bool) -> Self {
        let mut facts = Vec::new();
        deduce(condition, holds, &mut facts);
        Self::all(facts)
    }

    /// The fact that `expr` is not `none`.
    pub(super) fn presence(expr: Canonical) -> Self {
        Self::all([Fact::Presence(expr.into(), true)])
    }

    /// The facts that both sets hold, which is what is known after either of two branches.
    pub(super) fn shared_with(&self, other: &Self) -> Self {
        if self.older == other.older {
            self.with_recent(self.recent.iter().filter(|fact| other.contains(fact)))
        } else {
            Self::all(self.iter().filter(|fact| other.contains(fact)).cloned())
        }
    }

    fn all(facts: impl IntoIterator<Item = Fact>) -> Self {
        Self { recent: sorted(facts), older: Arc::default() }
    }

    fn with_recent<'f>(&self, recent: impl Iterator<Item = &'f Fact>) -> Self {
        Self { recent: sorted(recent.cloned()), older: self.older.clone() }
    }

    fn sets(&self) -> impl Iterator<Item = &[Fact]> {
        [&*self.recent].into_iter().chain(self.older.iter().map(|layer| &*layer.facts))
    }

    fn iter(&self) -> impl Iterator<Item = &Fact> {
        self.sets().flatten()
    }

    fn contains(&self, fact: &Fact) -> bool {
        self.sets().any(|set| set.binary_search(fact).is_ok())
    }

    /// Whether `goal` is in the set, or is an `Either` with one side in the set.
    fn states(&self, goal: &Fact) -> bool {
        self.contains(goal)
            || matches!(goal, Fact::Either(a, b) if [a, b].iter().any(|case| case.iter().all(|fact| self.states(fact))))
    }

    /// Reasons by cases: from `a or b` and `not a` follows `b`.
    fn holds_in_each_case(&self, goal: &Fact) -> bool {
        self.cases().any(|cases| cases.iter().all(|case| self.settles(case, goal)))
    }

    /// Whether `case` leads to `goal`, or contradicts these facts and so cannot be the one that holds.
    fn settles(&self, case: &Self, goal: &Fact) -> bool {
        case.states(goal)
            || case.iter().filter_map(Fact::opposite).any(|opposite| self.contains(&opposite))
            || case.cases().any(|cases| cases.iter().all(|case| self.settles(case, goal)))
    }

    fn cases(&self) -> impl Iterator<Item = [&Self; 2]> {
        // `Either` sorts before the other facts.
        self.sets().flat_map(|set| {
            set.iter().map_while(|fact| if let Fact::Either(a, b) = fact { Some([a, b]) } else { None })
        })
    }

    fn mentions(&self, name: &str) -> bool {
        self.recent.iter().any(|fact| fact.mentions(name)) || self.older.iter().any(|layer| layer.names.contains(name))
    }
}

fn sorted(facts: impl IntoIterator<Item = Fact>) -> Arc<[Fact]> {
    let mut facts = Vec::from_iter(facts);
    facts.sort();
    facts.dedup();
    facts.into()
}

/// Adds to `facts` what follows from the truth of `condition` being `holds`.
fn deduce(condition: &Expr, holds: bool, facts: &mut Vec<Fact>) {
    match (&condition.kind, holds) {
        (ExprKind::Not(operand), _) => deduce(operand, !holds, facts),
        (ExprKind::And(left, right), true) | (ExprKind::Or(left, right), false) => {
            deduce(left, holds, facts);
            deduce(right, holds, facts);
        }
        (ExprKind::And(left, right) | ExprKind::Or(left, right), _) => {
            let mut cases = [Facts::of(left, holds), Facts::of(right, holds)];
            cases.sort();
            let [first, second] = cases;
            facts.push(Fact::Either(first, second));
        }
        (ExprKind::Binary(Binary { left, operator: operator @ (Operator::Eq | Operator::Ne), right, .. }), _) => {
            deduce_equality(left, right, (*operator == Operator::Eq) == holds, facts);
        }
        (ExprKind::Test(input, name, _), _) if matches!(name.as_str(), "none" | "undefined" | "defined") => {
            deduce_presence(input, (name.text == "defined") == holds, facts);
        }
        (_, false) => facts.push(Fact::Truth(Canonical::of(condition).into(), false)),
        (kind, true) => {
            let canonical = Arc::new(Canonical::of(condition));
            facts.push(Fact::Truth(canonical.clone(), true));
            if !matches!(kind, ExprKind::Binary(_) | ExprKind::Test(..)) {
                facts.push(Fact::Presence(canonical, true));
            }
            deduce_about_operand(kind, facts);
        }
    }
}

/// Adds what the truth of an operation says about its first operand.
fn deduce_about_operand(operation: &ExprKind, facts: &mut Vec<Fact>) {
    match operation {
        // A field of `none` is never true, even through `?.`.
        ExprKind::Field(field) => deduce(&field.owner, true, facts),
        ExprKind::Filter(filter) if EMPTINESS_KEEPING_FILTERS.contains(&filter.name.as_str()) => {
            filter.input.iter().for_each(|input| deduce(input, true, facts));
        }
        // As in `list | length > 0`.
        ExprKind::Binary(Binary { left, operator: Operator::Gt, right, .. })
            if right.as_literal().is_some_and(Value::is_number) =>
        {
            deduce(left, true, facts);
        }
        ExprKind::Test(input, name, _) if matches!(name.as_str(), "string" | "number" | "mapping" | "sequence") => {
            deduce_presence(input, true, facts);
        }
        _ => {}
    }
}

fn deduce_equality(left: &Expr, right: &Expr, is_equal: bool, facts: &mut Vec<Fact>) {
    let with_literal = right.as_literal().map(|it| (left, it)).or(left.as_literal().map(|it| (right, it)));
    match with_literal {
        Some((side, literal)) if literal.is_none() => return deduce_presence(side, !is_equal, facts),
        Some((side, literal)) if is_equal && literal.is_true() => deduce(side, true, facts),
        Some((side, _)) if is_equal => deduce_presence(side, true, facts),
        _ => {}
    }
    facts.push(Fact::Truth(Canonical::equality(left, right).into(), is_equal));
}

fn deduce_presence(expr: &Expr, is_present: bool, facts: &mut Vec<Fact>) {
    let expr = Arc::new(Canonical::of(expr));
    if !is_present {
        facts.push(Fact::Truth(expr.clone(), false));
    }
    facts.push(Fact::Presence(expr, is_present));
}

impl Layer {
    fn of(facts: impl IntoIterator<Item = Fact>) -> Arc<Self> {
        let facts = sorted(facts);
        let mut names = BTreeSet::new();
        let mut open = Vec::from_iter(&*facts);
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
            Self::Truth(expr, _) | Self::Presence(expr, _) => expr.names().iter().any(|it| it == name),
            Self::Either(a, b) => a.mentions(name) || b.mentions(name),
        }
    }
}
