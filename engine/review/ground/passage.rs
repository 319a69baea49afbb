//! A run of lines that can be searched while ignoring whitespace.

use std::ops::Range;

use memchr::memmem;

use super::place::Lines;
use super::quote::{self, Variant, is_word};
use crate::review::{LineKind, Secrets, Side};

/// A shorter quote must not begin or end inside a word: `x = 1` is not in `max = 10`.
const MIN_LENGTH_TO_SPLIT_WORDS: usize = 32;
/// For a longer line, a match keeps only the quoted excerpt.
const MAX_LINE_BYTES: usize = 300;

/// A line's position in its file and in the diff.
#[derive(Clone, Copy)]
pub struct Position {
    pub number: u32,
    pub kind: LineKind,
    /// The index of the hunk that contains the line.
    pub hunk: Option<usize>,
}

impl Position {
    pub fn outside(number: u32) -> Self {
        Self { number, kind: LineKind::Context, hunk: None }
    }
}

struct Row {
    position: Position,
    text: Range<usize>,
    squeezed: Range<usize>,
}

pub struct Passage {
    text: String,
    /// The text without whitespace. A newline separates hunks, and no quote has one, so no match spans two hunks.
    squeezed: String,
    rows: Vec<Row>,
}

impl Passage {
    pub fn plain(text: &str, secrets: &Secrets) -> Self {
        Self::new(text, (1..).map(Position::outside), secrets)
    }

    /// `positions` has one item for each line of `text`.
    pub fn new(text: &str, positions: impl Iterator<Item = Position>, secrets: &Secrets) -> Self {
        let text = secrets.redact(text).into_owned();
        let mut squeezed = String::new();
        let mut rows = Vec::<Row>::new();
        let mut start = 0;
        for (line, position) in text.split_inclusive('\n').zip(positions) {
            let piece = quote::squeeze(line);
            if rows.last().is_some_and(|last| is_apart(last.position, position)) {
                squeezed.push('\n');
            } else if squeezed.ends_with(is_word) && piece.starts_with(is_word) {
                squeezed.push(' ');
            }
            let text = start..start + line.trim_end().len();
            rows.push(Row { position, text, squeezed: squeezed.len()..squeezed.len() + piece.len() });
            squeezed.push_str(&piece);
            start += line.len();
        }
        Self { text, squeezed, rows }
    }

    pub fn find(&self, variant: &Variant) -> Vec<Match<'_>> {
        let needle = &variant.squeezed;
        let starts = memmem::find_iter(self.squeezed.as_bytes(), needle);
        let mut matches: Vec<_> =
            starts.filter_map(|start| self.matched(start..start + needle.len(), variant)).collect();
        // A short fragment such as `a / b` identifies a place if it is unique. A short word never does.
        let is_distinctive = matches.len() == 1 && needle.contains(|character: char| character.is_ascii_punctuation());
        if variant.is_short() && !is_distinctive {
            matches.retain(|found| found.fills_lines);
        }
        matches
    }

    fn matched(&self, span: Range<usize>, variant: &Variant) -> Option<Match<'_>> {
        let splits_word = |at| self.squeezed[..at].ends_with(is_word) && self.squeezed[at..].starts_with(is_word);
        if span.len() < MIN_LENGTH_TO_SPLIT_WORDS && (splits_word(span.start) || splits_word(span.end)) {
            return None;
        }
        let first = self.rows.partition_point(|row| row.squeezed.end <= span.start);
        let end = self.rows.partition_point(|row| row.squeezed.start < span.end);
        let rows = self.rows.get(first..end)?;
        let starts_line = rows.first()?.squeezed.start == span.start;
        let fills_lines = starts_line && rows.last()?.squeezed.end == span.end;
        (starts_line || !variant.starts_line).then(|| Match {
            passage: self,
            rows: rows.iter().collect(),
            span,
            fills_lines,
        })
    }
}

fn is_apart(above: Position, below: Position) -> bool {
    above.hunk.zip(below.hunk).is_some_and(|(upper, lower)| upper != lower)
        && above.number.checked_add(1) != Some(below.number)
}

pub struct Match<'a> {
    passage: &'a Passage,
    /// Never empty.
    rows: Vec<&'a Row>,
    span: Range<usize>,
    pub fills_lines: bool,
}

impl<'a> Match<'a> {
    pub fn has(&self, kind: LineKind) -> bool {
        self.rows.iter().any(|row| row.position.kind == kind)
    }

    pub fn is_changed(&self) -> bool {
        self.has(LineKind::Added) || self.has(LineKind::Removed)
    }

    pub fn side(&self) -> Side {
        if self.has(LineKind::Removed) { Side::Old } else { Side::New }
    }

    /// The hunk that contains the whole match.
    pub fn hunk(&self) -> Option<usize> {
        let hunk = self.rows[0].position.hunk;
        hunk.filter(|_| self.rows.iter().all(|row| row.position.hunk == hunk))
    }

    pub fn lines(&self) -> Lines {
        let first = self.rows[0];
        let last = self.rows[self.rows.len() - 1];
        Lines { side: self.side(), first: first.position.number, last: last.position.number }
    }

    /// The whole matched lines, so that two quotes of one line are equal. A single line loses its indentation.
    pub fn text(&self) -> String {
        let lines: Vec<_> = self.rows.iter().map(|row| self.shown(row)).collect();
        if let [line] = lines[..] { line.trim_start().into() } else { lines.join("\n") }
    }

    fn shown(&self, row: &Row) -> &'a str {
        let line = &self.passage.text[row.text.clone()];
        if line.len() <= MAX_LINE_BYTES {
            return line;
        }
        let offset = |squeezed: usize| {
            let mut at = row.squeezed.start;
            let mut characters = quote::squeezed_chars(line).map(|(offset, character)| {
                at += character.len_utf8();
                (offset, at)
            });
            characters.find(|&(_, end)| end > squeezed).map_or(line.len(), |(offset, _)| offset)
        };
        line[offset(self.span.start)..offset(self.span.end)].trim_end()
    }

    /// For a quote that spans both sides of a diff: only the lines of the new side.
    pub fn without_removed(self) -> Option<Self> {
        self.narrowed(self.rows.iter().copied().filter(|row| row.position.kind != LineKind::Removed).collect())
    }

    /// For a quote that extends past a hunk: the part inside the hunk, where a forge accepts a comment.
    pub fn clamped(self) -> Self {
        if self.hunk().is_some() {
            return self;
        }
        let runs = self.rows.chunk_by(|above, below| above.position.hunk == below.position.hunk);
        let inside = runs.filter(|run| run[0].position.hunk.is_some()).filter_map(|run| self.narrowed(run.to_vec()));
        inside.min_by_key(|run| !run.is_changed()).unwrap_or(self)
    }

    fn narrowed(&self, rows: Vec<&'a Row>) -> Option<Self> {
        let has_text = |row: &&Row| !row.squeezed.is_empty();
        let rows = rows[rows.iter().position(has_text)?..=rows.iter().rposition(has_text)?].to_vec();
        let narrowed = Self { rows, span: self.span.clone(), ..*self };
        (!quote::is_trivial(&narrowed.text())).then_some(narrowed)
    }
}
