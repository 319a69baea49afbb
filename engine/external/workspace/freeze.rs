//! Converts a change to a form that can be stored, and restores it in another process.

use std::mem;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::snapshot::{Checkout, Recipe};
use super::tree::{Captured, Entry};
use super::{Project, Result};
use crate::review::{Change, ChangeInfo, ChangedFile, Pull, Side, Snapshot};
use crate::util::digest::Digest;

/// A change in its stored form. Committed files are not included: they stay in the repository.
#[derive(Debug, Serialize, Deserialize)]
pub struct Frozen {
    #[serde(rename = "about")]
    pub info: ChangeInfo,
    pub files: Vec<Arc<ChangedFile>>,
    /// Set for a part: its files. The other fields then describe the whole change.
    part: Option<Vec<Arc<ChangedFile>>>,
    recipe: Recipe,
    /// The captured files, keyed by a hash of their bytes. A store may take them out to keep each only once.
    pub blobs: Captured,
}

/// A part is frozen with its whole change. For many parts, freeze `Change::whole` once, and use `Change::parts`.
pub fn freeze(change: &Change) -> Result<Frozen> {
    let whole = change.unsplit();
    let (recipe, blobs) = match Checkout::of(&*whole.snapshot) {
        Some(checkout) => (checkout.recipe.clone(), checkout.captured.clone()),
        // The forge still has these files.
        None if whole.info.pull.is_some() => Default::default(),
        None => copy(whole)?,
    };
    let part = change.whole.as_ref().map(|_| change.files.clone());
    Ok(Frozen { info: whole.info.clone(), files: whole.files.clone(), part, recipe, blobs })
}

/// For a change that may have come from a forge, use `forge::thaw`.
pub fn thaw(mut frozen: Frozen) -> Result<Arc<Change>> {
    let recipe = mem::take(&mut frozen.recipe);
    let blobs = mem::take(&mut frozen.blobs);
    let has_commits = recipe.old.commit.is_some() || recipe.new.commit.is_some();
    let git = has_commits.then(|| Project::at(&recipe.root)?.repository().cloned()).transpose()?;
    Ok(frozen.over(Arc::new(Checkout::restore(recipe, blobs, git).with_edits_redone())))
}

impl Frozen {
    /// The request and its files, if the change was read from the forge rather than from a clone.
    pub fn hosted(&self) -> Option<(&Pull, &[Arc<ChangedFile>])> {
        Some((self.info.pull.as_deref().filter(|_| self.recipe.id.is_empty())?, &self.files))
    }

    /// Moves a change from another machine to `dir`. A request whose commits are not here will be read from its forge.
    pub fn move_to(&mut self, dir: &Path) {
        let Project { root, git } = Project::at(dir).unwrap_or_else(|_| Project { root: dir.into(), git: None });
        let is_here = |commit: &String| git.as_ref().is_some_and(|git| git.commit(commit).is_ok_and(|it| it.is_some()));
        let has_commits = self.recipe.old.commit.iter().chain(&self.recipe.new.commit).all(is_here);
        self.recipe.root = root;
        if self.info.pull.is_some() && self.blobs.is_empty() && !has_commits {
            self.recipe = Recipe::default();
        }
    }

    /// Replaces each stored file that was redacted with the working tree's file, if that still has the original bytes.
    pub fn prefer_originals(&mut self) {
        let edited = self.recipe.edits.iter().flatten();
        let edited = edited.filter_map(|edit| Some((edit.path.as_str(), edit.from.as_ref()?.captured_id()?)));
        for (path, id) in self.recipe.new.captured().chain(self.recipe.old.captured()).chain(edited) {
            let path = self.recipe.root.join(path);
            let is_original = |bytes: &[u8]| Digest::of([bytes]) == id;
            if let Some(saved) = self.blobs.get_mut(id).filter(|saved| !is_original(saved) && path.is_file())
                && let Some(original) = std::fs::read(path).ok().filter(|bytes| is_original(bytes))
            {
                *saved = original.into();
            }
        }
    }

    pub fn over(self, snapshot: Arc<dyn Snapshot>) -> Arc<Change> {
        let whole = Arc::new(Change::new(self.info, self.files, snapshot));
        self.part.and_then(|files| whole.parts(vec![files]).pop()).map_or(whole, Arc::new)
    }
}

/// Captures all files of a snapshot that has no repository.
fn copy(change: &Change) -> Result<(Recipe, Captured)> {
    let snapshot = &change.snapshot;
    let mut recipe = Recipe { id: snapshot.id().into(), is_whole: snapshot.is_whole(), ..Recipe::default() };
    let mut captured = Captured::new();
    let paths = snapshot.paths()?;
    for path in paths.iter().map(String::as_str).chain(change.files.iter().map(|file| file.path_on(Side::Old))) {
        for (side, tree) in [(Side::Old, &mut recipe.old), (Side::New, &mut recipe.new)] {
            if let Some(content) = snapshot.read(path, side).map_err(|error| error.cause).transpose() {
                tree.set(path, Some(Entry::capture(ChangedFile::PLAIN, content, &mut captured)));
            }
        }
    }
    Ok((recipe, captured))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::external::workspace::{Identity, Request, between, load};
    use crate::review::{ChangeKind, Revision, render};

    fn run_git(dir: &Path, args: &[&str]) {
        Identity { name: "Test", email: "test@example.test", date: "2020-01-01T00:00Z" }.run(dir, args, "").unwrap();
    }

    #[test]
    fn a_saved_change_comes_back_whole_after_the_working_tree_has_moved_on() {
        let folder = tempfile::tempdir().unwrap();
        let dir = folder.path();
        let write = |path: &str, text: &str| fs::write(dir.join(path), text).unwrap();
        run_git(dir, &["init", "-q", "-b", "main"]);
        for text in ["first\n", "second\n"] {
            write("a.txt", text);
            write("AGENTS.md", "Be brief.\n");
            run_git(dir, &["add", "-A"]);
            run_git(dir, &["commit", "-qm", text]);
        }
        write("a.txt", "edited\n");
        write("x.patch", "--- a/z\n+++ b/z\n@@ -1 +1 @@\n-a\n+b\n--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1 @@\n+new\n");

        let of = |target: &str| load(Request { dir: dir.into(), target: vec![target.into()], ..Request::default() });
        let pull = ChangeInfo {
            base: Revision::named("HEAD^"),
            head: Revision::named("HEAD"),
            ..ChangeInfo::new(ChangeKind::Pull)
        };
        let local = Arc::new(of("local").unwrap().change);
        let cases = [
            (local.parts(vec![local.files[..1].to_vec()]).remove(0), "edited\n"),
            (Arc::unwrap_or_clone(local), "edited\n"),
            (of("workspace").unwrap().change, "edited\n"),
            (of("x.patch").unwrap().change, "new\n"),
            (between(dir, pull, Vec::new()).unwrap().change, "second\n"),
        ];
        write("a.txt", "later\n");

        for (change, text) in cases {
            let saved = serde_json::to_string(&freeze(&change).unwrap()).unwrap();
            let back = thaw(serde_json::from_str(&saved).unwrap()).unwrap();
            assert_eq!((&back.id, &back.info), (&change.id, &change.info));
            assert_eq!(back.snapshot.is_whole(), change.snapshot.is_whole());
            assert_eq!(render::change(&back), render::change(&change));
            assert_eq!(back.snapshot.paths().unwrap(), change.snapshot.paths().unwrap());
            assert_eq!(back.snapshot.read("a.txt", Side::New).unwrap().as_deref(), Some(text.as_bytes()));
            let rules = |change: &Change| change.snapshot.read("AGENTS.md", Side::Old).unwrap();
            assert_eq!(rules(&back), rules(&change));
        }
    }
}
