//! The marker: a hidden last line by which moot recognises its own comments.

use std::fmt;

use base64::prelude::{BASE64_STANDARD_NO_PAD as BASE64, Engine as _};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

/// The characters to encode in a field, which include all that could end an HTML comment.
const PLAIN: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'.');

/// The tag of a comment that declares its thread resolved, on a forge that cannot mark threads itself.
pub const RESOLVED_TAG: &str = "resolved";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marker {
    pub tag: Option<String>,
    /// The commit that was reviewed.
    pub commit: String,
    /// Two comments with the same fingerprint are duplicates.
    pub fingerprint: String,
    /// Whether the comment was posted to request changes.
    pub blocks: bool,
    /// The data that the workflow stored for a later run.
    pub data: Option<Value>,
    /// If the data is too large for one comment, the fingerprints of the chunk comments that hold it, in order.
    pub chunks: Vec<String>,
    pub role: Role,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// A report, or the comment that begins a thread.
    #[default]
    Plain,
    /// A report that later runs edit.
    Summary(Freshness),
    /// A continuation of the summary with this fingerprint.
    PartOf(String),
    /// One piece of a report's data, in Base64.
    Chunk(String),
    /// A reply to the thread or comment with this id.
    Reply { to: String, resolves: bool },
}

/// How much a run knew. Of two concurrent runs on one commit, the one with the greater value has the newer state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Freshness {
    /// How many comments by other people the run had read.
    pub comments: usize,
    pub is_complete: bool,
}

impl Marker {
    /// Reads only the last line of a body, which moot always writes itself, so a model's text cannot forge a marker.
    pub fn read(body: &str) -> Option<Self> {
        let fields = body.trim_end().lines().last()?.strip_prefix("<!-- moot ")?.strip_suffix(" -->")?;
        let field = |name: &str| {
            let value = fields.split(' ').find_map(|field| field.strip_prefix(name))?;
            Some(percent_decode_str(value).decode_utf8_lossy().into_owned())
        };
        let summary = |comments: String| {
            Some(Role::Summary(Freshness { comments: comments.parse().ok()?, is_complete: field("partial").is_none() }))
        };
        let role = field("summary=")
            .and_then(summary)
            .or_else(|| field("part-of=").map(Role::PartOf))
            .or_else(|| field("chunk=").map(Role::Chunk))
            .or_else(|| field("reply=").map(|to| Role::Reply { to, resolves: field("resolves").is_some() }));
        Some(Self {
            tag: field("tag="),
            commit: field("commit=")?,
            fingerprint: field("id=")?,
            blocks: field("blocks").is_some(),
            data: field("data=").and_then(|data| Self::decode(&data)),
            chunks: field("chunks=").iter().flat_map(|chunks| chunks.split('.')).map(String::from).collect(),
            role: role.unwrap_or_default(),
        })
    }

    pub fn encode(data: &Value) -> String {
        BASE64.encode(data.to_string())
    }

    pub fn decode(data: &str) -> Option<Value> {
        serde_json::from_slice(&BASE64.decode(data).ok()?).ok()
    }

    /// A body without its marker.
    pub fn strip(body: &str) -> &str {
        Self::read(body).map_or(body, |_| body.trim_end().rsplit_once('\n').map_or("", |(text, _)| text.trim_end()))
    }

    /// How many bytes `data` takes up in a marker.
    pub fn size_of(data: &Value) -> usize {
        data.to_string().len().div_ceil(3) * 4
    }

    /// The body for a preview, with the marker's data replaced by its size.
    pub fn abridge(body: &str) -> String {
        let (name, encoded) = match Self::read(body) {
            Some(Self { data: Some(data), .. }) => ("data", Self::encode(&data)),
            Some(Self { role: Role::Chunk(chunk), .. }) => ("chunk", chunk),
            _ => return body.into(),
        };
        body.replace(&format!("{name}={encoded} "), &format!("{name}=({} bytes) ", encoded.len() * 3 / 4))
    }

    pub fn append_to(&self, text: &str) -> String {
        format!("{text}\n\n{self}")
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let encode = |text| utf8_percent_encode(text, PLAIN);
        write!(f, "<!-- moot ")?;
        if let Some(tag) = &self.tag {
            write!(f, "tag={} ", encode(tag))?;
        }
        if self.blocks {
            write!(f, "blocks ")?;
        }
        match &self.role {
            Role::Plain => {}
            Role::Summary(Freshness { comments, is_complete }) => {
                write!(f, "summary={comments} {}", if *is_complete { "" } else { "partial " })?;
            }
            Role::PartOf(summary) => write!(f, "part-of={} ", encode(summary))?,
            Role::Chunk(chunk) => write!(f, "chunk={chunk} ")?,
            Role::Reply { to, resolves } => {
                write!(f, "reply={} {}", encode(to), if *resolves { "resolves " } else { "" })?;
            }
        }
        if let Some(data) = &self.data {
            write!(f, "data={} ", Self::encode(data))?;
        }
        if !self.chunks.is_empty() {
            write!(f, "chunks={} ", self.chunks.join("."))?;
        }
        write!(f, "commit={} id={} -->", encode(&self.commit), encode(&self.fingerprint))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_reads_back_from_the_last_line_only() {
        let marker = Marker {
            tag: Some("a --> id=b\n@é".into()),
            commit: "abc".into(),
            fingerprint: "12".into(),
            blocks: true,
            data: Some("--> é".into()),
            chunks: vec!["34".into(), "56".into()],
            role: Role::Reply { to: "7 --> resolves".into(), resolves: false },
        };
        let body = marker.append_to("Text").replace('\n', "\r\n");
        assert_eq!((Marker::read(&body), Marker::strip(&body)), (Some(marker), "Text"));
        assert_eq!(Marker::read(&format!("{body}\nmore")), None);
    }
}
