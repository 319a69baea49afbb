//! Records what a review has read, and works out what the next review must read.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::code::{Files, digest, words};
use crate::review::path::INDEX_FILES;
use crate::review::symbols::touched;
use crate::review::{Change, ChangedFile, FileStatus, Presentation, SnapshotError, marks, since};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ReadRecord {
    pub base: String,
    pub files: BTreeMap<String, FileRecord>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FileRecord {
    /// A hash of the models, the prompts and the rules for this file.
    reader: String,
    /// The marks of the file's passages, as `change.since` makes them, in file order.
    marks: Vec<String>,
    /// The names of the definitions that the change touched in the file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    names: Vec<String>,
}

/// A file in which a push took back earlier changes.
#[derive(Clone)]
pub struct Reverted {
    pub path: String,
    /// If false, the file exists, and some or all of it is back to the base's text.
    pub is_deleted: bool,
}

pub struct Unread {
    /// The passages that this review must read.
    pub files: Vec<Arc<ChangedFile>>,
    /// The passages that no earlier review saw, with any models or prompts.
    pub unseen: Vec<Arc<ChangedFile>>,
    pub reverted: Vec<Reverted>,
    /// The record to store once the whole change is read.
    pub reading: ReadRecord,
    /// Whether part of the change was last read with other models, prompts or rules.
    pub has_new_reader: bool,
}

impl ReadRecord {
    /// Compares the change with this record. `setup` hashes the models and prompts. `old_marks` are from format 1.
    pub fn news(
        &self,
        setup: Option<&str>,
        old_marks: &HashSet<String>,
        files: &mut Files,
    ) -> Result<Unread, SnapshotError> {
        let change = files.change;
        let snapshot = &*change.snapshot;
        let mut reading = Self { base: change.info.base.name.clone(), files: BTreeMap::new() };
        let mut removed: HashMap<&str, Vec<String>> = HashMap::new();
        for file in change.files.iter().filter(|file| file.has_content()) {
            let rules = change.rules.of([file.path.as_str()]).into_iter().flat_map(|rule| [&*rule.path, &*rule.text]);
            let reader = digest(setup.into_iter().chain(rules));
            let marks = match marks(file, snapshot) {
                marks if file.presentation() == Presentation::Whole => marks,
                marks => vec![digest(marks)],
            };
            let names = match self.files.get(&file.path).filter(|before| before.marks == marks) {
                Some(before) => before.names.clone(),
                None => {
                    let touched = touched(file, snapshot);
                    let gone = touched.iter().filter(|definition| definition.line.is_none());
                    removed.insert(&file.path, gone.map(|definition| definition.name.clone()).collect());
                    touched.into_iter().map(|definition| definition.name).collect()
                }
            };
            reading.files.insert(file.path.clone(), FileRecord { reader, marks, names });
        }

        let (reverted, again) = self.reverts(&reading, &removed, files)?;
        let is_same_reader = |path: &String, before: &FileRecord| {
            reading.files.get(path).is_some_and(|it| setup.is_none() || it.reader == before.reader)
        };
        let valid = self.files.iter().filter(|(path, before)| is_same_reader(path, before) && !again.contains(*path));
        let valid: Vec<String> = valid.flat_map(|(_, before)| before.marks.clone()).collect();
        let all: Vec<String> = self.files.values().flat_map(|before| &before.marks).chain(old_marks).cloned().collect();
        let has_new_reader =
            self.files.iter().any(|(path, it)| reading.files.contains_key(path) && !is_same_reader(path, it));
        Ok(Unread {
            files: reading.unread(change, &valid, |file| file.presentation() == Presentation::Unreadable),
            unseen: reading.unread(change, &all, |_| false),
            reverted,
            reading,
            has_new_reader,
        })
    }

    /// The passages whose marks are not in `seen`, and the files that `is_always_new` picks. A summarized file is
    /// included whole or not at all.
    fn unread(
        &self,
        change: &Change,
        seen: &[String],
        is_always_new: fn(&ChangedFile) -> bool,
    ) -> Vec<Arc<ChangedFile>> {
        let (whole, others): (Vec<_>, Vec<_>) =
            change.files.iter().cloned().partition(|it| it.presentation() == Presentation::Whole);
        let mut files = since(&whole, &*change.snapshot, seen).files;
        let seen: HashSet<&String> = seen.iter().collect();
        let is_new = |file: &ChangedFile| {
            self.files.get(&file.path).is_some_and(|it| it.marks.iter().any(|mark| !seen.contains(mark)))
        };
        files.extend(others.into_iter().filter(|file| is_always_new(file) || is_new(file)));
        files.sort_by(|one, other| one.path.cmp(&other.path));
        files
    }

    /// Finds the reverted files, and the files to read again because of them: files that use a definition that is gone,
    /// and changed files that a reverted file uses.
    fn reverts(
        &self,
        now: &Self,
        removed: &HashMap<&str, Vec<String>>,
        files: &mut Files,
    ) -> Result<(Vec<Reverted>, HashSet<String>), SnapshotError> {
        let change = files.change;
        let mut reverted = Vec::new();
        let mut again = HashSet::new();
        if self.files.is_empty() {
            return Ok((reverted, again));
        }
        let mut gone: HashSet<&str> = removed.values().flatten().map(String::as_str).collect();
        for file in change.files.iter().filter(|file| removed.contains_key(&*file.path)) {
            if matches!(file.status, FileStatus::Deleted | FileStatus::Renamed) {
                gone.insert(module(file.old_path.as_ref().unwrap_or(&file.path)));
            }
        }
        for (path, before) in self.files.iter().filter(|(path, _)| !change.excludes(path)) {
            let present = now.files.get(path);
            let lost = before.names.iter().filter(|name| present.is_none_or(|it| !it.names.contains(name)));
            let lost: Vec<&str> = lost.map(String::as_str).collect();
            if lost.is_empty() && present.is_some_and(|present| !has_shrunk(&before.marks, &present.marks)) {
                continue;
            }
            gone.extend(lost);
            again.insert(path.clone());
            let code = files.code(path)?;
            reverted.push(Reverted { path: path.clone(), is_deleted: code.is_none() });
            let Some(code) = code else {
                gone.insert(module(path));
                continue;
            };
            let used = code.words();
            let is_used = |(other, read): &(&String, &FileRecord)| {
                read.names.iter().map(String::as_str).chain([module(other)]).any(|name| used.contains(name))
            };
            again.extend(now.files.iter().filter(is_used).map(|(other, _)| other.clone()));
        }
        for path in now.files.keys().filter(|path| !gone.is_empty() && self.files.contains_key(*path)) {
            if files.code(path)?.is_some_and(|code| !code.words().is_disjoint(&gone)) {
                again.insert(path.clone());
            }
        }
        Ok((reverted, again))
    }
}

/// Whether, between any two unchanged passages, more passages were removed than added.
fn has_shrunk(before: &[String], now: &[String]) -> bool {
    let kept: HashSet<&String> = HashSet::<_>::from_iter(before).intersection(&now.iter().collect()).copied().collect();
    let [before, now] = [before, now].map(|marks| marks.split(|mark| kept.contains(mark)).map(<[_]>::len));
    before.zip(now).any(|(before, now)| before > now)
}

/// The name by which other code imports a file: the last word of its stem, so `api-client.js` gives `client`.
fn module(path: &str) -> &str {
    let mut stems = path.rsplit('/').map(|name| name.trim_start_matches('.').split('.').next().unwrap_or(name));
    let stem = stems.find(|stem| !INDEX_FILES.contains(stem)).unwrap_or(path);
    words(stem).last().unwrap_or(stem)
}
