//! The reviewed files as tokens, which can be searched however the code is formatted.

use std::collections::{HashMap, HashSet};
use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::rc::Rc;

use memchr::memmem;

use crate::review::symbols::{is_code, spans};
use crate::review::{
    Change, ChangedFile, FileStatus, LineKind, Secrets, Side, SnapshotError, encoding, language, notebook, search,
};
use crate::util::digest::Digest;

/// Characters that a formatter may add, remove or swap. They are not tokens.
const LAYOUT: &str = "'\"`,;(){}\\";
/// Outside a definition, a finding depends on the rows within this distance that share a name with its code.
const NEAR_IN_CODE: usize = 15;
/// In data and prose, a finding depends on all rows within this distance.
const NEAR_IN_TEXT: usize = 3;
/// How many extra lines a wrapped statement may take.
const MAX_WRAPPED_LINES: u32 = 8;
const DIGEST_DIGITS: usize = 16;

/// The words and operators of a text, each followed by a space. Stored anchors hash this, so it must not change.
pub fn tokens(text: &str) -> String {
    let mut tokens = String::new();
    for character in text.chars() {
        if !is_word(character) && !tokens.is_empty() && !tokens.ends_with(' ') {
            tokens.push(' ');
        }
        if is_word(character) {
            tokens.push(character);
        } else if !character.is_whitespace() && !LAYOUT.contains(character) {
            tokens.extend([character, ' ']);
        }
    }
    if !tokens.is_empty() && !tokens.ends_with(' ') {
        tokens.push(' ');
    }
    tokens
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word(character)).filter(|word| !word.is_empty())
}

/// A quote's tokens up to its first hidden secret, for a search in text that is not redacted.
pub fn tokens_before_secret(quote: &str) -> String {
    tokens(quote.split("[SECRET:").next().unwrap_or_default())
}

pub fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// FNV-1a, cut to 24 bits. These hashes only help to find a place, and many must fit in a forge comment.
pub fn short_hash(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)) >> 8
}

pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    Digest::of(parts)[..DIGEST_DIGITS].into()
}

/// A line that has at least one token.
pub struct Row {
    pub number: u32,
    pub hash: u32,
    /// The row's range in the file's `tokens`.
    span: Range<usize>,
}

pub struct Definition {
    pub name: String,
    pub lines: Range<u32>,
}

pub struct Code {
    pub path: String,
    pub rows: Vec<Row>,
    lines: Vec<String>,
    /// A space, and then the tokens of all rows.
    tokens: String,
    /// In file order.
    definitions: Vec<Definition>,
    is_code: bool,
}

impl Code {
    fn new(path: &str, text: &str) -> Self {
        let lines: Vec<String> = text.lines().map(|line| line.trim_end().into()).collect();
        let mut all = String::from(" ");
        let mut rows = Vec::new();
        for (number, line) in (1..).zip(&lines) {
            let own = tokens(line);
            if !own.is_empty() {
                rows.push(Row { number, hash: short_hash(&own), span: all.len()..all.len() + own.len() });
                all += &own;
            }
        }
        let language = language::of(path).filter(|language| is_code(language));
        let every_line = (1..).take(lines.len()).collect();
        let found = language.into_iter().flat_map(|language| spans(text, &every_line, language));
        let definition = |(name, first, last): (String, u32, u32)| {
            // Decorators, such as a login check, belong to the definition below them.
            let above = lines[..first as usize - 1].iter().rev().map(|line| line.trim_start());
            let decorators = above.take_while(|line| ["@", "#[", "["].iter().any(|start| line.starts_with(start)));
            Definition { name, lines: first - decorators.count() as u32..last + 1 }
        };
        let definitions = found.map(definition).collect();
        Self { path: path.into(), rows, lines, tokens: all, definitions, is_code: language.is_some() }
    }

    pub fn tokens_of(&self, rows: &Range<usize>) -> &str {
        match &self.rows[rows.clone()] {
            [] => "",
            [first, ..] => &self.tokens[first.span.start..self.rows[rows.end - 1].span.end],
        }
    }

    /// The rows of each place that has these tokens.
    pub fn find(&self, tokens: &str) -> Vec<Range<usize>> {
        let finder = memmem::Finder::new(tokens);
        let starts = finder.find_iter(self.tokens.as_bytes());
        let starts = starts.filter(|&start| !tokens.is_empty() && self.tokens[..start].ends_with(' '));
        let rows = |start: usize| {
            let first = self.rows.partition_point(|row| row.span.end <= start);
            first..self.rows.partition_point(|row| row.span.start < start + tokens.len())
        };
        let mut found: Vec<_> = starts.map(rows).collect();
        found.dedup();
        found
    }

    /// The rows within these lines. If there are none, an empty range at that position.
    pub fn rows_in(&self, lines: Range<u32>) -> Range<usize> {
        let [start, end] = [lines.start, lines.end].map(|line| self.rows.partition_point(|row| row.number < line));
        start..end
    }

    /// The first and the last line number. `rows` must not be empty.
    pub fn lines_of(&self, rows: &Range<usize>) -> (u32, u32) {
        (self.rows[rows.start].number, self.rows[rows.end - 1].number)
    }

    /// The lines of `rows`, extended by as many token-free lines, such as `}`, as the quote has at each end.
    pub fn lines_like(&self, quote: &str, rows: &Range<usize>) -> (u32, u32) {
        let (first, last) = self.lines_of(rows);
        let is_bare = |line: &&str| tokens(line).is_empty();
        let above = self.lines[..first as usize - 1].iter().rev().map(String::as_str).take_while(is_bare);
        let below = self.lines[last as usize..].iter().map(String::as_str).take_while(is_bare);
        let above = above.zip(quote.lines().take_while(is_bare)).count();
        let below = below.zip(quote.lines().rev().take_while(is_bare)).count();
        (first - above as u32, last + below as u32)
    }

    /// The lines as grounding quotes them: whole, and without indentation if there is only one.
    pub fn quote(&self, (first, last): (u32, u32)) -> String {
        let text = self.lines[first as usize - 1..last as usize].join("\n");
        if first == last { text.trim_start().into() } else { text }
    }

    /// Extends `rows` to the end of a statement that a formatter has wrapped.
    pub fn statement(&self, rows: Range<usize>) -> Range<usize> {
        let (first, last) = self.lines_of(&rows);
        let mut open = 0;
        for (number, line) in (first..=last + MAX_WRAPPED_LINES).zip(&self.lines[first as usize - 1..]) {
            open += line.matches(['(', '[']).count() as isize - line.matches([')', ']']).count() as isize;
            if number >= last && open <= 0 {
                return rows.start..self.rows_in(first..number + 1).end;
            }
        }
        rows
    }

    /// The innermost definition that contains the row.
    pub fn definition_at(&self, row: usize) -> Option<&Definition> {
        let line = self.rows.get(row)?.number;
        self.definitions.iter().rev().find(|definition| definition.lines.contains(&line))
    }

    /// A hash of the code that a finding on these rows depends on. Indentation counts, as it may carry meaning.
    pub fn basis(&self, rows: &Range<usize>) -> String {
        let near = |distance: usize| rows.start.saturating_sub(distance)..(rows.end + distance).min(self.rows.len());
        let text_of = |row: usize| &self.lines[self.rows[row].number as usize - 1];
        let ends = [rows.start, rows.end.saturating_sub(1).max(rows.start)].map(|row| self.definition_at(row));
        if let [Some(first), Some(last)] = ends {
            let lines = first.lines.start.min(last.lines.start)..first.lines.end.max(last.lines.end);
            return digest(
                self.lines[lines.start as usize - 1..lines.end as usize - 1].iter().filter(|it| !it.is_empty()),
            );
        }
        if !self.is_code || rows.is_empty() {
            return digest(near(NEAR_IN_TEXT).map(text_of));
        }
        let is_name = |word: &&str| !word.starts_with(|character: char| character.is_ascii_digit());
        let names: HashSet<&str> = words(self.tokens_of(rows)).filter(is_name).collect();
        let is_related = |row: &usize| {
            rows.contains(row)
                || self.definition_at(*row).is_none() && words(text_of(*row)).any(|word| names.contains(word))
        };
        digest(near(NEAR_IN_CODE).filter(is_related).map(text_of))
    }

    pub fn words(&self) -> HashSet<&str> {
        words(&self.tokens).collect()
    }
}

/// The new side's files, with secrets redacted as they are in quotes. Each is read on demand.
pub struct Files<'a> {
    pub change: &'a Change,
    secrets: &'a Secrets,
    read: HashMap<String, Option<Rc<Code>>>,
    /// The tokens of each changed file's added lines.
    added: Option<Vec<String>>,
}

impl<'a> Files<'a> {
    pub fn new(change: &'a Change, secrets: &'a Secrets) -> Self {
        Self { change, secrets, read: HashMap::new(), added: None }
    }

    /// The current path of a file, which the change may have renamed.
    pub fn current_path(&self, path: &'a str) -> &'a str {
        let renamed = self.change.file(path).filter(|file| file.status == FileStatus::Renamed);
        renamed.map_or(path, |file| &file.path)
    }

    /// `None` where there is no such file.
    pub fn code(&mut self, path: &str) -> Result<Option<Rc<Code>>, SnapshotError> {
        if let Some(code) = self.read.get(path) {
            return Ok(code.clone());
        }
        let bytes = self.change.snapshot.read(path, Side::New)?;
        let code = bytes.map(|bytes| {
            let text = encoding::decode_unless_binary(&bytes).unwrap_or_default();
            let source = path.ends_with(".ipynb").then(|| notebook::source_text(&text)).flatten();
            Rc::new(Code::new(path, &self.secrets.redact(source.as_deref().unwrap_or(&text))))
        });
        self.read.insert(path.into(), code.clone());
        Ok(code)
    }

    /// A hash of a whole file, or of its absence.
    pub fn whole(&self, path: &str) -> Result<String, SnapshotError> {
        Ok(digest(self.change.snapshot.read(path, Side::New)?))
    }

    /// The other files with the extension of `home` that have this quote's tokens, up to its first hidden secret. Only
    /// a whole tree is searched.
    pub fn containing(&self, quote: &str, home: &str) -> Result<Vec<String>, SnapshotError> {
        let wanted = tokens_before_secret(quote);
        let mut paths = Vec::new();
        let longest = words(&wanted).max_by_key(|word| word.len());
        let Some(longest) = longest.filter(|_| self.change.snapshot.is_whole()) else { return Ok(paths) };
        let is_searched = |path: &str| {
            path != home && Path::new(path).extension() == Path::new(home).extension() && !self.change.excludes(path)
        };
        let visit = |path: &str, text: &str| {
            if text.contains(longest) && tokens(text).contains(&wanted) {
                paths.push(path.to_owned());
            }
            ControlFlow::Continue(())
        };
        search::each_file(&*self.change.snapshot, is_searched, visit)?;
        Ok(paths)
    }

    /// The paths of the files to which the change adds these tokens. No file is read.
    pub fn adding(&mut self, wanted: &str) -> Vec<&'a str> {
        let secrets = self.secrets;
        let of_file = |file: &ChangedFile| {
            let lines: Vec<&str> =
                file.shown_lines().into_iter().filter(|it| it.kind == LineKind::Added).map(|it| &*it.text).collect();
            tokens(&secrets.redact(&lines.join("\n")))
        };
        let files = &self.change.files;
        let added = self.added.get_or_insert_with(|| files.iter().map(|file| of_file(file)).collect());
        files.iter().zip(added).filter(|(_, added)| added.contains(wanted)).map(|(file, _)| &*file.path).collect()
    }
}
