//! One call of a filter, a test or a function, as its typing rule sees it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::path::is_index;
use crate::language::expr::Type;
use crate::language::expr::notes::Notes;
use crate::language::expr::operand::{self, Operand};
use crate::language::expr::parser::tree::{Name, Span};
use crate::review::Scale;

#[derive(Default)]
pub struct Arguments<'s> {
    pub positional: Vec<Operand<'s>>,
    pub named: Vec<(&'s Name, Operand<'s>)>,
    /// Whether `*list` or `**record` adds further arguments.
    pub is_spread: bool,
}

pub struct Call<'a> {
    pub name: &'a str,
    /// The span of the called name.
    pub span: &'a Span,
    pub input: Operand<'a>,
    /// By parameter. They are moved here from `extra` before the typing rule runs.
    pub(super) arguments: BTreeMap<&'static str, Operand<'a>>,
    /// The arguments that belong to no declared parameter.
    pub extra: Arguments<'a>,
    pub scales: &'a [Arc<Scale>],
    pub notes: &'a mut Notes,
}

impl<'a> Call<'a> {
    pub fn new(
        name: &'a str,
        span: &'a Span,
        input: Operand<'a>,
        given: Arguments<'a>,
        scales: &'a [Arc<Scale>],
        notes: &'a mut Notes,
    ) -> Self {
        Self { name, span, input, arguments: BTreeMap::new(), extra: given, scales, notes }
    }

    pub fn argument(&self, name: &str) -> Option<Operand<'a>> {
        self.arguments.get(name).cloned()
    }

    /// The type of the values that a loop over the input yields.
    pub fn item(&self) -> Type {
        self.input.ty.item().unwrap_or(Type::String)
    }

    /// The type of a list of some of the input's items.
    pub fn some_items(&self) -> Type {
        Type::list(self.item())
    }

    /// The part of each item that the path in the parameter `name` selects, or the whole item if no path was given.
    pub fn selected(&mut self, name: &str) -> Operand<'a> {
        let item = self.item();
        match self.argument(name) {
            Some(path) => Operand { literals: Vec::new(), ..path.with_type(self.follow(item, &path, false)) },
            None => Operand { literals: Vec::new(), text: "", ..self.input.with_type(item) },
        }
    }

    /// The type at `path` in `ty`. With `flattens`, a list on the way is replaced with its items.
    pub fn follow(&mut self, ty: Type, path: &Operand, flattens: bool) -> Type {
        let Some(written) = path.text_literal() else { return Type::Any };
        // Without escapes in the literal, a problem can point at one name of the path.
        let is_verbatim = path.text.get(1..path.text.len() - 1) == Some(written);
        let mut start = path.span.start + 1;
        written.split('.').fold(ty, |ty, name| {
            let span = if is_verbatim { start..start + name.len() } else { path.span.clone() };
            start += name.len() + 1;
            let owner = if flattens && !is_index(name) { ty.innermost().present() } else { ty };
            self.step(&owner, name, &span)
        })
    }

    /// Follows one name of a path. If the owner can be `none`, so can the result.
    pub fn step(&mut self, owner: &Type, name: &str, span: &Span) -> Type {
        let ty = match owner.present().item() {
            Some(item) if is_index(name) => owner.required().field(name).unwrap_or(item),
            _ => operand::field(&owner.present(), name, span, self.notes),
        };
        if owner.can_be_none() { ty.optional() } else { ty }
    }
}
