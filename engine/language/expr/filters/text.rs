//! moot's filters for text.

use jiff::Timestamp;
use jiff::fmt::strtime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use minijinja::{Error, Value};
use pulldown_cmark::{Event, Parser, Tag};

use super::call::Call;
use super::input::Input;
use super::parameter::{optional, required};
use super::table::Filter;
use crate::language::expr::operand::Kind;
use crate::language::expr::runtime::failure;
use crate::language::expr::{Mismatch, Type, Typed, value};
use crate::review::markdown::fence;
use crate::review::text::one_line;

pub const FILTERS: &[Filter] = &[
    Filter::new("slug", Kind::TextOrNone, text, "Lower-case letters and digits, with `-` for all else between them.")
        .running(|input| Ok(slug(&input.text()).into())),
    Filter::new("date", Kind::Text, date_type, "An RFC 3339 time in a `strftime` format, by default `%Y-%m-%d`.")
        .taking(&[optional("format", Kind::Text)])
        .running(date),
    Filter::new("words", Kind::TextOrNone, text, "At most that many words, with `…` where more were cut off.")
        .taking(&[required("count", Kind::Number)])
        .running(words),
    Filter::new("plural", Kind::Number, text, "The number with its noun. `many` is by default `one` with an `s`.")
        .taking(&[required("one", Kind::Text), optional("many", Kind::Text)])
        .running(plural),
    Filter::new("inline", Kind::TextOrNone, text, "On one line, with single spaces.")
        .running(|input| Ok(one_line(&input.text()).into())),
    Filter::new("code", Kind::TextOrNone, text, "A Markdown code span on one line, which its text cannot close.")
        .running(|input| Ok(code(&input.text()).into())),
    Filter::new("code_block", Kind::TextOrNone, text, "A fenced Markdown code block, which its text cannot close.")
        .taking(&[optional("language", Kind::Text)])
        .running(|input| Ok(code_block(&input.text(), input.argument("language").as_str().unwrap_or_default()).into())),
    Filter::new(
        "prose",
        Kind::TextOrNone,
        text,
        "The lines of Markdown that start outside quotes, code and HTML, trimmed.",
    )
    .running(|input| Ok(prose(&input.text()).into())),
];

/// The typing rule of an entry that always returns a string.
pub fn text(_: &mut Call) -> Type {
    Type::String
}

fn slug(text: &str) -> String {
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").to_lowercase()
}

fn date_type(call: &mut Call) -> Type {
    for (format, span) in call.argument("format").into_iter().flat_map(|format| format.literals) {
        if let Err(error) = format_time("2000-01-01T00:00:00Z", &value::to_text(&format)) {
            call.notes.problem(&span, error.to_string(), "an example is `%Y-%m-%d %H:%M`".to_owned());
        }
    }
    Type::String
}

fn date(input: &mut Input) -> Result<Value, Error> {
    let format = input.argument("format");
    format_time(&input.text(), format.as_str().unwrap_or("%Y-%m-%d")).map(Value::from).map_err(failure)
}

/// Formats `time` in the UTC offset that it is written with.
fn format_time(time: &str, format: &str) -> Result<String, jiff::Error> {
    let zone = Pieces::parse(time)?.to_numeric_offset().map_or(TimeZone::UTC, TimeZone::fixed);
    strtime::format(format, &time.parse::<Timestamp>()?.to_zoned_datetime(zone))
}

fn words(input: &mut Input) -> Result<Value, Error> {
    let text = input.text();
    let max = usize::from_value(&input.argument("count")).map_err(failure)?;
    let Some(cut) = text.split_whitespace().nth(max) else { return Ok(text.into()) };
    let kept = &text[..cut.as_ptr().addr() - text.as_ptr().addr()];
    Ok(format!("{}…", kept.trim_end()).into())
}

fn plural(input: &mut Input) -> Result<Value, Error> {
    let count = input.value();
    let one = input.text_argument("one");
    let many = input.argument("many");
    let noun = match many.as_str() {
        _ if !count.is_number() => return Err(failure(Mismatch::new("a number", &count))),
        _ if count == Value::from(1) => one,
        Some(many) => many.into(),
        None => one + "s",
    };
    Ok(format!("{count} {noun}").into())
}

fn code(text: &str) -> String {
    // A blank line would end the paragraph, and the span with it.
    let lines: Vec<&str> = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()).collect();
    let text = lines.join(" ");
    if text.is_empty() {
        return text;
    }
    let fence = fence(&text, 1);
    let pad = if text.starts_with('`') || text.ends_with('`') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// A Markdown code block, with a fence that is longer than any run of backticks in `text`.
pub fn code_block(text: &str, language: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{}\n{}\n{fence}", slug(language), text.strip_suffix('\n').unwrap_or(text))
}

fn prose(markdown: &str) -> String {
    let mut is_prose = vec![true; markdown.len()];
    let mut events = Parser::new(markdown).into_offset_iter().peekable();
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_) | Tag::HtmlBlock) => {
                while events.next_if(|(_, inner)| inner.start < range.end).is_some() {}
                is_prose[range].fill(false);
            }
            // A line counts if it starts with an inline span, but not if it starts inside one.
            Event::Code(_) | Event::InlineHtml(_) => is_prose[range.start + 1..range.end].fill(false),
            _ => {}
        }
    }
    let lines = markdown.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.filter(|line| is_prose[line.as_ptr().addr() - markdown.as_ptr().addr()]).collect::<Vec<_>>().join("\n")
}
