//! Turns a text into comments that are ready to post: redacted, escaped, split to fit, and marked.

use std::sync::Arc;

use serde_json::Value;

use crate::external::forge::text::split;
use crate::external::forge::{Features, ForgeError, ForgeErrorKind, Marker, Role};
use crate::review::{ForgeKind, Gap, Secrets, gap_notice};
use crate::util::digest::Digest;

const MAX_PARTS: usize = 20;
const MAX_TAG_BYTES: usize = 200;
/// The maximum size of a marker, without its data, and of a part's heading.
const OVERHEAD: usize = 3 * MAX_TAG_BYTES + 400;
const FINGERPRINT_DIGITS: usize = 24;
const CHUNK_TEXT: &str = "<sub>moot keeps notes for its next run in this comment.</sub>";

/// Formats the comments for one forge, commit and tag.
#[derive(Clone)]
pub struct CommentFormatter {
    pub forge: ForgeKind,
    pub secrets: Arc<Secrets>,
    pub commit: String,
    pub tag: Option<String>,
    /// The data to store in a report's marker.
    pub data: Option<Value>,
    /// The fingerprints of the chunk comments, if the data is too large for the marker.
    chunks: Vec<String>,
}

impl CommentFormatter {
    pub fn new(forge: ForgeKind, secrets: &Arc<Secrets>, commit: &str, tag: Option<&str>) -> Result<Self, ForgeError> {
        let tag = tag.map(|tag| secrets.redact(tag).into_owned());
        if tag.as_ref().is_some_and(|tag| tag.len() > MAX_TAG_BYTES) {
            return Err(ForgeError::usage(format!("`tag` is over the limit of {MAX_TAG_BYTES} bytes")));
        }
        Ok(Self { forge, secrets: secrets.clone(), commit: commit.into(), tag, data: None, chunks: Vec::new() })
    }

    /// Removes control characters first, because one could break up a secret and hide it from redaction.
    pub fn redact(&self, text: &str) -> String {
        self.secrets.redact_with_pieces(&text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")).into()
    }

    /// The bytes available for a comment's text and data.
    pub fn room(&self) -> usize {
        Features::of(self.forge).max_bytes - OVERHEAD
    }

    /// Redacts `data`. Returns `None` if it would leave too little room for the comment's text.
    pub fn fit_data(&self, mut data: Value) -> Option<Value> {
        self.secrets.redact_json(&mut data);
        self.fits(&data).then_some(data)
    }

    fn fits(&self, data: &Value) -> bool {
        Marker::size_of(data) <= self.room() / 4 * 3
    }

    /// Sets the data for a report's marker. Data that is too large goes into chunk comments, which are returned.
    /// Returns `None` if there would be too many chunks.
    pub fn set_data(&mut self, mut data: Value) -> Option<Vec<String>> {
        self.secrets.redact_json(&mut data);
        let mut chunks = Vec::new();
        if !self.fits(&data) {
            let encoded = Marker::encode(&data);
            let chunk = |start: usize| {
                let chunk = &encoded[start..encoded.len().min(start + self.room())];
                Marker { tag: None, role: Role::Chunk(chunk.into()), ..self.marker(&["chunk", chunk]) }
            };
            chunks.extend((0..encoded.len()).step_by(self.room()).map(chunk));
        }
        if chunks.len() > MAX_PARTS {
            return None;
        }
        self.data = Some(data);
        self.chunks = chunks.iter().map(|chunk| chunk.fingerprint.clone()).collect();
        Some(chunks.iter().map(|chunk| chunk.append_to(CHUNK_TEXT)).collect())
    }

    pub fn marker(&self, identity: &[&str]) -> Marker {
        let fingerprint = Digest::of(identity)[..FINGERPRINT_DIGITS].into();
        Marker { tag: self.tag.clone(), commit: self.commit.clone(), fingerprint, ..Marker::default() }
    }

    /// Formats a report as one or more comments. The same `purpose`, tag and text give the same fingerprints. If there
    /// is data, the data and the commit identify the report instead of the text.
    pub fn report(&self, purpose: &str, gaps: &[Gap], body: &str, blocks: bool) -> Result<Vec<String>, ForgeError> {
        let text = self.with_gaps(gaps, body)?;
        let identity = self.data.as_ref().map(|data| format!("{} {} {data}", self.commit, gaps.is_empty()));
        self.comments(&text, purpose, identity.as_ref().unwrap_or(&text), Role::Plain, blocks)
    }

    /// The redacted body, with a notice of the gaps above it.
    pub fn with_gaps(&self, gaps: &[Gap], body: &str) -> Result<String, ForgeError> {
        if body.trim().is_empty() {
            return Err(ForgeError::refused("there is nothing to post: `body` is empty"));
        }
        Ok(self.redact(&(gap_notice(gaps, 0) + body)))
    }

    /// Formats a text as one or more comments, whose fingerprints are derived from `purpose`, `identity` and the tag.
    pub fn comments(
        &self,
        text: &str,
        purpose: &str,
        identity: &str,
        role: Role,
        blocks: bool,
    ) -> Result<Vec<String>, ForgeError> {
        let data = self.data.clone().filter(|_| self.chunks.is_empty());
        let room = self.room() - data.as_ref().map_or(self.chunks.len() * (FINGERPRINT_DIGITS + 1), Marker::size_of);
        let parts = if text.len() > MAX_PARTS * room { None } else { Some(split(text, room)) };
        let Some(parts) = parts.filter(|parts| parts.len() <= MAX_PARTS) else {
            let message = format!("the report, of {} bytes, is over the limit of {MAX_PARTS} comments", text.len());
            return Err(ForgeError::new(ForgeErrorKind::Limit, message).hint("post a summary, and print the rest"));
        };
        let whole = Digest::of([purpose, self.tag.as_deref().unwrap_or_default(), identity]);
        let first = Marker { blocks, data, chunks: self.chunks.clone(), role, ..self.marker(&[&whole, "0"]) };
        let later = match &first.role {
            Role::Summary(_) => Role::PartOf(first.fingerprint.clone()),
            role => role.clone(),
        };
        let marked = |(index, part): (usize, &String)| match index {
            0 => first.append_to(part),
            _ => Marker { tag: None, role: later.clone(), ..self.marker(&[&whole, &index.to_string()]) }
                .append_to(&format!("*Part {} of {}*\n\n{part}", index + 1, parts.len())),
        };
        Ok(parts.iter().enumerate().map(marked).collect())
    }
}
