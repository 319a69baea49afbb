//! Decides whether two findings are the same: they have the same message at the same place, or a model said so. Sharing
//! a line only makes a pair worth asking a model about.

use std::collections::{BTreeSet, HashMap};

use super::text::one_line;
use super::{Finding, Side};

/// How many others a finding is compared with, so that the number of model calls grows linearly.
pub const MAX_OVERLAPS: usize = 8;
/// Caps the lines per finding, because a workflow's own record may claim any range.
const MAX_LINES: u32 = 500;

/// Two findings are at one place when they share one of these.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Place {
    Line(Option<String>, Side, u32),
    /// The id's place digits, which survive an edit that moves the lines.
    Id(String),
    /// For a finding without lines.
    Quote(Option<String>, String),
}

/// A place, and a message with its case and spacing normalized.
type Claim = (Place, String);

fn places(finding: &Finding) -> Vec<Place> {
    let path = || finding.path.clone();
    let mut places: Vec<Place> = match finding.lines {
        Some((first, last)) => {
            let lines = first..=last.min(first.saturating_add(MAX_LINES));
            lines.map(|line| Place::Line(path(), finding.side, line)).collect()
        }
        None if finding.quote.trim().is_empty() => Vec::new(),
        None => vec![Place::Quote(path(), finding.quote.split_whitespace().collect())],
    };
    places.extend(finding.place_id().filter(|_| !finding.is_earlier).map(|id| Place::Id(id.into())));
    places
}

fn wording(message: &str) -> String {
    one_line(message).trim_end_matches(['.', '!']).to_lowercase()
}

/// The finding's own claims, and then those of the findings merged into it.
fn claims(finding: &Finding) -> Vec<Claim> {
    let places = places(finding);
    let messages = [&finding.message].into_iter().chain(&finding.original_message).map(|message| wording(message));
    let own = messages.flat_map(|message| places.iter().map(move |place| (place.clone(), message.clone())));
    own.chain(finding.also.iter().flat_map(claims)).collect()
}

/// The pairs of findings that a model has judged to be the same.
#[derive(Default)]
pub struct Judged(HashMap<Claim, Vec<Claim>>);

impl FromIterator<(Finding, Finding)> for Judged {
    fn from_iter<I: IntoIterator<Item = (Finding, Finding)>>(pairs: I) -> Self {
        let mut judged = Self::default();
        for (first, second) in pairs {
            let Some((first, second)) = claims(&first).into_iter().zip(claims(&second)).next() else { continue };
            judged.0.entry(first.clone()).or_default().push(second.clone());
            judged.0.entry(second).or_default().push(first);
        }
        judged
    }
}

/// Numbered findings, for looking up those that are the same as a given finding.
#[derive(Default)]
pub struct Index(HashMap<Claim, Vec<usize>>);

impl Index {
    /// Numbers the findings from 0.
    pub fn of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Self {
        let mut index = Self::default();
        findings.into_iter().enumerate().for_each(|(number, finding)| index.add(number, finding));
        index
    }

    pub fn add(&mut self, number: usize, finding: &Finding) {
        claims(finding).into_iter().for_each(|claim| self.0.entry(claim).or_default().push(number));
    }

    pub fn same_as(&self, finding: &Finding, judged: &Judged) -> BTreeSet<usize> {
        let claims = claims(finding);
        let equals = claims.iter().chain(claims.iter().filter_map(|claim| judged.0.get(claim)).flatten());
        equals.filter_map(|claim| self.0.get(claim)).flatten().copied().collect()
    }
}

/// Groups the indexes of findings that are the same. A finding is compared only with each group's first member, so that
/// one vague finding cannot join two different ones.
pub fn groups(findings: &[Finding], judged: &Judged) -> Vec<Vec<usize>> {
    let mut firsts = Index::default();
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (number, finding) in findings.iter().enumerate() {
        match firsts.same_as(finding, judged).first() {
            Some(&group) => groups[group].push(number),
            None => {
                firsts.add(groups.len(), finding);
                groups.push(vec![number]);
            }
        }
    }
    groups
}

/// The pairs worth asking a model about: they share a line, and are not already the same. The first `known` findings
/// are not paired with each other.
pub fn overlaps(findings: &[Finding], known: usize) -> Vec<(usize, usize)> {
    let mut seen = Index::default();
    let mut at_place: HashMap<Place, Vec<usize>> = HashMap::new();
    let mut pairs = Vec::new();
    for (number, finding) in findings.iter().enumerate() {
        let places = places(finding);
        if number >= known {
            if !seen.same_as(finding, &Judged::default()).is_empty() {
                continue;
            }
            let near = places.iter().filter_map(|place| at_place.get(place));
            let near: BTreeSet<usize> = near.flat_map(|all| all.iter().take(MAX_OVERLAPS)).copied().collect();
            pairs.extend(near.into_iter().take(MAX_OVERLAPS).map(|other| (other, number)));
        }
        seen.add(number, finding);
        places.into_iter().for_each(|place| at_place.entry(place).or_default().push(number));
    }
    pairs
}
