//! Parses a source file into nodes: the guard first, and then the grammar.

use std::sync::Arc;
use std::thread;

use super::grammar::{self, Literal, Part, SyntaxError};
use super::{DiagnosticKind, Diagnostics, Entry, Name, Node, Source, guard, token};

/// The `kdl` crate may read the rest of an invalid string as a comment, and recurses for each character of a comment.
const BASE_STACK: usize = 16 << 20;
const STACK_PER_BYTE: usize = 1 << 10;

pub fn parse(source: &Arc<Source>) -> Result<Vec<Node>, Diagnostics> {
    let parsed = guard::sanitize(source).and_then(|text| {
        with_parser_stack(source, || {
            let parts = grammar::parse(&token::tokens(&text));
            parts.and_then(|parts| nodes(&mut parts.into_iter(), source)).map_err(|error| error.report(source))
        })
    });
    parsed.map_err(|errors| errors.of_kind(DiagnosticKind::Syntax))
}

/// Runs `parse` on a stack that the `kdl` crate cannot overflow with any value in `source`.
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

/// The nodes up to the end of the current block. The guard has limited the depth, and has removed what `/-` disables.
fn nodes<'t>(parts: &mut impl Iterator<Item = Part<'t>>, source: &Arc<Source>) -> Result<Vec<Node>, SyntaxError> {
    let span = |literal: &Literal| source.span(literal.token.range());
    let name = |literal: Literal| Name { text: literal.as_text().unwrap_or_default().into(), span: span(&literal) };
    let entry = |literal: Literal| {
        let span = span(&literal);
        literal.value.map_or_else(
            || grammar::error(&literal.token, "this number is too large"),
            |value| Ok(Entry { value, span }),
        )
    };
    let mut block = Vec::<Node>::new();
    while let Some(part) = parts.next() {
        match (part, block.last_mut()) {
            (Part::Name(it), _) => block.push(Node::new(name(it))),
            (Part::Argument(value), Some(node)) => node.arguments.push(entry(value)?),
            (Part::Property(key, value), Some(node)) => node.properties.push((name(key), entry(value)?)),
            (Part::Open, Some(node)) => node.children = nodes(parts, source)?,
            (Part::Close, _) => break,
            _ => {}
        }
    }
    Ok(block)
}
