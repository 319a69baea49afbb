//! Escapes the allowed HTML tags that have no partner. An unclosed tag would hide or restyle everything after it.

use pulldown_cmark::{Event, Tag};

use super::markdown::parse;
use crate::util::pattern::Pattern;

static TAG: Pattern = Pattern::new(r"(?i)<(/?)(details|summary|sub|sup|kbd) ?/?>");

/// Escapes every tag that has no partner, or that is only mentioned in a sentence.
pub fn escape_unpaired_tags(text: &str) -> String {
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code: Vec<_> = parse(text).filter(|(event, _)| is_code(event)).map(|(_, range)| range).collect();
    let mut open: Vec<(String, usize)> = Vec::new();
    let mut stray = Vec::new();
    for tag in TAG.captures_iter(text) {
        let place = tag.get_match().range();
        let name = tag[2].to_lowercase();
        if code.get(code.partition_point(|code| code.end <= place.start)).is_some_and(|code| code.start <= place.start)
        {
            continue;
        }
        let before = &text[..place.start];
        let after = &text[place.end..];
        if tag[1].is_empty() {
            open.push((name, place.start));
            continue;
        }
        let is_on_its_line = |at: usize| !before[at..].contains('\n');
        let is_partner = |(opened, at): &(String, usize)| {
            *opened == name
                && (is_on_its_line(*at) || opens_block(text, *at) && (starts_line(before) || ends_line(after)))
        };
        // Prefer an opening tag that is followed by a `<summary>`, as a real `<details>` is.
        let has_summary =
            |at: usize| text[at..].split_once('>').is_some_and(|(_, rest)| rest.trim_start().starts_with("<summary"));
        let partner = open
            .iter()
            .rposition(|it| is_partner(it) && has_summary(it.1))
            .or_else(|| open.iter().rposition(is_partner));
        match partner {
            Some(partner) => stray.extend(open.drain(partner..).skip(1).map(|(_, at)| at)),
            None => stray.push(place.start),
        }
    }
    stray.extend(open.into_iter().map(|(_, at)| at));
    stray.sort_unstable();
    let mut escaped = String::with_capacity(text.len());
    let mut done = 0;
    for at in stray {
        escaped.extend([text[done..at].strip_suffix('\\').unwrap_or(&text[done..at]), "&lt;"]);
        done = at + 1;
    }
    escaped + &text[done..]
}

/// Whether the tag at `at` starts a block, rather than being part of a sentence.
fn opens_block(text: &str, at: usize) -> bool {
    starts_line(&text[..at]) || text[..at].ends_with('>') || text[at..].starts_with("<details><summary")
}

fn starts_line(before: &str) -> bool {
    before.trim_end_matches([' ', '\t', '>', '-', '*']).chars().next_back().is_none_or(|last| last == '\n')
}

fn ends_line(after: &str) -> bool {
    after.trim_start_matches(' ').chars().next().is_none_or(|next| matches!(next, '\n' | '<'))
}
