//! The KDL formatter behind `moot fmt` and the language server.
//!
//! The `kdl` crate's own formatter drops comments, so the layout is made from tokens.

mod columns;
mod layout;

use std::sync::Arc;

use crate::language::syntax::token::{self, Token};
use crate::language::syntax::{self, Diagnostics, Source, grammar};

/// Formats a file. Only blanks, line breaks and redundant `;` change.
pub fn format(source: &Arc<Source>) -> Result<String, Diagnostics> {
    syntax::with_parser_stack(source, || {
        let tokens = token::tokens(&source.text);
        let before = grammar::parse(&tokens).map_err(|error| explain(&error, source))?;
        let formatted = columns::join(layout::lines(&tokens));
        let mut diagnostics = Diagnostics::default();
        let is_same = || {
            let after = token::tokens(&formatted);
            comments(&after).eq(comments(&tokens)) && grammar::parse(&after).is_ok_and(|after| after == before)
        };
        let still_loads =
            || syntax::parse(&Source::new(&source.name, &formatted)).is_ok() || syntax::parse(source).is_err();
        if formatted != *source.text && !(is_same() && still_loads()) {
            diagnostics
                .error(&source.span(0..0), "formatting would change what this file says, so it is left as it is")
                .hint("this is a bug in moot; please report it with the file");
        }
        diagnostics.or_ok(formatted)
    })
}

/// `syntax::parse` explains common errors better, but it also rejects some valid KDL. So its errors are used only if
/// the first is on the same line as `error`.
fn explain(error: &grammar::SyntaxError, source: &Arc<Source>) -> Diagnostics {
    let span = source.span(error.range.clone());
    let agrees = |found: &Diagnostics| found.iter().next().is_some_and(|first| first.span.line() == span.line());
    syntax::parse(source).err().filter(agrees).unwrap_or_else(|| error.report(source))
}

fn comments<'t>(tokens: &[Token<'t>]) -> impl Iterator<Item = &'t str> {
    tokens.iter().filter(|token| token.kind.is_comment()).map(|token| token.text.trim_end())
}
