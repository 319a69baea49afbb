//! Which findings are the same: those with one path and overlapping quotes, whatever their wording or line.

use std::collections::{HashMap, HashSet};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use indexmap::IndexMap;
use minijinja::Value;
use petgraph::unionfind::UnionFind;

use crate::expr::value;

/// Letters and digits that a line needs for two quotes to meet in it. `} else {` and `if err != nil {` are everywhere.
const SUBSTANTIAL_LINE: usize = 10;
/// Letters and digits that a whole quote needs to be found within another.
const SUBSTANTIAL_QUOTE: usize = 4;

/// The places in `findings` of those that are the same, directly or through others, in the order first seen.
pub fn groups(findings: &[Value]) -> Vec<Vec<usize>> {
    let overlaps = Overlaps::among(findings);
    let mut sets = UnionFind::new(overlaps.quotes);
    for pair in overlaps.cliques.iter().flat_map(|clique| clique.windows(2)) {
        sets.union(pair[0], pair[1]);
    }
    let mut groups: IndexMap<usize, Vec<usize>> = IndexMap::new();
    for (place, quote) in overlaps.quote_of.iter().enumerate() {
        groups.entry(sets.find_mut(*quote)).or_default().push(place);
    }
    let mut groups: Vec<_> = groups.into_values().flat_map(|group| split_by_place(group, findings)).collect();
    groups.sort();
    groups
}

/// For each of `findings`, whether it is the same as one of `known`.
pub fn are_known(findings: &[Value], known: &[Value]) -> Vec<bool> {
    let overlaps = Overlaps::among(&[findings, known].concat());
    let (ours, theirs) = overlaps.quote_of.split_at(findings.len());
    let known: HashSet<usize> = theirs.iter().copied().collect();
    let touched = overlaps.cliques.iter().filter(|clique| clique.iter().any(|quote| known.contains(quote)));
    let touched: HashSet<&usize> = touched.flatten().chain(&known).collect();
    ours.iter().map(|quote| touched.contains(quote)).collect()
}

struct Overlaps {
    /// How many distinct quotes there are.
    quotes: usize,
    /// For each finding, its quote's number.
    quote_of: Vec<usize>,
    /// Sets of quotes that all overlap each other.
    cliques: Vec<Vec<usize>>,
}

impl Overlaps {
    fn among(findings: &[Value]) -> Self {
        let mut overlaps = Self { quotes: 0, quote_of: Vec::new(), cliques: Vec::new() };
        let mut files: HashMap<Value, IndexMap<String, usize>> = HashMap::new();
        let mut lines: HashMap<(Value, String), Vec<usize>> = HashMap::new();
        for finding in findings {
            let (path, quote) = (value::field(finding, "path"), value::field(finding, "quote"));
            let quote = quote.as_str().unwrap_or_default();
            let mut number = overlaps.quotes;
            if !quote.trim().is_empty() {
                number = *files.entry(path.clone()).or_default().entry(squeezed(quote)).or_insert(number);
            }
            overlaps.quotes = overlaps.quotes.max(number + 1);
            overlaps.quote_of.push(number);
            for line in quote.lines().filter(|line| substance(line) >= SUBSTANTIAL_LINE) {
                lines.entry((path.clone(), squeezed(line))).or_default().push(number);
            }
        }
        overlaps.cliques.extend(lines.into_values());
        files.values().filter(|quotes| quotes.len() > 1).for_each(|quotes| overlaps.add_containments(quotes));
        overlaps
    }

    /// One pass over each quote of a file finds all the others within it.
    fn add_containments(&mut self, quotes: &IndexMap<String, usize>) {
        let (needles, numbers): (Vec<_>, Vec<usize>) =
            quotes.iter().filter(|(quote, _)| substance(quote) >= SUBSTANTIAL_QUOTE).unzip();
        let Ok(searcher) = AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(needles) else {
            return;
        };
        for (quote, number) in quotes {
            let within: HashSet<_> =
                searcher.find_overlapping_iter(quote).map(|found| numbers[found.pattern()]).collect();
            self.cliques.extend(within.into_iter().map(|inner| vec![*number, inner]));
        }
    }
}

/// One author who reports equal code at two places has found two things. Grounding set the lines, so they are real.
/// Between two authors, other lines may only mean that one of them miscounted.
fn split_by_place(group: Vec<usize>, findings: &[Value]) -> Vec<Vec<usize>> {
    let locate = |&place: &usize| {
        let field = |name| value::field(&findings[place], name);
        Some((field("side"), field("line").as_i64()?, field("end_line").as_i64()?, place))
    };
    let Some(mut located) = group.iter().map(locate).collect::<Option<Vec<_>>>() else { return vec![group] };
    located.sort();

    let (mut spots, mut reach) = (Vec::<Vec<usize>>::new(), None);
    let (mut spot_of_author, mut has_repeat) = (HashMap::new(), false);
    for (side, line, end_line, place) in located {
        match spots.last_mut() {
            Some(spot) if Some((side.clone(), line)) <= reach => spot.push(place),
            _ => spots.push(vec![place]),
        }
        reach = reach.max(Some((side, end_line)));
        // A merged finding stands at the place of one of its authors only.
        if let Ok([author]) = value::items(&value::field(&findings[place], "by")).as_deref() {
            has_repeat |= *spot_of_author.entry(author.clone()).or_insert(spots.len()) != spots.len();
        }
    }
    spots.iter_mut().for_each(|spot| spot.sort_unstable());
    if has_repeat { spots } else { vec![group] }
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

fn substance(text: &str) -> usize {
    text.chars().filter(|c| c.is_alphanumeric()).count()
}
