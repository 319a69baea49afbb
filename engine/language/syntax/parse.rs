//! Runs the `kdl` parser behind the guard, on a thread with a stack that is large enough for the input.

use std::collections::HashSet;
use std::sync::Arc;
use std::thread;

use kdl::{KdlDocument, KdlError};

use super::{Diagnostics, Fault, Node, Source, guard, node};

/// The parser recurses for each block, and again each time that it recovers from an error.
const BASE_STACK: usize = 16 << 20;
const STACK_PER_BYTE: usize = 1 << 10;
/// After an error the parser guesses, so most of its later errors only follow from the first.
const MAX_ERRORS: usize = 5;

pub fn parse(source: &Arc<Source>) -> Result<Vec<Node>, Diagnostics> {
    let nodes = guard::sanitize(source).and_then(|text| {
        with_parser_stack(source, || match KdlDocument::parse_v2(&text) {
            Ok(document) => Ok(Node::all_in(&document, source)),
            Err(error) => Err(explain(&error, source)),
        })
    });
    nodes.map_err(|errors| errors.of_kind(Fault::Syntax))
}

/// Runs `parse` on a stack that the `kdl` parser cannot overflow with any flat part of `source`.
pub fn with_parser_stack<T: Send>(
    source: &Arc<Source>,
    parse: impl FnOnce() -> Result<T, Diagnostics> + Send,
) -> Result<T, Diagnostics> {
    let parsed = thread::scope(|scope| {
        let parser = thread::Builder::new().stack_size(BASE_STACK + STACK_PER_BYTE * source.text.len());
        parser.spawn_scoped(scope, parse).ok()?.join().ok()
    });
    parsed.unwrap_or_else(|| {
        let mut diagnostics = Diagnostics::default();
        diagnostics
            .error(&source.span(0..0), "the KDL parser gave up on this file")
            .hint("split it into smaller files");
        Err(diagnostics)
    })
}

fn explain(error: &KdlError, source: &Arc<Source>) -> Diagnostics {
    let mut diagnostics = Diagnostics::default();
    let mut lines = HashSet::new();
    let located = error.diagnostics.iter().map(|found| (found, source.span(node::range(found.span))));
    for (found, span) in located.filter(|(_, span)| lines.insert(span.line())).take(MAX_ERRORS) {
        let message = format!("invalid KDL: {}", found.message.as_deref().unwrap_or("unexpected text"));
        let hint = found.help.as_deref().unwrap_or("a node is written `name argument key=\"value\" { children }`");
        diagnostics.error(&span, message).hint(hint);
    }
    if diagnostics.is_empty() {
        diagnostics.error(&source.span(0..0), "invalid KDL");
    }
    diagnostics
}
