//! The last step of loading: diffs and classifies the files that differ, and builds the `Change`.

use std::collections::HashSet;
use std::sync::Arc;

use super::delta::Comparison;
use super::snapshot::{Checkout, Scope};
use super::{Project, Result, compare, git};
use crate::review::{Change, ChangeInfo, ChangeKind, Classifier, Globs, Presentation};

pub struct Loaded {
    pub change: Change,
    /// A message for each file that could not be read.
    pub unread: Vec<String>,
    pub warnings: Vec<String>,
}

pub fn assemble(mut info: ChangeInfo, comparison: Comparison, project: Project, scope: Scope) -> Result<Loaded> {
    let Comparison { old, new, captured, mut deltas, excluded } = comparison;
    let exclude = Globs::new(&scope.exclude)?;
    info.exclude(deltas.extract_if(.., |delta| exclude.matches(&delta.path)).map(|delta| delta.path).chain(excluded));
    let checkout = Checkout::new(project, old, new, captured, scope);
    let side = info.kind.trusted_side();
    let meanwhile = || {
        // List the tree now, in parallel. It caches the listing, or the error, for the classifier.
        let _ = checkout.listing(side);
        is_checked_out(&info, &checkout)
    };
    let (checked_out, compared) = git::both(meanwhile, || compare::files(&checkout, &deltas));
    let (mut files, causes): (Vec<_>, Vec<_>) = compared?.into_iter().unzip();
    let named: HashSet<&String> = checkout.recipe.scope.paths.iter().collect();
    files.iter_mut().for_each(|file| file.named = named.contains(&file.path));
    let listing = Some(&*checkout.listing(side)?.paths);
    let rules = Classifier { side, listing, knows_headers: true }.of_snapshot(&mut files, &checkout);
    let missed = files.iter().zip(causes).filter(|(file, _)| file.presentation() == Presentation::Unreadable);
    let unread = missed.filter_map(|(file, cause)| Some(format!("`{}` was not read: {}", file.path, cause?))).collect();
    info.instructions = rules.documents.into();
    info.checked_out = checked_out?;
    Ok(Loaded { change: Change::new(info, files, Arc::new(checkout)), unread, warnings: rules.warnings })
}

fn is_checked_out(info: &ChangeInfo, checkout: &Checkout) -> Result<bool> {
    Ok(match (&checkout.recipe.new.commit, &info.head.sha, &checkout.git) {
        _ if info.kind == ChangeKind::Patch => false,
        (Some(commit), Some(head), Some(git)) if commit == head && info.kind != ChangeKind::Staged => {
            let is_known = info.kind == ChangeKind::Branch && info.checked_out;
            is_known || git.has_worktree && git.commit("HEAD")?.as_ref() == Some(head)
        }
        _ => true,
    })
}
