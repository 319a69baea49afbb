//! Follows the paths that filters take as arguments, such as `'said.findings'` and `'by.0'`.

use minijinja::Value;

use crate::language::expr::value;

pub fn is_index(name: &str) -> bool {
    name.parse::<usize>().is_ok()
}

/// The value at `path` in `item`, or `none` if there is nothing.
pub fn at(item: &Value, path: &str) -> Value {
    path.split('.').fold(item.clone(), |owner, name| match name.parse() {
        Ok(index) => owner.get_item_by_index(index).ok().filter(|item| !item.is_undefined()).into(),
        Err(_) => value::field(&owner, name),
    })
}

/// Adds every value at `path` in `item` to `found`, flattening lists and skipping `none`.
pub fn gather(item: &Value, path: &[&str], found: &mut Vec<Value>) {
    match path {
        _ if value::is_absent(item) => {}
        [name, rest @ ..] if is_index(name) || !value::is_list(item) => gather(&at(item, name), rest, found),
        _ if value::is_list(item) => value::iter(item).for_each(|item| gather(&item, path, found)),
        _ => found.push(item.clone()),
    }
}
