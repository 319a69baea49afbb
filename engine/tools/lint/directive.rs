//! Reads comments such as `// lint: allow(RULE) REASON`, which set a rule's level for one node and its block.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::rules;
use crate::external::config::LintLevel;
use crate::language::compiler::{Cache, is_built_in};
use crate::language::syntax::token::{Kind, tokens};
use crate::language::syntax::{Diagnostics, Node, Source, Span};

const MARKER: &str = "lint:";
const FORM: &str = "write `// lint: allow(RULE) REASON`, or `warn(RULE)` or `deny(RULE)`";

/// The byte range of a node, and the level that applies in it.
type Setting = (Range<usize>, LintLevel);

#[derive(Default)]
pub struct Directives {
    /// By file and rule, in written order. So if two settings cover a position, the later one is the inner one.
    levels: HashMap<(Arc<str>, &'static str), Vec<Setting>>,
    pub errors: Diagnostics,
}

impl Directives {
    /// `sources` are the files of one compilation, the root first.
    pub fn read(sources: &[Arc<Source>], cache: &Cache) -> Self {
        let mut directives = Self::default();
        let is_kdl = |index: usize, source: &Source| index == 0 || source.name.ends_with(".kdl");
        let is_wanted = |source: &Source| !is_built_in(source) || sources.first().is_some_and(|it| is_built_in(it));
        for (index, source) in sources.iter().enumerate() {
            if is_kdl(index, source) && is_wanted(source) && source.text.contains(MARKER) {
                let mut nodes = Vec::new();
                node_ranges(&cache.parse(source).unwrap_or_default(), source.text.len(), &mut nodes);
                for comment in tokens(&source.text).iter().filter(|token| token.kind == Kind::LineComment) {
                    directives.comment(&source.span(comment.range()), &nodes);
                }
            }
        }
        directives
    }

    pub fn level(&self, rule: &'static str, span: &Span) -> Option<LintLevel> {
        let levels = self.levels.get(&(span.source.name.clone(), rule))?;
        let above = &levels[..levels.partition_point(|(node, _)| node.start <= span.range.start)];
        above.iter().rfind(|(node, _)| node.contains(&span.range.start)).map(|(_, level)| *level)
    }

    fn comment(&mut self, comment: &Span, nodes: &[Range<usize>]) {
        let Some(text) = comment.text().trim_start_matches('/').trim_start().strip_prefix(MARKER) else { return };
        let parts = text.split_once('(').and_then(|(word, rest)| Some((word.trim(), rest.split_once(')')?)));
        let Some((level, (names, reason))) = parts.and_then(|(word, rest)| Some((LintLevel::named(word)?, rest)))
        else {
            return self.errors.error(comment, "this directive cannot be read").hint(FORM);
        };
        let Some(node) = node_of(comment, nodes) else {
            return self.errors.error(comment, "no node follows this directive").hint("put it above its node");
        };
        if level == LintLevel::Allow && !reason.contains(char::is_alphanumeric) {
            self.errors.error(comment, "this `allow` gives no reason").hint("say why after the `)`");
        }
        for name in names.split(',').map(str::trim) {
            if let Some(rule) = rules::adjustable(name, comment, &mut self.errors) {
                self.levels.entry((comment.source.name.clone(), rule.name)).or_default().push((node.clone(), level));
            }
        }
    }
}

/// The node that a comment applies to: the next one if the comment has its own line, or else the first on its line.
fn node_of<'n>(comment: &Span, nodes: &'n [Range<usize>]) -> Option<&'n Range<usize>> {
    let line = comment.line();
    let first = nodes.partition_point(|node| node.start < line.start);
    let stands_alone = comment.source.text[line.start..comment.range.start].trim().is_empty();
    match nodes.get(first) {
        Some(node) if stands_alone || node.start < line.end => Some(node),
        _ if stands_alone => None,
        // The line continues a node from above.
        _ => nodes.get(first.checked_sub(1)?),
    }
}

/// Collects the range of each node, from its name to the next sibling's name. A node comes before its children.
fn node_ranges(nodes: &[Node], end: usize, found: &mut Vec<Range<usize>>) {
    for (index, node) in nodes.iter().enumerate() {
        let end = nodes.get(index + 1).map_or(end, |next| next.name.span.range.start);
        found.push(node.name.span.range.start..end);
        node_ranges(&node.children, end, found);
    }
}
