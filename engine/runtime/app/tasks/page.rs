//! Splits long text into pages, since assistants cut a tool's output short, often at 30,000 characters.

use crate::runtime::app::Error;

const PAGE_BYTES: usize = 24_000;

/// The page `number` of a text, counted from 1. `how_to_get` words the instruction for requesting another page.
pub fn paginate(whole: &str, number: usize, how_to_get: impl Fn(usize) -> String) -> Result<String, Error> {
    let pages = split(whole);
    let count = pages.len();
    let missing = move || Error::usage(format!("there is no page {number}"), format!("the last is page {count}"));
    // The turn has already been counted, so a wrong page number must not turn its short result into an error.
    let number = if count == 1 { 1 } else { number };
    let text = *number.checked_sub(1).and_then(|index| pages.get(index)).ok_or_else(missing)?;
    let text = text.strip_suffix('\n').unwrap_or(text);
    let place = format!("page {number} of {count}");
    Ok(match number {
        _ if count == 1 => text.into(),
        _ if number == count => format!("[moot: {place}, continued]\n{text}"),
        _ => {
            let start = if number == 1 { "; read them all" } else { ", continued" };
            format!("[moot: {place}{start}]\n{text}\n[moot: end of {place}. Read on: {}]", how_to_get(number + 1))
        }
    })
}

/// Splits at line ends where possible.
fn split(mut rest: &str) -> Vec<&str> {
    let mut pages = Vec::new();
    while rest.len() > PAGE_BYTES {
        let limit = rest.floor_char_boundary(PAGE_BYTES);
        let (page, later) = rest.split_at(rest[..limit].rfind('\n').map_or(limit, |end| end + 1));
        pages.push(page);
        rest = later;
    }
    pages.push(rest);
    pages
}
