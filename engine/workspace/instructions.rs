//! The files in which a project tells reviewers its rules.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Result;
use super::snapshot::Checkout;
use crate::review::{ChangedFile, Document, Side, Snapshot, text};

/// These hold for the folder that they are in, and all below it.
const IN_ANY_FOLDER: [&str; 4] = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "REVIEW.md"];
const AT_THE_ROOT: [&str; 2] = [".cursorrules", ".github/copilot-instructions.md"];

/// Where those may be that hold for these files, outermost first.
pub fn paths(files: &[ChangedFile]) -> Vec<String> {
    let above = files.iter().flat_map(|file| file.path.match_indices('/').map(|(at, _)| &file.path[..=at]));
    let folders: BTreeSet<&str> = above.chain([""]).collect();
    let nested = folders.iter().flat_map(|folder| IN_ANY_FOLDER.map(|name| format!("{folder}{name}")));
    AT_THE_ROOT.map(String::from).into_iter().chain(nested).collect()
}

pub fn read(checkout: &Checkout, side: Side, files: &[ChangedFile]) -> Result<Arc<[Document]>> {
    let mut documents = Vec::new();
    for path in paths(files) {
        let entry = checkout.tree(side).get(checkout.git.as_ref(), &path)?;
        // One such file is often a link to another.
        if entry.is_some_and(|entry| entry.mode != ChangedFile::LINK)
            && let Ok(Some(bytes)) = checkout.read(&path, side)
            && let Some(text) = text::decode(&bytes)
        {
            documents.push(Document { path, text: text.into_owned() });
        }
    }
    Ok(documents.into())
}
