//! One call of a filter, a test or a function, as its typing rule sees it.

use std::sync::Arc;

use indexmap::IndexMap;

use super::path::is_index;
use super::signature::{Extra, Signature};
use crate::language::expr::Type;
use crate::language::expr::notes::Notes;
use crate::language::expr::operand::{self, Operand};
use crate::language::expr::parser::tree::{Name, Span};
use crate::review::Scale;
use crate::util::suggest;

#[derive(Default)]
pub struct Arguments<'s> {
    pub positional: Vec<Operand<'s>>,
    pub named: Vec<(&'s Name, Operand<'s>)>,
    /// Whether `*list` or `**record` adds further arguments.
    pub is_spread: bool,
}

/// Checks a call of a name with an input and arguments, and returns the type of its result.
pub type Check = fn(Site, &str, Operand, Arguments) -> Type;

/// The place of a call, and what checking it needs.
pub struct Site<'a> {
    /// The span of the called name.
    pub span: Span,
    pub scales: &'a [Arc<Scale>],
    pub notes: &'a mut Notes,
    /// For `map`, which calls another filter by name.
    pub check_filter: Check,
}

/// A call whose input and arguments have been checked against the kinds in its signature.
pub struct Call<'a, 's> {
    pub site: Site<'a>,
    pub name: &'a str,
    pub input: Operand<'s>,
    arguments: IndexMap<&'static str, Operand<'s>>,
    /// The arguments that belong to no declared parameter.
    pub extra: Arguments<'s>,
}

impl<'a, 's> Call<'a, 's> {
    pub fn new(site: Site<'a>, name: &'a str, signature: &Signature, input: Operand<'s>, given: Arguments<'s>) -> Self {
        let input = input.with_type(input.expect(signature.input, name, site.notes));
        let mut call = Self { site, name, input, arguments: IndexMap::new(), extra: Arguments::default() };
        call.bind(signature, given);
        call
    }

    /// Matches the given arguments to the parameters.
    fn bind(&mut self, signature: &Signature, given: Arguments<'s>) {
        let name = self.name;
        let usage = || format!("`{}`: {}", signature.usage(), signature.about);
        let notes = &mut *self.site.notes;
        let mut bound = Vec::new();
        let mut is_understood = !given.is_spread;

        let mut places = signature.parameters.iter().filter(|parameter| parameter.by_position);
        for argument in given.positional {
            match places.next() {
                Some(parameter) => bound.push((parameter, argument)),
                None if matches!(signature.extra, Extra::Values | Extra::ValuesAndFields) => {
                    self.extra.positional.push(argument)
                }
                None => notes.problem(&argument.span, format!("too many arguments for `{name}`"), usage()),
            }
        }
        let keywords = || signature.parameters.iter().filter(|parameter| parameter.by_name);
        for (key, argument) in given.named {
            if let Some(parameter) = keywords().find(|parameter| parameter.name == key.text) {
                bound.push((parameter, argument));
            } else if matches!(signature.extra, Extra::Fields | Extra::ValuesAndFields) {
                self.extra.named.push((key, argument));
            } else {
                let hint = suggest::hint(key.as_str(), keywords().map(|parameter| parameter.name));
                notes.problem(&key.span, format!("`{name}` takes no `{key}=`"), hint.unwrap_or_else(usage));
                is_understood = false;
            }
        }
        for (parameter, argument) in bound {
            self.arguments.insert(parameter.name, argument.with_type(argument.expect(parameter.kind, name, notes)));
        }
        self.extra.is_spread = given.is_spread;

        let mut required = signature.parameters.iter().filter(|parameter| parameter.is_required && is_understood);
        if let Some(missing) = required.find(|parameter| !self.arguments.contains_key(parameter.name)) {
            notes.problem(&self.site.span, format!("`{name}` needs its `{}`", missing.name), usage());
        }
    }

    pub fn argument(&self, name: &str) -> Option<Operand<'s>> {
        self.arguments.get(name).cloned()
    }

    pub fn notes(&mut self) -> &mut Notes {
        self.site.notes
    }

    /// The type of the values that a loop over the input yields.
    pub fn item(&self) -> Type {
        self.input.ty.item().unwrap_or(Type::String)
    }

    /// The type of a list of some of the input's items.
    pub fn some_items(&self) -> Type {
        Type::list(self.item())
    }

    /// Checks the filter or test that the argument `name` names, which `map` or `select` applies to `input` and to
    /// the extra arguments.
    pub fn check_named(&mut self, check: Check, name: &Operand, input: Operand) -> Type {
        let Some(literal) = name.text_literal() else { return Type::Any };
        let Site { scales, check_filter, .. } = self.site;
        let site = Site { span: name.span.clone(), scales, notes: self.site.notes, check_filter };
        check(site, literal, input, std::mem::take(&mut self.extra))
    }

    /// The part of each item that the path in the parameter `name` selects, or the whole item if no path was given.
    pub fn selected(&mut self, name: &str) -> Operand<'s> {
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
            _ => operand::field(&owner.present(), name, span, self.notes()),
        };
        if owner.can_be_none() { ty.optional() } else { ty }
    }
}
