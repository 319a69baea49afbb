//! Resolves the inexact paths that models write.

use std::sync::Arc;

use crate::review::{Change, ChangedFile, Side};

/// The files of a change that `written` may mean, by their new paths or their old ones.
pub fn named_in_change<'a>(written: &str, change: &'a Change) -> Vec<&'a Arc<ChangedFile>> {
    if let Some(file) = change.file(written) {
        return vec![file];
    }
    let names = change.files.iter().flat_map(|file| [Side::New, Side::Old].map(|side| file.path_on(side)));
    files_named(written, names).into_iter().filter_map(|name| change.file(name)).collect()
}

/// The paths of a snapshot that `written` may mean.
pub fn named_in_tree<'a>(written: &str, sorted: &'a [String]) -> Vec<&'a str> {
    match sorted.binary_search_by(|path| path.as_str().cmp(written)) {
        Ok(at) => vec![&sorted[at]],
        Err(_) => files_named(written, sorted.iter().map(String::as_str)),
    }
}

/// The paths in `known` that `written` may mean. It tries the path as written, then without `./`, `a/` or `:12`, and
/// then as a suffix.
fn files_named<'a>(written: &str, known: impl Iterator<Item = &'a str> + Clone) -> Vec<&'a str> {
    let tidy = written.trim().trim_matches(['`', '"']).replace('\\', "/");
    let tidy = tidy.split('/').filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/");
    let is_line = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    let tidy = tidy.rsplit_once(':').filter(|(_, line)| is_line(line)).map_or(&*tidy, |(path, _)| path);
    let unprefixed = tidy.strip_prefix("a/").or(tidy.strip_prefix("b/")).unwrap_or(tidy);

    let exact = [written, tidy, unprefixed].into_iter().find_map(|path| known.clone().find(|known| *known == path));
    if let Some(path) = exact {
        return vec![path];
    }
    let mut endings: Vec<_> =
        known.filter(|known| known.strip_suffix(tidy).is_some_and(|folder| folder.ends_with('/'))).collect();
    endings.dedup();
    endings
}
