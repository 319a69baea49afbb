//! Parses the header lines that give a file's name, status and mode in a diff.

use super::input::{DiffError, Input};
use crate::review::{ChangedFile, FileStatus, Hunk, Line, encoding};

/// How the id of the empty blob starts, in SHA-1 and in SHA-256.
const EMPTY_BLOBS: [&str; 2] = ["e69d", "473a"];
/// Room for two paths of the maximum length, with every byte escaped.
const MAX_NAMES_BYTES: usize = 32 * 1024;

#[derive(Default)]
pub(super) struct Header {
    /// The names before and after, with any `a/` and `b/`.
    old: Option<String>,
    new: Option<String>,
    /// The names of a rename or copy, which have no prefix.
    from: Option<String>,
    to: Option<String>,
    status: Option<FileStatus>,
    old_mode: Option<u32>,
    new_mode: Option<u32>,
    binary: bool,
    expects_hunks: bool,
}

impl Header {
    /// Reads a header, if one starts at the next line.
    pub(super) fn read(input: &mut Input) -> Result<Option<Self>, DiffError> {
        let mut header = Self::default();
        if let Some(names) = input.take("diff --git ") {
            (header.old, header.new) = git_names(names).unzip();
            while header.read_git_line(input) {}
            header.read_names(input);
            return Ok(Some(header));
        }
        if input.peek().is_some_and(|line| line.starts_with("Binary files ") && line.trim_end().ends_with(" differ")) {
            let names = input.take("Binary files ").and_then(|line| line.strip_suffix(" differ")?.split_once(" and "));
            let (old, new) = names.ok_or_else(|| input.error("cannot tell which binary file differs"))?;
            return Ok(Some(Self { old: Some(name(old)), new: Some(name(new)), binary: true, ..header }));
        }
        Ok(header.read_names(input).then_some(header))
    }

    fn read_git_line(&mut self, input: &mut Input) -> bool {
        let mode = |text: &str| u32::from_str_radix(text.trim(), 8).ok();
        if let Some(text) = input.take("old mode ") {
            self.old_mode = mode(text);
        } else if let Some(text) = input.take("new mode ") {
            self.new_mode = mode(text);
        } else if let Some(text) = input.take("deleted file mode ") {
            self.status = Some(FileStatus::Deleted);
            self.old_mode = mode(text);
        } else if let Some(text) = input.take("new file mode ") {
            self.status = Some(FileStatus::Added);
            self.new_mode = mode(text);
        } else if let Some(text) = input.take("rename from ") {
            self.status = Some(FileStatus::Renamed);
            self.from = Some(name(text));
        } else if let Some(text) = input.take("copy from ") {
            self.status = Some(FileStatus::Copied);
            self.from = Some(name(text));
        } else if let Some(text) = input.take("rename to ").or_else(|| input.take("copy to ")) {
            self.to = Some(name(text));
        } else if let Some(text) = input.take("index ") {
            let (ids, both) = text.split_once(' ').unwrap_or((text, ""));
            let is_empty = |id: &str| id.bytes().all(|b| b == b'0') || EMPTY_BLOBS.iter().any(|e| id.starts_with(e));
            self.expects_hunks = !ids.split("..").all(is_empty);
            self.old_mode = self.old_mode.or(mode(both));
            self.new_mode = self.new_mode.or(mode(both));
        } else if let Some(share) = input.take("similarity index ").or_else(|| input.take("dissimilarity index ")) {
            self.expects_hunks = share != "100%";
        } else if input.take("Binary files ").or_else(|| input.take("GIT binary patch")).is_some() {
            self.binary = true;
        } else {
            return false;
        }
        true
    }

    /// Reads a `---` line and its `+++` line.
    fn read_names(&mut self, input: &mut Input) -> bool {
        let mut ahead = *input;
        let Some((old, new)) = ahead.take("--- ").and_then(|old| Some((old, ahead.take("+++ ")?))) else {
            return false;
        };
        *input = ahead;
        self.expects_hunks = true;
        let sides = [(old, &mut self.old, FileStatus::Added), (new, &mut self.new, FileStatus::Deleted)];
        for (line, known, if_absent) in sides {
            // A name that really ends in a space has a tab after it.
            let (text, date) = line.split_once('\t').unwrap_or((line.trim_end_matches(' '), ""));
            if text != "/dev/null" {
                *known = Some(name(text));
            }
            // `diff -N` dates a missing file at the epoch, in local time.
            if text == "/dev/null" || date.starts_with("1970-01-01") || date.starts_with("1969-12-31") {
                self.status = Some(if_absent);
            }
        }
        true
    }

    pub(super) fn file(self, hunks: Vec<Hunk>) -> Result<ChangedFile, String> {
        let path = self.to.as_deref().or_else(|| unprefixed(self.old.as_deref(), self.new.as_deref()));
        let path = relative(path.ok_or("cannot tell which file this is")?)?;
        let says_enough = self.status.is_some() || self.old_mode != self.new_mode;
        let is_half_a_move = self.from.is_some() != self.to.is_some();
        if is_half_a_move || (hunks.is_empty() && !self.binary && (self.expects_hunks || !says_enough)) {
            return Err(format!("the diff of `{path}` has no hunks; it is cut short"));
        }
        // A file whose real date is the epoch has lines on that side, unlike a missing file.
        let has = |number: fn(&Line) -> bool| hunks.iter().flat_map(|hunk| &hunk.lines).any(number);
        let status = match self.status {
            Some(FileStatus::Added) if has(|line| line.old.is_some()) => FileStatus::Modified,
            Some(FileStatus::Deleted) if has(|line| line.new.is_some()) => FileStatus::Modified,
            status => status.unwrap_or(FileStatus::Modified),
        };
        Ok(ChangedFile {
            old_path: self.from.as_deref().map(relative).transpose()?,
            binary: self.binary,
            old_mode: self.old_mode,
            new_mode: self.new_mode,
            ..ChangedFile::new(path, status, hunks)
        })
    }
}

/// The two names of a `diff --git` line. Spaces are not quoted, so the line is split where both halves name one file.
fn git_names(names: &str) -> Option<(String, String)> {
    let (old, new) = Some(names)
        .filter(|names| names.len() <= MAX_NAMES_BYTES)?
        .match_indices(' ')
        .map(|(at, _)| (&names[..at], &names[at + 1..]))
        .find(|(old, new)| old == new || below_top(old).is_some_and(|path| below_top(new) == Some(path)))
        .or_else(|| names.find(" b/").map(|at| (&names[..at], &names[at + 1..])))?;
    Some((name(old), name(new)))
}

/// The file's path, without a prefix such as `a/` or `b/`.
fn unprefixed<'a>(old: Option<&'a str>, new: Option<&'a str>) -> Option<&'a str> {
    match (old, new) {
        (Some(old), Some(new)) if old == new => Some(new),
        (Some(old), Some(new)) if below_top(old).is_some() && below_top(old) == below_top(new) => below_top(new),
        (_, Some(new)) => new.strip_prefix("b/").or(Some(new)),
        (old, None) => old?.strip_prefix("a/").or(old),
    }
}

fn below_top(path: &str) -> Option<&str> {
    path.split_once('/').map(|(_, rest)| rest)
}

fn relative(path: &str) -> Result<String, String> {
    let parts: Vec<&str> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if parts.is_empty() || parts.contains(&"..") {
        return Err(format!("`{path}` is not a path inside the project"));
    }
    Ok(parts.join("/"))
}

/// Undoes git's C-style quoting of a name.
fn name(written: &str) -> String {
    let Some(quoted) = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return written.into();
    };
    let mut bytes = Vec::new();
    let mut rest = quoted.as_bytes();
    loop {
        let (byte, tail) = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', tail @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), tail)
            }
            [b'\\', letter, tail @ ..] => {
                let control = (7..).zip(b"abtnvfr").find(|(_, known)| *known == letter);
                (control.map_or(*letter, |(code, _)| code), tail)
            }
            [byte, tail @ ..] => (*byte, tail),
            [] => return encoding::path(&bytes),
        };
        bytes.push(byte);
        rest = tail;
    }
}
