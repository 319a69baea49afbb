//! Finds and redacts keys, tokens and passwords in text that leaves the process.

mod assignments;
mod key_blocks;
mod kubernetes;
mod literals;
mod names;
mod pieces;
mod redacted;
mod tokens;
mod values;
mod yaml;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{PoisonError, RwLock};
use std::{fmt, thread};

use memchr::memmem;
use serde_json::Value as Json;

use self::pieces::Pieces;
pub use self::redacted::Redacted;
use self::values::PLACEHOLDER_START;
use super::{ChangedFile, LineKind, encoding};
use crate::util::digest::Digest;

/// Shorter values are dummies such as `ollama` or `none`, which are also ordinary words.
const MIN_KNOWN_LENGTH: usize = 8;
/// Common test passwords. Redacting such a word everywhere would garble the code, and reveal the password.
const COMMON_TEST_PASSWORDS: &str = "password postgres changeme localhost";
/// Enough digits to tell a few secrets apart, and too few to identify a strong one.
const TAG_DIGITS: usize = 4;
/// How far from a cut a secret is looked for.
const CUT_WINDOW: usize = 1024;

/// Finds secrets by their form, and moot's own credentials by their value.
#[derive(Default)]
pub struct Secrets {
    known: RwLock<Vec<String>>,
    pieces: RwLock<Pieces>,
}

impl Secrets {
    /// Explains placeholders to a model that is shown one.
    pub const EXPLANATION: &str = "A marker of the form SECRET:1a2b in square brackets is not in the real text. It \
        hides a value that looks like a credential, and equal values get equal markers. Do not report the marker as a \
        mistake. A credential that is written into the source may still be one. Quote a marker as it stands.";

    pub fn new(known_values: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let secrets = Self::default();
        known_values.into_iter().for_each(|value| secrets.learn(value.as_ref()));
        secrets
    }

    /// Compiles the patterns on another thread. That takes as long as compiling a small workflow.
    pub fn prepare() {
        // If the thread cannot start, the patterns are compiled on first use.
        let _ = thread::Builder::new().spawn(|| Self::default().spans(""));
    }

    /// Whether every value with this name is a secret, as for `PGPASSWORD` and `DB_PASS`.
    pub fn is_name(name: &str) -> bool {
        names::secrecy(name) == Some(names::Secrecy::Certain)
    }

    /// Adds a secret that appears during a run, such as a login's token.
    pub fn learn(&self, value: &str) {
        let lines = value
            .lines()
            .map(str::trim)
            .filter(|line| line.len() >= MIN_KNOWN_LENGTH && !names::has(COMMON_TEST_PASSWORDS, line));
        self.known.write().unwrap_or_else(PoisonError::into_inner).extend(lines.map(String::from));
    }

    /// Replaces each secret with `[SECRET:1a2b]`, whose digits depend only on that secret. Line numbers do not change.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        Self::hide(text, self.spans(text))
    }

    /// Remembers the secrets in a text that a workflow is about to cut. The text is not changed, so that the workflow
    /// can write it back.
    pub fn note_cut(&self, text: &str) {
        for span in self.spans(text) {
            self.pieces.write().unwrap_or_else(PoisonError::into_inner).add(&text[span]);
        }
    }

    /// Like [`Self::redact`], but also redacts the pieces of secrets that a workflow has cut. Files and diffs do not
    /// use this, so that they read the same throughout a run.
    pub fn redact_with_pieces<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let pieces = self.pieces.read().unwrap_or_else(PoisonError::into_inner).find(text);
        Self::hide(text, joined([self.spans(text), pieces].concat()))
    }

    fn hide(text: &str, spans: Vec<Range<usize>>) -> Cow<'_, str> {
        if spans.is_empty() {
            return Cow::Borrowed(text);
        }
        let mut redacted = String::with_capacity(text.len());
        let mut copied = 0;
        for span in spans {
            let tag = Digest::of([&text[span.clone()]]);
            redacted.extend([&text[copied..span.start], PLACEHOLDER_START, &tag[..TAG_DIGITS], "]"]);
            copied = span.end;
        }
        Cow::Owned(redacted + &text[copied..])
    }

    /// The placeholders in a text.
    pub fn placeholders(text: &str) -> impl Iterator<Item = &str> {
        let found = text
            .match_indices(PLACEHOLDER_START)
            .filter_map(|(at, _)| text.get(at..=at + PLACEHOLDER_START.len() + TAG_DIGITS));
        found.filter(|found| found.ends_with(']'))
    }

    /// Redacts every string in a JSON value.
    pub fn redact_json(&self, json: &mut Json) {
        match json {
            Json::String(text) => *text = self.redact_with_pieces(text).into_owned(),
            Json::Array(items) => items.iter_mut().for_each(|item| self.redact_json(item)),
            Json::Object(fields) => fields.values_mut().for_each(|field| self.redact_json(field)),
            _ => {}
        }
    }

    /// Like [`Self::redact_json`], for a value that the caller owns.
    pub fn redacted_json(&self, mut json: Json) -> Json {
        self.redact_json(&mut json);
        json
    }

    /// Redacts a file's bytes. `None` if they contain no secret.
    pub fn redact_file(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        match self.redact(&encoding::decode(bytes)) {
            Cow::Owned(text) => Some(text.into_bytes()),
            Cow::Borrowed(_) => None,
        }
    }

    /// Redacts a file's diff.
    pub fn redact_diff<'a>(&self, file: &'a ChangedFile) -> Cow<'a, ChangedFile> {
        let mut hidden = Cow::Borrowed(file);
        for (index, hunk) in file.hunks.iter().enumerate() {
            if let Cow::Owned(heading) = self.redact(&hunk.heading) {
                hidden.to_mut().hunks[index].heading = heading;
            }
            // The heading may be the only sign that these lines are the entries of a Kubernetes secret.
            let section = Some(hunk.heading.as_str()).filter(|heading| kubernetes::SECTIONS.contains(heading));
            // Each side is redacted as one text, because the lines around a secret may be what identifies it.
            for other in [LineKind::Added, LineKind::Removed] {
                let side = || hunk.lines.iter().enumerate().filter(|(_, line)| line.kind != other);
                let lines: Vec<&str> = section.into_iter().chain(side().map(|(_, line)| line.text.as_str())).collect();
                let text = lines.join("\n");
                let Cow::Owned(text) = self.redact(&text) else { continue };
                let redacted = text.split('\n').skip(usize::from(section.is_some()));
                for ((at, _), text) in side().zip(redacted).filter(|((_, line), text)| line.text != *text) {
                    hidden.to_mut().hunks[index].lines[at].text = text.into();
                }
            }
        }
        hidden
    }

    /// The last offset up to `at` that is not inside a secret. The first half of a cut secret could not be recognised
    /// later.
    pub fn cut_before(text: &str, at: usize) -> usize {
        let at = text.floor_char_boundary(at);
        let start = text.floor_char_boundary(at.saturating_sub(CUT_WINDOW));
        let spans = Self::default().spans(&text[start..text.floor_char_boundary(at.saturating_add(CUT_WINDOW))]);
        spans.iter().find(|span| start + span.end > at).map_or(at, |span| at.min(start + span.start))
    }

    /// The ranges of the secrets: sorted, disjoint, and each within one line.
    pub fn spans(&self, text: &str) -> Vec<Range<usize>> {
        let values = self.known.read().unwrap_or_else(PoisonError::into_inner);
        let known = values
            .iter()
            .flat_map(|value| memmem::find_iter(text.as_bytes(), value).map(|start| start..start + value.len()));
        let finders = [assignments::find, key_blocks::find, kubernetes::find];
        joined(known.chain(tokens::find(text)).chain(finders.iter().flat_map(|find| find(text))).collect())
    }
}

fn joined(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    spans
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests;
