//! A project's instruction files for coding assistants, and which of them apply to a path.

mod find;
mod front_matter;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::find::{Found, find};
use super::{Globs, folders_of};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    pub path: String,
    pub text: String,
    /// Links and imports may give a document several scopes. With none, it applies everywhere.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<Scope>,
}

/// The files that a document applies to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    /// Empty for the root. Otherwise it ends in a slash.
    pub folder: String,
    /// Relative to `folder`. If empty, all files in the folder match.
    pub globs: Vec<String>,
}

#[derive(Debug)]
pub struct Rules {
    /// Outermost first.
    documents: Arc<[Document]>,
    /// For each folder, the indexes of the documents that may apply there, with their globs.
    by_folder: HashMap<String, Vec<(usize, Option<Globs>)>>,
}

impl Rules {
    pub fn new(documents: Arc<[Document]>) -> Self {
        let mut by_folder = HashMap::<String, Vec<_>>::new();
        let everywhere = Scope::default();
        for (index, document) in documents.iter().enumerate() {
            for scope in document.scopes.iter().chain(document.scopes.is_empty().then_some(&everywhere)) {
                // If the globs are invalid, apply the rule anyway: an extra rule is better than a missing one.
                let globs = (!scope.globs.is_empty()).then(|| Globs::new(&scope.globs).ok()).flatten();
                by_folder.entry(scope.folder.clone()).or_default().push((index, globs));
            }
        }
        Self { documents, by_folder }
    }

    /// The documents that apply to any of these paths, or to the whole repository.
    pub fn of<'p>(&self, paths: impl IntoIterator<Item = &'p str>) -> Vec<&Document> {
        let at_the_root = self.by_folder.get("").into_iter().flatten().filter(|(_, globs)| globs.is_none());
        let mut indexes: BTreeSet<usize> = at_the_root.map(|(index, _)| *index).collect();
        for (path, folder) in paths.into_iter().flat_map(|path| folders_of(path).map(move |folder| (path, folder))) {
            for (index, globs) in self.by_folder.get(folder).into_iter().flatten() {
                if !indexes.contains(index) && globs.as_ref().is_none_or(|it| it.matches(&path[folder.len()..])) {
                    indexes.insert(*index);
                }
            }
        }
        indexes.into_iter().map(|index| &self.documents[index]).collect()
    }
}
