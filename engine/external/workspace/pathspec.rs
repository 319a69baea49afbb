//! Parses and matches git pathspecs, including their magic: `:!lib`, `:/src`, `:(glob,icase)**/*.py`.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

use super::{Project, Result, usage};
use crate::review::file_name;

const MAGIC: [&str; 5] = ["top", "exclude", "glob", "literal", "icase"];
/// Git knows these names within brackets, and globset does not.
const CHARACTER_CLASSES: [(&str, &str); 8] = [
    ("[:alnum:]", "0-9A-Za-z"),
    ("[:alpha:]", "A-Za-z"),
    ("[:blank:]", " \t"),
    ("[:digit:]", "0-9"),
    ("[:lower:]", "a-z"),
    ("[:space:]", " \t-\r"),
    ("[:upper:]", "A-Z"),
    ("[:xdigit:]", "0-9A-Fa-f"),
];

pub struct Pathspec {
    pub excludes: bool,
    ignores_case: bool,
    /// Set for a pattern such as `src/` or `src/.`, which matches no file of that name.
    names_a_folder: bool,
    /// Relative to the project's root. It is also compared literally, even if it has wildcards.
    path: String,
    wildcards: Option<GlobMatcher>,
}

impl Pathspec {
    /// Parses a pathspec that is relative to `dir`.
    pub fn new(word: &str, project: &Project, dir: &Path) -> Result<Self> {
        let invalid = |cause: String| usage(format!("`{word}` is no path: {cause}"));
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
        let names_a_folder = matches!(file_name(pattern), "" | "." | "..");
        let wildcards = match matcher(&path, has("glob")) {
            _ if has("literal") => None,
            Err(error) if has("glob") => return Err(invalid(error.kind().to_string())),
            matcher => matcher.ok(),
        };
        Ok(Self { excludes: has("exclude"), ignores_case: has("icase"), names_a_folder, path, wildcards })
    }

    /// As in git, a submodule counts as a folder.
    pub fn matches(&self, path: &str, is_submodule: bool) -> bool {
        let path = if self.ignores_case { path.to_lowercase() } else { path.into() };
        let path = Path::new(&path);
        if self.names_a_folder {
            return path.starts_with(&self.path) && (is_submodule || path != Path::new(&self.path));
        }
        path.starts_with(&self.path) || self.wildcards.as_ref().is_some_and(|glob| glob.is_match(path))
    }
}

/// With the magic `glob`, `*` stays within a folder and `**` crosses folders. Without it, both match anything.
fn matcher(path: &str, is_glob: bool) -> Result<GlobMatcher, globset::Error> {
    // Braces mean nothing to git.
    let mut pattern = path.replace('{', "\\{").replace('}', "\\}");
    for (name, range) in CHARACTER_CLASSES {
        pattern = pattern.replace(name, range);
    }
    while !is_glob && pattern.contains("**") {
        pattern = pattern.replace("**", "*");
    }
    Ok(GlobBuilder::new(&pattern).literal_separator(is_glob).backslash_escape(true).build()?.compile_matcher())
}

/// Splits a pathspec into the long names of its magic, and its pattern.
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
