//! The one layout of a KDL file, for `moot fmt` and the editor.
//!
//! The `kdl` crate's own formatter drops comments, and its parser cannot take every valid file. So the layout is made
//! from tokens, and that crate reads only single values.

mod columns;
mod layout;
mod outline;

use std::sync::Arc;

use crate::language::syntax::{self, Diagnostics, Source, token};

/// The source's text with nothing changed but blanks, line breaks and spare `;`.
pub fn format(source: &Arc<Source>) -> Result<String, Diagnostics> {
    syntax::with_parser_stack(source, || {
        let tokens = token::tokens(&source.text);
        let before = outline::outline(&tokens).map_err(|slip| explain(&slip, source))?;
        let formatted = columns::join(layout::lines(&tokens));
        let mut diagnostics = Diagnostics::default();
        let is_same = || outline::outline(&token::tokens(&formatted)).is_ok_and(|after| after == before);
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

/// The reader of workflows knows the usual slips better, but it also refuses some valid KDL.
fn explain(slip: &outline::Slip, source: &Arc<Source>) -> Diagnostics {
    let span = source.span(slip.range.clone());
    let agrees = |found: &Diagnostics| found.iter().next().is_some_and(|first| first.span.line() == span.line());
    syntax::parse(source).err().filter(agrees).unwrap_or_else(|| {
        let mut diagnostics = Diagnostics::default();
        diagnostics
            .error(&span, format!("invalid KDL: {}", slip.message))
            .hint("a node is written `name argument key=\"value\" { children }`");
        diagnostics
    })
}
