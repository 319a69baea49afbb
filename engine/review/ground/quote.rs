//! Normalizes a quote, which a model may have copied with line numbers and diff markers.

use crate::util::pattern::Pattern;

/// A quote with fewer characters identifies no place.
const MIN_LENGTH: usize = 3;
/// A quote with fewer characters must be a whole line, or unique.
const MIN_FRAGMENT_LENGTH: usize = 8;

/// What may precede a line's text: moot's own margin, a line number, or a diff marker with an optional number.
static MARGINS: [Pattern; 3] = [
    Pattern::new(r"^ *[0-9]+ (?:([+-])| |$)(?: |$)"),
    Pattern::new(r"^ *L?[0-9]+(?: *[:|]|[ \t]|$)"),
    Pattern::new(r"^ *(?:L?[0-9]+ *[:|]?[ \t]*)?([+-])?"),
];

/// The starts of diff and Markdown lines that are not part of any file.
const FRAME_LINES: [&str; 6] = ["```", "@@", "\\ ", "=== ", "+++ ", "--- "];

pub struct Variant {
    pub squeezed: String,
    /// A margin was removed, so the text must match at the start of a line.
    pub starts_line: bool,
    /// All of the quote's diff markers were `-`.
    pub is_removed: bool,
}

impl Variant {
    pub fn exact(text: &str) -> Self {
        Self { squeezed: squeeze(text), starts_line: false, is_removed: false }
    }

    pub fn is_short(&self) -> bool {
        self.squeezed.chars().nth(MIN_FRAGMENT_LENGTH - 1).is_none()
    }

    fn without(margin: &Pattern, lines: &[&str]) -> Self {
        let markers = lines.iter().filter_map(|line| Some(margin.captures(line)?.get(1)?.as_str()));
        let is_removed = markers.reduce(|all, one| if all == one { all } else { "" }) == Some("-");
        let bare: Vec<_> = lines.iter().map(|line| margin.replace(line, "")).collect();
        let starts_line = lines.first().zip(bare.first()).is_some_and(|(line, bare)| line.trim() != bare.trim());
        Self { squeezed: squeeze(&bare.join("\n")), starts_line, is_removed }
    }
}

/// The ways to interpret a quote, the most literal first. Empty for a trivial quote.
pub fn variants(quote: &str) -> Vec<Variant> {
    let is_text = |line: &&str| !line.trim().is_empty() && !FRAME_LINES.iter().any(|start| line.starts_with(start));
    let framed = quote.lines().filter(is_text).collect::<Vec<_>>().join("\n");
    let unwrapped = unwrapped(&framed);
    let lines: Vec<_> = unwrapped.lines().collect();

    let literal = [quote, unwrapped].map(Variant::exact);
    let mut variants: Vec<Variant> = Vec::new();
    for variant in literal.into_iter().chain(MARGINS.iter().map(|margin| Variant::without(margin, &lines))) {
        if !is_trivial(&variant.squeezed) && variants.iter().all(|known| known.squeezed != variant.squeezed) {
            variants.push(variant);
        }
    }
    variants
}

/// Strips the backticks, quotation marks or ellipses around a quote.
fn unwrapped(quote: &str) -> &str {
    let mut quote = quote.trim();
    quote = ['`', '"'].iter().find_map(|&mark| quote.strip_prefix(mark)?.strip_suffix(mark)).unwrap_or(quote);
    for ellipsis in ["...", "…"] {
        quote = quote.strip_prefix(ellipsis).unwrap_or(quote);
        quote = quote.strip_suffix(ellipsis).unwrap_or(quote);
    }
    quote
}

/// Strips the margins from evidence that is itself a diff or has numbered lines.
pub fn without_margins(text: &str) -> String {
    let [.., any] = &MARGINS;
    text.lines().map(|line| any.replace(line, "")).collect::<Vec<_>>().join("\n")
}

/// Whether the text could be anywhere, as `'` or `});` could.
pub fn is_trivial(text: &str) -> bool {
    !text.contains(char::is_alphanumeric) || squeezed_chars(text).nth(MIN_LENGTH - 1).is_none()
}

/// Removes whitespace, except for one space wherever two words would run together.
pub fn squeeze(text: &str) -> String {
    squeezed_chars(text).map(|(_, character)| character).collect()
}

/// The characters that `squeeze` keeps, each with its offset in `text`.
pub fn squeezed_chars(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut word_end = None;
    text.char_indices().filter(|(_, character)| !character.is_whitespace()).flat_map(move |(offset, character)| {
        let space = word_end.filter(|&end| end < offset && is_word(character)).map(|end| (end, ' '));
        word_end = is_word(character).then_some(offset + 1);
        space.into_iter().chain([(offset, character)])
    })
}

/// Only ASCII counts, because not all other scripts put spaces between words.
pub fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}
