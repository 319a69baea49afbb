//! Searches the tree for the uses of the definitions that a change touches.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use super::uses::{self, Match, Source, Target, words};
use super::{comments, definitions};
use crate::review::{Change, ChangedFile, Hit, Secrets, Side, SnapshotError, generated, language, search};

pub const MAX_USES: usize = 20;
const MAX_WITH_SAME_NAME: usize = 10;
/// Uses inside the diff are kept too, for the parts that do not show them.
const MAX_USES_IN_DIFF: usize = 200;

/// The result of one pass over the tree. It serves the whole change and each of its parts.
#[derive(Debug, Default)]
pub struct Usage {
    /// Keyed by the path of the defining file.
    defined: HashMap<String, Vec<Uses>>,
    /// How many files could not be searched.
    pub unread: usize,
}

#[derive(Debug)]
struct Uses {
    target: Target,
    outside_diff: Hits,
    in_diff: Hits,
    is_ambiguous: bool,
}

#[derive(Debug, Default)]
struct Hits {
    certain: Vec<Hit>,
    if_unique: Vec<Hit>,
}

impl Usage {
    pub fn of(change: &Change, secrets: &Secrets) -> Result<Self, SnapshotError> {
        let mut all = Vec::new();
        for file in &change.files {
            let touched = definitions::touched(file, &*change.snapshot).into_iter();
            all.extend(touched.filter_map(|definition| Target::new(&file.path, definition)).map(Uses::new));
        }
        let mut by_word: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, uses) in all.iter().enumerate() {
            // A name that a change defines many times, such as `new`, would make the search quadratic.
            let same_name = by_word.entry(uses.target.word().into()).or_default();
            same_name.extend((same_name.len() < MAX_WITH_SAME_NAME).then_some(index));
        }

        let mut usage = Self::default();
        if !all.is_empty() {
            let shown = shown_lines(change);
            let is_wanted = |path: &str| uses::family_of(path).is_some() && !generated::is_likely(path);
            usage.unread = search::each_file(&*change.snapshot, is_wanted, |path, text| {
                if words(text).any(|(_, word)| by_word.contains_key(word)) {
                    search_file(path, &secrets.redact(text), &by_word, &shown, &mut all);
                }
                ControlFlow::Continue(())
            })?;
        }
        all.into_iter().for_each(|uses| usage.defined.entry(uses.target.path.clone()).or_default().push(uses));
        Ok(usage)
    }

    /// The symbols of this change or part, each with the uses that its hunks do not show. Those with uses come first.
    pub fn symbols(&self, change: &Change) -> Vec<(&Target, Vec<&Hit>)> {
        let shown = shown_lines(change);
        let is_outside = |hit: &&Hit| !shown.contains(&(&hit.path, hit.line));
        let defined = change.files.iter().filter_map(|file| Some(touched_by(file, self.defined.get(&file.path)?)));
        let symbols = defined.flatten().map(|uses| (&uses.target, Vec::from_iter(uses.hits().filter(is_outside))));
        let mut symbols: Vec<_> = symbols.collect();
        symbols.sort_by_key(|(_, hits)| hits.is_empty());
        symbols
    }
}

impl Uses {
    fn new(target: Target) -> Self {
        Self { target, outside_diff: Hits::default(), in_diff: Hits::default(), is_ambiguous: false }
    }

    fn hits(&self) -> impl Iterator<Item = &Hit> {
        [&self.outside_diff, &self.in_diff]
            .into_iter()
            .flat_map(|hits| hits.certain.iter().chain(hits.if_unique.iter().filter(|_| !self.is_ambiguous)))
    }
}

impl Hits {
    /// Collects one more use than `max`, to tell whether the list is cut.
    fn add(&mut self, found: Match, hit: Hit, max: usize) {
        let hits = if found == Match::Certain { &mut self.certain } else { &mut self.if_unique };
        if hits.len() <= max && hits.last() != Some(&hit) {
            hits.push(hit);
        }
    }
}

fn search_file(
    path: &str,
    text: &str,
    by_word: &HashMap<String, Vec<usize>>,
    shown: &HashSet<(&str, u32)>,
    all: &mut [Uses],
) {
    let code = comments::only_code(text, language::of(path).unwrap_or_default());
    let Some(source) = Source::new(path, &code) else { return };
    let targets = |word: &str| by_word.get(word).into_iter().flatten().copied();
    let mut shadowed = HashSet::new();
    for definition in &source.definitions {
        shadowed.extend(targets(&definition.name).filter(|&it| all[it].target.is_shadowed_by(&source, definition)));
    }
    shadowed.iter().for_each(|&index| all[index].is_ambiguous = true);

    let defining: HashSet<_> = source.definitions.iter().map(|it| (it.line, it.name.as_str())).collect();
    for (number, (line, whole_line)) in (1..).zip(code.lines().zip(text.lines())) {
        for (at, word) in words(line).filter(|(_, word)| !defining.contains(&(Some(number), word))) {
            for index in targets(word) {
                let Uses { target, outside_diff, in_diff, .. } = &mut all[index];
                let is_shown = shown.contains(&(path, number));
                let (hits, max) = if is_shown { (in_diff, MAX_USES_IN_DIFF) } else { (outside_diff, MAX_USES) };
                if hits.certain.len() <= max
                    && let Some(found) = target.matches(&source, shadowed.contains(&index), line, at)
                {
                    hits.add(found, Hit::new(path, number, whole_line, at), max);
                }
            }
        }
    }
}

/// Narrows a file's touched definitions to those in this piece of the file.
fn touched_by<'u>(file: &ChangedFile, all: &'u [Uses]) -> Vec<&'u Uses> {
    if file.piece.is_none() {
        return all.iter().collect();
    }
    let first = file.hunks.first().map_or(0, |hunk| hunk.new_start);
    let last = file.lines().filter_map(|line| line.new).last().unwrap_or(first);
    // The piece may start inside a definition.
    let starts = all.iter().filter_map(|one| one.target.definition.line);
    let first = starts.filter(|line| *line <= first).max().unwrap_or(first);
    let removed = file.lines().filter(|line| line.new.is_none());
    let removed: HashSet<&str> = removed.flat_map(|line| words(&line.text)).map(|(_, word)| word).collect();
    let is_here = |one: &&Uses| match one.target.definition.line {
        Some(line) => (first..=last).contains(&line),
        None => removed.contains(one.target.definition.name.as_str()),
    };
    all.iter().filter(is_here).collect()
}

fn shown_lines(change: &Change) -> HashSet<(&str, u32)> {
    let files = change.files.iter();
    files.flat_map(|file| file.lines().filter_map(|line| Some((file.path.as_str(), line.number(Side::New)?)))).collect()
}
