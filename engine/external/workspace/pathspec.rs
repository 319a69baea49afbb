//! One of git's pathspecs, with its magic: `:!lib`, `:/src`, `:(glob,icase)**/*.py`.

use std::path::Path;

use git2::PathspecFlags;
use globset::{GlobBuilder, GlobMatcher};

use super::{Project, Result, WorkspaceError};

const MAGIC: [&str; 5] = ["top", "exclude", "glob", "literal", "icase"];

pub struct Pathspec {
    pub excludes: bool,
    ignores_case: bool,
    /// From the project's root. It matches that very file or folder, whatever signs it holds.
    path: String,
    wildcards: Wildcards,
}

enum Wildcards {
    None,
    /// `*` matches `/` too.
    Plain(git2::Pathspec),
    Glob(GlobMatcher),
}

impl Pathspec {
    /// Reads a word that was written in `dir`.
    pub fn new(word: &str, project: &Project, dir: &Path) -> Result<Self> {
        let invalid = |cause: String| WorkspaceError::usage(format!("`{word}` is no path: {cause}"));
        let (magic, pattern) = split_magic(word).ok_or_else(|| invalid("its `(` is not closed".into()))?;
        if let Some(unknown) = magic.iter().find(|it| !MAGIC.contains(it)) {
            return Err(invalid(format!("moot does not know the magic `{unknown}`"))
                .hint(format!("it knows {}", MAGIC.join(", "))));
        }
        let has = |name: &str| magic.contains(&name);
        let path = if has("top") {
            joined("", pattern)
        } else if Path::new(pattern).is_absolute() {
            project.locate(dir, pattern)?.ok_or_else(|| invalid("there is no such file or folder".into()))?
        } else {
            joined(&dir.canonicalize().ok().and_then(|dir| project.name(&dir)).unwrap_or_default(), pattern)
        };
        let path = if has("icase") { path.to_lowercase() } else { path };
        let wildcards = if has("literal") || path.is_empty() {
            Wildcards::None
        } else if has("glob") {
            // Braces mean nothing to git.
            let escaped = path.replace('{', "\\{").replace('}', "\\}");
            let glob = GlobBuilder::new(&escaped).literal_separator(true).backslash_escape(true).build();
            Wildcards::Glob(glob.map_err(|error| invalid(error.kind().to_string()))?.compile_matcher())
        } else {
            Wildcards::Plain(git2::Pathspec::new([&path]).map_err(|error| invalid(error.to_string()))?)
        };
        Ok(Self { excludes: has("exclude"), ignores_case: has("icase"), path, wildcards })
    }

    pub fn matches(&self, path: &str) -> bool {
        let path = if self.ignores_case { path.to_lowercase() } else { path.into() };
        let path = Path::new(&path);
        path.starts_with(&self.path)
            || match &self.wildcards {
                Wildcards::None => false,
                Wildcards::Plain(spec) => spec.matches_path(path, PathspecFlags::DEFAULT),
                Wildcards::Glob(glob) => glob.is_match(path),
            }
    }
}

/// The magic by its long names, and the pattern.
fn split_magic(word: &str) -> Option<(Vec<&str>, &str)> {
    let Some(rest) = word.strip_prefix(':') else { return Some((Vec::new(), word)) };
    if let Some(long) = rest.strip_prefix('(') {
        let (magic, pattern) = long.split_once(')')?;
        return Some((magic.split(',').filter(|it| !it.is_empty()).collect(), pattern));
    }
    let pattern = rest.trim_start_matches(['/', '!', '^']);
    let magic = rest[..rest.len() - pattern.len()].chars().map(|sign| if sign == '/' { "top" } else { "exclude" });
    Some((magic.collect(), pattern.strip_prefix(':').unwrap_or(pattern)))
}

fn joined(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')).filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." { _ = parts.pop() } else { parts.push(part) }
    }
    parts.join("/")
}
