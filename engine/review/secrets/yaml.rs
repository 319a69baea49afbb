//! Finds the lines that belong to a YAML key or item. It goes by columns, which a diff's margin shifts equally.

/// How many lines are examined. This keeps the work linear.
const MAX_LINES: usize = 64;

/// The text from `column` on, if only a margin precedes it. A comment or an empty line gives an empty string.
pub fn from_column(line: &str, column: usize) -> Option<&str> {
    let is_margin = |c: char| c.is_ascii_digit() || " \t\r+-".contains(c);
    let first = line.find(|c| !is_margin(c));
    if first.is_some_and(|at| line[at..].starts_with("# ")) || first.is_none() && line.len() <= column {
        return Some("");
    }
    first.is_none_or(|at| at >= column).then(|| line[column..].trim_end())
}

fn starts_item(line: &str, column: usize) -> bool {
    line.get(..column).is_some_and(|margin| margin.ends_with("- "))
}

fn key(line: &str, column: usize) -> Option<&str> {
    line.get(column..)?.split(':').next()
}

fn lines_below(after: &str) -> impl Iterator<Item = &str> {
    after.split('\n').skip(1).take(MAX_LINES)
}

/// The lines of the value below a key, without their indentation. `after` starts on the key's line.
pub fn block(after: &str, column: usize) -> impl Iterator<Item = &str> {
    let lines = lines_below(after).map_while(move |line| from_column(line, column)).filter(|line| !line.is_empty());
    lines.take_while(|line| line.starts_with([' ', '\t']) || line.starts_with("- ")).map(str::trim_start)
}

/// The item after the one that `after` starts in. If a diff replaces that item, both versions.
pub fn next_items(after: &str, column: usize) -> Vec<&str> {
    let lines = lines_below(after).filter(|line| from_column(line, column) != Some(""));
    let items: Vec<_> =
        lines.take_while(|line| starts_item(line, column) && from_column(line, column).is_some()).collect();
    let has_sign = |line: &str, sign: char| line[..column - "- ".len()].contains(sign);
    let is_replaced = items.first().is_some_and(|line| has_sign(line, '-'));
    let new = items.iter().find(|line| is_replaced && has_sign(line, '+'));
    items.first().into_iter().chain(new).filter_map(|line| from_column(line, column)).collect()
}

/// The other entries of a key's mapping. `above` ends on the key's line, and `after` starts on it.
pub fn siblings<'t>(above: &'t str, after: &'t str, column: usize) -> Vec<&'t str> {
    let mut upwards = above.rsplit('\n');
    let mut last = upwards.next().unwrap_or_default();
    let mut found = Vec::new();
    for line in upwards.take(MAX_LINES) {
        // A diff may show the item's first line twice.
        let is_again = starts_item(line, column) && key(line, column) == key(last, column);
        let Some(entry) = from_column(line, column).filter(|_| is_again || !starts_item(last, column)) else { break };
        found.push(entry);
        last = line;
    }
    let below = lines_below(after).take_while(|line| !starts_item(line, column));
    found.extend(below.map_while(|line| from_column(line, column)));
    found
}

/// Strips the anchor and the tag from a value, as in `&name !!str value`.
pub fn without_properties(mut value: &str) -> &str {
    while value.starts_with(['&', '!'])
        && let Some((property, rest)) = value.split_once(|c: char| !c.is_ascii_alphanumeric() && !"&!_-".contains(c))
        && value[property.len()..].starts_with(' ')
        && property.strip_prefix("!!").or(property.strip_prefix('&')).is_some_and(is_anchor)
    {
        value = rest.trim_start_matches(' ');
    }
    value
}

/// The `&mut` of Rust's `&mut T` is not a YAML anchor.
fn is_anchor(name: &str) -> bool {
    !["", "mut", "dyn", "impl"].contains(&name) && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

/// Whether this starts a block scalar, as `|` and `>-` do, with at most a comment after it.
pub fn opens_text(rest_of_line: &str) -> bool {
    let after = rest_of_line.strip_prefix(['|', '>']);
    let after = after.map(|it| it.trim_start_matches(|c: char| "+- \t".contains(c) || c.is_ascii_digit()));
    after.is_some_and(|it| it.is_empty() || it.starts_with('#'))
}
