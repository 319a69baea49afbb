//! Checking one use of a filter, a test or a function.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{Filter, More, Table};
use crate::language::expr::Type;
use crate::language::expr::notes::Notes;
use crate::language::expr::operand::Operand;
use crate::language::expr::tree::Span;
use crate::review::Scale;

/// `name=value`, with the span of the name.
pub type Named<'s> = (&'s str, Span, Operand<'s>);

#[derive(Default)]
pub struct Arguments<'s> {
    pub positional: Vec<Operand<'s>>,
    pub named: Vec<Named<'s>>,
    /// Whether `*list` or `**record` adds more.
    pub is_spread: bool,
}

/// Where a filter is named.
pub struct Site<'a> {
    pub span: Span,
    pub scales: &'a [Arc<Scale>],
    pub notes: &'a mut Notes,
}

/// What a typing rule works on. The input and the parameters have passed as their kinds, and are not optional.
pub(super) struct Call<'a, 's> {
    pub site: Site<'a>,
    pub name: &'a str,
    pub input: Operand<'s>,
    arguments: IndexMap<&'static str, Operand<'s>>,
    /// What was given besides the parameters.
    pub more: Arguments<'s>,
}

impl Site<'_> {
    pub fn apply(self, table: &Table, name: &str, input: Operand, given: Arguments) -> Type {
        let Some(filter) = table.find(name) else {
            self.notes.unknown(&self.span, format!("unknown {} `{name}`", table.noun), name, table.names());
            return Type::Any;
        };
        let input = input.part(input.expect(filter.input, name, self.notes));
        let mut call = Call { site: self, name, input, arguments: IndexMap::new(), more: Arguments::default() };
        call.bind(filter, given);
        (filter.rule)(&mut call)
    }
}

impl<'s> Call<'_, 's> {
    fn bind(&mut self, filter: &Filter, given: Arguments<'s>) {
        let name = self.name;
        let usage = || format!("`{}`: {}", filter.usage(), filter.about);
        let notes = &mut *self.site.notes;
        let mut bound = Vec::new();
        let mut is_whole = !given.is_spread;

        let mut places = filter.parameters.iter().filter(|parameter| parameter.by_position);
        for argument in given.positional {
            match places.next() {
                Some(parameter) => bound.push((parameter, argument)),
                None if matches!(filter.more, More::Values | More::ValuesAndFields) => {
                    self.more.positional.push(argument)
                }
                None => notes.problem(&argument.span, format!("too many arguments for `{name}`"), usage()),
            }
        }
        let keywords = || filter.parameters.iter().filter(|parameter| parameter.by_name);
        for (key, span, argument) in given.named {
            if let Some(parameter) = keywords().find(|parameter| parameter.name == key) {
                bound.push((parameter, argument));
            } else if matches!(filter.more, More::Fields | More::ValuesAndFields) {
                self.more.named.push((key, span, argument));
            } else {
                let hint = crate::util::suggest::hint(key, keywords().map(|parameter| parameter.name));
                notes.problem(&span, format!("`{name}` takes no `{key}=`"), hint.unwrap_or_else(usage));
                is_whole = false;
            }
        }
        for (parameter, argument) in bound {
            self.arguments.insert(parameter.name, argument.part(argument.expect(parameter.kind, name, notes)));
        }
        self.more.is_spread = given.is_spread;

        let mut required = filter.parameters.iter().filter(|parameter| parameter.is_required && is_whole);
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

    /// The type of what looping over the input gives.
    pub fn item(&self) -> Type {
        self.input.ty.item().unwrap_or(Type::String)
    }

    /// The type of a list of some of the input's items.
    pub fn some_items(&self) -> Type {
        Type::list(self.item())
    }

    /// Checks the filter or test that an argument names, as `map` and `select` apply it to `input`.
    pub fn apply_named(&mut self, table: &Table, name: &Operand, input: Operand, given: Arguments) -> Type {
        let Some(literal) = name.text_literal() else { return Type::Any };
        let site = Site { span: name.span.clone(), scales: self.site.scales, notes: self.site.notes };
        site.apply(table, literal, input, given)
    }
}
