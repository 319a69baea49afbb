//! Regular expressions that are written in the source.

use std::ops::Deref;
use std::sync::OnceLock;

use regex::{Regex, bytes};

const IS_VALID: &str = "a built-in pattern is valid";

/// A regular expression for a `static`. It is compiled on first use.
pub struct Pattern<R = Regex> {
    text: &'static str,
    compile: fn(&str) -> R,
    compiled: OnceLock<R>,
}

pub type BytePattern = Pattern<bytes::Regex>;

impl Pattern {
    pub const fn new(text: &'static str) -> Self {
        Self { text, compile, compiled: OnceLock::new() }
    }
}

impl BytePattern {
    /// Has no Unicode classes, so it is much faster to build and to match. Whitespace in `text` is ignored.
    pub const fn ascii(text: &'static str) -> Self {
        Self { text, compile: compile_ascii, compiled: OnceLock::new() }
    }
}

impl<R> Deref for Pattern<R> {
    type Target = R;

    fn deref(&self) -> &R {
        self.compiled.get_or_init(|| (self.compile)(self.text))
    }
}

/// Compiles a pattern that the source puts together from constants.
pub fn compile(text: &str) -> Regex {
    Regex::new(text).expect(IS_VALID)
}

fn compile_ascii(text: &str) -> bytes::Regex {
    bytes::RegexBuilder::new(text).unicode(false).ignore_whitespace(true).build().expect(IS_VALID)
}
