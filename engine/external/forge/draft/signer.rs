//! Redacts, escapes, splits and marks a text.

use std::sync::Arc;

use serde_json::Value;

use crate::external::forge::text::split;
use crate::external::forge::{ForgeError, ForgeErrorKind, Marker, Role, Traits};
use crate::review::{ForgeKind, Gap, Secrets, gap_notice};
use crate::util::digest::Digest;

const MOST_PARTS: usize = 20;
const MOST_TAG_BYTES: usize = 200;
/// What the marker and a part's heading take at most.
const OVERHEAD: usize = 3 * MOST_TAG_BYTES + 400;
const FINGERPRINT_DIGITS: usize = 24;
const CHUNK_TEXT: &str = "<sub>moot keeps notes for its next run in this comment.</sub>";

/// Makes text fit to post on one forge.
#[derive(Clone)]
pub struct Signer {
    pub forge: ForgeKind,
    pub secrets: Arc<Secrets>,
    pub commit: String,
    pub tag: Option<String>,
    /// For the marker of a report.
    pub data: Option<Value>,
    /// The fingerprints of the comments that hold the data in the marker's place.
    chunks: Vec<String>,
}

impl Signer {
    pub fn new(forge: ForgeKind, secrets: &Arc<Secrets>, commit: &str, tag: Option<&str>) -> Result<Self, ForgeError> {
        let tag = tag.map(|tag| secrets.redact(tag).into_owned());
        if tag.as_ref().is_some_and(|tag| tag.len() > MOST_TAG_BYTES) {
            return Err(ForgeError::usage(format!("`tag` is over the limit of {MOST_TAG_BYTES} bytes")));
        }
        Ok(Self { forge, secrets: secrets.clone(), commit: commit.into(), tag, data: None, chunks: Vec::new() })
    }

    /// Control characters go first, since a secret may be broken up by one.
    pub fn redact(&self, text: &str) -> String {
        self.secrets.redact_with_pieces(&text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")).into()
    }

    pub fn room(&self) -> usize {
        Traits::of(self.forge).most_bytes - OVERHEAD
    }

    /// The data without secrets, unless it would leave a comment's text too little room.
    pub fn fit(&self, mut data: Value) -> Option<Value> {
        self.secrets.redact_json(&mut data);
        self.fits(&data).then_some(data)
    }

    fn fits(&self, data: &Value) -> bool {
        Marker::size_of(data) <= self.room() / 4 * 3
    }

    /// Takes data for a report's marker. What is too large for it goes in chunks, for which this gives the comments.
    /// `None` if there would be too many.
    pub fn keep(&mut self, mut data: Value) -> Option<Vec<String>> {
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
        if chunks.len() > MOST_PARTS {
            return None;
        }
        self.data = Some(data);
        self.chunks = chunks.iter().map(|chunk| chunk.fingerprint.clone()).collect();
        Some(chunks.iter().map(|chunk| chunk.sign(CHUNK_TEXT)).collect())
    }

    pub fn marker(&self, identity: &[&str]) -> Marker {
        let fingerprint = Digest::of(identity)[..FINGERPRINT_DIGITS].into();
        Marker { tag: self.tag.clone(), commit: self.commit.clone(), fingerprint, ..Marker::default() }
    }

    /// A report as one or more comments. The same text with the same `purpose` and tag has the same fingerprints.
    /// Data stands for the text, together with the commit.
    pub fn report(&self, purpose: &str, gaps: &[Gap], body: &str, blocks: bool) -> Result<Vec<String>, ForgeError> {
        let text = self.text_of(gaps, body)?;
        let gist = self.data.as_ref().map(|data| format!("{} {} {data}", self.commit, gaps.is_empty()));
        self.sign(&text, purpose, gist.as_ref().unwrap_or(&text), Role::Plain, blocks)
    }

    /// With the gaps above it, and without secrets.
    pub fn text_of(&self, gaps: &[Gap], body: &str) -> Result<String, ForgeError> {
        if body.trim().is_empty() {
            return Err(ForgeError::refused("there is nothing to post: `body` is empty"));
        }
        Ok(self.redact(&(gap_notice(gaps, 0) + body)))
    }

    /// A text as one or more comments, whose fingerprints follow from `purpose`, `gist` and the tag.
    pub fn sign(
        &self,
        text: &str,
        purpose: &str,
        gist: &str,
        role: Role,
        blocks: bool,
    ) -> Result<Vec<String>, ForgeError> {
        let data = self.data.clone().filter(|_| self.chunks.is_empty());
        let room = self.room() - data.as_ref().map_or(self.chunks.len() * (FINGERPRINT_DIGITS + 1), Marker::size_of);
        let parts = if text.len() > MOST_PARTS * room { None } else { Some(split(text, room)) };
        let Some(parts) = parts.filter(|parts| parts.len() <= MOST_PARTS) else {
            let message = format!("the report, of {} bytes, is over the limit of {MOST_PARTS} comments", text.len());
            return Err(ForgeError::new(ForgeErrorKind::Limit, message).hint("post a summary, and print the rest"));
        };
        let whole = Digest::of([purpose, self.tag.as_deref().unwrap_or_default(), gist]);
        let first = Marker { blocks, data, chunks: self.chunks.clone(), role, ..self.marker(&[&whole, "0"]) };
        let later = match &first.role {
            Role::Summary(_) => Role::PartOf(first.fingerprint.clone()),
            role => role.clone(),
        };
        let sign = |(index, part): (usize, &String)| match index {
            0 => first.sign(part),
            _ => Marker { tag: None, role: later.clone(), ..self.marker(&[&whole, &index.to_string()]) }
                .sign(&format!("*Part {} of {}*\n\n{part}", index + 1, parts.len())),
        };
        Ok(parts.iter().enumerate().map(sign).collect())
    }
}
