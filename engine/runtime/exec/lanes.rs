//! Applies the `paths=` of lanes to an agent's change and prompt.

use std::sync::Arc;

use crate::language::expr::Member;
use crate::review::{Change, Globs};

/// Removes the lanes that match no file, and returns the change without the files that no lane matches.
pub fn narrow(change: &Arc<Change>, lanes: &mut Vec<Arc<Member>>) -> Arc<Change> {
    let mut is_covered = vec![false; change.files.len()];
    lanes.retain(|lane| {
        let globs = Globs::new(&lane.paths).ok().filter(|_| !lane.paths.is_empty());
        let mut has_file = globs.is_none();
        for (file, is_covered) in change.files.iter().zip(&mut is_covered) {
            let mut paths = [&file.path].into_iter().chain(&file.old_path);
            if globs.as_ref().is_none_or(|globs| paths.any(|path| globs.matches(path))) {
                *is_covered = true;
                has_file = true;
            }
        }
        has_file
    });
    if lanes.is_empty() || is_covered.iter().all(|is_covered| *is_covered) {
        return change.clone();
    }
    let files = change.files.iter().zip(is_covered).filter(|(_, is_covered)| *is_covered).map(|(file, _)| file.clone());
    Arc::new(change.only(files.collect()))
}

/// The instruction that describes a lane to a model.
pub fn instructions_for(lane: &Member, prompts: &[String]) -> String {
    let only = if lane.paths.is_empty() { String::new() } else { format!(" (only in {})", lane.paths.join(", ")) };
    format!("Lane `{}`{only}: {}", lane.name, prompts.join("\n"))
}
