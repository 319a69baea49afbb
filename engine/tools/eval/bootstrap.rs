//! Seeded 95% intervals, by a Bayesian bootstrap over cases and the repeats within each.
//!
//! A plain bootstrap is overconfident when all cases agree: 0 of 5 gives 0% to 0%. So each bound is drawn with one
//! extra pseudo-case, the worst possible for the lower bound and the best possible for the upper. For a plain proportion
//! that gives the exact Clopper–Pearson interval. All workflows get the same draws, so differences are paired.

use serde::Serialize;

const DRAWS: usize = 4000;
const TAIL: f64 = 0.025;

/// Sums over reviews. Every measure is a ratio of these sums.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub found: f64,
    pub findings: f64,
    pub defects: f64,
    pub false_alarms: f64,
    /// Finished reviews of clean changes.
    pub clean: f64,
    pub tokens: f64,
    /// Dollars, or NaN if a price is unknown.
    pub cost: f64,
    pub seconds: f64,
    pub reviews: f64,
}

impl Tally {
    fn zip(self, other: Self, with: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            found: with(self.found, other.found),
            findings: with(self.findings, other.findings),
            defects: with(self.defects, other.defects),
            false_alarms: with(self.false_alarms, other.false_alarms),
            clean: with(self.clean, other.clean),
            tokens: with(self.tokens, other.tokens),
            cost: with(self.cost, other.cost),
            seconds: with(self.seconds, other.seconds),
            reviews: with(self.reviews, other.reviews),
        }
    }

    fn plus(self, other: Self, weight: f64) -> Self {
        self.zip(other, |own, other| own + other * weight)
    }
}

#[derive(Clone, Copy, Serialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// One workflow's sums: as observed, and in each draw with the pseudo-case that pulls every measure down or up.
pub struct Draws {
    observed: Tally,
    low: Vec<Tally>,
    high: Vec<Tally>,
}

impl Draws {
    /// `cases` holds the repeats of each case. Two sets of draws are paired if seed, cases and repeats are the same.
    pub fn new(cases: &[Vec<Tally>], seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut weight = || -(1.0 - random.f64()).ln() + f64::MIN_POSITIVE;
        let observed = sum(cases, &mut || 1.0);
        let (low_case, high_case) = extremes(cases, observed);
        let draw = |_| {
            let sum = sum(cases, &mut weight);
            let pseudo_weight = weight();
            (sum.plus(low_case, pseudo_weight), sum.plus(high_case, pseudo_weight))
        };
        let (low, high) = (0..DRAWS).map(draw).unzip();
        Self { observed, low, high }
    }

    /// Returns `None` if there is nothing to measure, such as the precision of no findings.
    pub fn estimate(&self, measure: fn(&Tally) -> f64) -> Option<Estimate> {
        Estimate::new(measure(&self.observed), self.low.iter().map(measure), self.high.iter().map(measure))
    }

    pub fn minus(&self, other: &Self, measure: fn(&Tally) -> f64) -> Option<Estimate> {
        let less = |(own, other)| measure(own) - measure(other);
        let low = self.low.iter().zip(&other.high);
        let high = self.high.iter().zip(&other.low);
        Estimate::new(less((&self.observed, &other.observed)), low.map(less), high.map(less))
    }
}

impl Estimate {
    fn new(value: f64, low: impl Iterator<Item = f64>, high: impl Iterator<Item = f64>) -> Option<Self> {
        let quantile = |mut draws: Vec<f64>, share: f64| {
            let at = (draws.len() as f64 * share) as usize;
            *draws.select_nth_unstable_by(at, f64::total_cmp).1
        };
        value.is_finite().then(|| {
            let low = quantile(low.collect(), TAIL);
            let high = quantile(high.collect(), 1.0 - TAIL);
            Self { value, low: low.min(value), high: high.max(value) }
        })
    }
}

/// Repeats share their case's weight: they say more about one case, and never count as more cases.
fn sum(cases: &[Vec<Tally>], weight: &mut impl FnMut() -> f64) -> Tally {
    cases.iter().fold(Tally::default(), |sum, repeats| {
        let case = repeats.iter().fold(Tally::default(), |case, repeat| case.plus(*repeat, weight()));
        sum.plus(case, weight() / case.reviews)
    })
}

/// The two pseudo-cases, both of average size. The low one finds nothing, and costs as little as any review did. The
/// high one finds everything, costs as much as any review did, and has one false alarm more than any review had.
fn extremes(cases: &[Vec<Tally>], observed: Tally) -> (Tally, Tally) {
    let extreme = |pick: fn(f64, f64) -> f64| cases.iter().flatten().copied().reduce(|a, b| a.zip(b, pick));
    let low = extreme(f64::min).unwrap_or_default();
    let high = extreme(f64::max).unwrap_or_default();
    let [defects, findings] = [observed.defects, observed.findings].map(|sum| (sum / observed.reviews).max(1.0));
    let false_alarms = high.false_alarms + 1.0;
    (
        Tally { found: 0.0, findings, defects, false_alarms: 0.0, clean: 1.0, ..low },
        Tally { found: defects, findings: defects, defects, false_alarms, clean: 1.0, ..high },
    )
}
