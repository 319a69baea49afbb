//! Path patterns, which work much like those of `.gitignore`.

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};

/// `*` stays within a folder, a pattern without `/` matches at any depth, a folder matches all under it, and `!`
/// takes paths out again. The last pattern that matches decides.
#[derive(Clone, Debug)]
pub struct Globs {
    set: GlobSet,
    /// For each glob of the set, whether it includes paths rather than excludes them.
    includes: Vec<bool>,
    /// The result if no glob matches. It is true if the first pattern starts with `!`.
    otherwise: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("`{pattern}` is not a valid glob: {cause}")]
pub struct GlobError {
    pub pattern: String,
    pub cause: String,
}

impl Globs {
    /// An empty list of patterns matches nothing.
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, GlobError> {
        Self::of_single(patterns.into_iter().flat_map(|written| Self::split(written.as_ref())))
    }

    /// Splits a list of patterns at commas, and at spaces that cannot be part of a name.
    pub fn split(written: &str) -> Vec<String> {
        let mut patterns = Vec::new();
        let mut pattern = String::new();
        let mut braces = 0_usize;
        let mut in_class = false;
        let mut rest = written.trim_start();
        while let Some(next) = rest.chars().next() {
            rest = &rest[next.len_utf8()..];
            match next {
                '\\' => {
                    let (escaped, after) = rest.split_at(rest.ceil_char_boundary(1));
                    pattern.extend(["\\", escaped]);
                    rest = after;
                }
                '[' | ']' => {
                    in_class = next == '[';
                    pattern.push(next);
                }
                _ if in_class => pattern.push(next),
                ',' if braces == 0 => patterns.push(std::mem::take(&mut pattern)),
                '{' | '}' => {
                    braces = if next == '{' { braces + 1 } else { braces.saturating_sub(1) };
                    pattern.push(next);
                }
                _ if next.is_whitespace() => {
                    let after = rest.trim_start();
                    let name = pattern.rsplit('/').next().unwrap_or_default();
                    let is_padding = pattern.is_empty() || pattern.ends_with([',', '{']);
                    if is_padding || after.is_empty() || after.starts_with([',', '}']) {
                        rest = after;
                    } else if braces == 0 && (name.is_empty() || name.contains(['*', '}']) || after.starts_with('!')) {
                        patterns.push(std::mem::take(&mut pattern));
                    } else {
                        pattern.push(next);
                    }
                }
                _ => pattern.push(next),
            }
        }
        patterns.push(pattern);
        patterns.retain(|pattern| !pattern.is_empty());
        if patterns.is_empty() { vec![String::new()] } else { patterns }
    }

    fn of_single(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, GlobError> {
        let mut set = GlobSetBuilder::new();
        let mut includes = Vec::new();
        let mut last = String::new();
        for written in patterns {
            written.as_ref().clone_into(&mut last);
            for glob in parse(&last)? {
                set.add(glob);
                includes.push(!last.starts_with('!'));
            }
        }
        let set = set.build().map_err(|error| GlobError { pattern: last, cause: error.kind().to_string() })?;
        Ok(Self { set, otherwise: includes.first() == Some(&false), includes })
    }

    /// Validates the patterns without building a matcher, which is the expensive part.
    pub fn check(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<(), GlobError> {
        patterns.into_iter().flat_map(|written| Self::split(written.as_ref())).try_for_each(|it| parse(&it).map(drop))
    }

    /// For a list that may name files: an entry without a wildcard is a literal file or folder, from the root.
    pub fn of_paths(entries: &[String]) -> Result<Self, GlobError> {
        let pattern = |entry: &String| match entry == "." || entry.contains(['*', '?', '{']) || entry.starts_with('!') {
            true => entry.clone(),
            false => format!("/{}", globset::escape(entry.trim_start_matches("./").trim_start_matches('/'))),
        };
        Self::of_single(entries.iter().filter(|entry| !entry.is_empty()).map(pattern))
    }

    pub fn matches(&self, path: &str) -> bool {
        self.set.matches(path).into_iter().max().map_or(self.otherwise, |last| self.includes[last])
    }
}

fn parse(written: &str) -> Result<Vec<Glob>, GlobError> {
    let invalid = |cause: String| GlobError { pattern: written.into(), cause };
    let pattern = written.strip_prefix('!').unwrap_or(written);
    if pattern.is_empty() {
        return Err(invalid("it is empty".into()));
    }
    let build = |glob: &String| GlobBuilder::new(glob).literal_separator(true).backslash_escape(true).build();
    expand(pattern).iter().map(|glob| build(glob).map_err(|error| invalid(error.kind().to_string()))).collect()
}

/// Expands a pattern into globs for the path itself and for everything under it.
fn expand(pattern: &str) -> Vec<String> {
    let name = pattern.trim_end_matches('/');
    if matches!(name, "" | ".") {
        return vec!["**".into()];
    }
    let glob = match name.strip_prefix("./").or(name.strip_prefix('/')) {
        Some(anchored) => anchored.to_owned(),
        None if name.contains('/') => name.to_owned(),
        None => format!("**/{name}"),
    };
    if pattern.ends_with('/') {
        vec![format!("{glob}/**")]
    } else if glob.ends_with("/*") {
        // `src/*` means only the files directly in `src`.
        vec![glob]
    } else {
        vec![format!("{glob}/**"), glob]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_documented() {
        let cases: &[(&[&str], &str, bool)] = &[
            (&["*.rs"], "a/b/c.rs", true),
            (&["src/*.rs"], "src/a.rs", true),
            (&["src/*.rs"], "src/a/b.rs", false),
            (&["src/*"], "src/a/b.rs", false),
            (&["src/*.rs"], "lib/src/a.rs", false),
            (&["src/**"], "src/a/b.rs", true),
            (&["vendor"], "a/vendor/b.c", true),
            (&["vendor"], "vendored.c", false),
            (&["docs/"], "docs", false),
            (&["./docs"], "a/docs/b.md", false),
            (&["."], "a/b", true),
            (&["**"], "a/b", true),
            (&["{docs,guides}/**"], "guides/a.md", true),
            (&["src", "!*.md"], "src/a.md", false),
            (&["src", "!*.md", "README.md"], "src/README.md", true),
            (&["!*.md"], "a.rs", true),
            (&[], "a.rs", false),
            (&["docs/**,CHANGES.md"], "CHANGES.md", true),
            (&["docs/** , CHANGES.md,"], "docs/a.md", true),
            (&["docs/** CHANGES.md"], "CHANGES.md", true),
            (&["*.{md, txt} src/"], "a.txt", true),
            (&["src !*.md"], "src/a.md", false),
            (&["My Docs/**"], "My Docs/a.md", true),
            (&["My Docs/**"], "Docs/a.md", false),
            (&["a\\,b"], "a,b", true),
            (&["a[,]b"], "a,b", true),
        ];
        for (patterns, path, expected) in cases {
            assert_eq!(Globs::new(*patterns).unwrap().matches(path), *expected, "{patterns:?} on {path}");
        }
    }

    #[test]
    fn a_bad_pattern_is_named() {
        assert_eq!(Globs::new(["*.rs", "src/[a"]).unwrap_err().pattern, "src/[a");
    }
}
