//! The entries of a Kubernetes `Secret`, whatever their names.

use std::ops::Range;

use memchr::memmem;

use super::{values, yaml};

const KIND: &str = "kind: Secret";
/// How many lines from its kind an entry is looked for. It keeps the work linear.
const REACH: usize = 200;
const SHORTEST: usize = 4;

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for at in memmem::find_iter(text.as_bytes(), KIND) {
        let after = &text[at + KIND.len()..];
        if !after.starts_with(['\r', '\n']) && !after.is_empty() {
            continue;
        }
        let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
        let entry = |line| yaml::from_column(line, at - start).filter(|entry| *entry != "---");
        let mut object: Vec<&str> = text[..start].rsplit('\n').skip(1).take(REACH).map_while(entry).collect();
        object.reverse();
        object.extend(text[start..].split('\n').take(REACH).map_while(entry));

        let mut is_data = false;
        for line in object.into_iter().filter(|line| !line.is_empty()) {
            if !line.starts_with(' ') {
                is_data = matches!(line, "data:" | "stringData:");
            } else if let Some(value) = value(line).filter(|_| is_data) {
                let start = value.as_ptr().addr() - text.as_ptr().addr();
                found.push(start..start + value.len());
            }
        }
    }
    found
}

fn value(entry: &str) -> Option<&str> {
    let (_, value) = entry.split_once(": ")?;
    let value = value.split(" #").next()?.trim().trim_matches(['"', '\'']);
    (value.len() >= SHORTEST && !values::is_placeholder(value)).then_some(value)
}
