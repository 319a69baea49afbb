//! An agent's edits, laid over the snapshot that it reads. Errors here are for the model to read.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use crate::external::workspace::{self, splice};
use crate::language::expr::{Patch, PatchFile};
use crate::review::{Change, Globs, Redacted, Secrets, Side, Snapshot, SnapshotError, Visit, encoding};
use crate::util::mutex::MutexExt;

#[derive(Debug)]
pub struct Overlay {
    under: Redacted,
    allowed: Globs,
    dir: Option<String>,
    edited: Mutex<BTreeMap<String, Edited>>,
    edits: AtomicUsize,
}

#[derive(Debug)]
struct Edited {
    /// The file as the agent sees it, or `None` if it was deleted.
    text: Option<Arc<[u8]>>,
    file: PatchFile,
    diff: String,
}

impl Overlay {
    pub fn new(change: &Change, allowed: Globs, secrets: &Arc<Secrets>) -> Self {
        Self {
            under: Redacted { tree: change.snapshot.clone(), secrets: secrets.clone() },
            allowed,
            dir: workspace::root_of(change).map(|root| root.to_string_lossy().into_owned()),
            edited: Mutex::default(),
            edits: AtomicUsize::new(0),
        }
    }

    /// How many edits have been made.
    pub fn edits(&self) -> usize {
        self.edits.load(Ordering::Relaxed)
    }

    pub fn patch(&self) -> Patch {
        let edited = self.edited.lock_unpoisoned();
        Patch {
            files: edited.values().map(|edited| edited.file.clone()).collect(),
            lines: edited.values().map(|edited| edited.file.additions + edited.file.deletions).sum(),
            diff: edited.values().map(|edited| edited.diff.as_str()).collect(),
            dir: self.dir.clone(),
        }
    }

    /// The path as git spells it, if the agent may edit it.
    pub fn editable(&self, written: &str) -> Result<String, String> {
        let parts: Vec<&str> = written.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let is_odd = |part: &&str| {
            *part == ".." || part.eq_ignore_ascii_case(".git") || part.contains(|c: char| c.is_control() || c == '\\')
        };
        if written.starts_with('/') || parts.is_empty() || parts.iter().any(is_odd) {
            return Err(format!("`{written}` is not a path among the repository's files, from its root."));
        }
        let path = parts.join("/");
        if !self.allowed.matches(&path) {
            return Err(format!("`{path}` is not among the files that you may edit."));
        }
        let is_within = |inner: &str, outer: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'));
        let clashes = |other: &&String| is_within(other, &path) || is_within(&path, other);
        let paths = self.under.paths().map_err(|error| error.to_string())?;
        match paths.iter().chain(self.edited.lock_unpoisoned().keys()).find(clashes) {
            Some(other) => Err(format!("`{path}` cannot be a file, since `{other}` is one.")),
            None => Ok(path),
        }
    }

    /// The file's current text, with LF line ends.
    pub fn text(&self, path: &str) -> Result<Option<String>, String> {
        let bytes = self.read(path, Side::New).map_err(|error| error.to_string())?;
        bytes.map(|bytes| editable_text(path, &bytes)).transpose()
    }

    /// Sets the text of a file. `None` deletes the file.
    pub fn set(&self, path: &str, text: Option<&str>) -> Result<(), String> {
        let raw = self.under.tree.read(path, Side::New).map_err(|error| error.to_string())?;
        let source = raw.as_ref().map(|raw| editable_text(path, raw)).transpose()?;
        let seen = source.as_ref().map(|source| self.under.secrets.redact(source));
        let text = text.map(|text| editable_text(path, text.as_bytes())).transpose()?;
        if seen.as_deref() == text.as_deref() {
            self.edited.lock_unpoisoned().remove(path);
            self.edits.fetch_add(1, Ordering::Relaxed);
            return Ok(());
        }

        let old = seen.as_deref().unwrap_or_default();
        let new = text.as_deref().unwrap_or_default();
        let changed = workspace::diff_of(path, old, new);
        let splices = splice::of_hunks(&changed.hunks);
        // A placeholder that the original file contains hides nothing, as in a file that documents placeholders.
        let is_hiding = |found: &&str| !source.as_ref().is_some_and(|source| source.contains(found));
        if let Some(found) = splices.iter().flat_map(|splice| Secrets::placeholders(&splice.text)).find(is_hiding) {
            return Err(format!("{found} stands for a hidden secret. Leave its line exactly as it is, or remove it."));
        }
        if let (Some(raw), Some(_)) = (&raw, &text) {
            splice::check_encoding(path, raw, &splices).map_err(|reason| reason + ".")?;
        }
        let apply =
            |_| splice::apply(raw.as_deref().unwrap_or_default(), &splices).ok_or("The edit does not fit the file.");
        let after = text.as_ref().map(apply).transpose()?;
        let (file, diff) = splice::describe(&changed, raw.as_deref(), after.as_deref(), splices);
        self.edited
            .lock_unpoisoned()
            .insert(path.into(), Edited { text: text.map(|text| text.into_bytes().into()), file, diff });
        self.edits.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }
}

impl Snapshot for Overlay {
    fn id(&self) -> &str {
        self.under.id()
    }

    fn is_whole(&self) -> bool {
        self.under.is_whole()
    }

    fn paths(&self) -> Result<Arc<[String]>, SnapshotError> {
        let under = self.under.paths()?;
        let edited = self.edited.lock_unpoisoned();
        let is_there = |path: &&String| edited.get(*path).is_none_or(|edited| edited.text.is_some());
        Ok(under.iter().chain(edited.keys()).filter(is_there).collect::<BTreeSet<_>>().into_iter().cloned().collect())
    }

    fn read(&self, path: &str, side: Side) -> Result<Option<Arc<[u8]>>, SnapshotError> {
        let edited =
            self.edited.lock_unpoisoned().get(path).filter(|_| side == Side::New).map(|edited| edited.text.clone());
        edited.map_or_else(|| self.under.read(path, side), Ok)
    }

    fn sweep(&self, paths: &[&str], visit: &mut Visit<'_>) -> Result<(), SnapshotError> {
        let edited = self.edited.lock_unpoisoned();
        let mut own = paths.iter().filter_map(|path| Some((path, edited.get(*path)?)));
        if let ControlFlow::Break(()) = own.try_for_each(|(path, edited)| visit(path, edited.text.as_deref())) {
            return Ok(());
        }
        let rest: Vec<&str> = paths.iter().copied().filter(|path| !edited.contains_key(*path)).collect();
        self.under.sweep(&rest, visit)
    }
}

fn editable_text(path: &str, bytes: &[u8]) -> Result<String, String> {
    let text = encoding::decode_unless_binary(bytes)
        .filter(|_| !encoding::is_utf16(bytes))
        .map(|text| text.replace("\r\n", "\n"));
    text.ok_or_else(|| format!("`{path}` cannot be edited: it is binary, or UTF-16."))
}
