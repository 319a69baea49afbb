//! Paths such as `'said.findings'` and `'by.0'`, as types and as values.

use minijinja::Value;

use super::Call;
use crate::language::expr::operand::{self, Operand};
use crate::language::expr::tree::Span;
use crate::language::expr::{Type, value};

impl<'s> Call<'_, 's> {
    /// What the parameter `name` selects of each item; the item itself where it was left out.
    pub(super) fn selected(&mut self, name: &str) -> Operand<'s> {
        let item = self.item();
        match self.argument(name) {
            Some(path) => Operand { literals: Vec::new(), ..path.part(self.follow(item, &path, false)) },
            None => Operand { literals: Vec::new(), text: "", ..self.input.part(item) },
        }
    }

    /// The type at `path` in `ty`. Where it `flattens`, lists on the way stand for their items.
    pub(super) fn follow(&mut self, ty: Type, path: &Operand, flattens: bool) -> Type {
        let Some(written) = path.text_literal() else { return Type::Any };
        let is_verbatim = path.text.get(1..path.text.len() - 1) == Some(written);
        let mut start = path.span.start + 1;
        written.split('.').fold(ty, |ty, name| {
            let span = if is_verbatim { start..start + name.len() } else { path.span.clone() };
            start += name.len() + 1;
            let owner = if flattens && !is_index(name) { innermost(&ty) } else { ty };
            self.step(&owner, name, &span)
        })
    }

    /// One step of a path. From `none`, it leads to `none`.
    pub(super) fn step(&mut self, owner: &Type, name: &str, span: &Span) -> Type {
        let ty = match owner.present().item() {
            Some(item) if is_index(name) => owner.required().field(name).unwrap_or(item),
            _ => operand::field(&owner.present(), name, span, self.notes()),
        };
        if owner.can_be_none() { ty.optional() } else { ty }
    }
}

fn is_index(name: &str) -> bool {
    name.parse::<usize>().is_ok()
}

/// The type of what is left when lists are flattened and `none` is skipped.
pub fn innermost(ty: &Type) -> Type {
    match ty.present() {
        Type::List(item) | Type::Indexed(item, _) => innermost(&item),
        ty => ty,
    }
}

/// `none` where the path leads nowhere.
pub fn at(item: &Value, path: &str) -> Value {
    path.split('.').fold(item.clone(), |owner, name| match name.parse() {
        Ok(index) => owner.get_item_by_index(index).ok().filter(|item| !item.is_undefined()).into(),
        Err(_) => value::field(&owner, name),
    })
}

/// Adds all that is at `path` in `item` to `found`, flattening lists and skipping `none`.
pub fn gather(item: &Value, path: &[&str], found: &mut Vec<Value>) {
    match path {
        _ if value::is_absent(item) => {}
        [name, rest @ ..] if is_index(name) || !value::is_list(item) => gather(&at(item, name), rest, found),
        _ if value::is_list(item) => item.try_iter().into_iter().flatten().for_each(|item| gather(&item, path, found)),
        _ => found.push(item.clone()),
    }
}
