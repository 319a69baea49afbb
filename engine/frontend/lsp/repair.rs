//! Repairs half-typed text well enough for the compiler to reach the cursor. Offsets before the cursor never change.

use std::sync::Arc;

use crate::language::syntax::token::{self, Kind, Token};
use crate::language::syntax::{self, Source};

/// A file that is still broken after this many parses gets no completions.
const MAX_ROUNDS: usize = 8;
const BLOCK_TAGS: [&str; 7] = ["for", "if", "macro", "call", "filter", "with", "set"];

/// Replaces invalid KDL with blanks, and closes every open block.
pub fn kdl(mut source: Arc<Source>) -> Arc<Source> {
    for _ in 0..MAX_ROUNDS {
        let Err(errors) = syntax::parse(&source) else { break };
        let tokens = token::tokens(&source.text);
        let mut text = source.text.to_string();
        let is_edge = |it: &Token| matches!(it.kind, Kind::Space | Kind::Newline | Kind::Open | Kind::Close);
        for error in errors.iter() {
            let started = &tokens[..tokens.partition_point(|token| token.start <= error.span.range.start)];
            let Some(index) = started.iter().rposition(|it| !matches!(it.kind, Kind::Space | Kind::Newline)) else {
                continue;
            };
            let token = &tokens[index];
            if token.kind == Kind::Open {
                let count = |kind| tokens.iter().filter(|token| token.kind == kind).count();
                text += &"\n}".repeat(count(Kind::Open).saturating_sub(count(Kind::Close)));
                continue;
            }
            // Blank out the whole entry, both key and value.
            let is_joined = |other: &&Token| !is_edge(token) && !is_edge(other);
            let start = tokens[..index].iter().rev().take_while(is_joined).last().unwrap_or(token).start;
            let end = tokens[index..].iter().take_while(is_joined).last().unwrap_or(token).end();
            text.replace_range(start..end, &" ".repeat(end - start));
        }
        source = Source::new(&source.name, &text);
    }
    source
}

/// The text that closes an unfinished KDL string.
pub fn string_end(string: &Token) -> String {
    format!("{}{}", if string.is_multiline() { "\n" } else { "" }, string.closing())
}

/// The text that closes the brackets, hole, tag and blocks that are open at the end of an expression or a template.
pub fn template_end(text: &str) -> String {
    let mut blocks = Vec::new();
    for tag in text.split("{%").skip(1).filter_map(|rest| rest.split("%}").next()) {
        let word = tag.trim_start_matches(['-', '+']).split_whitespace().next().unwrap_or_default();
        if word.starts_with("end") {
            blocks.pop();
        } else if BLOCK_TAGS.contains(&word) && !(word == "set" && tag.contains('=')) {
            blocks.push(word);
        }
    }
    let last =
        [("{{", "}}"), ("{%", "%}")].into_iter().filter_map(|(open, close)| Some((text.rfind(open)?, close))).max();
    let mut end = match last {
        Some((start, close)) if text[start..].contains(close) => String::new(),
        Some((start, close)) => format!("{} {close}", expression_end(&text[start + 2..])),
        None => expression_end(text),
    };
    end.extend(blocks.iter().rev().map(|block| format!("{{% end{block} %}}")));
    end
}

fn expression_end(text: &str) -> String {
    let mut closers = Vec::new();
    for next in text.chars() {
        match (next, closers.last()) {
            (_, Some(closer)) if next == *closer => drop(closers.pop()),
            (_, Some('\'')) => {}
            ('\'', _) => closers.push('\''),
            ('(', _) => closers.push(')'),
            ('[', _) => closers.push(']'),
            ('{', _) => closers.push('}'),
            _ => {}
        }
    }
    closers.into_iter().rev().collect()
}
