//! Finds a finding's code again after edits, renames and rebases. It matches by content, because the reviewed commit
//! may be gone.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::code::{Code, Files, is_word, short_hash, tokens, words};
use crate::review::{ChangedFile, Finding, LineKind, Side, SnapshotError, finding_id_at};

/// How many rows above and below a finding are stored.
const NEIGHBOURS: usize = 4;
/// The row hash that stands for the start or the end of a file.
const EDGE: u32 = 0;
/// The share of tokens that a line must keep to count as edited. Calling the same functions adds as much again.
const MIN_SIMILARITY: f32 = 0.5;
/// The similarity bonus for a line that lies between the old line's neighbours.
const IN_PLACE_BONUS: f32 = 0.6;
/// Words that may precede a `(` without being a call.
const KEYWORDS: [&str; 9] = ["and", "catch", "for", "if", "in", "not", "or", "return", "while"];
const COMMENT_STARTS: [&str; 6] = ["#", "//", "/*", "* ", "--", "<!--"];
/// Similar lines are stored as lookalikes up to this many rows from a finding.
const LOOKALIKE_DISTANCE: usize = 60;
const MAX_LOOKALIKES: usize = 24;
/// The maximum number of rows that may have replaced a finding's lines.
const MAX_GAP_ROWS: usize = 200;
/// For a longer line, a quote is only an excerpt.
pub const MAX_QUOTED_LINE_BYTES: usize = 300;

/// The stored context that tells a finding's lines from similar lines.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Anchor {
    /// A hash of the lines' tokens and their definition's name. `None` if only the quote is known.
    tag: Option<u32>,
    /// How many places higher up in the file have the same tokens.
    nth: usize,
    /// The hashes of the neighbouring rows, nearest first, and then of the row just outside the definition.
    above: Vec<u32>,
    below: Vec<u32>,
    /// The tags of other places that looked similar, so that none is later mistaken for the finding's.
    lookalikes: Vec<u32>,
}

#[derive(Clone)]
pub struct Location {
    pub code: Rc<Code>,
    pub rows: Range<usize>,
}

/// One of a file's places with the same tokens, and how many of them are above it.
type Numbered = (usize, Location);

/// What has become of a finding's own lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineStatus {
    /// The tokens are unchanged, though they may have shifted or been reformatted.
    Intact,
    /// Unchanged, but now in another definition, or in another file while the old file still exists.
    Moved,
    /// Other lines resemble them.
    Edited,
    /// Unrelated code is in their place, or the review cannot see where they are, as with a patch.
    Replaced,
    /// They are gone, and nothing replaced them.
    Deleted,
    /// Not part of this review, for example because the base has them by now.
    Absent,
}

impl Location {
    /// The location of a finding that was grounded in the current change.
    pub fn of(finding: &Finding, files: &mut Files) -> Result<Option<Self>, SnapshotError> {
        let (Some(path), Some((first, last)), Side::New) = (&finding.path, finding.lines, finding.side) else {
            return Ok(None);
        };
        let location = files.code(path)?.map(|code| Self { rows: code.rows_in(first..last.saturating_add(1)), code });
        Ok(location.filter(|location| !location.rows.is_empty()))
    }

    pub fn lines(&self) -> (u32, u32) {
        self.code.lines_of(&self.rows)
    }

    fn tokens(&self) -> &str {
        self.code.tokens_of(&self.rows)
    }

    pub fn tag(&self) -> u32 {
        let name = self.code.definition_at(self.rows.start).map_or("", |definition| &definition.name);
        short_hash(&format!("{name}\0{}", self.tokens()))
    }

    fn overlaps(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.code, &other.code) && self.rows.start < other.rows.end && other.rows.start < self.rows.end
    }
}

impl Anchor {
    pub fn new(location: &Location, files: &mut Files) -> Result<Self, SnapshotError> {
        let Location { code, rows } = location;
        let own = location.tokens();
        let mut others = Vec::new();
        let mut paths = files.adding(own);
        paths.retain(|path| *path != code.path);
        for path in [&*code.path].into_iter().chain(paths).take(MAX_LOOKALIKES) {
            others.extend(files.code(path)?.iter().flat_map(|code| intact(code, own)));
        }
        let nth = others.iter().filter(|it| Rc::ptr_eq(&it.code, code) && it.rows.start < rows.start).count();
        let near = rows.start.saturating_sub(LOOKALIKE_DISTANCE)..rows.end + LOOKALIKE_DISTANCE;
        let alike =
            similar(code, &code.quote(location.lines()), rows.len(), near).into_iter().map(|(_, location)| location);
        others.extend(alike.filter(|other| other.tokens() != own));
        others.retain(|other| !other.overlaps(location));

        let mut above: Vec<_> = (0..NEIGHBOURS).map(|up| hash_above(code, rows.start.saturating_sub(up))).collect();
        let mut below: Vec<_> = (0..NEIGHBOURS).map(|down| hash_below(code, rows.end + down)).collect();
        if let Some(definition) = code.definition_at(rows.start) {
            let whole = code.rows_in(definition.lines.clone());
            above.push(hash_above(code, whole.start));
            below.push(hash_below(code, whole.end));
        }
        let lookalikes = others.iter().take(MAX_LOOKALIKES).map(Location::tag).collect();
        Ok(Self { tag: Some(location.tag()), nth, above, below, lookalikes })
    }

    /// For a finding stored without an anchor. Its id still tells which of several identical lines it was on.
    pub fn guessed(finding: &Finding) -> Self {
        let path = finding.path.as_deref().unwrap_or_default();
        let is_nth = |nth: &usize| finding.id == Some(finding_id_at(path, &finding.quote, Side::New, *nth));
        Self { nth: (0..MAX_LOOKALIKES).find(is_nth).unwrap_or(0), ..Self::default() }
    }

    /// The finding's location in this file, if the same definition still has the same tokens.
    pub fn unmoved(&self, code: &Rc<Code>, quote: &str) -> Option<Location> {
        let mut locations: Vec<_> = intact(code, &tokens(quote)).into_iter().enumerate().collect();
        locations.retain(|(nth, location)| self.tag.map_or(*nth == self.nth, |tag| tag == location.tag()));
        let is_there = locations.len() > self.lookalikes.iter().filter(|tag| Some(**tag) == self.tag).count();
        self.best_fit(&locations).filter(|_| is_there).cloned()
    }

    /// The finding's lines in another file of the same kind, in a definition of the same name or beside an old neighbour.
    /// This reads all such files.
    pub fn anywhere(&self, finding: &Finding, files: &mut Files) -> Result<Option<Location>, SnapshotError> {
        let home = finding.path.as_deref().unwrap_or_default();
        let wanted = tokens(&finding.quote);
        let mut places = Vec::new();
        for path in files.containing(&finding.quote, home)? {
            places.extend(files.code(&path)?.iter().flat_map(|code| intact(code, &wanted)));
        }
        let is_nearest = |hash: u32, stored: &[u32]| hash != EDGE && stored.first() == Some(&hash);
        let has_a_neighbour = |Location { code, rows }: &Location| {
            is_nearest(hash_above(code, rows.start), &self.above) || is_nearest(hash_below(code, rows.end), &self.below)
        };
        let has_its_name = |it: &Location| Some(it.tag()) == self.tag && it.code.definition_at(it.rows.start).is_some();
        places.retain(|it| (has_its_name(it) || has_a_neighbour(it)) && !self.lookalikes.contains(&it.tag()));
        Ok(places.into_iter().max_by_key(|it| (has_its_name(it), self.fit(it), Reverse(it.code.path.len()))))
    }

    /// Finds the finding's lines again. `unseen` is the part of the change that is new since the anchor was made.
    pub fn follow(
        &self,
        (path, line): (&str, u32),
        quote: &str,
        unseen: &[Arc<ChangedFile>],
        files: &mut Files,
    ) -> Result<(LineStatus, Option<Location>), SnapshotError> {
        let wanted = tokens(quote);
        let home = files.code(files.current_path(path))?;
        let mut elsewhere = files.adding(&wanted);
        if home.is_none() {
            elsewhere.extend(unseen.iter().map(|file| &*file.path));
        }
        let mut codes: Vec<Rc<Code>> = home.iter().cloned().collect();
        for path in elsewhere {
            let code = files.code(path)?;
            codes.extend(code.filter(|code| codes.iter().all(|known| known.path != code.path)));
        }

        let equals: Vec<_> = codes.iter().flat_map(|code| intact(code, &wanted).into_iter().enumerate()).collect();
        let is_home = |location: &Location| home.as_ref().is_some_and(|home| Rc::ptr_eq(home, &location.code));
        if let Some(location) = self.best_unclaimed(&equals, is_home) {
            return Ok((LineStatus::Intact, Some(location.clone())));
        }

        // One of several identical lines is gone. It was another one if a remaining line still has the neighbours.
        let mut twins = equals;
        twins.retain(|(_, location)| is_home(location) && Some(location.tag()) == self.tag);
        let gap = home.as_ref().and_then(|home| self.gap(home));
        let gap = gap.as_ref();
        let gap_fit = gap.map_or(0, |gap| self.fit(gap));
        if let Some(twin) = self.best_fit(&twins).filter(|twin| self.fit(twin) >= gap_fit) {
            return Ok((LineStatus::Intact, Some(twin.clone())));
        }

        if let Some(Location { code, rows }) = self.best_edited(self.edited(quote, unseen, files)?, line, gap) {
            return Ok((LineStatus::Edited, Some(Location { rows: code.statement(rows), code })));
        }
        let location = home.as_ref().and_then(|code| self.replacement(code, line, quote, gap, &twins));
        let is_unavailable = home.is_none() && !files.change.snapshot.is_whole();
        Ok((if location.is_some() || is_unavailable { LineStatus::Replaced } else { LineStatus::Deleted }, location))
    }

    /// The best of the places with the finding's tokens, apart from those that the stored lookalikes account for.
    fn best_unclaimed<'s>(&self, equals: &'s [Numbered], is_home: impl Fn(&Location) -> bool) -> Option<&'s Location> {
        let tags: Vec<u32> = equals.iter().map(|(_, location)| location.tag()).collect();
        let unclaimed = equals.iter().filter(|(_, location)| self.is_unclaimed(location.tag(), &tags));
        let rank = |(nth, location): &&Numbered| {
            (Some(location.tag()) == self.tag, self.fit(location), is_home(location), *nth == self.nth)
        };
        unclaimed.max_by_key(rank).map(|(_, location)| location)
    }

    /// The place whose neighbours match best.
    fn best_fit<'s>(&self, equals: &'s [Numbered]) -> Option<&'s Location> {
        let best = equals.iter().max_by_key(|(nth, location)| (self.fit(location), *nth == self.nth));
        best.map(|(_, location)| location)
    }

    /// The edited line that is most likely the finding's, by similarity, neighbours and distance from the old `line`.
    fn best_edited(&self, edited: Vec<(f32, Location)>, line: u32, gap: Option<&Location>) -> Option<Location> {
        let in_gap = |location: &Location| gap.is_some_and(|gap| gap.overlaps(location));
        let is_replaced = gap.is_some_and(|gap| !gap.rows.is_empty());
        // The code between the old neighbours is a better guess than a slightly similar line elsewhere.
        let is_plausible = |(similarity, location): &(f32, Location)| {
            in_gap(location) || !is_replaced || *similarity >= 2.0 * MIN_SIMILARITY
        };
        let rank = |(similarity, location): &(f32, Location)| {
            let similarity = similarity + if in_gap(location) { IN_PLACE_BONUS } else { 0.0 };
            (self.fit(location) / 4 + (similarity * 1000.0) as u32, Reverse(location.lines().0.abs_diff(line)))
        };
        edited.into_iter().filter(is_plausible).max_by_key(rank).map(|(_, location)| location)
    }

    /// The code that is now where the finding's lines were. `None` if those lines were certainly just deleted.
    fn replacement(
        &self,
        code: &Rc<Code>,
        line: u32,
        quote: &str,
        gap: Option<&Location>,
        twins: &[Numbered],
    ) -> Option<Location> {
        let height = height_of(quote);
        let rows = gap.map_or_else(|| code.rows_in(line..line + height as u32), |gap| gap.rows.clone());
        let touches_twin = twins.iter().any(|(_, twin)| twin.rows.end == rows.start || twin.rows.start == rows.end);
        // A finding may quote a comment to say what the code below it lacks.
        let is_comment = COMMENT_STARTS.iter().any(|start| quote.trim_start().starts_with(start));
        if gap.is_some() && rows.is_empty() && self.is_closed(code, rows.start) && !touches_twin && !is_comment {
            return None;
        }
        let start = rows.start.min(code.rows.len().saturating_sub(1));
        let rows = start..(start + rows.len().clamp(1, height)).min(code.rows.len());
        (!rows.is_empty()).then(|| Location { rows: code.statement(rows), code: code.clone() })
    }

    /// The anchor without its hashes of the finding's own text, for a quote that is now spelt differently.
    pub fn without_tags(self) -> Self {
        Self { tag: None, lookalikes: Vec::new(), ..self }
    }

    /// Whether the lines are now in a different definition than when the anchor was made.
    pub fn has_left_its_definition(&self, location: &Location) -> bool {
        self.tag.is_some_and(|tag| tag != location.tag())
    }

    /// Whether more places have this tag than the stored lookalikes account for.
    fn is_unclaimed(&self, tag: u32, tags: &[u32]) -> bool {
        let count = |tags: &[u32]| tags.iter().filter(|other| **other == tag).count();
        count(tags) > count(&self.lookalikes)
    }

    /// The added lines that resemble the quote, each with its similarity.
    fn edited(
        &self,
        quote: &str,
        unseen: &[Arc<ChangedFile>],
        files: &mut Files,
    ) -> Result<Vec<(f32, Location)>, SnapshotError> {
        let mut found = Vec::new();
        for file in unseen.iter().filter(|file| file.additions > 0) {
            let Some(code) = files.code(&file.path)? else { continue };
            let added = file.lines().filter(|line| line.kind == LineKind::Added);
            let added: HashSet<u32> = added.filter_map(|line| line.new).collect();
            let is_new =
                |location: &Location| code.rows[location.rows.clone()].iter().any(|row| added.contains(&row.number));
            let alike = similar(&code, quote, height_of(quote), 0..code.rows.len()).into_iter();
            found.extend(alike.filter(|(_, location)| is_new(location) && !self.lookalikes.contains(&location.tag())));
        }
        Ok(found)
    }

    /// Scores how well the rows around a place match the stored neighbours. Near neighbours at their old distance count
    /// most.
    fn fit(&self, Location { code, rows }: &Location) -> u32 {
        let side = |stored: &[u32], present: &dyn Fn(usize) -> u32| {
            let weight = |(was, wanted): (usize, &u32)| {
                let moved =
                    (0..2 * NEIGHBOURS).filter(|now| present(*now) == *wanted).map(|now| now.abs_diff(was)).min();
                moved.map_or(0, |moved| 600 / ((1 + was) * (1 + moved)) as u32)
            };
            stored.iter().enumerate().map(weight).sum::<u32>()
        };
        side(&self.above, &|up| hash_above(code, rows.start.saturating_sub(up)))
            + side(&self.below, &|down| hash_below(code, rows.end + down))
    }

    /// The rows between the stored neighbours that still exist.
    fn gap(&self, code: &Rc<Code>) -> Option<Location> {
        let edges = 0..=code.rows.len();
        let starts = edges.clone().filter(|&at| self.above.contains(&hash_above(code, at)));
        let ends: Vec<usize> = edges.filter(|&at| self.below.contains(&hash_below(code, at))).collect();
        let gaps = starts.flat_map(|start| {
            let later = &ends[ends.partition_point(|end| *end < start)..];
            later.iter().take(NEIGHBOURS).filter(move |end| **end - start <= MAX_GAP_ROWS).map(move |end| start..*end)
        });
        let gaps = gaps.map(|rows| Location { code: code.clone(), rows });
        gaps.max_by_key(|gap| (self.fit(gap), Reverse(gap.rows.len())))
    }

    /// Whether the rows on both sides of `at` are certainly the stored neighbours, and not just identical lines.
    fn is_closed(&self, code: &Code, at: usize) -> bool {
        let is_sure = |hash: u32, stored: &[u32]| {
            stored.first() == Some(&hash) || code.rows.iter().filter(|row| row.hash == hash).count() <= 1
        };
        is_sure(hash_above(code, at), &self.above) && is_sure(hash_below(code, at), &self.below)
    }
}

/// How many rows a quote has.
fn height_of(quote: &str) -> usize {
    quote.lines().filter(|line| !tokens(line).is_empty()).count().max(1)
}

fn hash_above(code: &Code, at: usize) -> u32 {
    at.checked_sub(1).map_or(EDGE, |row| code.rows[row].hash)
}

fn hash_below(code: &Code, at: usize) -> u32 {
    code.rows.get(at).map_or(EDGE, |row| row.hash)
}

/// The places whose lines have exactly these tokens. A line that gained tokens does not match.
pub fn intact(code: &Rc<Code>, wanted: &str) -> Vec<Location> {
    let locations = code.find(wanted).into_iter().map(|rows| Location { code: code.clone(), rows });
    locations
        .filter(|location| {
            location.tokens() == wanted || code.quote(location.lines()).len() > MAX_QUOTED_LINE_BYTES.max(wanted.len())
        })
        .collect()
}

/// The non-overlapping runs of `height` rows that resemble the quote, the most similar first.
fn similar(code: &Rc<Code>, quote: &str, height: usize, within: Range<usize>) -> Vec<(f32, Location)> {
    let wanted = tokens(quote);
    let wanted = sorted(&wanted);
    let before_parentheses = quote.rsplit('(').skip(1).filter(|before| before.ends_with(is_word));
    let called: Vec<&str> =
        before_parentheses.filter_map(|it| words(it).last()).filter(|it| !KEYWORDS.contains(it)).collect();
    let similarity = |rows: &Range<usize>| {
        let present = sorted(code.tokens_of(rows));
        let calls = called.iter().filter(|name| present.binary_search(name).is_ok()).count();
        dice(&wanted, &present) + MIN_SIMILARITY * calls as f32 / called.len().max(1) as f32
    };
    let runs = within.map(|start| start..start + height).take_while(|rows| rows.end <= code.rows.len());
    let mut alike: Vec<_> = runs.map(|rows| (similarity(&rows), rows)).collect();
    alike.retain(|(similarity, _)| *similarity >= MIN_SIMILARITY);
    alike.sort_by(|(one, _), (other, _)| other.total_cmp(one));
    let mut taken = HashSet::new();
    alike.retain(|(_, rows)| {
        let is_free = rows.clone().all(|row| !taken.contains(&row));
        taken.extend(rows.clone().filter(|_| is_free));
        is_free
    });
    alike.into_iter().map(|(similarity, rows)| (similarity, Location { code: code.clone(), rows })).collect()
}

fn sorted(tokens: &str) -> Vec<&str> {
    let mut tokens: Vec<&str> = tokens.split_whitespace().collect();
    tokens.sort_unstable();
    tokens
}

/// Dice's coefficient of two sorted lists.
fn dice(ours: &[&str], theirs: &[&str]) -> f32 {
    let mut rest = theirs.iter().peekable();
    let is_in_both = |token: &&&str| {
        while rest.next_if(|other| other < token).is_some() {}
        rest.next_if(|other| other == token).is_some()
    };
    2.0 * ours.iter().filter(is_in_both).count() as f32 / (ours.len() + theirs.len()) as f32
}
