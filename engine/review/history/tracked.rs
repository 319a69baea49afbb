//! One finding from review to review: where it is, and whether the code that it rests on has changed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::anchor::{Anchor, Followed, LONGEST_QUOTED_LINE, Spot, intact};
use super::code::{Files, digest, tokens};
use crate::review::{Change, ChangedFile, Finding, Level, Line, LineKind, Revision, Side, SnapshotError};

const MOST_CITED: usize = 6;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tracked {
    /// With the workflow's own fields, and at its latest place.
    pub finding: Json,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closed: Option<Closed>,
    /// As of that review. Each review asks the dismissals anew.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_dismissed: bool,
    /// A reply got it refuted. Other models, or a full review, would not know of that reply, so they do not undo it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_withdrawn: bool,
    /// Its jury could not decide, so it is tried again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_untried: bool,
    /// The quote that was last judged, while the code that it rests on has changed since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judged_quote: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    judged_anchor: Option<Anchor>,
    anchor: Option<Anchor>,
    /// A hash of the code around it. `None` in format 1.
    basis: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    cited: Vec<Cited>,
    /// The base to which the change added its lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    added_to: Option<Revision>,
}

/// A closed finding is kept, since a later push may undo what closed it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Closed {
    /// With a hash of the models and the prompts that refuted it.
    Refuted(Option<String>),
    /// Fixed by other code, while its own lines stay.
    Guarded,
    /// Fixed by changing its lines. It has the quote and the anchor from before.
    Replaced,
}

/// Code that a reviewer or a juror quoted to support its view.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Cited {
    path: String,
    quote: String,
    basis: String,
}

/// What has become of a finding's own lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lines {
    Intact,
    /// As they were, but in another definition, or in another file while the old one stays.
    Moved,
    Edited,
    /// Nothing like them is left, and other code stands there.
    Replaced,
    Deleted,
    /// They are no part of this review, as when the base has them by now.
    Absent,
}

impl Tracked {
    /// For a finding of which only the record is known.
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
        let spot = Spot::of(&tracked.read(), files)?;
        tracked.settle(spot.as_ref(), files)?;
        tracked.cite(&finding, files)?;
        Ok(tracked)
    }

    pub fn is_sound(&self) -> bool {
        ["id", "quote", "message", "severity"].iter().all(|name| self.finding[name].is_string())
    }

    /// Whether it is marked as unverified, and no voter was asked.
    pub fn is_put_off(&self) -> bool {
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

    /// Without what only one report needs.
    pub fn stored(mut self) -> Self {
        if let Some(fields) = self.finding.as_object_mut() {
            fields.retain(|name, _| !matches!(name.as_str(), "also" | "earlier"));
            fields.get_mut("votes").into_iter().for_each(|votes| *votes = json!([]));
        }
        self
    }

    /// Adds the citations within a finding or its votes to what it rests on.
    pub fn cite(&mut self, within: &Json, files: &mut Files) -> Result<(), SnapshotError> {
        let inner: Vec<&Json> = match within {
            Json::Array(items) => items.iter().collect(),
            Json::Object(fields) => fields.iter().filter(|(name, _)| *name != "also").map(|(_, it)| it).collect(),
            _ => Vec::new(),
        };
        for json in inner {
            let citation = Finding::read(json);
            if let Some(Spot { code, rows }) = Spot::of(&citation, files)?.filter(|_| !citation.quote.is_empty()) {
                let cited = Cited { path: code.path.clone(), quote: citation.quote, basis: code.basis(&rows) };
                let is_covered = |basis: &String| *basis == cited.basis;
                if !self.basis.iter().chain(self.cited.iter().map(|it| &it.basis)).any(is_covered) {
                    self.cited.push(cited);
                }
            }
            self.cite(json, files)?;
        }
        self.cited.drain(..self.cited.len().saturating_sub(MOST_CITED));
        Ok(())
    }

    /// Moves it to where its code stands now, and notes in `judged_quote` if it needs judging again.
    pub fn follow(&mut self, unseen: &[Arc<ChangedFile>], files: &mut Files) -> Result<Lines, SnapshotError> {
        let finding = self.read();
        let followed = match (&finding.path, finding.lines, finding.side) {
            (Some(path), Some((line, _)), Side::New) => {
                let anchor = self.anchor.clone().unwrap_or_else(|| Anchor::guessed(&finding));
                Some(anchor.follow((path, line), &finding.quote, unseen, files)?)
            }
            _ => None,
        };
        let (lines, spot) = match followed {
            Some(Followed::Deleted) => return Ok(Lines::Deleted),
            Some(Followed::Intact(spot)) if self.is_in_base(&spot, files.change) => return Ok(Lines::Absent),
            Some(Followed::Intact(spot)) if self.has_moved(&spot, files)? => (Lines::Moved, Some(spot)),
            Some(Followed::Intact(spot)) => (Lines::Intact, Some(spot)),
            Some(Followed::Edited(spot)) => (Lines::Edited, Some(spot)),
            Some(Followed::Replaced(spot)) => (Lines::Replaced, Some(spot)),
            Some(Followed::Lost) => (Lines::Replaced, None),
            None => (Lines::Intact, None),
        };
        let before = self.basis.clone();
        let anchor = self.anchor.clone();
        if let Some(spot) = &spot {
            self.place(spot, files.change);
        }
        self.settle(spot.as_ref(), files)?;

        let mut has_changed = match before {
            Some(before) => Some(before) != self.basis,
            None => lines != Lines::Intact || !unseen.is_empty() && self.is_in(unseen, files.change),
        };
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

    /// For a finding that a recheck has found fixed.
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

    /// Takes back a jury's lowering of its severity. False if there was none.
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

    fn has_moved(&self, spot: &Spot, files: &mut Files) -> Result<bool, SnapshotError> {
        let home = files.code(files.name_now(self.finding["path"].as_str().unwrap_or_default()))?;
        Ok(home.is_some_and(|home| home.path != spot.code.path)
            || self.anchor.as_ref().is_some_and(|anchor| anchor.has_left_its_definition(spot)))
    }

    /// A copy at its place here, if that has its very lines. It is for a dismissal from other work, or a fix that was undone.
    pub fn unmoved(&self, files: &mut Files) -> Result<Option<Self>, SnapshotError> {
        let finding = self.read();
        let mut here = self.clone();
        let Some(path) = finding.path.as_ref().filter(|_| finding.lines.is_some()) else { return Ok(Some(here)) };
        let spot = match finding.side {
            Side::Old if removal(&finding, files.change).is_some() => None,
            Side::Old => return Ok(None),
            Side::New => {
                let anchor = self.anchor.clone().unwrap_or_else(|| Anchor::guessed(&finding));
                let code = files.code(files.name_now(path))?;
                let Some(spot) = code.and_then(|code| anchor.unmoved(&code, &finding.quote)) else { return Ok(None) };
                here.place(&spot, files.change);
                Some(spot)
            }
        };
        here.settle(spot.as_ref(), files)?;
        Ok(Some(here))
    }

    fn is_in(&self, unseen: &[Arc<ChangedFile>], change: &Change) -> bool {
        let path = self.finding["path"].as_str().unwrap_or_default();
        change.file(path).is_none() || unseen.iter().any(|file| file.path == path)
    }

    fn is_in_base(&self, spot: &Spot, change: &Change) -> bool {
        let has_moved_on = |base: &Revision| base.name == change.base.name && base.sha != change.base.sha;
        self.added_to.as_ref().is_some_and(has_moved_on) && !is_added(spot, change)
    }

    fn place(&mut self, spot: &Spot, change: &Change) {
        let (first, last) = spot.code.lines_like(&self.read().quote, &spot.rows);
        let mut hunks = change.file(&spot.code.path).into_iter().flat_map(|file| &file.hunks);
        let in_diff =
            hunks.any(|hunk| [first, last].iter().all(|end| hunk.lines.iter().any(|it| it.new == Some(*end))));
        let quote = spot.code.quote((first, last));
        let is_long = first == last && quote.len() > LONGEST_QUOTED_LINE;
        if !is_long {
            self.finding["quote"] = quote.into();
        } else if !tokens(&quote).contains(&tokens(&self.read().quote)) {
            self.finding["quote"] = quote[..quote.floor_char_boundary(LONGEST_QUOTED_LINE)].into();
        }
        self.finding["path"] = spot.code.path.as_str().into();
        self.finding["line"] = first.into();
        self.finding["end_line"] = last.into();
        self.finding["in_diff"] = in_diff.into();
    }

    /// Takes its anchor and its basis from the code as it is now.
    fn settle(&mut self, spot: Option<&Spot>, files: &mut Files) -> Result<(), SnapshotError> {
        let change = files.change;
        if let Some(spot) = spot {
            self.anchor = Some(Anchor::new(spot, files)?);
            self.basis = Some(spot.code.basis(&spot.rows));
            // A base such as `HEAD~1` moves along with the branch, and nothing is merged into it.
            if is_added(spot, change) && !change.base.name.contains(['~', '^', '@']) {
                self.added_to = Some(change.base.clone());
            }
            return Ok(());
        }
        let finding = self.read();
        let Some(path) = finding.path.as_deref().map(|path| files.name_now(path)) else {
            // Any edit may answer a remark on the change as a whole.
            let lines = change.files.iter().flat_map(|file| file.lines()).filter(|it| it.kind != LineKind::Context);
            self.basis = Some(digest([&change.description].into_iter().chain(lines.map(|line| &line.text))));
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
                // The removed lines stood at the end of the definition above, or at the start of what is below.
                digest([at.saturating_sub(1)..at, at..at].map(|rows| code.basis(&rows)))
            }
            None => files.whole(path)?,
        });
        Ok(())
    }

    /// Whether any has changed. Those are forgotten, since the next judgement cites anew.
    fn follow_citations(&mut self, own_path: Option<&str>, files: &mut Files) -> Result<bool, SnapshotError> {
        let count = self.cited.len();
        for mut cited in std::mem::take(&mut self.cited) {
            let wanted = tokens(&cited.quote);
            let moved_along = self.finding["path"].as_str().filter(|_| own_path == Some(&cited.path));
            let paths = [files.name_now(&cited.path)].into_iter().chain(moved_along).chain(files.adding(&wanted));
            for path in paths.map(String::from).collect::<Vec<_>>() {
                let spots = files.code(&path)?.map(|code| intact(&code, &wanted)).unwrap_or_default();
                if spots.iter().any(|spot| spot.code.basis(&spot.rows) == cited.basis) {
                    cited.path = path;
                    self.cited.push(cited);
                    break;
                }
            }
        }
        Ok(self.cited.len() < count)
    }
}

fn is_added(spot: &Spot, change: &Change) -> bool {
    let (first, last) = spot.lines();
    let mut lines = change.file(&spot.code.path).into_iter().flat_map(|file| file.lines());
    lines.any(|line| line.kind == LineKind::Added && line.new.is_some_and(|new| (first..=last).contains(&new)))
}

/// Lines that the change removes.
#[derive(Clone, Copy)]
struct Removal {
    /// In the file before the change.
    first: u32,
    last: u32,
    /// The line that follows them in the file after it.
    below: u32,
}

/// Where the change removes what a finding on the old side quotes, nearest its line.
fn removal(finding: &Finding, change: &Change) -> Option<Removal> {
    let (line, end_line) = finding.lines.filter(|_| finding.side == Side::Old)?;
    // The quote has its secrets hidden, and the hunks have not.
    let wanted = tokens(finding.quote.split("[SECRET:").next()?);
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
