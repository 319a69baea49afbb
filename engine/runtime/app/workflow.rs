//! Finds the workflow that a word names, and compiles it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Error;
use crate::language::compiler::{self, Files, Program};
use crate::language::syntax::{Source, SourceError};
use crate::runtime::actions;
use crate::util::platform;
use crate::util::suggest;

const FOLDERS: [&str; 2] = [".moot", ".moot/workflows"];

/// Whether the word is a workflow's name rather than a path.
pub(super) fn is_name(word: &str) -> bool {
    !word.contains(['/', '\\', '.'])
}

/// `word` is a path, a name under `.moot/`, or a built-in name. A path is relative to the current folder or to `dir`.
pub fn find(word: &str, dir: &Path, files: &dyn Files) -> Result<Arc<Source>, Error> {
    look_up(word, dir, files)?.ok_or_else(|| not_found(word, hint_for_missing(word, dir, files)))
}

/// Like `find`, but `None` if there is no such file. A missing path under `workflows/` means the built-in file.
pub(super) fn look_up(word: &str, dir: &Path, files: &dyn Files) -> Result<Option<Arc<Source>>, Error> {
    let built_in = format!("moot:{}.kdl", word.trim_start_matches("moot:"));
    let candidates: Vec<String> = match (is_name(word), word.starts_with("moot:")) {
        (true, true) => vec![built_in],
        (true, false) if word == "config" => Vec::new(),
        (true, false) => {
            own_folders(dir).map(|folder| text(&folder.join(format!("{word}.kdl")))).chain([built_in]).collect()
        }
        (false, _) => {
            let plain = compiler::resolve("", word).replace('\\', "/");
            let built_in =
                plain.starts_with("workflows/").then(|| format!("moot:{}.kdl", plain.trim_end_matches(".kdl")));
            [word.into(), text(&dir.join(word))].into_iter().chain(built_in).collect()
        }
    };
    for name in &candidates {
        match files.read(name) {
            Ok(source) => return Ok(Some(source)),
            Err(SourceError::Missing) => {}
            Err(error) => return Err(Error::usage(format!("cannot read `{name}`: {error}"), None)),
        }
    }
    Ok(None)
}

pub(super) fn not_found(word: &str, hint: String) -> Error {
    Error::usage(format!("there is no workflow `{word}`"), hint)
}

pub(super) fn hint_for_missing(word: &str, dir: &Path, files: &dyn Files) -> String {
    let file_name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
    let stem = file_name.trim_end_matches(".kdl");
    let hint = if matches!(word, "branch" | "staged" | "local" | "workspace") {
        Some(format!("to review that target, name the workflow first: `moot run review {word}`"))
    } else if is_name(word) {
        suggest::hint(word, names(dir, files))
    } else if names(dir, files).iter().any(|name| name == stem) {
        Some(format!("there is no such file, but `{stem}` is a workflow's name, as in `moot run {stem}`"))
    } else {
        suggest::closest(&file_name, files.siblings(word)).map(|close| format!("did you mean `{close}`?"))
    };
    let usual =
        "give a path, a name under .moot/, or a built-in name; a target follows it, as in `moot run review HEAD`";
    hint.unwrap_or_else(|| usual.into())
}

/// The names that `find` knows: the repository's, then the built-in ones.
pub fn names(dir: &Path, files: &dyn Files) -> Vec<String> {
    let own: BTreeSet<String> = own_files(dir, files).into_iter().map(|(name, _)| name).collect();
    let built_in = compiler::built_in_workflows().filter(|name| !own.contains(*name)).map(String::from);
    own.iter().cloned().chain(built_in).collect()
}

/// The files under `.moot/` that have a name, in the order in which `find` tries them.
pub fn own_files(dir: &Path, files: &dyn Files) -> Vec<(String, PathBuf)> {
    let in_folder = |folder: PathBuf| {
        let mut siblings = files.siblings(&text(&folder.join("any")));
        siblings.sort();
        siblings.into_iter().filter_map(move |file| {
            let name = file.strip_suffix(".kdl").filter(|name| *name != "config" && !name.contains('.'))?;
            Some((name.to_owned(), folder.join(&file)))
        })
    };
    own_folders(dir).flat_map(in_folder).collect()
}

/// The root of the repository that holds `dir`. Outside git, `dir` itself.
pub(super) fn root(dir: &Path) -> &Path {
    platform::repository_root(dir).unwrap_or(dir)
}

/// The folders that may hold workflows, from `dir` up to the repository's root.
fn own_folders(dir: &Path) -> impl Iterator<Item = PathBuf> {
    let root = root(dir);
    let folders: Vec<&Path> = dir.ancestors().take_while(|folder| folder.starts_with(root)).collect();
    folders.into_iter().flat_map(|folder| FOLDERS.map(|own| folder.join(own)))
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

pub fn compile(source: Arc<Source>, files: &dyn Files) -> Result<Program, Error> {
    let name = source.name.clone();
    compiler::compile(source, files, &actions::catalog())?.ok_or_else(|| {
        Error::usage(format!("`{name}` has no `workflow` to run"), "import it from a file that has one".to_owned())
    })
}
