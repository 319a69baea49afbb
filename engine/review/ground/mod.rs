//! Grounding: finds the real place of a quote that a model gave.

mod file;
mod passage;
mod paths;
mod place;
mod quote;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use self::file::{SearchScope, Source};
use self::passage::{Match, Passage};
use self::paths::named_in_change;
pub use self::paths::named_in_tree;
pub use self::place::{Lines, Place};
use self::quote::Variant;
pub use self::quote::is_trivial;
use super::{Change, ChangedFile, Secrets, Side, finding_id};

/// In a change with at most this many files, a quote with a wrong path is also searched for outside the hunks.
const MAX_FILES_READ_WHOLE: usize = 100;

/// A citation as a model gave it. Only the quote is trusted, and only once it is found.
#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub path: Option<&'a str>,
    pub line: Option<u32>,
    pub quote: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GroundingError {
    #[error("is too short to name a place")]
    TooShort,
    #[error("is not in the evidence")]
    Absent,
}

/// Locates quotes in everything that an agent was shown, with the same secrets redacted. Files are read on demand.
pub struct QuoteLocator {
    changes: Vec<Arc<Change>>,
    texts: Vec<Arc<str>>,
    secrets: Arc<Secrets>,
    /// Keyed by the index of the change and the file's path.
    sources: HashMap<(usize, String), Arc<Source>>,
    passages: Option<Vec<Passage>>,
}

impl QuoteLocator {
    /// `texts` are the evidence beyond the changes' files.
    pub fn new(changes: Vec<Arc<Change>>, texts: Vec<Arc<str>>, secrets: Arc<Secrets>) -> Self {
        Self { changes, texts, secrets, sources: HashMap::new(), passages: None }
    }

    pub fn has_files(&self) -> bool {
        !self.changes.is_empty()
    }

    /// Reads from snapshots, so it may block.
    pub fn locate(&mut self, claim: Claim) -> Result<Place, GroundingError> {
        let variants = quote::variants(claim.quote);
        if variants.is_empty() {
            return Err(GroundingError::TooShort);
        }
        let in_files = (0..self.changes.len()).find_map(|change| self.in_change(change, claim, &variants));
        let miss =
            if variants.iter().all(Variant::is_short) { GroundingError::TooShort } else { GroundingError::Absent };
        in_files.or_else(|| self.in_texts(&variants)).ok_or(miss)
    }

    /// Finds an already grounded quote again: in the same file, on the same side, and nearest to its old line.
    pub fn follow(&mut self, path: &str, side: Side, line: u32, quote: &str) -> Option<Place> {
        let change = self.changes.first()?.clone();
        let file = change.file(path);
        let source = self.source(0, file.map_or(path, |file| &file.path), file);
        let matches = source.find(&Variant::exact(quote), SearchScope::Whole).into_iter();
        // The whole line must match, except for a very long line, of which the quote is only an excerpt.
        let is_same = |found: &Match| {
            found.side() == side && (found.fills_lines || quote::squeeze(&found.text()) == quote::squeeze(quote))
        };
        let nearest = matches
            .filter(is_same)
            .min_by_key(|found| (!found.is_changed(), line.abs_diff(found.lines().first), found.hunk().is_none()))?;
        Some(source.place(&nearest))
    }

    fn in_change(&mut self, index: usize, claim: Claim, variants: &[Variant]) -> Option<Place> {
        let change = self.changes[index].clone();
        let look = |sources: &[Arc<Source>], scope| best_place(sources, scope, variants, claim.line);
        let (claimed, outside) = claim.path.map(|path| self.claimed(index, path)).unwrap_or_default();

        // If path, line and quote all agree, that place wins, even if the change has the same text.
        let outside = look(&outside, SearchScope::Whole);
        if outside.as_ref().and_then(|place| place.lines).is_some_and(|lines| Some(lines.first) == claim.line) {
            return outside;
        }
        look(&claimed, SearchScope::Whole).or_else(|| {
            let others = change.files.iter().map(|file| self.source(index, &file.path, Some(file)));
            let others: Vec<_> = others.collect();
            let beyond_hunks = || (others.len() <= MAX_FILES_READ_WHOLE).then(|| look(&others, SearchScope::Whole))?;
            look(&others, SearchScope::Hunks).or(outside).or_else(beyond_hunks)
        })
    }

    /// The files that `path` may mean: those in the change, and those outside it.
    fn claimed(&mut self, index: usize, path: &str) -> (Vec<Arc<Source>>, Vec<Arc<Source>>) {
        let change = self.changes[index].clone();
        // A file outside this part may still be in the whole change.
        let whole = change.unsplit();
        let inside = named_in_change(path, whole);
        let tree = change.snapshot.paths().unwrap_or_default();
        let mut outside = named_in_tree(path, &tree);
        outside.retain(|name| inside.iter().all(|file| file.path != *name));
        (
            inside.into_iter().map(|file| self.source(index, &file.path, Some(file))).collect(),
            outside.into_iter().map(|name| self.source(index, name, whole.file(name))).collect(),
        )
    }

    fn source(&mut self, index: usize, path: &str, changed: Option<&Arc<ChangedFile>>) -> Arc<Source> {
        let snapshot = &self.changes[index].snapshot;
        let new = || Arc::new(Source::new(path, changed.cloned(), snapshot.clone(), self.secrets.clone()));
        self.sources.entry((index, path.into())).or_insert_with(new).clone()
    }

    fn in_texts(&mut self, variants: &[Variant]) -> Option<Place> {
        let passages = self.passages.get_or_insert_with(|| {
            let forms = self.texts.iter().flat_map(|text| [text.to_string(), quote::without_margins(text)]);
            forms.map(|text| Passage::plain(&text, &self.secrets)).collect()
        });
        let mut pairs = variants.iter().flat_map(|variant| passages.iter().map(move |passage| (passage, variant)));
        let quote = pairs.find_map(|(passage, variant)| passage.find(variant).first().map(Match::text))?;
        Some(Place { path: None, lines: None, in_diff: false, id: finding_id(None, &quote), quote })
    }
}

fn best_place(sources: &[Arc<Source>], scope: SearchScope, variants: &[Variant], line: Option<u32>) -> Option<Place> {
    let mut chosen = None;
    for variant in variants {
        let in_each = sources
            .iter()
            .enumerate()
            .flat_map(|(index, source)| source.find(variant, scope).into_iter().map(move |found| (index, found)));
        let matches: Vec<_> = in_each.collect();
        // `+ total` is an added line `total` rather than the end of `a + total`.
        let fills_lines = matches.iter().any(|(_, found)| found.fills_lines);
        if fills_lines || (chosen.is_none() && !matches.is_empty()) {
            chosen = Some((variant, matches));
        }
        if fills_lines {
            break;
        }
    }
    let Some((variant, matches)) = chosen else {
        return sources.iter().find_map(|source| source.place_of_header(variants));
    };
    let (index, found) = best_match(matches, variant, line)?;
    Some(sources[index].place(&found))
}

/// Picks the best match: a changed line first, and then the nearest. Each match comes with its file's index.
fn best_match<'a>(
    matches: Vec<(usize, Match<'a>)>,
    variant: &Variant,
    line: Option<u32>,
) -> Option<(usize, Match<'a>)> {
    let added = matches.iter().filter(|(_, found)| found.is_changed() && found.side() == Side::New);
    let added: HashSet<_> = added.map(|(file, found)| (*file, found.hunk())).collect();
    matches.into_iter().min_by_key(|(file, found)| {
        let Lines { side, first, .. } = found.lines();
        let is_wrong_side = match side {
            Side::New => variant.is_removed,
            // Text that the same hunk adds again was not really removed.
            Side::Old => !variant.is_removed && added.contains(&(*file, found.hunk())),
        };
        let distance = line.map_or(0, |line| line.abs_diff(first));
        (!found.is_changed(), is_wrong_side, distance, side == Side::Old, found.hunk().is_none())
    })
}

#[cfg(test)]
mod tests;
