//! Reduces a Jupyter notebook's diff to the source of its cells, without outputs or JSON. Lines keep their real
//! numbers, so a finding points into the file and a forge accepts a comment on it.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{ChangedFile, Hunk, Line, LineEnd, LineKind};

/// The lines of cell source on each line of the file.
type Source = HashMap<u32, Vec<String>>;

/// `None` unless each side is a notebook, or is empty.
pub fn as_code(file: &ChangedFile, old: &str, new: &str) -> Option<ChangedFile> {
    let old = source(old)?;
    let new = source(new)?;
    let hunk = |hunk: &Hunk| {
        let decoded = |line: &Line| {
            let texts = match line.new {
                Some(number) => new.get(&number),
                None => old.get(&line.old?),
            };
            Some(Vec::from_iter(texts?.iter().map(|text| Line { text: text.clone(), end: LineEnd::Lf, ..*line })))
        };
        let lines: Vec<Line> = hunk.lines.iter().filter_map(decoded).flatten().collect();
        let has_change = lines.iter().any(|line| line.kind != LineKind::Context);
        has_change.then(|| Hunk { lines, heading: String::new(), ..*hunk })
    };
    let hunks = file.hunks.iter().filter_map(hunk).collect();
    Some(ChangedFile { notebook: true, ..file.with_hunks_of(hunks) })
}

/// The notebook's text with only the cells' source, each piece on its original line.
pub(super) fn source_text(text: &str) -> Option<String> {
    let source = source(text)?;
    let line = |(number, _)| source.get(&number).map_or(String::new(), |pieces| pieces.join(" ")) + "\n";
    Some((1..).zip(text.lines()).map(line).collect())
}

/// An open JSON array, or an open object with its latest key.
enum Open<'t> {
    Array,
    Object { key: &'t str, expects_key: bool },
}

fn source(text: &str) -> Option<Source> {
    #[derive(Deserialize)]
    struct Notebook {
        #[serde(rename = "cells")]
        _cells: Vec<IgnoredAny>,
    }
    if !text.is_empty() {
        serde_json::from_str::<Notebook>(text).ok()?;
    }
    // serde_json does not report a value's line, so scan the text. It is valid JSON, so no string spans lines.
    let mut source = Source::new();
    let mut open = Vec::new();
    for (number, mut rest) in (1..).zip(text.lines()) {
        while let Some(at) = rest.find(['"', '{', '[', '}', ']', ',']) {
            rest = &rest[at..];
            let length = if rest.starts_with('"') { string_length(rest)? } else { 1 };
            let (token, after) = rest.split_at(length);
            rest = after;
            let depth = open.len();
            match (token, open.last_mut()) {
                ("{", _) => open.push(Open::Object { key: "", expects_key: true }),
                ("[", _) => open.push(Open::Array),
                ("}" | "]", _) => _ = open.pop(),
                (",", Some(Open::Object { expects_key, .. })) => *expects_key = true,
                (",", _) => {}
                // A key with an escape in it could hide a cell's source from this scan.
                (_, Some(Open::Object { expects_key: true, .. })) if token.contains('\\') && depth <= 3 => return None,
                (_, Some(Open::Object { key, expects_key })) if *expects_key => {
                    *key = token.trim_matches('"');
                    *expects_key = false;
                }
                _ => source.entry(number).or_default().extend(in_cell(&open, token)),
            }
        }
    }
    source.retain(|_, lines| !lines.is_empty());
    Some(source)
}

/// The lines to show for a JSON string that is a cell's type or source.
fn in_cell(open: &[Open], token: &str) -> Vec<String> {
    let text = || serde_json::from_str::<String>(token).unwrap_or_else(|_| token.into());
    let [Open::Object { key: "cells", .. }, Open::Array, Open::Object { key, .. }, inner @ ..] = open else {
        return Vec::new();
    };
    match (*key, inner) {
        ("cell_type", []) => vec![format!("# %% [{}]", text().escape_debug())],
        ("source", [] | [Open::Array]) => text().lines().map(String::from).collect(),
        _ => Vec::new(),
    }
}

/// The length of the JSON string at the start of `text`, including both quotes.
fn string_length(text: &str) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr2(b'"', b'\\', text.as_bytes().get(at..)?)?;
        if text.as_bytes()[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}
