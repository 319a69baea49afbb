//! Escapes Markdown so that it has no side effects on a forge: it runs no quick action, notifies nobody, loads no image
//! and hides nothing. Code is displayed unchanged.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Tag};
use regex::Captures;

use super::markdown::{code_block, parse};
use super::tags::escape_unpaired_tags;
use crate::review::markdown::{accidental_marks, escaped_at};
use crate::review::text::is_active;
use crate::util::pattern::Pattern;

/// Escaping a tag can change which later text is code, so escaping is repeated until the text stops changing.
const MAX_PASSES: usize = 6;
const ZERO_WIDTH_SPACE: char = '\u{200b}';

static ACTIVE: Pattern = Pattern::new(
    r"(?xi)
      (?<kept> </?(?:details|summary|sub|sup|br|kbd)\ ?/?> | <https?://[^\s<>@`]*> | @\x20 )
    | (?<tag> \\?< ) [a-z/!?]
    | (?<image> !\[ )
    | (?<entity> & ) (?: \#0*64(?-u:\b) | \#0*64[a-z_] | \#x0*40 | commat; )
    | (?<mention> (?-u:\B)@ | _@ ) \x{200b}?",
);
/// Matches an `@` in a link's path, as in npm's scopes, where a zero-width space would break the link.
static IN_LINK: Pattern = Pattern::new(r"https?://[^\s<>()\[\]]*/@");
static COMMAND: Pattern = Pattern::new(r"(?m)^( {0,3})(/[A-Za-z])");

pub fn escape(text: &str) -> String {
    until_stable(text, |text| escape_accidental_marks(&escape_unpaired_tags(&escape_once(text))))
}

/// Escapes one part of a text that was already escaped. Tags are not paired, since a partner may be in another part.
pub(super) fn escape_part(text: &str) -> String {
    until_stable(text, escape_once)
}

/// Escapes accidental emphasis, as in `__init__.py`, except in a bare link, where a forge would keep the backslash.
fn escape_accidental_marks(text: &str) -> String {
    let is_in_link = |at: usize| text[..at].rsplit(char::is_whitespace).next().is_some_and(|word| word.contains("://"));
    let mut marks = accidental_marks(text);
    marks.retain(|at| !is_in_link(*at));
    escaped_at(text, &marks)
}

fn until_stable(text: &str, next: impl Fn(&str) -> String) -> String {
    let mut text: String = text.chars().filter(|&c| !is_active(c)).collect();
    text = text.trim_end().trim_start_matches('\n').into();
    for _ in 0..MAX_PASSES {
        let escaped = next(&text);
        if escaped == text {
            return text;
        }
        text = escaped;
    }
    // Show a text that never stabilises as a code block.
    escape_once(&code_block("text", &text))
}

/// Escapes a title, which is one line of plain text in which only mentions have an effect.
pub fn escape_title(title: &str) -> String {
    let word = |word: &str| match word.split_once('@') {
        Some((before, _)) if !before.ends_with(|c: char| c.is_ascii_alphanumeric()) => {
            word.replace('@', &format!("@{ZERO_WIDTH_SPACE}"))
        }
        _ => word.into(),
    };
    title.split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

/// The backticks or tildes that a fenced block starts with.
fn fence(block: &str) -> &str {
    let mark = if block.starts_with('~') { '~' } else { '`' };
    &block[..block.len() - block.trim_start_matches(mark).len()]
}

fn escape_once(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut done = 0;
    let mut depth = 0;
    for (event, range) in parse(text) {
        let code = match &event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) if depth == 0 => Some(fenced(text, range.clone())),
            Event::Start(Tag::CodeBlock(_)) => Some(text[range.clone()].into()),
            // Indent a line that starts with a slash. Inside a code span, that space is not displayed.
            Event::Code(_) => Some(text[range.clone()].replace("\n/", "\n /")),
            _ => None,
        };
        depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        if let Some(code) = code.filter(|_| range.start >= done) {
            escaped += &prose(text, done..range.start);
            escaped += &code;
            done = range.end;
        }
    }
    escaped + &prose(text, done..text.len())
}

fn prose(text: &str, range: Range<usize>) -> String {
    let is_line_start = range.start == 0 || text[..range.start].ends_with('\n');
    let prose = IN_LINK.replace_all(&text[range], |link: &Captures| link[0].replace("/@", "/%40"));
    let prose = COMMAND.replace_all(&prose, |command: &Captures| {
        let is_mid_line = command.get_match().start() == 0 && !is_line_start;
        [&command[1], if is_mid_line { "" } else { "\\" }, &command[2]].concat()
    });
    let inert = ACTIVE.replace_all(&prose, |found: &Captures| {
        let all = &found[0];
        match ["tag", "image", "entity", "mention"].into_iter().find_map(|name| Some((name, found.name(name)?))) {
            Some(("tag", sign)) => format!("&lt;{}", &all[sign.len()..]),
            Some(("image", _)) => "!\\[".into(),
            Some(("entity", _)) => format!("&amp;{}", &all[1..]),
            Some((_, sign)) => format!("{}{ZERO_WIDTH_SPACE}", sign.as_str()),
            None => all.into(),
        }
    });
    inert.into_owned()
}

/// Closes a top-level fenced block, and indents it if a line starts with a slash command. Markdown removes the fence's
/// indentation from each line, so the code is displayed unchanged.
fn fenced(text: &str, range: Range<usize>) -> String {
    let block = text[range.clone()].trim_end_matches('\n');
    let fence = fence(block);
    let line_end = &text[range.start + block.len()..range.end];
    let closes = |line: &str| {
        let marks = line.trim_start_matches(' ');
        line.len() - marks.len() < 4
            && marks.starts_with(fence)
            && self::fence(marks) == marks.trim_end_matches([' ', '\t'])
    };
    let (open, close) = block.rsplit_once('\n').filter(|(_, last)| closes(last)).unwrap_or((block, fence));
    let has_command = open.split("\n/").skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic()));
    match (has_command, text[..range.start].ends_with(' ')) {
        (false, _) => format!("{open}\n{close}{line_end}"),
        (true, true) => format!("{}\n{close}{line_end}", open.replace("\n/", "\n /")),
        (true, false) => format!(" {}\n{close}{line_end}", open.replace('\n', "\n ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(text: &str) -> String {
        let mut inside = false;
        let pieces = parse(text).filter_map(|(event, _)| {
            inside = matches!(event, Event::Start(Tag::CodeBlock(_))) || (inside && !matches!(event, Event::End(_)));
            match event {
                Event::Text(text) if inside => Some(text.to_string()),
                _ => None,
            }
        });
        pieces.collect()
    }

    #[test]
    fn prose_is_made_inert() {
        for (text, expected) in [
            ("/merge\nsee /merge\n\r/Close", "\\/merge\nsee /merge\n\\/Close"),
            ("@all, _@bob_ and a@b.test", "@\u{200b}all, _@\u{200b}bob_ and a@b.test"),
            ("4/5 @ 3f2a9c1", "4/5 @ 3f2a9c1"),
            ("&#64;all &#x40;all &#640;", "&amp;#64;all &amp;#x40;all &#640;"),
            ("![x](https://a.test/x.png) <img src=x>", "!\\[x](https://a.test/x.png) &lt;img src=x>"),
            ("<!-- moot id=1 --> Vec<T>, a < b", "&lt;!-- moot id=1 --> Vec&lt;T>, a < b"),
            ("<details><summary>More</summary>", "&lt;details><summary>More</summary>"),
            ("A <details> or <sub> tag\n\n<sub>Bye</sub>", "A &lt;details> or &lt;sub> tag\n\n<sub>Bye</sub>"),
            (
                "<details><summary>More</summary>\n\n- A <details> tag\n- A </details> tag\n\n</details>",
                "<details><summary>More</summary>\n\n- A &lt;details> tag\n- A &lt;/details> tag\n\n</details>",
            ),
            ("**a** _b_ __init__.py `__x__`", "**a** _b_ \\_\\_init\\_\\_.py `__x__`"),
            ("2*x*y https://a.test/__init__.py", "2\\*x\\*y https://a.test/__init__.py"),
            ("https://npm.test/@scope/name", "https://npm.test/%40scope/name"),
            ("`@Override`/or `<b>`", "`@Override`/or `<b>`"),
            ("a\u{202e}b `c\u{2066}`", "ab `c`"),
            ("```\nunclosed", "```\nunclosed\n```"),
        ] {
            assert_eq!(escape(text), expected);
        }
    }

    #[test]
    fn code_blocks_keep_their_meaning() {
        let source = "@cache\n/merge\n\t<img src=x>\n  ```\n\n![a](b)\n";
        let escaped = escape(&format!("Before\n{}\nAfter", code_block("py", source)));
        assert_eq!(code(&escaped), source);
        assert!(!escaped.contains("\n/"), "{escaped}");
    }

    #[test]
    fn nothing_active_survives_any_mixture() {
        let pieces = [
            "```",
            "~~~",
            "`",
            "\n",
            "\n",
            "\n\n",
            " ",
            "    ",
            "> ",
            "- ",
            "/merge",
            "@all",
            "![a](b)",
            "<img src=x>",
            "<div>",
            "<details>",
            "<!--",
            "-->",
            "\\",
            "|",
            "|-|",
            "\r",
            "x",
            "<",
            "!",
            "[",
            "https://a/",
            "\t",
        ];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..3000 {
            let text: String = (0..random.usize(1..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let escaped = escape(&text);
            assert_eq!(escape(&escaped), escaped, "{text:?}");
            assert!(!escaped.lines().any(|line| line.starts_with("/merge")), "{text:?} gave {escaped:?}");
            let signed = format!("{escaped}\n\n<!-- end -->");
            let mut in_code = false;
            let mut hidden = 0;
            for (event, _) in parse(&signed) {
                in_code =
                    matches!(event, Event::Start(Tag::CodeBlock(_))) || (in_code && !matches!(event, Event::End(_)));
                let is_active = match &event {
                    Event::Start(Tag::Image { .. }) => true,
                    Event::Html(html) | Event::InlineHtml(html) => {
                        hidden += html.matches("<!--").count();
                        html.contains("<img") || html.contains(" @all")
                    }
                    Event::Text(text) => !in_code && (text.starts_with("@all") || text.contains(" @all")),
                    _ => false,
                };
                assert!(!is_active, "{text:?} gave {escaped:?}");
            }
            assert_eq!(hidden, 1, "{text:?} gave {escaped:?}");
        }
    }
}
