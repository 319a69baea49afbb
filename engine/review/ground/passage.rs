//! A run of lines that can be searched without regard to whitespace.

use std::ops::Range;

use memchr::memmem;

use super::Lines;
use super::quote::{self, Reading, is_word};
use crate::review::{LineKind, Secrets, Side};

/// A shorter quote must not begin or end inside a word: `x = 1` is not in `max = 10`.
const MAY_SPLIT_WORDS: usize = 32;
/// Of a longer line, only the quoted stretch is kept.
const LONGEST_LINE: usize = 300;

/// Where a line stands.
#[derive(Clone, Copy)]
pub struct Position {
    pub number: u32,
    pub kind: LineKind,
    /// The index of the hunk that shows it.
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
    /// A line break parts two hunks. No squeezed quote has one, so no match reaches across.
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

    pub fn find(&self, reading: &Reading) -> Vec<Match<'_>> {
        let needle = &reading.squeezed;
        let starts = memmem::find_iter(self.squeezed.as_bytes(), needle);
        let mut matches: Vec<_> =
            starts.filter_map(|start| self.matched(start..start + needle.len(), reading)).collect();
        // `a / b` can name a place, where it stands only once. A short word cannot.
        let is_telling = matches.len() == 1 && needle.contains(|letter: char| letter.is_ascii_punctuation());
        if reading.is_short() && !is_telling {
            matches.retain(|found| found.fills_lines);
        }
        matches
    }

    fn matched(&self, span: Range<usize>, reading: &Reading) -> Option<Match<'_>> {
        let splits_word = |at| self.squeezed[..at].ends_with(is_word) && self.squeezed[at..].starts_with(is_word);
        if span.len() < MAY_SPLIT_WORDS && (splits_word(span.start) || splits_word(span.end)) {
            return None;
        }
        let first = self.rows.partition_point(|row| row.squeezed.end <= span.start);
        let end = self.rows.partition_point(|row| row.squeezed.start < span.end);
        let rows = self.rows.get(first..end)?;
        let starts_line = rows.first()?.squeezed.start == span.start;
        let fills_lines = starts_line && rows.last()?.squeezed.end == span.end;
        (starts_line || !reading.starts_line).then(|| Match {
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

    /// The hunk that shows all of it.
    pub fn hunk(&self) -> Option<usize> {
        let hunk = self.rows[0].position.hunk;
        hunk.filter(|_| self.rows.iter().all(|row| row.position.hunk == hunk))
    }

    pub fn lines(&self) -> Lines {
        let first = self.rows[0];
        let last = self.rows[self.rows.len() - 1];
        Lines { side: self.side(), first: first.position.number, last: last.position.number }
    }

    /// Whole lines, so that two quotes of one line read the same. A lone line loses its indentation.
    pub fn text(&self) -> String {
        let lines: Vec<_> = self.rows.iter().map(|row| self.shown(row)).collect();
        if let [line] = lines[..] { line.trim_start().into() } else { lines.join("\n") }
    }

    fn shown(&self, row: &Row) -> &'a str {
        let line = &self.passage.text[row.text.clone()];
        if line.len() <= LONGEST_LINE {
            return line;
        }
        let offset = |squeezed: usize| {
            let mut at = row.squeezed.start;
            let mut letters = quote::kept(line).map(|(offset, letter)| {
                at += letter.len_utf8();
                (offset, at)
            });
            letters.find(|&(_, end)| end > squeezed).map_or(line.len(), |(offset, _)| offset)
        };
        line[offset(self.span.start)..offset(self.span.end)].trim_end()
    }

    /// For a quote of both sides of a diff: the lines that stand now.
    pub fn without_removed(self) -> Option<Self> {
        self.narrowed(self.rows.iter().copied().filter(|row| row.position.kind != LineKind::Removed).collect())
    }

    /// For a quote that reaches out of a hunk: its part inside, where a comment can be attached.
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
        (!quote::is_scrap(&narrowed.text())).then_some(narrowed)
    }
}
