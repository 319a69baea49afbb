//! Decides which occurrences of a name refer to a given definition, and not to another with the same name.
//!
//! Nothing is parsed, so this errs towards leaving a use out: a reviewer can search, but trusts what is shown.

use std::collections::HashMap;

use super::definitions::{self, Definition};
use crate::review::language;
use crate::review::path::INDEX_FILES;

/// Languages in which a folder's files see each other without an import.
const SHARING_FOLDERS: [&str; 7] = ["c", "csharp", "go", "java", "shell", "swift", "terraform"];
/// Languages in which a method is never called by its bare name.
const WITH_RECEIVERS: [&str; 5] = ["go", "javascript", "php", "python", "rust"];
const IMPORTS: [&str; 6] = ["export", "from", "import", "require", "use", "using"];

/// A definition whose uses are wanted.
#[derive(Debug)]
pub struct Target {
    pub path: String,
    pub definition: Definition,
    family: &'static str,
}

/// How certain it is that an occurrence refers to the target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Match {
    /// The file mentions the target's type or module, or is the target's own file.
    Certain,
    /// The occurrence counts only if nothing else in the tree has that name.
    IfUnique,
}

pub struct Source<'t> {
    path: &'t str,
    family: &'static str,
    /// For each identifier outside comments, the sorted indexes of the lines that have it.
    lines_by_word: HashMap<&'t str, Vec<usize>>,
    pub definitions: Vec<Definition>,
}

/// The file's language family: languages that can use each other's names count as one. `None` if it is not code.
pub fn family_of(path: &str) -> Option<&'static str> {
    Some(match language::of(path).filter(|language| definitions::is_code(language))? {
        "cpp" | "objective-c" => "c",
        "groovy" | "kotlin" | "scala" => "java",
        "svelte" | "typescript" | "vue" => "javascript",
        language => language,
    })
}

impl<'t> Source<'t> {
    pub fn new(path: &'t str, code: &'t str) -> Option<Self> {
        let definitions = definitions::all(code, language::of(path)?);
        let mut lines_by_word = HashMap::<_, Vec<_>>::new();
        for (index, line) in code.lines().enumerate() {
            words(line).for_each(|(_, word)| lines_by_word.entry(word).or_default().push(index));
        }
        Some(Self { path, family: family_of(path)?, lines_by_word, definitions })
    }

    fn lines_with(&self, word: &str) -> &[usize] {
        self.lines_by_word.get(word).map_or(&[], Vec::as_slice)
    }
}

impl Target {
    pub fn new(path: &str, definition: Definition) -> Option<Self> {
        Some(Self { path: path.into(), definition, family: family_of(path)? })
    }

    /// The word to look for. A constructor is called by the name of its class.
    pub fn word(&self) -> &str {
        self.constructed().unwrap_or(&self.definition.name)
    }

    fn constructed(&self) -> Option<&str> {
        let is_constructor = ["__construct", "__init__", "__new__", "constructor", "initialize"];
        self.definition.owner.as_deref().filter(|_| is_constructor.contains(&&*self.definition.name))
    }

    /// The type that callers reach the target through. `None` for a constructor.
    fn owner(&self) -> Option<&str> {
        self.definition.owner.as_deref().filter(|_| self.constructed().is_none())
    }

    /// Whether `other`, which has the target's name, is a different definition.
    pub fn is_shadowed_by(&self, source: &Source, other: &Definition) -> bool {
        let is_itself = source.path == self.path && other.owner.as_deref() == self.owner() && !other.is_local;
        source.family == self.family && !is_itself
    }

    /// Judges the occurrence at byte `at` of `line`. `is_shadowed` says that `source` defines the same name itself.
    pub fn matches(&self, source: &Source, is_shadowed: bool, line: &str, at: usize) -> Option<Match> {
        let word = self.word();
        let before = &line[..at];
        let after = line[at + word.len()..].trim_start();
        let qualified = ["::", "->", "."].iter().find_map(|mark| before.strip_suffix(mark));
        let qualified = qualified.filter(|receiver| !receiver.ends_with('.'));
        let qualifier = qualified.map(|it| it.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(""));
        let qualifiers: Vec<&str> = self.owner().map_or_else(|| self.modules(), |owner| vec![owner]);
        if self.definition.is_local || source.family != self.family || before.ends_with('/') {
            return None;
        } else if qualifier.is_some_and(|qualifier| qualifiers.contains(&qualifier)) {
            return Some(Match::Certain);
        }

        let is_called = after.starts_with(['(', '!']);
        let is_imported = words(line).any(|(_, word)| IMPORTS.contains(&word));
        let is_plain_word = !word.trim_matches('_').contains(|c: char| c == '_' || c.is_uppercase());
        let is_assigned = qualifier.is_none() && after.starts_with('=') && !after.starts_with("==");
        let may_be_variable = self.definition.is_function && !is_called && !is_imported && qualifier.is_none();
        let is_reached = match self.owner() {
            Some(_) => qualifier.is_some() || !WITH_RECEIVERS.contains(&self.family),
            None => qualifier.is_none() || !is_plain_word,
        };
        let is_variable = is_assigned && self.definition.is_function || may_be_variable && is_plain_word;
        if is_shadowed || !is_reached || is_variable && !matches!(self.family, "ruby" | "shell") {
            return None;
        }

        let is_own_file = source.path == self.path;
        let is_near = SHARING_FOLDERS.contains(&self.family) && folder(source.path) == folder(&self.path);
        let names_qualifier = qualifiers.iter().any(|qualifier| !source.lines_with(qualifier).is_empty());
        let is_certain = match self.owner() {
            // In `options.get(…)`, `get` is probably a dictionary's, even if the file mentions the target's type.
            Some(owner) if is_plain_word => match qualifier {
                None | Some("self" | "this" | "Self" | "cls") => is_own_file || names_qualifier,
                Some(receiver) => is_instance(receiver, owner, source),
            },
            Some(_) => is_own_file || names_qualifier,
            None => qualifier.is_none() && (is_own_file || is_near || names_qualifier),
        };
        match is_certain {
            true => Some(Match::Certain),
            false => (!is_plain_word || self.owner().is_none()).then_some(Match::IfUnique),
        }
    }

    /// The names by which other files can refer to the target's file.
    fn modules(&self) -> Vec<&str> {
        let mut segments = self.path.rsplit('/');
        let stem = segments.next().and_then(|name| name.split('.').next());
        let by_folder = self.family == "go" || stem.is_some_and(|stem| INDEX_FILES.contains(&stem));
        stem.into_iter().chain(segments.next().filter(|_| by_folder)).collect()
    }
}

fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Whether a receiver is named after the type, or shares a line with it, as in `c = Cart()` or `c: &Cart`.
fn is_instance(receiver: &str, owner: &str, source: &Source) -> bool {
    let squeezed = receiver.replace('_', "").to_lowercase();
    let mut lines = [source.lines_with(receiver), source.lines_with(owner)];
    lines.sort_by_key(|lines| lines.len());
    let [fewer, more] = lines;
    squeezed.ends_with(&owner.to_lowercase()) || fewer.iter().any(|line| more.binary_search(line).is_ok())
}

/// The identifiers of a line, each with its offset.
pub fn words(line: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.map(move |word| (word.as_ptr().addr() - line.as_ptr().addr(), word))
}
