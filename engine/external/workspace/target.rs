//! Parses a target, the words that say what to review.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{Failure, Git, Project, Result, usage};
use crate::review::{Revision, encoding};
use crate::util::suggest;

const KEYWORDS: [&str; 4] = ["branch", "staged", "local", "workspace"];

/// How to interpret a word that could be a revision or a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    Diff,
    Paths,
    /// Commits and paths mean what they do to `git diff`.
    GitDiff,
}

pub enum Target {
    Branch,
    Staged,
    Local,
    Workspace,
    Revision(Revision),
    Range {
        base: Revision,
        head: Revision,
    },
    /// Relative to the project's root.
    Paths(Vec<String>),
    /// A path from the current folder, or `-`.
    Patch(String),
    GitDiff,
}

pub fn resolve(project: &Project, dir: &Path, words: &[String], reading: Option<Reading>) -> Result<Target> {
    let word = match (words, reading) {
        ([], Some(Reading::Paths)) => return Ok(Target::Workspace),
        ([word], Some(Reading::GitDiff)) if is_own_word(dir, word) => word.as_str(),
        (_, Some(Reading::GitDiff)) => return Ok(Target::GitDiff),
        ([], _) => return Ok(Target::Branch),
        ([_, _, ..], Some(Reading::Diff)) => {
            return Err(usage("a diff is one target, not several").hint("write a range as `A..B`"));
        }
        ([_, _, ..], _) | (_, Some(Reading::Paths)) => return paths(project, dir, words),
        ([word], _) => word.as_str(),
    };
    match word {
        "branch" => return Ok(Target::Branch),
        "staged" => return Ok(Target::Staged),
        "local" => return Ok(Target::Local),
        "workspace" => return Ok(Target::Workspace),
        "-" => return Ok(Target::Patch(word.into())),
        _ => {}
    }

    let path = Some(dir.join(word)).filter(|path| path.exists());
    let git = project.git.as_ref().filter(|_| word != "..");
    match (git.map(|git| commits(git, word)).transpose()?.flatten(), path, reading) {
        (Some(_), Some(_), None) => Err(usage(format!("`{word}` is both a revision and a path"))
            .hint(format!("write `./{word}` for the path or `heads/{word}` for the branch, or set `as=`"))),
        (Some(target), ..) => Ok(target),
        (None, Some(path), _) if is_patch(&path) => Ok(Target::Patch(word.into())),
        (None, Some(_), None) => paths(project, dir, words),
        (None, Some(path), _) if path.is_file() => Ok(Target::Patch(word.into())),
        (None, ..) => Err(unknown(project, word)?),
    }
}

/// Whether the word is one of moot's keywords or a patch file, which `git diff` would not understand.
fn is_own_word(dir: &Path, word: &str) -> bool {
    let path = dir.join(word);
    let holds_diff = || starts_with_any(&path, &["--- ", "diff ", "From ", "Index: "]);
    word == "-" || KEYWORDS.contains(&word) || path.exists() && (is_patch(&path) || holds_diff())
}

/// A revision, `A..B` or `A...B`, as `git diff` reads them.
pub(super) fn commits(git: &Git, word: &str) -> Result<Option<Target>> {
    let end = |word: &str| -> Result<_> {
        let name = if word.is_empty() { "HEAD" } else { word };
        Ok(git.commit(name)?.map(|sha| (name.to_owned(), sha)))
    };
    let Some((from, to)) = word.split_once("..") else {
        return Ok(end(word)?.map(|(name, sha)| Target::Revision(Revision::commit(name, sha))));
    };
    let (to, from_merge_base) = to.strip_prefix('.').map_or((to, false), |to| (to, true));
    let Some(((from, base), (to, head))) = end(from)?.zip(end(to)?) else { return Ok(None) };
    let base = if from_merge_base { git.merge_base(&from, &head, &[base])? } else { base };
    Ok(Some(Target::Range { base: Revision::commit(from, base), head: Revision::commit(to, head) }))
}

/// Recognises a patch by its extension, by its first bytes, or by being a pipe, as `<(git diff)` is.
fn is_patch(path: &Path) -> bool {
    if !path.is_file() {
        return !path.is_dir();
    }
    path.extension()
        .is_some_and(|extension| ["patch", "diff"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
        || starts_with_any(path, &["diff --git "])
}

fn starts_with_any(file: &Path, prefixes: &[&str]) -> bool {
    let mut start = Vec::new();
    let _ = File::open(file).and_then(|file| file.take(64).read_to_end(&mut start));
    prefixes.iter().any(|prefix| encoding::decode(&start).starts_with(prefix))
}

fn paths(project: &Project, dir: &Path, words: &[String]) -> Result<Target> {
    let locate = |word: &String| {
        let found = project.locate(dir, word).map_err(|error| error.hint("run moot there, with `-C FOLDER`"))?;
        found.ok_or_else(|| usage(format!("there is no file or folder `{word}`")))
    };
    words.iter().map(locate).collect::<Result<_>>().map(Target::Paths)
}

fn unknown(project: &Project, word: &str) -> Result<Failure> {
    let hint = match (suggest::closest(word, KEYWORDS), &project.git) {
        (Some(keyword), _) => format!("did you mean `{keyword}`?"),
        (None, None) => format!("`{}` is not a git repository, so it has no revisions", project.root.display()),
        (None, Some(git)) if git.is_shallow()? => "this clone is shallow; `git fetch --unshallow` gets the rest".into(),
        (None, _) if word.contains(['~', '^']) => "there is no such commit; the history may be shorter".into(),
        (None, _) => {
            format!("a target is {}, a revision, a range, paths, a patch file or `-`", suggest::listing(KEYWORDS))
        }
    };
    Ok(usage(format!("unknown target `{word}`")).hint(hint))
}
