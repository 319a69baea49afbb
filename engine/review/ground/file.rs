//! Searches one file for a quote, in its hunks or in its whole text.

use std::sync::{Arc, OnceLock};

use super::passage::{Match, Passage, Position};
use super::place::{Lines, Place};
use super::quote::Variant;
use crate::review::{
    ChangedFile, LineKind, Secrets, Side, Snapshot, encoding, finding_id, finding_id_at, notebook, render,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SearchScope {
    Hunks,
    Whole,
}

pub struct Source {
    path: String,
    changed: Option<Arc<ChangedFile>>,
    snapshot: Arc<dyn Snapshot>,
    secrets: Arc<Secrets>,
    /// The hunks' old side, their new side, and both sides interleaved as in a diff.
    hunks: [OnceLock<Passage>; 3],
    /// The old and the new text, if the snapshot has them.
    whole: [OnceLock<Option<Passage>>; 2],
    /// The same for a notebook's source.
    cells: [OnceLock<Option<Passage>>; 2],
}

impl Source {
    pub fn new(
        path: &str,
        changed: Option<Arc<ChangedFile>>,
        snapshot: Arc<dyn Snapshot>,
        secrets: Arc<Secrets>,
    ) -> Self {
        Self {
            path: path.into(),
            changed,
            snapshot,
            secrets,
            hunks: Default::default(),
            whole: Default::default(),
            cells: Default::default(),
        }
    }

    pub fn find(&self, variant: &Variant, scope: SearchScope) -> Vec<Match<'_>> {
        let mut matches = self.hunks(Some(Side::New)).find(variant);
        if self.changed.as_ref().is_some_and(|file| file.deletions > 0) {
            let old = self.hunks(Some(Side::Old)).find(variant);
            matches.extend(old.into_iter().filter(|found| found.has(LineKind::Removed)));
            let both = self.hunks(None).find(variant).into_iter();
            let both = both.filter(|found| found.has(LineKind::Removed) && found.has(LineKind::Added));
            matches.extend(both.filter_map(Match::without_removed));
        }
        if scope == SearchScope::Whole {
            matches.extend(self.whole(Side::New).into_iter().flat_map(|whole| whole.find(variant)));
        }
        matches.into_iter().map(Match::clamped).collect()
    }

    pub fn place(&self, found: &Match) -> Place {
        let lines = found.lines();
        let quote = found.text();
        let id = self.id(lines, &quote);
        Place { path: Some(self.path.clone()), lines: Some(lines), in_diff: found.hunk().is_some(), quote, id }
    }

    /// A binary file, a rename or a new mode has only its header to quote.
    pub fn place_of_header(&self, variants: &[Variant]) -> Option<Place> {
        let header = render::file_header(self.changed.as_ref().filter(|file| file.hunks.is_empty())?);
        let passage = Passage::plain(&header, &self.secrets);
        let found = variants.iter().find_map(|variant| passage.find(variant).pop())?;
        let quote = found.text().trim_start_matches("=== ").to_owned();
        let id = finding_id(Some(&self.path), &quote);
        Some(Place { path: Some(self.path.clone()), lines: None, in_diff: false, quote, id })
    }

    fn id(&self, lines: Lines, quote: &str) -> String {
        let whole = self.cells(lines.side).or_else(|| self.whole(lines.side));
        let passage = whole.unwrap_or_else(|| self.hunks(Some(lines.side)));
        let equals = passage.find(&Variant::exact(quote));
        // The quote of a very long line is only an excerpt, so its equals fill no lines either.
        let is_whole = equals.iter().any(|equal| equal.fills_lines && equal.lines().first == lines.first);
        let above = equals.iter().filter(|it| (it.fills_lines || !is_whole) && it.lines().first < lines.first).count();
        finding_id_at(&self.path, quote, lines.side, above)
    }

    /// A notebook's source, spelt as in its hunks rather than as JSON.
    fn cells(&self, side: Side) -> Option<&Passage> {
        let path = self.changed.as_ref().filter(|file| file.notebook)?.path_on(side);
        let read = || {
            let source = notebook::source_text(&encoding::decode(&self.snapshot.read(path, side).ok()??))?;
            Some(Passage::plain(&source, &self.secrets))
        };
        self.cells[side as usize].get_or_init(read).as_ref()
    }

    fn hunks(&self, side: Option<Side>) -> &Passage {
        self.hunks[side.map_or(2, |side| side as usize)].get_or_init(|| {
            let (positions, lines): (Vec<_>, Vec<_>) = self.shown(side).unzip();
            Passage::new(&lines.join("\n"), positions.into_iter(), &self.secrets)
        })
    }

    fn whole(&self, side: Side) -> Option<&Passage> {
        let read = || {
            let path = self.changed.as_ref().map_or(&*self.path, |file| file.path_on(side));
            let bytes = self.snapshot.read(path, side).ok()??;
            let mut shown = self.shown(Some(side)).map(|(position, _)| position).peekable();
            let position = |number| shown.next_if(|next| next.number == number).unwrap_or(Position::outside(number));
            Some(Passage::new(&encoding::decode_unless_binary(&bytes)?, (1..).map(position), &self.secrets))
        };
        self.whole[side as usize].get_or_init(read).as_ref()
    }

    /// The lines of the hunks on one side, or on both.
    fn shown(&self, side: Option<Side>) -> impl Iterator<Item = (Position, &str)> {
        let hunks = self.changed.iter().flat_map(|file| &file.hunks).enumerate();
        let lines = hunks.flat_map(|(index, hunk)| hunk.lines.iter().map(move |line| (index, line)));
        lines.filter_map(move |(hunk, line)| {
            let number = side.map_or(line.new.or(line.old), |side| line.number(side))?;
            Some((Position { number, kind: line.kind, hunk: Some(hunk) }, &*line.text))
        })
    }
}
