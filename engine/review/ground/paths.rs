//! Paths as models write them.

/// The paths among `known` that `written` may mean: itself, else itself without `./`, `a/` or `:12`, else every path
/// that ends in it.
pub fn files_named<'a>(written: &str, known: impl Iterator<Item = &'a str> + Clone) -> Vec<&'a str> {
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
