//! The type checker: one walk over MiniJinja's syntax tree.

mod access;
mod calls;
mod expressions;
mod macros;
mod names;
mod offers;
mod operators;
mod statements;

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use minijinja::machinery::ast::{Expr, Stmt};

use self::macros::Macro;
use self::names::Frame;
use super::notes::Notes;
use super::quotes::{self, Contents};
use super::rewrite::RESULT;
use super::source::{Source, Tree};
use super::tree::{self, Span};
use super::{Checked, Facts, Scope, Syntax, Type, Use};
use crate::review::Scale;

pub struct Checker<'c, 's> {
    sources: &'s [Source],
    trees: &'s [Tree<'s>],
    scope: &'c dyn Scope,
    scales: Arc<[Arc<Scale>]>,
    notes: &'c mut Notes,
    known: Facts,
    /// The fields read of each name from the scope; `None` once it is used whole.
    uses: IndexMap<&'s str, Option<IndexSet<String>>>,
    contents: Contents,
    /// Every frame so far, since a macro outlives the one that it was defined in.
    frames: Vec<Frame<'s>>,
    frame: usize,
    macros: Vec<Macro<'s>>,
    /// The macros whose bodies are being checked.
    calling: HashSet<usize>,
    /// How many blocks are open, through includes and macros.
    depth: usize,
    /// How many more statements may be checked.
    allowance: usize,
}

impl<'c, 's> Checker<'c, 's> {
    pub fn new(
        sources: &'s [Source],
        trees: &'s [Tree<'s>],
        scope: &'c dyn Scope,
        known: &Facts,
        notes: &'c mut Notes,
    ) -> Self {
        notes.file = 0;
        Self {
            sources,
            trees,
            scope,
            scales: scope.scales(),
            notes,
            known: known.clone(),
            uses: IndexMap::new(),
            contents: Contents::default(),
            frames: vec![Frame::default()],
            frame: 0,
            macros: Vec::new(),
            calling: HashSet::new(),
            depth: 0,
            allowance: statements::MOST_REPEATS + sources.iter().map(|source| source.text.len()).sum::<usize>(),
        }
    }

    /// Everything but the problems and the compiled form, which come from the notes.
    pub fn run(mut self) -> Checked {
        let checked = match &self.trees[0] {
            Tree::Expression(expr) => self.value(expr, 0..self.text().len()),
            Tree::Template(template) => match self.sole_hole(template) {
                Some((expr, inside)) => self.value(expr, inside),
                None => {
                    self.block(std::slice::from_ref(template));
                    self.check_uncalled_macros();
                    Checked::of_type(Type::String)
                }
            },
            Tree::Broken => Checked::of_type(Type::Any),
        };
        let uses = self.uses.into_iter();
        let uses = uses.map(|(name, fields)| Use { name: name.into(), fields: fields.map(Vec::from_iter) });
        let uses: Vec<Use> = uses.collect();
        Checked { quotes: quotes::find(self.sources, self.trees, &self.contents, &uses), uses, ..checked }
    }

    /// Checks the expression that is all of `inside`, and has the run time keep its value.
    fn value(&mut self, expr: &'s Expr<'s>, inside: Span) -> Checked {
        self.notes.is_expression = true;
        self.notes.replace(&(0..inside.start), format!("{{% set {RESULT} = ("));
        self.notes.replace(&(inside.end..self.text().len()), ") %}".into());
        Checked {
            if_true: Facts::of(expr, true),
            if_false: Facts::of(expr, false),
            logic: tree::logic(expr),
            ..Checked::of_type(self.infer(expr))
        }
    }

    /// The expression of a text that is one hole and nothing else, and where it stands between the braces.
    fn sole_hole(&self, template: &'s Stmt<'s>) -> Option<(&'s Expr<'s>, Span)> {
        let (Syntax::Text, Stmt::Template(template)) = (self.sources[0].syntax, template) else { return None };
        let [Stmt::EmitExpr(hole)] = template.children.as_slice() else { return None };
        let inside = self.text().strip_prefix("{{")?.strip_suffix("}}")?;
        let inside = inside.strip_prefix(['-', '+']).unwrap_or(inside);
        let inside = inside.strip_suffix(['-', '+']).unwrap_or(inside);
        Some((&hole.expr, tree::name_span(inside, self.text())))
    }

    /// The text of the source that is being checked.
    fn text(&self) -> &'s str {
        &self.sources[self.notes.file].text
    }

    fn span(&self, expr: &Expr) -> Span {
        tree::span(expr, self.text())
    }

    fn name_span(&self, name: &str) -> Span {
        tree::name_span(name, self.text())
    }

    /// Checks something that runs only where `condition` is true, or only where it is false.
    fn assuming<T>(&mut self, condition: &Expr, holds: bool, check: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.known.and(&Facts::of(condition, holds));
        let before = std::mem::replace(&mut self.known, known);
        let checked = check(self);
        self.known = before;
        checked
    }

    fn in_file<T>(&mut self, file: usize, check: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.notes.file, file);
        let checked = check(self);
        self.notes.file = before;
        checked
    }
}
