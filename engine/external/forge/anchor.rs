//! Finds the lines of a request's diff to which the forge will attach a comment.

use std::collections::HashMap;

use super::Features;
use crate::review::{Change, ChangedFile, Line, Pull, Side};

/// The lines of one hunk that a comment is attached to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Anchor {
    pub path: String,
    /// The same as `path`, unless the file was renamed.
    pub old_path: String,
    pub side: Side,
    /// Line numbers on `side`. They are equal if the forge's comments cannot span lines.
    pub first: u32,
    pub last: u32,
    /// The numbers of the last line on each side.
    pub old_line: Option<u32>,
    pub new_line: Option<u32>,
    /// How many more lines below `last` the comment is about.
    pub below: u32,
    /// Whether these are exactly the requested lines. A suggestion requires that.
    pub exact: bool,
    /// The text of the lines.
    pub quote: String,
    /// The text of the adjacent lines, if the hunk shows them.
    pub line_above: Option<String>,
    pub line_below: Option<String>,
    /// Whether the file holds prose rather than code.
    pub is_prose: bool,
}

pub struct Anchors<'a> {
    files: HashMap<&'a str, &'a ChangedFile>,
    ranges: bool,
}

impl<'a> Anchors<'a> {
    pub fn new(change: &'a Change, pull: &Pull) -> Self {
        // After a reload the hunks come from the working tree, which the forge has not seen.
        let is_as_loaded = change.info.head.sha.as_ref() == Some(&pull.reviewed);
        let shown = change.files.iter().filter(|file| is_as_loaded && !pull.unshown.contains(&file.path));
        let by_old_path = shown.clone().filter_map(|file| Some((file.old_path.as_deref()?, &**file)));
        let files = by_old_path.chain(shown.map(|file| (file.path.as_str(), &**file))).collect();
        Self { files, ranges: Features::of(pull.project.forge).ranges }
    }

    /// Anchors the lines `first..=last` in the first hunk that shows any of them. `None` if no hunk does.
    pub fn find(&self, path: &str, side: Side, first: u32, last: u32) -> Option<Anchor> {
        let file = self.files.get(path)?;
        let is_asked = |line: &&Line| line.number(side).is_some_and(|number| (first..=last).contains(&number));
        let mut hunks = file.hunks.iter().map(|hunk| hunk.lines.iter().filter(is_asked).collect::<Vec<_>>());
        let lines = hunks.find(|lines| !lines.is_empty())?;
        let top = *lines.first()?;
        let bottom = *lines.last()?;
        let exact = (top.number(side), bottom.number(side)) == (Some(first), Some(last));
        // Unchanged lines are addressed on the new side.
        let is_unchanged = |line: &Line| line.old.is_some() && line.new.is_some();
        let end = if self.ranges { bottom } else { top };
        let shown_on = if is_unchanged(top) && is_unchanged(end) { Side::New } else { side };
        let text_at = |number| Some(file.lines().find(|line| line.number(side) == Some(number))?.text.clone());
        Some(Anchor {
            path: file.path.clone(),
            old_path: file.path_on(Side::Old).into(),
            side: shown_on,
            first: top.number(shown_on)?,
            last: end.number(shown_on)?,
            old_line: end.old,
            new_line: end.new,
            below: bottom.number(side)? - end.number(side)?,
            // A notebook's lines are shown without their surrounding JSON, so a suggestion would corrupt the file.
            exact: exact && side == Side::New && !file.notebook,
            line_above: first.checked_sub(1).and_then(text_at),
            line_below: last.checked_add(1).and_then(text_at),
            is_prose: matches!(
                file.language.as_deref(),
                None | Some("asciidoc" | "html" | "markdown" | "restructuredtext" | "text")
            ),
            quote: lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n"),
        })
    }
}
