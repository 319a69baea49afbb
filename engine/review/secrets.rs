//! Keeps keys, tokens and passwords out of text that goes elsewhere.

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
use super::{ChangedFile, LineKind};
use crate::util::digest::Digest;

/// Shorter values are stand-ins such as `ollama` or `none`, and ordinary words too.
const SHORTEST_KNOWN: usize = 8;
/// A test database's password. Hiding the word wherever it stands would garble the code, and give it away.
const STOCK_VALUES: &str = "password postgres changeme localhost";
/// Enough to tell a few secrets apart, and too few to single out a strong one.
const TAG_DIGITS: usize = 4;
/// How far from a cut a secret is looked for.
const CUT_REACH: usize = 1024;
const OPENING: &str = "[SECRET:";

/// Finds secrets by their form, and moot's own by their value.
#[derive(Default)]
pub struct Secrets {
    known: RwLock<Vec<String>>,
    pieces: RwLock<Pieces>,
}

impl Secrets {
    /// For a model that is shown a placeholder.
    pub const EXPLANATION: &str = "A marker of the form SECRET:1a2b in square brackets is not in the real text. It \
        hides a value that looks like a credential, and equal values get equal markers. Do not report the marker as a \
        mistake. A credential that is written into the source may still be one. Quote a marker as it stands.";

    pub fn new(known_values: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let secrets = Self::default();
        known_values.into_iter().for_each(|value| secrets.learn(value.as_ref()));
        secrets
    }

    /// Has another thread build the patterns, which takes as long as compiling a small workflow.
    pub fn prepare() {
        // Failing that, their first use builds them.
        let _ = thread::Builder::new().spawn(|| Self::default().spans(""));
    }

    /// Whether any value of this name is a secret, as of `PGPASSWORD` and `DB_PASS`.
    pub fn is_name(name: &str) -> bool {
        names::secrecy(name) == Some(names::Secrecy::Certain)
    }

    /// Adds a value that turns up during a run, such as the token of a login.
    pub fn learn(&self, value: &str) {
        let lines =
            value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_KNOWN && !names::has(STOCK_VALUES, line));
        self.known.write().unwrap_or_else(PoisonError::into_inner).extend(lines.map(String::from));
    }

    /// Replaces each secret with `[SECRET:1a2b]`, whose digits depend on that secret alone. No line moves.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        Self::hide(text, self.spans(text))
    }

    /// Remembers the secrets in a text that a workflow is about to cut. The text stays as it is, so that the workflow
    /// can write it back.
    pub fn note_cut(&self, text: &str) {
        for span in self.spans(text) {
            self.pieces.write().unwrap_or_else(PoisonError::into_inner).add(&text[span]);
        }
    }

    /// As [`Self::redact`], for text that a workflow has made: what is left of a secret after a cut is hidden too. Files
    /// and diffs do without, so that they read the same all through a run.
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
            redacted.extend([&text[copied..span.start], OPENING, &tag[..TAG_DIGITS], "]"]);
            copied = span.end;
        }
        Cow::Owned(redacted + &text[copied..])
    }

    /// What looks like the work of [`Self::redact`].
    pub fn placeholders(text: &str) -> impl Iterator<Item = &str> {
        let found = text.match_indices(OPENING).filter_map(|(at, _)| text.get(at..=at + OPENING.len() + TAG_DIGITS));
        found.filter(|found| found.ends_with(']'))
    }

    /// Redacts every string in it.
    pub fn redact_json(&self, json: &mut Json) {
        match json {
            Json::String(text) => *text = self.redact_with_pieces(text).into_owned(),
            Json::Array(items) => items.iter_mut().for_each(|item| self.redact_json(item)),
            Json::Object(fields) => fields.values_mut().for_each(|field| self.redact_json(field)),
            _ => {}
        }
    }

    /// The same for a file's bytes. `None` where there is nothing to hide.
    pub fn redact_file(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        match self.redact(&super::text::decode_any(bytes)) {
            Cow::Owned(text) => Some(text.into_bytes()),
            Cow::Borrowed(_) => None,
        }
    }

    /// The same for a file's diff.
    pub fn redact_diff<'a>(&self, file: &'a ChangedFile) -> Cow<'a, ChangedFile> {
        let mut hidden = Cow::Borrowed(file);
        for (index, hunk) in file.hunks.iter().enumerate() {
            if let Cow::Owned(heading) = self.redact(&hunk.heading) {
                hidden.to_mut().hunks[index].heading = heading;
            }
            // The heading may be all that shows whose entries these lines are.
            let section = Some(hunk.heading.as_str()).filter(|heading| kubernetes::SECTIONS.contains(heading));
            // Each side's lines are read together, since a secret may be known by those around it.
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

    /// The last place up to `at` where a cut leaves no start of a secret, which nothing could recognise later.
    pub fn cut_before(text: &str, at: usize) -> usize {
        let at = text.floor_char_boundary(at);
        let start = text.floor_char_boundary(at.saturating_sub(CUT_REACH));
        let spans = Self::default().spans(&text[start..text.floor_char_boundary(at.saturating_add(CUT_REACH))]);
        spans.iter().find(|span| start + span.end > at).map_or(at, |span| at.min(start + span.start))
    }

    /// In order, apart from each other, and each within one line.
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
