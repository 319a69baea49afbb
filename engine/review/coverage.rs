//! Tracks what became of each changed file: read, remembered, summarized, left out or unread.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::markdown::code_span;
use super::{Change, ChangedFile, Omission, Portion, Presentation, text};

/// How many paths of one kind a notice lists.
const MAX_NAMED: usize = 20;

/// Every changed file is in exactly one of these sorted lists.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// Agents that answered were shown the file's whole diff, or all that is new in it.
    pub read: Vec<String>,
    /// An earlier review read the file, and nothing in it is new.
    pub remembered: Vec<String>,
    /// An agent that answered was shown a sample of the file.
    pub summarized: Vec<String>,
    /// The user or the workflow left the file out of the change.
    pub excluded: Vec<String>,
    pub generated: Vec<String>,
    pub binary: Vec<String>,
    pub unread: Vec<String>,
}

/// One thing that a step did with a change.
#[derive(Clone, Debug)]
pub enum Progress {
    /// An action returned the change.
    Loaded(Arc<Change>),
    /// An agent was given the change, whether or not that agent ran or answered.
    Assigned(Arc<Change>),
    /// An agent that answered was shown this file as part of a rendered change.
    Shown(Arc<ChangedFile>),
    /// An agent that answered was shown this file's record, which has all its lines.
    ShownWhole(Arc<ChangedFile>),
}

/// Adds `Progress` up to a `Coverage`. Changes that share a snapshot, such as a change and its parts, count as one.
#[derive(Default)]
pub struct CoverageTracker {
    /// Keyed by the change's id.
    changes: HashMap<String, Arc<Change>>,
    /// The ids of the snapshots under review. A workflow may load other changes only to look at them.
    reviewed: HashSet<String>,
    last_loaded: Option<String>,
    read: HashMap<String, Vec<Portion>>,
    summarized: HashSet<String>,
}

/// Why no agent was shown a file. If several changes contain one path, the earliest variant wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Generated,
    Binary,
    Remembered,
    Unread,
    Excluded,
}

impl CoverageTracker {
    pub fn add(&mut self, progress: &Progress) {
        match progress {
            Progress::Loaded(change) => {
                let snapshot = self.register(change);
                if change.info.omitted.iter().any(|omitted| omitted.why == Omission::Remembered) {
                    self.reviewed.insert(snapshot.clone());
                }
                self.last_loaded = Some(snapshot);
            }
            Progress::Assigned(change) => {
                let snapshot = self.register(change);
                self.reviewed.insert(snapshot);
            }
            Progress::Shown(file) => match file.presentation() {
                Presentation::Whole => self.read.entry(file.path.clone()).or_default().push(file.portion()),
                Presentation::Summary => _ = self.summarized.insert(file.path.clone()),
                Presentation::Generated | Presentation::Binary | Presentation::Unreadable => {}
            },
            Progress::ShownWhole(file) if file.unread || file.binary => {}
            Progress::ShownWhole(file) => self.read.entry(file.path.clone()).or_default().push(file.portion()),
        }
    }

    /// Whether any change was given to an agent, or compared with an earlier review.
    pub fn has_review(&self) -> bool {
        !self.reviewed.is_empty()
    }

    /// The coverage of the changes under review. If there are none, the coverage of the last change loaded.
    pub fn coverage(&self) -> Coverage {
        let counts = |change: &&Arc<Change>| match self.has_review() {
            true => self.reviewed.contains(change.snapshot.id()),
            false => self.last_loaded.as_deref() == Some(change.snapshot.id()),
        };
        let mut fates: BTreeMap<&str, Fate> = BTreeMap::new();
        for change in self.changes.values().filter(counts) {
            let own = change.files.iter().map(|file| (file.path.as_str(), Self::fate_unseen(file)));
            let omitted = change.info.omitted.iter().filter_map(|omitted| match omitted.why {
                Omission::Excluded => Some((omitted.path.as_str(), Fate::Excluded)),
                Omission::Remembered => Some((omitted.path.as_str(), Fate::Remembered)),
                Omission::Elsewhere => None,
            });
            for (path, fate) in own.chain(omitted) {
                fates.entry(path).and_modify(|known| *known = fate.min(*known)).or_insert(fate);
            }
        }
        let mut coverage = Coverage::default();
        for (path, fate) in fates {
            let list = match fate {
                _ if self.read.get(path).cloned().is_some_and(Portion::cover_whole) => &mut coverage.read,
                _ if self.summarized.contains(path) => &mut coverage.summarized,
                Fate::Generated => &mut coverage.generated,
                Fate::Binary => &mut coverage.binary,
                Fate::Remembered => &mut coverage.remembered,
                Fate::Unread => &mut coverage.unread,
                Fate::Excluded => &mut coverage.excluded,
            };
            list.push(path.into());
        }
        coverage
    }

    /// Records a change, and returns the id of its snapshot.
    fn register(&mut self, change: &Arc<Change>) -> String {
        for change in [change].into_iter().chain(&change.whole) {
            self.changes.entry(change.id.clone()).or_insert_with(|| change.clone());
        }
        change.snapshot.id().into()
    }

    fn fate_unseen(file: &ChangedFile) -> Fate {
        match file.presentation() {
            Presentation::Generated => Fate::Generated,
            Presentation::Binary => Fate::Binary,
            Presentation::Whole | Presentation::Summary | Presentation::Unreadable => Fate::Unread,
        }
    }
}

impl<'p> FromIterator<&'p Progress> for CoverageTracker {
    fn from_iter<All: IntoIterator<Item = &'p Progress>>(all: All) -> Self {
        let mut tracker = Self::default();
        all.into_iter().for_each(|progress| tracker.add(progress));
        tracker
    }
}

impl Coverage {
    pub const FIELDS: [&str; 7] = ["read", "remembered", "summarized", "excluded", "generated", "binary", "unread"];

    /// A line of Markdown for the files that nobody read, if there are any.
    pub fn unread_line(&self) -> Option<String> {
        line("Not read", &self.unread)
    }

    /// A line of Markdown for each other kind of file that this run did not read whole.
    pub fn other_lines(&self) -> Vec<String> {
        let remembered = match self.remembered.len() {
            0 => None,
            1 => Some("Remembered from an earlier review: 1 file.".into()),
            count => Some(format!("Remembered from an earlier review: {count} files.")),
        };
        let named = [
            line("Summed up, with a sample", &self.summarized),
            line("Left out as generated", &self.generated),
            line("Left out as binary", &self.binary),
            line("Left out on request", &self.excluded),
        ];
        named.into_iter().chain([remembered]).flatten().collect()
    }

    /// The Markdown for the end of a report. Empty if every file was read.
    pub fn notice(&self) -> String {
        let lines: Vec<String> = self.unread_line().into_iter().chain(self.other_lines()).collect();
        lines.join("\n\n")
    }
}

fn line(label: &str, paths: &[String]) -> Option<String> {
    let code = |path: &String| code_span(&path.replace(|c: char| c.is_control() || text::is_active(c), "\u{fffd}"));
    let named: Vec<String> = paths.iter().take(MAX_NAMED).map(code).collect();
    let more = match paths.len() - named.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    (!paths.is_empty()).then(|| format!("{label}: {}{more}.", named.join(", ")))
}
