//! A source file's text, and spans of it.

use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs};

use encoding_rs::UTF_8;

const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Source {
    /// The path that messages show.
    pub name: Arc<str>,
    /// Has no byte order mark, and `\n` for every line end.
    pub text: Arc<str>,
}

#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error("there is no such file")]
    Missing,
    #[error("it is larger than the limit of 1 MiB a file; split it into several")]
    TooLarge,
    #[error("line {line} is not UTF-8 text; save the file as UTF-8")]
    Encoding { line: usize },
    #[error("{0}")]
    Io(#[from] io::Error),
}

impl Source {
    pub fn new(name: &str, text: &str) -> Arc<Self> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Arc::new(Self { name: name.into(), text: text.into() })
    }

    pub fn read(path: &Path) -> Result<Arc<Self>, SourceError> {
        Self::decode(&path.to_string_lossy(), &Self::bytes(fs::File::open(path))?)
    }

    /// Reads a file up to one byte past the size limit, so that [`Self::decode`] can tell that it is too large.
    pub fn bytes(opened: io::Result<impl Read>) -> Result<Vec<u8>, SourceError> {
        let file = opened.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => SourceError::Missing,
            _ => error.into(),
        })?;
        let mut bytes = Vec::new();
        file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Decodes UTF-8, or UTF-16 with a byte order mark, which PowerShell writes.
    pub fn decode(name: &str, bytes: &[u8]) -> Result<Arc<Self>, SourceError> {
        if bytes.len() > MAX_BYTES {
            return Err(SourceError::TooLarge);
        }
        let (text, _, is_malformed) = UTF_8.decode(bytes);
        if is_malformed {
            let valid_lines = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count();
            return Err(SourceError::Encoding { line: valid_lines + 1 });
        }
        Ok(Self::new(name, &text))
    }

    /// The span of `range`, clamped to the text and widened to character boundaries.
    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        let start = self.text.floor_char_boundary(range.start);
        Span { source: self.clone(), range: start..self.text.ceil_char_boundary(range.end).max(start) }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct Span {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

impl Span {
    pub fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    /// The byte range of the line in which the span starts, without the line end.
    pub fn line(&self) -> Range<usize> {
        let (before, after) = self.source.text.split_at(self.range.start);
        before.rfind('\n').map_or(0, |newline| newline + 1)..before.len() + after.find('\n').unwrap_or(after.len())
    }

    /// The line and column where the span starts, both counted from 1.
    pub fn position(&self) -> (usize, usize) {
        let before = &self.source.text[..self.range.start];
        (1 + memchr::memchr_iter(b'\n', before.as_bytes()).count(), 1 + before[self.line().start..].chars().count())
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (line, column) = self.position();
        write!(f, "{}:{line}:{column}", self.source.name)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
