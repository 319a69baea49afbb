//! Long text in pages, since assistants cut a tool's output short, often at 30,000 characters.

use crate::runtime::app::Error;

const PAGE_BYTES: usize = 24_000;

pub struct Page<'t> {
    text: &'t str,
    /// From 1.
    number: usize,
    count: usize,
}

impl<'t> Page<'t> {
    pub fn of(whole: &'t str, number: usize) -> Result<Self, Error> {
        let pages = split(whole);
        let count = pages.len();
        let missing = move || Error::usage(format!("there is no page {number}"), format!("the last is page {count}"));
        // A turn has counted by now, so its short result must not turn into an error.
        let number = if count == 1 { 1 } else { number };
        let text = number.checked_sub(1).and_then(|index| pages.get(index)).ok_or_else(missing)?;
        Ok(Self { text, number, count })
    }

    /// `how_to_get` says how to ask for the page of a number.
    pub fn render(&self, how_to_get: impl Fn(usize) -> String) -> String {
        let Self { text, number, count } = *self;
        let text = text.strip_suffix('\n').unwrap_or(text);
        let place = format!("page {number} of {count}");
        match number {
            _ if count == 1 => text.into(),
            _ if number == count => format!("[moot: {place}, continued]\n{text}"),
            _ => {
                let start = if number == 1 { "; read them all" } else { ", continued" };
                format!("[moot: {place}{start}]\n{text}\n[moot: end of {place}. Read on: {}]", how_to_get(number + 1))
            }
        }
    }
}

/// At line ends, where there are any.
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
