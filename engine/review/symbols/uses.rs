//! Which occurrences of a name in one file mean a given definition, and not a namesake.
//!
//! Nothing is parsed, so this errs towards leaving a use out: a reviewer can search, but trusts what is shown.

use std::collections::HashSet;

use super::definitions::{self, Definition};
use super::{comments, words};
use crate::review::language;

/// Files that are known by their folder's name.
const INDEX_FILES: [&str; 5] = ["__init__", "index", "lib", "main", "mod"];
/// Languages in which a folder's files see each other without an import.
const SHARING_FOLDERS: [&str; 7] = ["c", "csharp", "go", "java", "shell", "swift", "terraform"];
/// Languages in which a method is never reached by its bare name.
const WITH_RECEIVERS: [&str; 5] = ["go", "javascript", "php", "python", "rust"];
const IMPORTS: [&str; 6] = ["export", "from", "import", "require", "use", "using"];

/// A definition whose uses are wanted.
#[derive(Debug)]
pub struct Target {
    pub path: String,
    pub definition: Definition,
    family: &'static str,
}

/// How sure it is that an occurrence means the target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Match {
    /// The file names the target's type or module, or is its own.
    Tied,
    /// It counts only if nothing else in the tree has that name.
    IfUnique,
}

pub struct Source<'t> {
    path: &'t str,
    pub family: &'static str,
    /// The text without comments.
    pub code: &'t str,
    words: HashSet<&'t str>,
    pub definitions: Vec<Definition>,
}

/// Languages whose code can use each other's names count as one. `None` for what is not code.
pub fn family_of(path: &str) -> Option<&'static str> {
    Some(match language::of(path).filter(|language| definitions::is_code(language))? {
        "cpp" | "objective-c" => "c",
        "groovy" | "kotlin" | "scala" => "java",
        "svelte" | "typescript" | "vue" => "javascript",
        language => language,
    })
}

pub fn code_of(path: &str, text: &str) -> String {
    comments::only_code(text, language::of(path).unwrap_or_default())
}

impl<'t> Source<'t> {
    pub fn new(path: &'t str, code: &'t str) -> Option<Self> {
        let definitions = definitions::all(code, language::of(path)?);
        let words = words(code).map(|(_, word)| word).collect();
        Some(Self { path, family: family_of(path)?, code, words, definitions })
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

    /// The type of which it is a member, as seen by whoever uses it.
    fn owner(&self) -> Option<&str> {
        self.definition.owner.as_deref().filter(|_| self.constructed().is_none())
    }

    /// Whether this definition of the target's word is another thing.
    pub fn has_namesake_in(&self, source: &Source, other: &Definition) -> bool {
        let is_itself = source.path == self.path && other.owner.as_deref() == self.owner() && !other.is_local;
        source.family == self.family && !is_itself
    }

    /// The word stands at `at` in `line`, in a source that may define a namesake itself.
    pub fn matches(&self, source: &Source, has_namesake: bool, line: &str, at: usize) -> Option<Match> {
        let word = self.word();
        let before = &line[..at];
        let after = line[at + word.len()..].trim_start();
        let qualified = ["::", "->", "."].iter().find_map(|mark| before.strip_suffix(mark));
        let qualified = qualified.filter(|receiver| !receiver.ends_with('.'));
        let qualifier = qualified.map(|it| it.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(""));
        let homes: Vec<&str> = self.owner().map_or_else(|| self.modules(), |owner| vec![owner]);
        if self.definition.is_local || source.family != self.family || before.ends_with('/') {
            return None;
        } else if qualifier.is_some_and(|qualifier| homes.contains(&qualifier)) {
            return Some(Match::Tied);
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
        if has_namesake || !is_reached || is_variable && !matches!(self.family, "ruby" | "shell") {
            return None;
        }

        let is_own_file = source.path == self.path;
        let is_near = SHARING_FOLDERS.contains(&self.family) && folder(source.path) == folder(&self.path);
        let names_home = homes.iter().any(|home| source.words.contains(home));
        let is_tied = match self.owner() {
            // The `get` of `options.get(…)` is a dictionary's, whatever else the file names.
            Some(owner) if is_plain_word => match qualifier {
                None | Some("self" | "this" | "Self" | "cls") => is_own_file || names_home,
                Some(receiver) => is_instance(receiver, owner, source),
            },
            Some(_) => is_own_file || names_home,
            None => qualifier.is_none() && (is_own_file || is_near || names_home),
        };
        match is_tied {
            true => Some(Match::Tied),
            false => (!is_plain_word || self.owner().is_none()).then_some(Match::IfUnique),
        }
    }

    /// The names by which another file can refer to the target's.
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

/// Whether a receiver is named after the type, or stands with it in one line, as in `c = Cart()` or `c: &Cart`.
fn is_instance(receiver: &str, owner: &str, source: &Source) -> bool {
    let squeezed = receiver.replace('_', "").to_lowercase();
    let has = |line: &str, wanted: &str| words(line).any(|(_, word)| word == wanted);
    squeezed.ends_with(&owner.to_lowercase())
        || source.words.contains(owner)
            && source.code.lines().any(|line| line.contains(owner) && has(line, owner) && has(line, receiver))
}
