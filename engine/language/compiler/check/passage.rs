//! Checks the text of a `prompt`, `evidence`, `text` or `print`, which is inline or in a template file.

use super::expression::ExprChecker;
use super::mistaken_text;
use super::typed::{Given, Typed};
use crate::language::compiler::ast::{self, PassageBody};
use crate::language::compiler::program::Passage;
use crate::language::expr::Syntax;
use crate::language::expr::value::identifier;
use crate::util::suggest;

/// Checks prompts or evidence, each under its own `when=`.
pub fn list(passages: &[ast::Passage], exprs: &mut ExprChecker) -> Vec<Passage> {
    let check = |passage: &ast::Passage| {
        let (when, body) = exprs.guarded(passage.when.as_ref(), |exprs| body(passage, exprs));
        Passage { when: when.map(|when| when.expr), body: body.expr, label: body.label }
    };
    passages.iter().map(check).collect()
}

pub fn body(passage: &ast::Passage, exprs: &mut ExprChecker) -> Typed {
    let given: Given = passage.given.iter().map(|(key, entry)| (identifier(&key.text), exprs.value(entry))).collect();
    let body = match &passage.body {
        PassageBody::Inline(entry) => {
            mistaken_text::check_passage(entry, &exprs.scope, exprs.context, exprs.report);
            exprs.entry(entry, Syntax::Text, &given)
        }
        PassageBody::File(path) => match exprs.context.loader.load(&path.span.source.name, &path.text) {
            Ok(file) => {
                let whole = file.span(0..file.text.len());
                exprs.compile(&file.text, Syntax::Template, &given, &whole, &|range| file.span(range))
            }
            Err(error) => {
                exprs.error(&path.span, error.message).hint(error.hint);
                return Typed::invalid(&path.span);
            }
        },
    };
    // A shared template may ignore a property, unless that looks like a misspelt `when=` or `file=`.
    for (key, _) in &passage.given {
        let name = identifier(&key.text);
        if body.expr.inputs.iter().any(|(used, _)| **used == name) {
            continue;
        }
        let hint = match suggest::closest(&key.text, ["when", "file"]) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if matches!(passage.body, PassageBody::Inline(_)) => "remove it".into(),
            None => continue,
        };
        exprs.error(&key.span, format!("the text does not use `{}`", key.text)).hint(hint);
    }
    body
}
