//! Finds the workflows that may use a template, without compiling the whole workspace.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::documents::{Documents, is_workflow};
use crate::language::compiler::Files;

/// The workflows whose text contains the template's file name, directly or through other templates.
pub fn likely_users(template: &str, folders: &[PathBuf], documents: &Documents) -> BTreeSet<String> {
    let walk = |folder| {
        ignore::WalkBuilder::new(folder).hidden(false).filter_entry(|entry| entry.file_name() != ".git").build()
    };
    let names = folders.iter().flat_map(walk).flatten().filter_map(|entry| Some(entry.path().to_str()?.to_owned()));
    let is_wanted = |name: &String| is_workflow(name) || Path::new(name).extension() == Path::new(template).extension();
    let sources = names.filter(is_wanted).filter_map(|name| documents.read(&name).ok());
    let mut unreached: Vec<_> = sources.filter(|it| is_workflow(&it.name) || it.text.contains("{%")).collect();
    let mut users = BTreeSet::new();
    let mut wanted = vec![template.to_owned()];
    while let Some(name) = wanted.pop() {
        let file_name = name.rsplit(['/', '\\']).next().unwrap_or(&name);
        for source in unreached.extract_if(.., |source| source.text.contains(file_name)) {
            if is_workflow(&source.name) {
                users.insert(source.name.to_string());
            } else {
                wanted.push(source.name.to_string());
            }
        }
    }
    users
}
