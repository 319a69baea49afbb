//! Searches the text files of a snapshot.

use std::ops::ControlFlow;

use regex::Regex;

use super::{Globs, Snapshot, SnapshotError, encoding, text};

/// A hit is cut to this length, so that a minified file cannot fill a request.
const LINE_BYTES: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    pub path: String,
    pub line: u32,
    /// The line's text. For a very long line, an excerpt with the match.
    pub text: String,
}

impl Hit {
    /// For a match that starts at byte `at` of `text`.
    pub(super) fn new(path: &str, line: u32, text: &str, at: usize) -> Self {
        let start =
            if text.len() > LINE_BYTES { text.floor_char_boundary(at.saturating_sub(LINE_BYTES / 3)) } else { 0 };
        let before = if start > 0 { "…" } else { "" };
        Self { path: path.into(), line, text: format!("{before}{}", text::clip(&text[start..], LINE_BYTES)) }
    }
}

#[derive(Debug, Default)]
pub struct Found {
    pub hits: Vec<Hit>,
    /// Whether there are more hits than the limit.
    pub cut: bool,
    /// How many files could not be read, and so were not searched.
    pub unread: usize,
}

/// The lines of the new side that match, by path and line. Binary files are left out.
pub fn search(
    snapshot: &dyn Snapshot,
    regex: &Regex,
    globs: Option<&Globs>,
    limit: usize,
) -> Result<Found, SnapshotError> {
    let mut hits = Vec::new();
    let mut cut = false;
    let wanted = |path: &str| globs.is_none_or(|globs| globs.matches(path));
    let unread = each_file(snapshot, wanted, |path, text| {
        for (line, text) in (1..).zip(text.lines()) {
            let Some(found) = regex.find(text) else { continue };
            cut = hits.len() == limit;
            if cut {
                return ControlFlow::Break(());
            }
            hits.push(Hit::new(path, line, text, found.start()));
        }
        ControlFlow::Continue(())
    })?;
    Ok(Found { hits, cut, unread })
}

/// Visits each wanted text file, in one pass. Returns the number of files that could not be read.
pub(super) fn each_file(
    snapshot: &dyn Snapshot,
    wanted: impl Fn(&str) -> bool,
    mut visit: impl FnMut(&str, &str) -> ControlFlow<()>,
) -> Result<usize, SnapshotError> {
    let paths = snapshot.paths()?;
    let paths: Vec<&str> = paths.iter().map(String::as_str).filter(|path| wanted(path)).collect();
    let mut unread = 0;
    snapshot.sweep(&paths, &mut |path, bytes| {
        unread += usize::from(bytes.is_none());
        visit(path, &bytes.and_then(encoding::decode_unless_binary).unwrap_or_default())
    })?;
    Ok(unread)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::MemorySnapshot;

    #[test]
    fn a_search_skips_binaries_clips_long_lines_and_says_when_it_stopped_early() {
        let long = format!("{}key{}", "é".repeat(1000), "x".repeat(1000));
        let snapshot = MemorySnapshot::new([], [("a", "no\r\nkey\r\n"), ("b", "key\0"), ("c", &long)]);
        let find = |limit| search(&snapshot, &Regex::new("key").unwrap(), None, limit).unwrap();
        let all = find(2);
        assert_eq!(all.hits[0], Hit { path: "a".into(), line: 2, text: "key".into() });
        assert!(all.hits[1].text.contains("ékeyx") && all.hits[1].text.len() < 400);
        assert!(!all.cut && find(1).cut);
    }
}
