//! Keeps text from being read as Markdown: it fences code, and finds `*` and `_` that would render as emphasis but are
//! meant as text, as in `__init__` or `2**8`.

use pulldown_cmark::{Event, Options, Parser, Tag};

/// At least `min` backticks, and more than any run of them in `code`, so that `code` cannot close the fence.
pub fn fence(code: &str, min: usize) -> String {
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(min.max(longest_run + 1))
}

pub fn code_span(code: &str) -> String {
    let ticks = fence(code, 1);
    let pad = if code.contains('`') { " " } else { "" };
    format!("{ticks}{pad}{}{pad}{ticks}", code.replace('\n', " "))
}

/// The sorted byte offsets of the accidental emphasis marks.
pub fn accidental_marks(text: &str) -> Vec<usize> {
    let mut marks = Vec::new();
    for (event, range) in parse(text) {
        let width = match event {
            Event::Start(Tag::Strong) => 2,
            Event::Start(Tag::Emphasis) => 1,
            _ => continue,
        };
        let inner = &text[range.start + width..range.end - width];
        let is_accident = if text[range.start..].starts_with('_') {
            // A name such as `__init__`, or the text from one such name to another.
            width == 2 && !inner.contains(char::is_whitespace)
        } else {
            // Arithmetic, a pointer or a glob.
            text[..range.start].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '/')
                || text[range.end..].starts_with(|c: char| c.is_ascii_alphanumeric())
                || inner.starts_with(['/', '.'])
        };
        if is_accident {
            marks.extend((range.start..range.start + width).chain(range.end - width..range.end));
        }
    }
    marks.sort_unstable();
    marks
}

/// The offsets of the stars to escape for a terminal. Its renderer treats even an unpaired star as emphasis, but no
/// underscore.
pub fn literal_stars(text: &str) -> Vec<usize> {
    let mut marks = accidental_marks(text);
    marks.retain(|at| text[*at..].starts_with('*'));
    let mut is_code = false;
    for (event, range) in parse(text) {
        match event {
            Event::Start(tag) => is_code = matches!(tag, Tag::CodeBlock(_)),
            Event::End(_) => is_code = false,
            Event::Text(_) if !is_code => {
                let stars = text[range.clone()].match_indices('*').map(|(at, _)| range.start + at);
                marks.extend(stars.filter(|at| !text[..*at].ends_with('\\')));
            }
            _ => {}
        }
    }
    marks.sort_unstable();
    marks
}

/// Inserts a backslash before each of these sorted offsets.
pub fn escaped_at(text: &str, marks: &[usize]) -> String {
    let mut escaped = String::with_capacity(text.len() + marks.len());
    let mut done = 0;
    for &at in marks {
        escaped.extend([&text[done..at], "\\"]);
        done = at;
    }
    escaped + &text[done..]
}

fn parse(text: &str) -> impl Iterator<Item = (Event<'_>, std::ops::Range<usize>)> {
    Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_keeps_every_star_that_is_no_mark() {
        let text = "- **error** f(*args, **kw), 2*x*y and `a*b`\n\n```\n*p\n```";
        let expected = "- **error** f(\\*args, \\*\\*kw), 2\\*x\\*y and `a*b`\n\n```\n*p\n```";
        assert_eq!(escaped_at(text, &literal_stars(text)), expected);
    }
}
