//! Loads the checked text and every template that it includes or imports.

use std::collections::HashMap;
use std::sync::Arc;

use super::notes::Notes;
use super::parser::tree::{Expr, Span, Statement};
use super::parser::{ParseCache, Parsed};
use super::{Scope, Syntax};

const MAX_INCLUDE_DEPTH: usize = 32;
const MAX_INCLUDES: usize = 1_000;

pub struct Source {
    /// The position among the sources, which is also the template's name in MiniJinja's environment.
    pub index: usize,
    /// The file's name, or `None` for the checked text itself.
    pub name: Option<Arc<str>>,
    pub parsed: Arc<Parsed>,
    /// The index of each included source, by the offset of its path.
    includes: HashMap<usize, usize>,
}

impl Source {
    /// `None` after a syntax error.
    pub fn tree(&self) -> Option<&[Statement]> {
        self.parsed.tree.as_deref().ok()
    }

    /// The index of the source that the `path` of a tag names, if it could be loaded.
    pub fn included(&self, path: &Expr) -> Option<usize> {
        self.includes.get(&path.span.start).copied()
    }
}

/// The first source is `text` itself.
pub fn load(text: Arc<str>, syntax: Syntax, scope: &dyn Scope, cache: &ParseCache, notes: &mut Notes) -> Vec<Source> {
    let mut loader = Loader { scope, cache, notes, sources: Vec::new(), by_name: HashMap::new(), open: Vec::new() };
    loader.add(None, text, syntax);
    loader.sources
}

struct Loader<'a> {
    scope: &'a dyn Scope,
    cache: &'a ParseCache,
    notes: &'a mut Notes,
    sources: Vec<Source>,
    by_name: HashMap<Arc<str>, usize>,
    /// The chain of includes that leads to the source being loaded.
    open: Vec<usize>,
}

impl Loader<'_> {
    fn add(&mut self, name: Option<Arc<str>>, text: Arc<str>, syntax: Syntax) -> usize {
        let index = self.sources.len();
        let parsed = self.cache.parse(text, syntax);
        self.by_name.extend(name.clone().map(|name| (name, index)));
        self.sources.push(Source { index, name: name.clone(), parsed: parsed.clone(), includes: HashMap::new() });

        let outer = std::mem::replace(&mut self.notes.file, index);
        self.open.push(index);
        for (path, span) in &parsed.paths {
            match self.include(path, name.as_deref()) {
                Ok(included) => {
                    self.sources[index].includes.insert(span.start, included);
                    self.notes.replace(span, format!("'{included}'"));
                }
                Err(message) => self.notes.problem(span, message, None),
            }
        }
        if let Err(error) = &parsed.tree {
            self.notes.problem(&error.span, &error.message, error.hint.map(String::from));
        }
        if syntax == Syntax::Template {
            blanks_after_lone_tags(&parsed.text).for_each(|blanks| self.notes.replace(&blanks, String::new()));
        }
        self.open.pop();
        self.notes.file = outer;
        index
    }

    fn include(&mut self, path: &str, from: Option<&str>) -> Result<usize, String> {
        let file = self.scope.include(path, from)?;
        match self.by_name.get(&file.name) {
            Some(loaded) if self.open.contains(loaded) => Err(format!("`{path}` includes itself")),
            Some(loaded) => Ok(*loaded),
            None if self.open.len() > MAX_INCLUDE_DEPTH => {
                Err(format!("includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}"))
            }
            None if self.sources.len() > MAX_INCLUDES => {
                Err(format!("more files are included than the limit of {MAX_INCLUDES}"))
            }
            None => Ok(self.add(Some(file.name.clone()), file.text.clone(), Syntax::Template)),
        }
    }
}

/// The trailing whitespace of each line that holds only a tag. Such a line should print nothing, but MiniJinja keeps
/// the line end if whitespace stands between it and the tag.
fn blanks_after_lone_tags(text: &str) -> impl Iterator<Item = Span> {
    let mut start = 0;
    text.split('\n').filter_map(move |line| {
        let blanks = start + line.trim_end().len()..start + line.len();
        start = blanks.end + 1;
        let is_lone = |(open, close): (&str, &str)| line.trim().rfind(open) == Some(0) && line.trim().ends_with(close);
        (!blanks.is_empty() && [("{%", "%}"), ("{#", "#}")].into_iter().any(is_lone)).then_some(blanks)
    })
}
