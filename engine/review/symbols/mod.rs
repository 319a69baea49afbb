//! The symbols that a change touches, and where else they are used.

mod comments;
mod definitions;
mod enclosing;
mod uses;

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use super::{Change, ChangedFile, Hit, Secrets, Side, SnapshotError, generated, search};
pub(super) use definitions::{defines, is_code, spans, touched};
pub use enclosing::{Enclosing, SplitFiles, enclosing};
use uses::{Match, Source, Target};

const MOST_SYMBOLS: usize = 100;
const MOST_USES: usize = 20;
const MOST_NAMESAKES: usize = 10;
/// Uses inside the diff are kept for the parts that do not show them.
const MOST_USES_IN_DIFF: usize = 200;

/// The result of one pass over the tree. It serves the whole change and each of its parts.
#[derive(Debug, Default)]
pub struct Usage {
    /// By the path of the file that defines them.
    defined: HashMap<String, Vec<Uses>>,
    /// How many files could not be searched.
    pub unread: usize,
}

#[derive(Debug)]
struct Uses {
    target: Target,
    tied: Hits,
    if_unique: Hits,
    has_namesake: bool,
}

#[derive(Debug, Default)]
struct Hits {
    outside_diff: Vec<Hit>,
    in_diff: Vec<Hit>,
}

#[derive(Debug)]
pub struct Symbol {
    pub name: String,
    pub path: String,
    /// `None` when the change removes it.
    pub line: Option<u32>,
    pub uses: Vec<Hit>,
    /// Whether it has more uses than these.
    pub cut: bool,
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
            // A name that a change defines over and over, such as `new`, would make the search quadratic.
            let namesakes = by_word.entry(uses.target.word().into()).or_default();
            namesakes.extend((namesakes.len() < MOST_NAMESAKES).then_some(index));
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

    /// The symbols of this change or part, those with uses first, and whether any were left out.
    /// They share `limit` uses between them; uses that its own hunks show do not count.
    pub fn symbols(&self, change: &Change, limit: usize) -> (Vec<Symbol>, bool) {
        let shown = shown_lines(change);
        let is_outside = |hit: &&Hit| !shown.contains(&(&hit.path, hit.line));
        let defined = change.files.iter().filter_map(|file| Some(touched_by(file, self.defined.get(&file.path)?)));
        let (used, unused): (Vec<_>, Vec<_>) = defined.flatten().partition(|it| it.hits().any(|hit| is_outside(&hit)));
        let share = (limit / used.len().clamp(1, MOST_SYMBOLS)).clamp(1, MOST_USES);

        let symbol = |uses: &&Uses| Symbol {
            name: uses.target.definition.name.clone(),
            path: uses.target.path.clone(),
            line: uses.target.definition.line,
            uses: uses.hits().filter(is_outside).take(share).cloned().collect(),
            cut: uses.hits().filter(is_outside).nth(share).is_some(),
        };
        (used.iter().chain(&unused).take(MOST_SYMBOLS).map(symbol).collect(), used.len() + unused.len() > MOST_SYMBOLS)
    }
}

impl Uses {
    fn new(target: Target) -> Self {
        Self { target, tied: Hits::default(), if_unique: Hits::default(), has_namesake: false }
    }

    fn hits(&self) -> impl Iterator<Item = &Hit> {
        let kinds = [Some(&self.tied), (!self.has_namesake).then_some(&self.if_unique)].into_iter().flatten();
        kinds.clone().flat_map(|hits| &hits.outside_diff).chain(kinds.flat_map(|hits| &hits.in_diff))
    }

    /// One more than is ever listed tells that there are more.
    fn is_full(&self, is_shown: bool) -> bool {
        if is_shown { self.tied.in_diff.len() > MOST_USES_IN_DIFF } else { self.tied.outside_diff.len() > MOST_USES }
    }

    fn add(&mut self, found: Match, is_shown: bool, hit: Hit) {
        let hits = if found == Match::Tied { &mut self.tied } else { &mut self.if_unique };
        let most = if is_shown { MOST_USES_IN_DIFF } else { MOST_USES };
        let hits = if is_shown { &mut hits.in_diff } else { &mut hits.outside_diff };
        if hits.len() <= most && hits.last() != Some(&hit) {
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
    let code = uses::code_of(path, text);
    let Some(source) = Source::new(path, &code) else { return };
    let targets = |word: &str| by_word.get(word).into_iter().flatten().copied();
    let mut shadowed = HashSet::new();
    for definition in &source.definitions {
        shadowed.extend(targets(&definition.name).filter(|&it| all[it].target.has_namesake_in(&source, definition)));
    }
    shadowed.iter().for_each(|&index| all[index].has_namesake = true);

    let defining: HashSet<_> = source.definitions.iter().map(|it| (it.line, it.name.as_str())).collect();
    for (number, (line, whole_line)) in (1..).zip(code.lines().zip(text.lines())) {
        for (at, word) in words(line).filter(|(_, word)| !defining.contains(&(Some(number), word))) {
            for index in targets(word) {
                let is_shown = shown.contains(&(path, number));
                let uses = &mut all[index];
                if !uses.is_full(is_shown)
                    && let Some(found) = uses.target.matches(&source, shadowed.contains(&index), line, at)
                {
                    uses.add(found, is_shown, Hit::new(path, number, whole_line, at));
                }
            }
        }
    }
}

/// Of all the definitions that a change touches in a file, those that this piece of the file does.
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

/// The identifiers of a line, each with its offset.
fn words(line: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.map(move |word| (word.as_ptr().addr() - line.as_ptr().addr(), word))
}
