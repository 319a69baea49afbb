//! The diff parser's cursor over the lines of its input, and its error type.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct DiffError {
    pub line: usize,
    pub problem: String,
}

/// The lines of a diff that are not yet read.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    rest: &'a str,
    /// The number of the line read last.
    line: usize,
}

impl<'a> Input<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 0 }
    }

    pub fn peek(&self) -> Option<&'a str> {
        self.rest.split_inclusive('\n').next()
    }

    pub fn next(&mut self) -> Option<&'a str> {
        let line = self.peek()?;
        self.rest = &self.rest[line.len()..];
        self.line += 1;
        Some(line)
    }

    /// If the next line begins with `start`, consumes it and returns the rest, without its line end.
    pub fn take(&mut self, start: &str) -> Option<&'a str> {
        self.rest.strip_prefix(start)?;
        Some(self.next()?.strip_prefix(start)?.trim_end_matches(['\r', '\n']))
    }

    pub fn error(&self, problem: impl Into<String>) -> DiffError {
        DiffError { line: self.line, problem: problem.into() }
    }
}
