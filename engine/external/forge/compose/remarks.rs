//! Turns a review's remarks into inline comments, or into text for the summary if the forge would reject them.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::formatter::CommentFormatter;
use super::suggestion;
use crate::external::forge::anchor::{Anchor, Anchors};
use crate::external::forge::text::{code_block, escape};
use crate::external::forge::{Inline, Marker};
use crate::language::expr::{Value, record, value};
use crate::review::markdown::code_span;
use crate::review::{Change, ForgeKind, Pull, Side, finding_id};

record! {
    /// A comment on lines, as a workflow passes it.
    pub struct Remark {
        /// The file to comment on.
        pub path: Option<String>,
        /// The first line.
        pub line: Option<usize>,
        /// The last line.
        pub end_line: Option<usize>,
        /// The version that the lines refer to (default `new`).
        pub side: Option<Side>,
        /// The text, in Markdown.
        pub body: String,
        /// Identifies the comment on later runs. The default is its path and the text of its lines.
        pub id: Option<String>,
        /// Code to replace the lines with.
        pub suggestion: Option<String>,
        /// The text that the suggestion was written for. If the lines differ, it is shown as plain code.
        pub replaces: Option<String>,
        /// A hidden value that `forge.threads` reads back.
        pub data: Option<Value>,
    }
}

/// Returns the inline comments, and the texts of the remarks that cannot be attached to a line.
pub fn place(
    formatter: &CommentFormatter,
    change: &Change,
    pull: &Pull,
    remarks: &[Remark],
) -> (Vec<Inline>, IndexSet<String>) {
    let anchors = Anchors::new(change, pull);
    let mut placed = IndexMap::new();
    let mut moved = IndexSet::new();
    for remark in remarks {
        let Some(anchor) = remark.anchor(&anchors) else {
            moved.insert(render_for_summary(formatter, remark));
            continue;
        };
        let identity = remark.id.clone().unwrap_or_else(|| finding_id(Some(&anchor.path), &anchor.quote));
        let key = (identity, anchor.path.clone(), anchor.first, anchor.side == Side::Old);
        placed.entry(key).or_insert_with(|| (anchor, Vec::new())).1.push(remark);
    }
    placed.sort_by_cached_key(|(_, path, line, _), _| (path.clone(), *line));
    let mut inline = Vec::new();
    let mut seen = HashMap::new();
    for ((identity, ..), (anchor, same)) in placed {
        let rendered =
            |remark: &&Remark| render(formatter, remark, remark.anchor(&anchors).filter(|own| *own == anchor).as_ref());
        let texts: IndexSet<_> = same.iter().map(rendered).collect();
        let text = escape(&Vec::from_iter(texts).join("\n\n"));
        let data = same.iter().find_map(|remark| formatter.fit_data(value::to_json(remark.data.as_ref()?)));
        if text.len() + data.as_ref().map_or(0, Marker::size_of) > formatter.room() {
            moved.extend(same.iter().map(|remark| render_for_summary(formatter, remark)));
            continue;
        }
        // Identical lines in two places are distinguished by their order.
        let nth = seen.entry(identity.clone()).and_modify(|nth| *nth += 1).or_insert(0);
        let marker = Marker { data, ..formatter.marker(&["inline", &identity, &nth.to_string()]) };
        inline.push(Inline { body: marker.append_to(&text), anchor });
    }
    (inline, moved)
}

/// A remark's text. A suggestion gets one-click syntax only on exactly the lines that it was written for.
fn render(formatter: &CommentFormatter, remark: &Remark, anchor: Option<&Anchor>) -> String {
    // A suggestion block inside the body would bypass these checks, so turn it into plain code.
    let body = formatter.redact(&remark.body).replace("```suggestion", "```").replace("~~~suggestion", "~~~");
    let body = escape(&body);
    let Some(written) = &remark.suggestion else { return body };
    let suggestion = formatter.redact(written);
    let anchor = anchor.filter(|anchor| anchor.exact && !suggestion.contains("[SECRET:") && remark.is_for(anchor));
    let checked = anchor.and_then(|anchor| Some((anchor, suggestion::checked(&suggestion, anchor)?)));
    let block = match (checked, formatter.forge) {
        (Some((_, text)), ForgeKind::Github) => code_block("suggestion", &text),
        (Some((anchor, text)), ForgeKind::Gitlab) => code_block(&format!("suggestion:-0+{}", anchor.below), &text),
        _ => code_block("", &suggestion),
    };
    format!("{body}\n\n{block}")
}

fn render_for_summary(formatter: &CommentFormatter, remark: &Remark) -> String {
    let Some(path) = &remark.path else { return render(formatter, remark, None) };
    let place = remark.lines().map_or(path.clone(), |(first, last)| location(path, first, last));
    let side = if remark.side == Some(Side::Old) { " (before the change)" } else { "" };
    format!("{}{side}\n\n{}", code_span(&place), render(formatter, remark, None))
}

impl Remark {
    fn is_for(&self, anchor: &Anchor) -> bool {
        let lines = |text: &str| text.trim().lines().map(|line| line.trim().to_owned()).collect::<Vec<_>>();
        self.replaces.as_ref().is_none_or(|meant| lines(meant) == lines(&anchor.quote))
    }

    fn lines(&self) -> Option<(u32, u32)> {
        let first = line_number(self.line?);
        Some((first, self.end_line.map_or(first, line_number).max(first)))
    }

    fn anchor(&self, anchors: &Anchors) -> Option<Anchor> {
        let (first, last) = self.lines()?;
        anchors.find(self.path.as_ref()?, self.side.unwrap_or(Side::New), first, last)
    }
}

pub fn line_number(line: usize) -> u32 {
    line.try_into().unwrap_or(u32::MAX)
}

pub fn location(path: &str, first: u32, last: u32) -> String {
    if last > first { format!("{path}:{first}-{last}") } else { format!("{path}:{first}") }
}
