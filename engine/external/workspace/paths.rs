//! Lists whole files as a change, as if each of them were added.

use std::collections::HashSet;
use std::fs;

use super::delta::{Comparison, Delta};
use super::disk::path_and_parents;
use super::snapshot::Scope;
use super::tree::{Entry, Tree};
use super::{Project, Result, disk, failed, limits, worktree};
use crate::review::{ChangedFile, Globs};

pub fn compare(project: &Project, scope: &Scope) -> Result<Comparison> {
    let exclude = Globs::new(&scope.exclude)?;
    let git = project.git.as_ref().map(|_| project.working_repository()).transpose()?;
    let mut files = match git {
        Some(git) => worktree::working_tree(git, git.commit("HEAD")?.as_deref(), &exclude)?,
        None => Comparison::default(),
    };

    // Read from disk what git does not know: everything outside a repository, and ignored paths that the target names.
    let known: HashSet<&str> = files.new.listing(git)?.paths.iter().flat_map(|path| path_and_parents(path)).collect();
    let unknown: Vec<&String> = scope.paths.iter().filter(|path| !known.contains(path.as_str())).collect();
    add_from_disk(&mut files, project, &unknown, &exclude)?;

    let named: HashSet<&str> = scope.paths.iter().map(String::as_str).collect();
    let is_named = |path: &String| path_and_parents(path).any(|parent| named.contains(parent));
    files.excluded.retain(is_named);
    let listing = files.new.listing(git)?;
    let deltas = (listing.paths.iter().zip(&listing.entries))
        .filter(|(path, _)| is_named(path))
        .map(|(path, entry)| Delta { path: path.clone(), old_path: None, old: None, new: Some(entry.clone()) })
        .collect();
    Ok(Comparison { old: Tree::default(), deltas, ..files })
}

fn add_from_disk(files: &mut Comparison, project: &Project, paths: &[&String], exclude: &Globs) -> Result<()> {
    let mut listed = Vec::new();
    let mut bytes = 0;
    let starts = paths.iter().filter_map(|path| project.locate(&project.root, path).ok().flatten());
    for found in starts.flat_map(|path| disk::walk(&project.root.join(path), false)) {
        // Regular files are read later, once the total is known to be within the limits.
        let (place, mode, content) = match found {
            Ok(found) if found.path_is_symlink() => {
                let target = fs::read_link(found.path()).map(|target| target.into_os_string().into_encoded_bytes());
                (found.into_path(), ChangedFile::LINK, Some(target.map_err(|error| error.to_string())))
            }
            Ok(found) if found.file_type().is_some_and(|kind| kind.is_file()) => {
                let Some(path) = project.name(found.path()) else { continue };
                if exclude.matches(&path) {
                    files.excluded.push(path);
                    continue;
                }
                bytes += found.metadata().ok().and_then(|it| limits::check_file(it.len()).ok()).unwrap_or(0);
                (found.into_path(), ChangedFile::PLAIN, None)
            }
            Ok(_) => continue,
            Err(ignore::Error::WithPath { path, err }) => (path, ChangedFile::PLAIN, Some(Err(err.to_string()))),
            Err(error) if error.is_io() => {
                return Err(failed(format!("cannot list the files: {error}")));
            }
            Err(_) => continue,
        };
        listed.extend(project.name(&place).map(|path| (path, place, mode, content)));
        limits::check_bytes(bytes)?;
        limits::check_files(listed.len())?;
    }
    for (path, place, mode, content) in listed {
        let content = content.unwrap_or_else(|| disk::read_file(&place).map_err(|error| error.to_string()));
        files.new.set(path, Some(Entry::capture(mode, content.map(Into::into), &mut files.captured)));
    }
    Ok(())
}
