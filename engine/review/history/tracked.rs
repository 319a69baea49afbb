//! Tracks one finding across reviews: where it is, and whether the code that it depends on has changed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::anchor::{Anchor, LineStatus, Location, MAX_QUOTED_LINE_BYTES, intact};
use super::code::{Files, digest, tokens, tokens_before_secret};
use crate::review::{Change, ChangedFile, FileStatus, Finding, Level, Line, LineKind, Revision, Side, SnapshotError};

const MAX_CITED: usize = 6;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tracked {
    /// The finding's record, with the workflow's own fields, at its latest place.
    pub finding: Json,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closed: Option<Closed>,
    /// As of the stored review. Each review checks the dismissals again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_dismissed: bool,
    /// A jury refuted the finding after a reply. Other models or a full review would not see the reply, so they do not
    /// reopen it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_withdrawn: bool,
    /// The jury could not decide, so the finding goes to a jury again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_untried: bool,
    /// The quote as it was last judged. Set only if code that the finding depends on has changed since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judged_quote: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    judged_anchor: Option<Anchor>,
    anchor: Option<Anchor>,
    /// A hash of the code around the finding. `None` in format 1.
    basis: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    cited: Vec<Cited>,
    /// The base to which the change added the finding's lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    added_to: Option<Revision>,
}

/// Why a finding is closed. Closed findings are stored, because a later push may undo what closed them.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Closed {
    /// Holds a hash of the models and the prompts that refuted the finding.
    Refuted(Option<String>),
    /// Fixed by other code. The finding's own lines are unchanged.
    Guarded,
    /// Fixed by changing the finding's lines. The quote and the anchor are those from before the fix.
    Replaced,
}

/// Code that a reviewer or a juror quoted to support its view.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Cited {
    path: String,
    quote: String,
    basis: String,
}

impl Tracked {
    /// For a finding of which only the record is known, without its code.
    pub fn unanchored(mut finding: Json) -> Self {
        let level = Finding::read(&finding).level.unwrap_or(Level::Error);
        let needed = [("level", json!(level)), ("by", json!([])), ("in_diff", json!(false))];
        if let Some(fields) = finding.as_object_mut() {
            needed.into_iter().for_each(|(name, fallback)| _ = fields.entry(name).or_insert(fallback));
        }
        Self { finding, ..Self::default() }
    }

    /// For a finding that was grounded in this change.
    pub fn new(finding: Json, files: &mut Files) -> Result<Self, SnapshotError> {
        let mut tracked = Self::unanchored(finding.clone());
        let location = Location::of(&tracked.read(), files)?;
        tracked.reanchor(location.as_ref(), files)?;
        tracked.cite(&finding, files)?;
        Ok(tracked)
    }

    pub fn is_valid(&self) -> bool {
        ["id", "quote", "message", "severity"].iter().all(|name| self.finding[name].is_string())
    }

    /// Whether the finding is marked as unverified, and no voter was asked.
    pub fn is_postponed(&self) -> bool {
        let list = |name: &str| self.finding[name].as_array().map_or(&[][..], Vec::as_slice);
        list("votes").is_empty() && list("marks").iter().any(|mark| mark == "unverified")
    }

    pub fn is_anchored(&self) -> bool {
        self.basis.is_some()
    }

    pub fn basis(&self) -> &str {
        self.basis.as_deref().unwrap_or_default()
    }

    pub fn read(&self) -> Finding {
        Finding::read(&self.finding)
    }

    pub fn id(&self) -> &str {
        self.finding["id"].as_str().unwrap_or_default()
    }

    /// Drops the fields that only the current report needs.
    pub fn stored(mut self) -> Self {
        if let Some(fields) = self.finding.as_object_mut() {
            fields.retain(|name, _| !matches!(name.as_str(), "also" | "earlier"));
            fields.get_mut("votes").into_iter().for_each(|votes| *votes = json!([]));
        }
        self
    }

    /// Adds the citations in a finding or its votes to the code that the finding depends on.
    pub fn cite(&mut self, within: &Json, files: &mut Files) -> Result<(), SnapshotError> {
        let inner: Vec<&Json> = match within {
            Json::Array(items) => items.iter().collect(),
            Json::Object(fields) => fields.iter().filter(|(name, _)| *name != "also").map(|(_, it)| it).collect(),
            _ => Vec::new(),
        };
        for json in inner {
            let citation = Finding::read(json);
            if let Some(Location { code, rows }) =
                Location::of(&citation, files)?.filter(|_| !citation.quote.is_empty())
            {
                let cited = Cited { path: code.path.clone(), quote: citation.quote, basis: code.basis(&rows) };
                let is_covered = |basis: &String| *basis == cited.basis;
                if !self.basis.iter().chain(self.cited.iter().map(|it| &it.basis)).any(is_covered) {
                    self.cited.push(cited);
                }
            }
            self.cite(json, files)?;
        }
        self.cited.drain(..self.cited.len().saturating_sub(MAX_CITED));
        Ok(())
    }

    /// Earlier versions read a file's invalid bytes as Latin-1. Respells a quote from then as that file reads now.
    pub fn upgrade_quote(&mut self, files: &mut Files) {
        let finding = self.read();
        let Some(path) = finding.path.as_ref().filter(|_| !finding.quote.is_ascii()) else { return };
        let Ok(bytes) = finding.quote.chars().map(u8::try_from).collect::<Result<Vec<u8>, _>>() else { return };
        let Ok(Some(code)) = files.code(files.current_path(path)) else { return };
        let respelt = String::from_utf8_lossy(&bytes);
        if code.find(&tokens(&finding.quote)).is_empty() && !code.find(&tokens(&respelt)).is_empty() {
            self.anchor = Some(self.anchor_for(&finding).without_tags());
            self.finding["quote"] = respelt.into();
        }
    }

    fn anchor_for(&self, finding: &Finding) -> Anchor {
        self.anchor.clone().unwrap_or_else(|| Anchor::guessed(finding))
    }

    /// Moves the finding to where its code is now, and sets `judged_quote` if it must be judged again.
    pub fn follow(&mut self, unseen: &[Arc<ChangedFile>], files: &mut Files) -> Result<LineStatus, SnapshotError> {
        let finding = self.read();
        let (mut lines, mut location) = match (&finding.path, finding.lines, finding.side) {
            (Some(path), Some((line, _)), Side::New) => {
                self.anchor_for(&finding).follow((path, line), &finding.quote, unseen, files)?
            }
            _ => (LineStatus::Intact, None),
        };
        // A line that is only alike, in another file, is a worse guess than the line itself in a file outside the change.
        let is_at_home = |place: &Location| Some(&place.code.path) == finding.path.as_ref();
        let is_found =
            lines == LineStatus::Intact || lines == LineStatus::Edited && location.as_ref().is_some_and(is_at_home);
        let mut has_jumped = false;
        if !is_found
            && self.is_removed_by_base(files.change)
            && let Some(place) = self.anchor_for(&finding).anywhere(&finding, files)?
        {
            lines = LineStatus::Intact;
            location = Some(place);
            has_jumped = true;
        }
        let is_binary = |path| files.change.file(path).is_some_and(|it| it.binary && it.status != FileStatus::Deleted);
        match (lines, &location) {
            (LineStatus::Deleted, _) if finding.path.as_deref().is_some_and(is_binary) => lines = LineStatus::Replaced,
            (LineStatus::Deleted, _) => return Ok(lines),
            (LineStatus::Intact, Some(place)) if self.is_in_base(place, files.change) => return Ok(LineStatus::Absent),
            (LineStatus::Intact, Some(place)) if self.has_moved(place, files)? => lines = LineStatus::Moved,
            _ => {}
        }
        let before = self.basis.clone();
        let anchor = self.anchor.clone();
        if let Some(location) = &location {
            self.place(location, files.change);
        }
        self.reanchor(location.as_ref(), files)?;

        let mut has_changed = match before {
            Some(before) => Some(before) != self.basis,
            None => lines != LineStatus::Intact || !unseen.is_empty() && self.is_in(unseen, files.change),
        };
        // The place may be a copy that was always there, so a model has to look.
        has_changed |= has_jumped;
        has_changed |= self.follow_citations(finding.path.as_deref(), files)?;
        if has_changed && self.judged_quote.is_none() {
            self.judged_quote = Some(finding.quote);
            self.judged_anchor = anchor;
        }
        Ok(lines)
    }

    pub fn is_refuted(&self) -> bool {
        matches!(self.closed, Some(Closed::Refuted(_)))
    }

    pub fn is_fixed(&self) -> bool {
        matches!(self.closed, Some(Closed::Guarded | Closed::Replaced))
    }

    pub fn note_rechecked(&mut self) {
        self.judged_quote = None;
        self.judged_anchor = None;
    }

    /// Closes a finding that a recheck has found fixed.
    pub fn note_fixed(&mut self) {
        let finding = self.read();
        let is_restored = finding.side == Side::Old && self.finding["in_diff"] == false;
        self.closed = Some(if is_restored { Closed::Replaced } else { Closed::Guarded });
        if let Some(quote) = self.judged_quote.take().filter(|quote| tokens(quote) != tokens(&finding.quote)) {
            self.finding["quote"] = quote.into();
            self.anchor = self.judged_anchor.take();
            self.closed = Some(Closed::Replaced);
        }
        self.note_rechecked();
    }

    /// Restores the severity that a jury lowered. Returns false if no jury did.
    pub fn restore_severity(&mut self) -> bool {
        let Some(severity) = self.finding.as_object_mut().and_then(|it| it.shift_remove("original_severity")) else {
            return false;
        };
        let Some(level) = severity.as_str().map(|name| Level::named(name).unwrap_or(Level::Error)) else {
            return false;
        };
        self.finding["level"] = json!(level);
        self.finding["severity"] = severity;
        true
    }

    fn has_moved(&self, location: &Location, files: &mut Files) -> Result<bool, SnapshotError> {
        let home = files.code(files.current_path(self.finding["path"].as_str().unwrap_or_default()))?;
        Ok(home.is_some_and(|home| home.path != location.code.path)
            || self.anchor.as_ref().is_some_and(|anchor| anchor.has_left_its_definition(location)))
    }

    /// A copy of the finding, placed in this change if exactly its lines are here. This serves dismissals from other
    /// branches, and fixes that were undone.
    pub fn unmoved(&self, files: &mut Files) -> Result<Option<Self>, SnapshotError> {
        let finding = self.read();
        let mut here = self.clone();
        let Some(path) = finding.path.as_ref().filter(|_| finding.lines.is_some()) else { return Ok(Some(here)) };
        let location = match finding.side {
            Side::Old if removal(&finding, files.change).is_some() => None,
            Side::Old => return Ok(None),
            Side::New => {
                let anchor = self.anchor_for(&finding);
                let code = files.code(files.current_path(path))?;
                let Some(location) = code.and_then(|code| anchor.unmoved(&code, &finding.quote)) else {
                    return Ok(None);
                };
                here.place(&location, files.change);
                Some(location)
            }
        };
        here.reanchor(location.as_ref(), files)?;
        Ok(Some(here))
    }

    fn is_in(&self, unseen: &[Arc<ChangedFile>], change: &Change) -> bool {
        let path = self.finding["path"].as_str().unwrap_or_default();
        change.file(path).is_none() || unseen.iter().any(|file| file.path == path)
    }

    /// For lines that are gone: whether the change neither added nor removed them, so that the base may have moved them.
    fn is_removed_by_base(&self, change: &Change) -> bool {
        let finding = Finding { side: Side::Old, ..self.read() };
        self.added_to.is_none() && !has_relative_base(change) && removal(&finding, change).is_none()
    }

    fn is_in_base(&self, location: &Location, change: &Change) -> bool {
        let has_moved_on = |base: &Revision| base.name == change.info.base.name && base.sha != change.info.base.sha;
        self.added_to.as_ref().is_some_and(has_moved_on) && !is_added(location, change)
    }

    fn place(&mut self, location: &Location, change: &Change) {
        let (first, last) = location.code.lines_like(&self.read().quote, &location.rows);
        let mut hunks = change.file(&location.code.path).into_iter().flat_map(|file| &file.hunks);
        let in_diff =
            hunks.any(|hunk| [first, last].iter().all(|end| hunk.lines.iter().any(|it| it.new == Some(*end))));
        let quote = location.code.quote((first, last));
        let is_long = first == last && quote.len() > MAX_QUOTED_LINE_BYTES;
        if !is_long {
            self.finding["quote"] = quote.into();
        } else if !tokens(&quote).contains(&tokens(&self.read().quote)) {
            self.finding["quote"] = quote[..quote.floor_char_boundary(MAX_QUOTED_LINE_BYTES)].into();
        }
        self.finding["path"] = location.code.path.as_str().into();
        self.finding["line"] = first.into();
        self.finding["end_line"] = last.into();
        self.finding["in_diff"] = in_diff.into();
    }

    /// Recomputes the anchor and the basis from the current code.
    fn reanchor(&mut self, location: Option<&Location>, files: &mut Files) -> Result<(), SnapshotError> {
        let change = files.change;
        if let Some(location) = location {
            self.anchor = Some(Anchor::new(location, files)?);
            self.basis = Some(location.code.basis(&location.rows));
            if is_added(location, change) && !has_relative_base(change) {
                self.added_to = Some(change.info.base.clone());
            }
            return Ok(());
        }
        let finding = self.read();
        let Some(path) = finding.path.as_deref().map(|path| files.current_path(path)) else {
            // Any edit may resolve a finding about the change as a whole.
            let lines = change.files.iter().flat_map(|file| file.lines()).filter(|it| it.kind != LineKind::Context);
            self.basis = Some(digest([&change.info.description].into_iter().chain(lines.map(|line| &line.text))));
            return Ok(());
        };
        self.finding["path"] = path.into();
        let removal = removal(&finding, change);
        if let Some(Removal { first, last, .. }) = removal {
            self.finding["line"] = first.into();
            self.finding["end_line"] = last.into();
        }
        self.finding["in_diff"] = removal.is_some().into();
        self.basis = Some(match removal.zip(files.code(path)?) {
            Some((Removal { below, .. }, code)) => {
                let at = code.rows_in(below..below).start;
                // The removed lines were at the end of the definition above, or at the start of the code below.
                digest([at.saturating_sub(1)..at, at..at].map(|rows| code.basis(&rows)))
            }
            None => files.whole(path)?,
        });
        Ok(())
    }

    /// Returns whether any cited code has changed. Changed citations are dropped, since the next judgement cites anew.
    fn follow_citations(&mut self, own_path: Option<&str>, files: &mut Files) -> Result<bool, SnapshotError> {
        let count = self.cited.len();
        for mut cited in std::mem::take(&mut self.cited) {
            let wanted = tokens(&cited.quote);
            let moved_along = self.finding["path"].as_str().filter(|_| own_path == Some(&cited.path));
            let paths = [files.current_path(&cited.path)].into_iter().chain(moved_along).chain(files.adding(&wanted));
            for path in paths.map(String::from).collect::<Vec<_>>() {
                let locations = files.code(&path)?.map(|code| intact(&code, &wanted)).unwrap_or_default();
                if locations.iter().any(|location| location.code.basis(&location.rows) == cited.basis) {
                    cited.path = path;
                    self.cited.push(cited);
                    break;
                }
            }
        }
        Ok(self.cited.len() < count)
    }
}

/// A base such as `HEAD~1` moves along with the branch, and nothing is merged into it.
fn has_relative_base(change: &Change) -> bool {
    change.info.base.name.contains(['~', '^', '@'])
}

fn is_added(location: &Location, change: &Change) -> bool {
    let (first, last) = location.lines();
    let mut lines = change.file(&location.code.path).into_iter().flat_map(|file| file.lines());
    lines.any(|line| line.kind == LineKind::Added && line.new.is_some_and(|new| (first..=last).contains(&new)))
}

/// Lines that the change removes.
#[derive(Clone, Copy)]
struct Removal {
    /// Line numbers in the old file.
    first: u32,
    last: u32,
    /// The line that follows them in the new file.
    below: u32,
}

/// Finds the removed lines that an old-side finding quotes, nearest to its line.
fn removal(finding: &Finding, change: &Change) -> Option<Removal> {
    let (line, end_line) = finding.lines.filter(|_| finding.side == Side::Old)?;
    let wanted = tokens_before_secret(&finding.quote);
    let mut found = Vec::new();
    for hunk in &change.file(finding.path.as_ref()?)?.hunks {
        let old: Vec<&Line> = hunk.lines.iter().filter(|line| line.old.is_some()).collect();
        let mut below = hunk.new_start;
        for run in old.windows((end_line - line) as usize + 1) {
            let text: Vec<&str> = run.iter().map(|line| &*line.text).collect();
            if run.iter().any(|line| line.kind == LineKind::Removed) && tokens(&text.join("\n")).contains(&wanted) {
                found.push(Removal { first: run[0].old?, last: run[run.len() - 1].old?, below });
            }
            below = run[0].new.map_or(below, |new| new + 1);
        }
    }
    found.into_iter().min_by_key(|removal| removal.first.abs_diff(line))
}
