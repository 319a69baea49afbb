//! Computes the scores from matched reviews. Serialized, `Results` is what `--format json` prints.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::bootstrap::{Draws, Estimate, Tally};
use super::record::{Finding, NO_ROUND, PartKind, Review};
use crate::review::Level;

#[derive(Serialize)]
pub struct Results {
    pub version: u32,
    #[serde(flatten)]
    pub method: Method,
    /// How many cases are scored, and how many of those are clean.
    pub cases: usize,
    pub clean_cases: usize,
    /// How many of the planned reviews are not scored.
    pub missing: usize,
    pub scores: Vec<Score>,
    pub reviews: Vec<Review>,
}

/// The evaluation's settings.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Method {
    pub suite: String,
    pub about: String,
    /// The first workflow is the baseline that the others are compared with.
    pub workflows: Vec<String>,
    pub repeats: u32,
    pub planned: usize,
    pub seed: u64,
    pub slack: u32,
    pub level: Level,
    pub judge: Option<String>,
}

#[derive(Serialize)]
pub struct Score {
    pub workflow: String,
    pub models: BTreeSet<String>,
    pub reviews: usize,
    pub failed: usize,
    pub partial: usize,
    pub defects: usize,
    pub found: usize,
    pub findings: usize,
    #[serde(flatten)]
    pub measures: Measures,
    /// This workflow's measures minus those of the first workflow.
    pub difference: Option<Measures>,
    pub parts: Vec<Contribution>,
}

#[derive(Serialize)]
pub struct Measures {
    pub precision: Option<Estimate>,
    pub recall: Option<Estimate>,
    pub f1: Option<Estimate>,
    /// Findings per clean change.
    pub false_alarms: Option<Estimate>,
    /// Tokens, cost and seconds are per review.
    pub tokens: Option<Estimate>,
    pub cost: Option<Estimate>,
    pub seconds: Option<Estimate>,
}

impl Measures {
    fn new(estimate: impl Fn(fn(&Tally) -> f64) -> Option<Estimate>) -> Self {
        Self {
            precision: estimate(|sum| sum.found / sum.findings),
            recall: estimate(|sum| sum.found / sum.defects),
            f1: estimate(|sum| 2.0 * sum.found / (sum.findings + sum.defects)),
            false_alarms: estimate(|sum| sum.false_alarms / sum.clean),
            tokens: estimate(|sum| sum.tokens / sum.reviews),
            cost: estimate(|sum| sum.cost / sum.reviews),
            seconds: estimate(|sum| sum.seconds / sum.reviews),
        }
    }
}

/// What a part did, summed over all reviews.
#[derive(Serialize)]
pub struct Contribution {
    pub kind: PartKind,
    pub name: String,
    /// Of the findings that the part raised or voted on, `right` counts those that match a defect, and `wrong` the rest.
    pub right: usize,
    pub wrong: usize,
    /// Reported defects that no other part of its kind raised. A voter raises none.
    pub added: usize,
    /// Defects that the part raised or voted on, and that are missing from the report.
    pub lost: usize,
    /// Wrong findings that were dropped.
    pub weeded: usize,
    pub tokens: u64,
}

impl Results {
    /// The order of `reviews` does not matter. A repeat of a case counts only once every workflow has done it.
    pub fn new(method: Method, mut reviews: Vec<Review>) -> Self {
        let mut done: HashMap<(String, u32), usize> = HashMap::new();
        reviews.iter().for_each(|review| *done.entry((review.case.clone(), review.repeat)).or_default() += 1);
        reviews.retain(|review| done.get(&(review.case.clone(), review.repeat)) == Some(&method.workflows.len()));
        reviews.sort_by(|a, b| (&a.case, a.repeat, &a.workflow).cmp(&(&b.case, b.repeat, &b.workflow)));

        let mut scores = Vec::new();
        let mut first = None;
        for workflow in &method.workflows {
            let own: Vec<&Review> = reviews.iter().filter(|review| review.workflow == *workflow).collect();
            let cases = own.chunk_by(|a, b| a.case == b.case).map(|case| case.iter().copied().map(tally).collect());
            let draws = Draws::new(&cases.collect::<Vec<_>>(), method.seed);
            let count = |of: fn(&Review) -> usize| own.iter().copied().map(of).sum();
            scores.push(Score {
                workflow: workflow.clone(),
                models: own.iter().flat_map(|review| review.models.clone()).collect(),
                reviews: own.len(),
                failed: count(|review| review.failure.is_some().into()),
                partial: count(|review| review.is_partial.into()),
                defects: count(|review| review.defects),
                found: count(|review| review.found().len()),
                findings: count(|review| review.findings.len()),
                measures: Measures::new(|measure| draws.estimate(measure)),
                difference: first.as_ref().map(|first| Measures::new(|measure| draws.minus(first, measure))),
                parts: contributions(&own),
            });
            first.get_or_insert(draws);
        }
        let cases: IndexMap<&String, usize> = reviews.iter().map(|review| (&review.case, review.defects)).collect();
        let clean_cases = cases.values().filter(|defects| **defects == 0).count();
        let cases = cases.len();
        let missing = method.planned.saturating_sub(reviews.len());
        Self { version: 1, method, cases, clean_cases, missing, scores, reviews }
    }
}

/// A failed review misses every defect, and says nothing about false alarms.
fn tally(review: &Review) -> Tally {
    let clean = f64::from(review.defects == 0 && review.failure.is_none());
    Tally {
        found: review.found().len() as f64,
        findings: review.findings.len() as f64,
        defects: review.defects as f64,
        false_alarms: clean * review.findings.len() as f64,
        clean,
        tokens: review.price.tokens as f64,
        cost: review.price.cost.unwrap_or(f64::NAN),
        seconds: review.price.seconds,
        reviews: 1.0,
    }
}

fn contributions(reviews: &[&Review]) -> Vec<Contribution> {
    let defects = |list: &[Finding]| list.iter().flat_map(|it| it.matches.clone()).collect::<HashSet<usize>>();
    let wrong = |list: &[Finding]| list.iter().filter(|finding| finding.matches.is_empty()).count();
    let mut sums = BTreeMap::new();
    for review in reviews {
        let reported = defects(&review.findings);
        let found = review.found();
        let mut raisers: HashMap<(PartKind, usize), usize> = HashMap::new();
        for part in review.parts.iter().filter(|part| part.kind != PartKind::Voter) {
            defects(&part.kept).into_iter().for_each(|defect| *raisers.entry((part.kind, defect)).or_default() += 1);
        }
        for part in review.parts.iter().filter(|part| part.name != NO_ROUND) {
            let kind = part.kind;
            let name = part.name.clone();
            let none = Contribution { kind, name, right: 0, wrong: 0, added: 0, lost: 0, weeded: 0, tokens: 0 };
            // By length first, so that round 10 follows round 9.
            let order = (kind, if kind == PartKind::Round { part.name.len() } else { 0 }, &part.name);
            let sum = sums.entry(order).or_insert(none);
            let is_raised_only_here = |defect: &&usize| raisers.get(&(kind, **defect)) == Some(&1);
            let wrong_ones = wrong(&part.kept) + wrong(&part.dropped);
            sum.right += part.kept.len() + part.dropped.len() - wrong_ones;
            sum.wrong += wrong_ones;
            sum.added += defects(&part.kept).intersection(&found).filter(is_raised_only_here).count();
            sum.lost += defects(&part.dropped).difference(&reported).count();
            sum.weeded += wrong(&part.dropped);
            sum.tokens += part.tokens;
        }
    }
    // Lanes that share an agent have no tokens of their own. Unless its findings name them, their zeros mean nothing.
    let shares_agent = |sum: &Contribution| sum.kind == PartKind::Lane && sum.tokens == 0;
    let are_named = sums.values().any(|sum| shares_agent(sum) && sum.right + sum.wrong > 0);
    sums.into_values().filter(|sum| are_named || !shares_agent(sum)).collect()
}
