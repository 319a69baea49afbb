//! Takes apart paths that are relative to the repository's root and separated by `/`.

/// Stems of files that other code imports by their folder's name.
pub const INDEX_FILES: [&str; 5] = ["__init__", "index", "lib", "main", "mod"];

/// The folders that contain a path, outermost first. The root is empty, and the others end in a slash.
pub fn folders_of(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    [""].into_iter().chain(path.match_indices('/').map(|(at, _)| &path[..=at]))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}
