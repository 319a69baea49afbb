//! Finds the values in a Kubernetes `Secret`, whatever their names.

use std::ops::Range;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use memchr::memmem;
use regex::Regex;

use super::{values, yaml};
use crate::util::pattern;

/// The keys that hold the entries. Only a `Secret` has `stringData`.
pub const SECTIONS: [&str; 2] = ["data:", "stringData:"];
/// How many lines around such a key are searched for entries and the kind. This keeps the work linear.
const MAX_LINES: usize = 200;
const MAX_COLUMN: usize = 100;
const MIN_LENGTH: usize = 4;
/// The prefix of a rendered hunk's heading, and the width of the margin of the hunk's lines.
const HEADING: &str = "@@ ";
const HUNK_MARGIN: usize = 7;

pub fn find(text: &str) -> Vec<Range<usize>> {
    let in_yaml = SECTIONS
        .into_iter()
        .flat_map(|key| memmem::find_iter(text.as_bytes(), key).filter_map(move |at| section(text, at, key)).flatten());
    let hidden =
        in_yaml.chain(in_json(text)).filter(|value| value.len() >= MIN_LENGTH && !values::is_placeholder(value));
    let start = |value: &str| value.as_ptr().addr() - text.as_ptr().addr();
    hidden.map(|value| start(value)..start(value) + value.len()).collect()
}

/// The secret values below the key at offset `at`.
fn section<'t>(text: &'t str, at: usize, key: &str) -> Option<Vec<&'t str>> {
    let near = text.floor_char_boundary(at.saturating_sub(MAX_COLUMN));
    let start = text[near..at].rfind('\n').map(|end| near + end + 1).or((near == 0).then_some(0))?;
    let margin = &text[start..at];
    let mut lines = text[start..].split('\n');
    let own = lines.next()?;
    let (column, is_heading) = match margin.strip_suffix(HEADING) {
        Some(indent) => (indent.len() + HUNK_MARGIN, true),
        None => (margin.len(), false),
    };
    if plain(if is_heading { &own[margin.len()..] } else { yaml::from_column(own, column)? }) != key {
        return None;
    }

    let entry = |line: &'t str| yaml::from_column(line, column).filter(|entry| *entry != "---");
    let below: Vec<&str> = lines.take(MAX_LINES).map_while(entry).collect();
    let above = text[..start].rsplit('\n').skip(1).take(if is_heading { 0 } else { MAX_LINES }).map_while(entry);
    let object: Vec<&str> = above.chain(below.iter().copied()).collect();
    let field = |name: &'static str| object.iter().filter_map(move |line| line.strip_prefix(name)).map(plain);
    let is_secret = field("kind: ").any(|kind| kind == "Secret");
    if !is_secret && field("kind: ").next().is_some() {
        return None;
    }
    // A hunk seldom shows the kind.
    let is_sure = is_secret
        || key == SECTIONS[1]
        || field("type: ").any(|kind| kind == "Opaque" || kind.starts_with("kubernetes.io/"));
    let entries = below.into_iter().filter(|line| !line.is_empty()).take_while(|line| line.starts_with(' '));
    Some(entries.filter_map(value).filter(|value| is_sure || is_encoded(value)).collect())
}

/// Strips a value's comment and quotes.
fn plain(value: &str) -> &str {
    value.split(" #").next().unwrap_or(value).trim().trim_matches(['"', '\''])
}

/// The value of an entry, or a whole line of a block scalar.
fn value(line: &str) -> Option<&str> {
    let value = plain(line.split_once(": ").map_or(line, |(_, value)| value));
    (!value.ends_with(':')).then_some(value)
}

/// Whether the value is Base64 of text, or of enough bytes for a key. A word in a `ConfigMap` is neither.
fn is_encoded(value: &str) -> bool {
    let is_text = |bytes: &[u8]| bytes.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    let is_key = |bytes: &[u8]| bytes.len() >= 16 && value.ends_with('=');
    BASE64.decode(value).is_ok_and(|bytes| bytes.len() >= 6 && is_text(&bytes) || is_key(&bytes))
}

/// The values of each `data` or `stringData` object whose nearest `kind` is `Secret`.
fn in_json(text: &str) -> Vec<&str> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let text = r#"(?:[^"\\\n]|\\.)*"#;
        let kind = r#""kind": ?"([A-Za-z]+)""#.to_owned();
        let object = format!(r#""(?:data|stringData)": ?\{{((?:"{text}"|[^"{{}}])*)"#);
        let entry = format!(r#""{text}": ?"({text})""#);
        [kind, object, entry].map(|it| pattern::compile(&it))
    });
    if !text.contains("\"Secret\"") {
        return Vec::new();
    }
    let [kind, object, entry] = &*PATTERNS;
    let kinds: Vec<_> = kind.captures_iter(text).filter_map(|found| found.get(1)).collect();
    let is_of_secret = |body: &regex::Match| {
        let next = kinds.partition_point(|kind| kind.start() < body.start());
        let around = &kinds[next.saturating_sub(1)..kinds.len().min(next + 1)];
        let distance = |kind: &&regex::Match| kind.end().abs_diff(body.start()).min(kind.start().abs_diff(body.end()));
        around.iter().min_by_key(distance).is_some_and(|kind| kind.as_str() == "Secret")
    };
    let bodies = object.captures_iter(text).filter_map(|found| found.get(1)).filter(is_of_secret);
    bodies.flat_map(|body| entry.captures_iter(body.as_str())).filter_map(|it| Some(it.get(1)?.as_str())).collect()
}
