//! Lists the files that differ between two trees, without reading their content.

use super::git::{self, Git};
use super::tree::{Blob, Captured, Entry, Tree};
use super::{Result, failed};
use crate::review::{ChangeInfo, ChangedFile, encoding};

/// The two sides of a change and the files that differ, before any file is diffed.
#[derive(Default)]
pub struct Comparison {
    pub old: Tree,
    pub new: Tree,
    pub captured: Captured,
    pub deltas: Vec<Delta>,
    /// The untracked files that were not captured, because `exclude=` matches them.
    pub excluded: Vec<String>,
}

#[derive(Debug)]
pub struct Delta {
    pub path: String,
    /// Set for a rename.
    pub old_path: Option<String>,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

/// Compares the commits of a change's base and head. A base without a commit means the empty tree.
pub fn between(git: &Git, info: &ChangeInfo) -> Result<Comparison> {
    let base = info.base.sha.as_deref();
    let head = info.head.sha.as_deref();
    let deltas = list(git, "diff-tree", &["-r", &or_empty_tree(git, base)?, head.unwrap_or("HEAD")])?;
    Ok(Comparison { old: Tree::of(base), new: Tree::of(head), deltas, ..Comparison::default() })
}

pub fn staged(git: &Git, base: Option<&str>) -> Result<Vec<Delta>> {
    list(git, "diff-index", &["--cached", "--ita-invisible-in-index", &or_empty_tree(git, base)?])
}

fn or_empty_tree(git: &Git, commit: Option<&str>) -> Result<String> {
    match commit {
        Some(commit) => Ok(commit.into()),
        None => Ok(String::from_utf8_lossy(&git.run(&["hash-object", "-t", "tree", "--stdin"])?).trim_end().into()),
    }
}

fn list(git: &Git, subcommand: &str, sides: &[&str]) -> Result<Vec<Delta>> {
    let common = [subcommand, "-z", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none", "-l1000"];
    let run = |options: &[&str]| git.run(&[&common, options, sides, &["--"]].concat());
    if git.is_partial {
        // Counting lines makes git fetch all the missing blobs at once. Any that it cannot get become gaps.
        let _ = run(&["--shortstat", "--no-renames"]);
    }
    // Detecting a rename with edits needs the blobs. If one is missing, detect only exact renames.
    let output = run(&["--raw", "--no-abbrev", "-M"]).or_else(|_| run(&["--raw", "--no-abbrev", "-M100%"]))?;
    let mut records = git::records(&output);
    let mut deltas = Vec::new();
    while let Some(fields) = records.next() {
        let delta = read(fields, &mut records);
        deltas.push(delta.ok_or_else(|| failed(format!("cannot read git {subcommand}")))?);
    }
    Ok(deltas)
}

/// Reads `:OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS`, and one path or, for a rename, two.
fn read<'a>(fields: &[u8], paths: &mut impl Iterator<Item = &'a [u8]>) -> Option<Delta> {
    let fields: Vec<&str> = str::from_utf8(fields).ok()?.strip_prefix(':')?.split(' ').collect();
    let [old_mode, new_mode, old_id, new_id, status] = fields[..] else { return None };
    let old_path = if status.starts_with('R') { Some(encoding::path(paths.next()?)) } else { None };
    let new = match status {
        "U" => Some(Entry { mode: ChangedFile::PLAIN, blob: Blob::Unread("it has an unresolved conflict".into()) }),
        _ => Entry::stored(new_mode, new_id),
    };
    Some(Delta { path: encoding::path(paths.next()?), old_path, old: Entry::stored(old_mode, old_id), new })
}
