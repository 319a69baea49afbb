//! An entry for a filter, a test or a function, and a table of such entries.

use minijinja::{Error, Value};

use super::call::{Arguments, Call, Site};
use super::input::Input;
use super::signature::{Extra, Parameter, Signature};
use crate::language::expr::Type;
use crate::language::expr::operand::{Kind, Operand};

pub struct Filter {
    pub signature: Signature,
    rule: Rule,
    /// `None` if MiniJinja's own implementation is used.
    pub run: Option<Run>,
}

/// Checks a call further than its signature does, and returns the type of its result.
type Rule = fn(&mut Call) -> Type;
type Run = fn(&mut Input) -> Result<Value, Error>;

impl Filter {
    pub const fn new(names: &'static str, input: Kind, rule: Rule, about: &'static str) -> Self {
        Self { signature: Signature { names, about, input, parameters: &[], extra: Extra::Nothing }, rule, run: None }
    }

    pub const fn taking(self, parameters: &'static [Parameter]) -> Self {
        Self { signature: Signature { parameters, ..self.signature }, ..self }
    }

    pub const fn and(self, extra: Extra) -> Self {
        Self { signature: Signature { extra, ..self.signature }, ..self }
    }

    pub const fn running(self, run: Run) -> Self {
        Self { run: Some(run), ..self }
    }
}

pub struct Table {
    /// What messages call an entry.
    pub noun: &'static str,
    pub groups: &'static [&'static [Filter]],
}

impl Table {
    pub fn entries(&self) -> impl Iterator<Item = &'static Filter> + use<> {
        self.groups.iter().copied().flatten()
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.entries().flat_map(|entry| entry.signature.names())
    }

    pub fn find(&self, name: &str) -> Option<&'static Filter> {
        self.entries().find(|entry| entry.signature.names().any(|known| known == name))
    }

    /// Checks a call of the entry `name`, and returns the type of its result.
    pub fn check(&self, site: Site, name: &str, input: Operand, arguments: Arguments) -> Type {
        let Some(entry) = self.find(name) else {
            site.notes.unknown(&site.span, format!("unknown {} `{name}`", self.noun), name, self.names());
            return Type::Any;
        };
        (entry.rule)(&mut Call::new(site, name, &entry.signature, input, arguments))
    }
}
