//! Converts Markdown to a tree of harmless elements. Embedded HTML and the addresses of links and images become text.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value as Json, json};

use crate::review::markdown::{accidental_marks, escaped_at};

/// Elements that are nested deeper are flattened into their parent.
const MAX_DEPTH: usize = 32;

/// A node is text, or `[name, ...nodes]`.
pub fn tree(markdown: &str) -> Json {
    let markdown = &escaped_at(markdown, &accidental_marks(markdown));
    let mut open = Vec::new();
    let mut current = vec![json!("div")];
    let mut too_deep = 0_usize;
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Start(_) if open.len() == MAX_DEPTH => too_deep += 1,
            Event::End(_) if too_deep > 0 => too_deep -= 1,
            Event::Start(tag) => {
                let is_in_head = current.first().is_some_and(|name| name == "thead");
                let outer = std::mem::replace(&mut current, vec![name(&tag, is_in_head).into()]);
                open.push((outer, tag));
            }
            Event::End(_) => {
                let Some((outer, tag)) = open.pop() else { continue };
                match tag {
                    Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } if current[1..] != [json!(*dest_url)] => {
                        current.push(format!(" ({dest_url})").into());
                    }
                    Tag::List(Some(start)) => current.insert(1, start.into()),
                    _ => {}
                }
                let inner = std::mem::replace(&mut current, outer);
                current.push(inner.into());
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => match &mut current[1..] {
                [.., Json::String(before)] => before.push_str(&text),
                _ => current.push(json!(*text)),
            },
            Event::Code(code) => current.push(json!(["code", *code])),
            Event::SoftBreak | Event::HardBreak => current.push(json!(["br"])),
            Event::Rule => current.push(json!(["hr"])),
            _ => {}
        }
    }
    current.into()
}

fn name(tag: &Tag, is_in_head: bool) -> &'static str {
    match tag {
        Tag::Paragraph => "p",
        Tag::Heading { level, .. } => ["h2", "h3"].get(*level as usize - 1).unwrap_or(&"h4"),
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) | Tag::HtmlBlock => "pre",
        Tag::List(Some(_)) => "ol",
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Table(_) => "table",
        Tag::TableHead => "thead",
        Tag::TableRow => "tr",
        Tag::TableCell if is_in_head => "th",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "s",
        _ => "span",
    }
}
