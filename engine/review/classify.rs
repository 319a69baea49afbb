//! Classifies the files of a change as generated, data or notebooks, and finds the rules that apply to them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::generated::{self, Attributes};
use super::{ChangedFile, FileStatus, Side, Snapshot, data, encoding, folders_of, notebook, rules};

/// For a diff with more lines, the file is read to look for a "generated" header.
const MANY_LINES: usize = 400;

/// Reads a file. `None` if that side has no such file.
pub type Read<'r> = dyn FnMut(&str, Side) -> Option<Arc<[u8]>> + 'r;

pub struct Classifier<'a> {
    /// The side whose attributes and rules count.
    pub side: Side,
    /// The sorted paths on that side, if they are known.
    pub listing: Option<&'a [String]>,
    /// Whether "generated" headers were already checked, as `workspace::with_diff` does.
    pub knows_headers: bool,
}

impl Classifier<'_> {
    pub fn of_snapshot(&self, files: &mut [ChangedFile], snapshot: &dyn Snapshot) -> rules::Found {
        self.run(files, &mut |path, side| snapshot.read(path, side).ok().flatten())
    }

    pub fn run(&self, files: &mut [ChangedFile], read: &mut Read) -> rules::Found {
        let mut text_of = |path: &str, side| Some(encoding::decode_unless_binary(&read(path, side)?)?.into_owned());
        let attributes = self.attributes(files, &mut |path| text_of(path, self.side));
        for file in files.iter_mut() {
            let said = |path: &str| attributes.is_generated(path);
            // Renaming a file to a lockfile's name does not make it generated.
            let was_handwritten =
                generated::is_lockfile(&file.path) && !generated::is_lockfile(file.path_on(Side::Old));
            file.generated = match (said(&file.path), said(file.path_on(Side::Old))) {
                (Some(false), _) | (_, Some(false)) => false,
                // Both paths must match: moving a file into a generated folder does not make it generated.
                (Some(true), Some(true)) => true,
                _ => file.generated && !was_handwritten || self.has_header(file, &mut text_of),
            };
            if file.path.ends_with(".ipynb") && !file.notebook && !file.hunks.is_empty() && !file.generated {
                let mut side = |side, absent| match file.status == absent {
                    true => Some(String::new()),
                    false => text_of(file.path_on(side), side),
                };
                let texts = side(Side::Old, FileStatus::Added).zip(side(Side::New, FileStatus::Deleted));
                if let Some(code) = texts.and_then(|(old, new)| notebook::as_code(file, &old, &new)) {
                    *file = code;
                }
            }
        }
        data::mark(files, &mut |path| text_of(path, Side::New));
        let changed: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();
        rules::find(&changed, self.listing, &mut |path| text_of(path, self.side))
    }

    fn attributes(&self, files: &[ChangedFile], text_of: &mut dyn FnMut(&str) -> Option<String>) -> Attributes {
        let paths = files.iter().flat_map(|file| [&file.path].into_iter().chain(&file.old_path));
        let mut attributes = Attributes::default();
        for folder in paths.flat_map(|path| folders_of(path)).collect::<BTreeSet<_>>() {
            let path = format!("{folder}.gitattributes");
            if self.listing.is_none_or(|all| all.binary_search(&path).is_ok())
                && let Some(text) = text_of(&path)
            {
                attributes.add(folder, &text);
            }
        }
        attributes
    }

    fn has_header(&self, file: &ChangedFile, text_of: &mut dyn FnMut(&str, Side) -> Option<String>) -> bool {
        let top_of_diff = |side| {
            let lines = file.hunks.iter().take(1).flat_map(|hunk| &hunk.lines);
            let mut lines = lines.filter(move |line| line.number(side).is_some()).peekable();
            let starts_at_top = lines.peek().is_some_and(|line| line.number(side) == Some(1));
            starts_at_top && generated::has_header(lines.map(|line| line.text.as_str()))
        };
        if self.side == Side::New {
            return top_of_diff(Side::New);
        } else if self.knows_headers || matches!(file.status, FileStatus::Added | FileStatus::Copied) {
            return false;
        }
        let is_worth_reading = generated::is_likely(&file.path) || file.additions + file.deletions > MANY_LINES;
        let mut has_header = |side| {
            top_of_diff(side)
                || is_worth_reading
                    && text_of(file.path_on(side), side).is_some_and(|it| generated::has_header(it.lines()))
        };
        has_header(Side::Old) && (file.status == FileStatus::Deleted || has_header(Side::New))
    }
}
