//! The ways to read a quote that may have been copied with its margins.

use std::sync::LazyLock;

use regex::Regex;

/// With fewer characters, a quote names no place at all.
const SHORTEST: usize = 3;
/// With fewer, it must be a whole line or one of a kind.
const SHORTEST_FRAGMENT: usize = 8;

/// What may stand before a line's text: moot's own margin, a line number, and a diff marker with or without one.
static MARGINS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [r"^ *[0-9]+ (?:([+-])| |$)(?: |$)", r"^ *L?[0-9]+(?: *[:|]|[ \t]|$)", r"^ *(?:L?[0-9]+ *[:|]?[ \t]*)?([+-])?"]
        .map(|pattern| Regex::new(pattern).expect("a built-in pattern is valid"))
});

/// Lines of a diff or of Markdown that are no part of a file.
const FRAME_LINES: [&str; 6] = ["```", "@@", "\\ ", "=== ", "+++ ", "--- "];

pub struct Reading {
    pub squeezed: String,
    /// A margin was taken off, so the rest is where a line starts.
    pub starts_line: bool,
    /// Its only diff markers were `-`.
    pub is_removed: bool,
}

impl Reading {
    pub fn exact(text: &str) -> Self {
        Self { squeezed: squeeze(text), starts_line: false, is_removed: false }
    }

    pub fn is_short(&self) -> bool {
        self.squeezed.chars().nth(SHORTEST_FRAGMENT - 1).is_none()
    }

    fn without(margin: &Regex, lines: &[&str]) -> Self {
        let markers = lines.iter().filter_map(|line| Some(margin.captures(line)?.get(1)?.as_str()));
        let is_removed = markers.reduce(|all, one| if all == one { all } else { "" }) == Some("-");
        let bare: Vec<_> = lines.iter().map(|line| margin.replace(line, "")).collect();
        let starts_line = lines.first().zip(bare.first()).is_some_and(|(line, bare)| line.trim() != bare.trim());
        Self { squeezed: squeeze(&bare.join("\n")), starts_line, is_removed }
    }
}

/// The most literal first. There are none for a scrap.
pub fn readings(quote: &str) -> Vec<Reading> {
    let is_text = |line: &&str| !line.trim().is_empty() && !FRAME_LINES.iter().any(|start| line.starts_with(start));
    let framed = quote.lines().filter(is_text).collect::<Vec<_>>().join("\n");
    let unwrapped = unwrapped(&framed);
    let lines: Vec<_> = unwrapped.lines().collect();

    let literal = [quote, unwrapped].map(Reading::exact);
    let mut readings: Vec<Reading> = Vec::new();
    for reading in literal.into_iter().chain(MARGINS.iter().map(|margin| Reading::without(margin, &lines))) {
        if !is_scrap(&reading.squeezed) && readings.iter().all(|known| known.squeezed != reading.squeezed) {
            readings.push(reading);
        }
    }
    readings
}

/// Without the backticks, quotation marks or ellipses around it.
fn unwrapped(quote: &str) -> &str {
    let mut quote = quote.trim();
    quote = ['`', '"'].iter().find_map(|&mark| quote.strip_prefix(mark)?.strip_suffix(mark)).unwrap_or(quote);
    for ellipsis in ["...", "…"] {
        quote = quote.strip_prefix(ellipsis).unwrap_or(quote);
        quote = quote.strip_suffix(ellipsis).unwrap_or(quote);
    }
    quote
}

/// For evidence that holds a diff or numbered lines of its own.
pub fn without_margins(text: &str) -> String {
    let [.., any] = &*MARGINS;
    text.lines().map(|line| any.replace(line, "")).collect::<Vec<_>>().join("\n")
}

/// Whether this could stand anywhere, as `'` or `});` could.
pub fn is_scrap(text: &str) -> bool {
    !text.contains(char::is_alphanumeric) || kept(text).nth(SHORTEST - 1).is_none()
}

/// Without whitespace, but for one space wherever two words would run together.
pub fn squeeze(text: &str) -> String {
    kept(text).map(|(_, letter)| letter).collect()
}

/// What `squeeze` keeps, with its offset in `text`.
pub fn kept(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut word_end = None;
    text.char_indices().filter(|(_, letter)| !letter.is_whitespace()).flat_map(move |(offset, letter)| {
        let space = word_end.filter(|&end| end < offset && is_word(letter)).map(|end| (end, ' '));
        word_end = is_word(letter).then_some(offset + 1);
        space.into_iter().chain([(offset, letter)])
    })
}

/// Only ASCII counts: other scripts do not all set their words apart.
pub fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}
