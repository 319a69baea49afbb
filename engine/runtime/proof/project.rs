//! The files of the project under test, and its versions.

use std::collections::{BTreeMap, BTreeSet};
use std::iter;
use std::sync::Arc;

use super::paths::{is_separate_test, stem};
use crate::external::workspace::copy::Edits;
use crate::review::{Change, Side, SnapshotError, encoding};
use crate::util::pattern::Pattern;

static DEPENDENCIES: Pattern = Pattern::new(
    r"(?x) (^|/) (package(-lock)?\.json | yarn\.lock | pnpm-lock\.yaml | requirements.*\.(txt|in) | pyproject\.toml
    | setup\.(py|cfg) | (uv|poetry)\.lock | (Pip|Gem)file(\.lock)? | composer\.(json|lock)) $",
);

pub struct Version {
    pub side: Side,
    pub edits: Edits,
}

pub struct Project {
    /// The files of either side.
    pub paths: BTreeSet<String>,
    /// The names that an import can refer to: every folder, and every file without its extension.
    pub modules: BTreeSet<String>,
    pub changed: BTreeMap<String, Changed>,
}

pub struct Changed {
    pub old: Option<Arc<[u8]>>,
    pub new: Option<Arc<[u8]>>,
}

impl Project {
    pub fn of(change: &Change) -> Result<Self, SnapshotError> {
        let named = change.files.iter().flat_map(|file| iter::once(&file.path).chain(&file.old_path));
        let mut changed = BTreeMap::new();
        for path in named.chain(change.info.omitted.iter().map(|omitted| &omitted.path)) {
            let read = |side| change.snapshot.read(path, side).ok().flatten();
            changed.insert(path.clone(), Changed { old: read(Side::Old), new: read(Side::New) });
        }
        let paths: BTreeSet<_> = change.snapshot.paths()?.iter().chain(changed.keys()).cloned().collect();
        let modules = paths.iter().flat_map(|path| path.split('/')).map(|name| stem(name).to_owned()).collect();
        Ok(Self { paths, modules, changed })
    }

    /// The base, with the change's tests. Otherwise an edited test would look like a difference in the code.
    pub fn base(&self) -> Version {
        let tests = self.changed.iter().filter(|(path, _)| is_separate_test(path));
        let edits = tests.map(|(path, file)| (path.clone(), file.new.as_deref().map(<[u8]>::to_vec))).collect();
        Version { side: Side::Old, edits }
    }

    /// Whether the change edits Go or Rust tests, which are compiled with the code and so cannot be added to the base.
    pub fn edits_compiled_tests(&self) -> bool {
        let has_tests = |file: &Changed| file.new.as_ref().is_some_and(|it| encoding::decode(it).contains("test]"));
        self.changed.iter().any(|(path, file)| path.ends_with("_test.go") || path.ends_with(".rs") && has_tests(file))
    }

    /// Whether the change edits dependencies. Both versions get the installed packages, which may then be the wrong
    /// ones.
    pub fn edits_dependencies(&self) -> bool {
        self.changed.keys().any(|path| DEPENDENCIES.is_match(path))
    }

    pub fn has_folder(&self, folder: &str) -> bool {
        let start = format!("{folder}/");
        self.paths.range(start.clone()..).next().is_some_and(|path| path.starts_with(&start))
    }
}
