//! An entry for a filter, a test or a function, and a table of such entries.

use std::mem;

use minijinja::value::{Rest, ValueOrKwargs};
use minijinja::{Environment, Error, State, Value};

use super::call::Call;
use super::input::Input;
use super::parameter::Parameter;
use crate::language::expr::Type;
use crate::language::expr::operand::{Kind, Operand};
use crate::language::expr::runtime::charge;
use crate::util::suggest;

pub struct Filter {
    /// The name and any aliases, separated by spaces.
    names: &'static str,
    pub about: &'static str,
    pub input: Kind,
    parameters: &'static [Parameter],
    /// Whether any number of positional arguments may follow the parameters.
    takes_values: bool,
    /// Whether any further `key=value` arguments are accepted.
    takes_fields: bool,
    rule: Rule,
    /// `None` if MiniJinja's own implementation is used.
    run: Option<Run>,
}

/// Checks more of a call than the kinds of its input and its arguments, and returns the type of its result.
type Rule = fn(&mut Call) -> Type;
type Run = fn(&mut Input) -> Result<Value, Error>;

impl Filter {
    pub const fn new(names: &'static str, input: Kind, rule: Rule, about: &'static str) -> Self {
        Self { names, about, input, parameters: &[], takes_values: false, takes_fields: false, rule, run: None }
    }

    pub const fn taking(self, parameters: &'static [Parameter]) -> Self {
        Self { parameters, ..self }
    }

    pub const fn and_values(self) -> Self {
        Self { takes_values: true, ..self }
    }

    pub const fn and_fields(self) -> Self {
        Self { takes_fields: true, ..self }
    }

    pub const fn running(self, run: Run) -> Self {
        Self { run: Some(run), ..self }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split(' ')
    }

    /// How a call is written, such as `sort(reverse=…)`.
    pub fn usage(&self) -> String {
        let written = |parameter: &Parameter| match parameter {
            Parameter { name, by_position: false, .. } => format!("{name}=…"),
            Parameter { name, is_required: false, .. } => format!("[{name}]"),
            Parameter { name, .. } => name.to_string(),
        };
        let extra = self.takes_values.then_some("…").or(self.takes_fields.then_some("field=value, …"));
        let parameters: Vec<String> = self.parameters.iter().map(written).chain(extra.map(String::from)).collect();
        let name = self.names().next().unwrap_or_default();
        if parameters.is_empty() { name.into() } else { format!("{name}({})", parameters.join(", ")) }
    }

    /// Matches the arguments of `call` to the parameters, and checks their kinds and that of the input.
    fn bind(&self, Call { name, span, notes, input, arguments, extra, .. }: &mut Call) {
        let usage = || format!("`{}`: {}", self.usage(), self.about);
        let mut is_understood = !extra.is_spread;
        let mut bound = Vec::new();
        input.ty = input.expect(self.input, name, notes);

        let mut places = self.parameters.iter().filter(|parameter| parameter.by_position);
        for argument in mem::take(&mut extra.positional) {
            match places.next() {
                Some(parameter) => bound.push((parameter, argument)),
                None if self.takes_values => extra.positional.push(argument),
                None => notes.problem(&argument.span, format!("too many arguments for `{name}`"), usage()),
            }
        }
        let keywords = || self.parameters.iter().filter(|parameter| parameter.by_name);
        for (key, argument) in mem::take(&mut extra.named) {
            if let Some(parameter) = keywords().find(|parameter| parameter.name == key.text) {
                bound.push((parameter, argument));
            } else if self.takes_fields {
                extra.named.push((key, argument));
            } else {
                let hint = suggest::hint(key.as_str(), keywords().map(|parameter| parameter.name));
                notes.problem(&key.span, format!("`{name}` takes no `{key}=`"), hint.unwrap_or_else(usage));
                is_understood = false;
            }
        }
        for (parameter, argument) in bound {
            arguments.insert(parameter.name, Operand { ty: argument.expect(parameter.kind, name, notes), ..argument });
        }

        let mut required = self.parameters.iter().filter(|parameter| parameter.is_required && is_understood);
        if let Some(missing) = required.find(|parameter| !arguments.contains_key(parameter.name)) {
            notes.problem(span, format!("`{name}` needs its `{}`", missing.name), usage());
        }
    }
}

pub struct Table {
    /// What messages call an entry.
    pub noun: &'static str,
    /// The entries, under their headings in the manual.
    pub groups: &'static [(&'static str, &'static [Filter])],
}

impl Table {
    pub fn entries(&self) -> impl Iterator<Item = &'static Filter> + use<> {
        self.groups.iter().flat_map(|(_, entries)| *entries)
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.entries().flat_map(Filter::names)
    }

    pub fn find(&self, name: &str) -> Option<&'static Filter> {
        self.entries().find(|entry| entry.names().any(|known| known == name))
    }

    /// Checks a call of one of the entries, and returns the type of its result.
    pub fn check(&self, mut call: Call) -> Type {
        let Some(entry) = self.find(call.name) else {
            call.notes.unknown(call.span, format!("unknown {} `{}`", self.noun, call.name), call.name, self.names());
            return Type::Any;
        };
        entry.bind(&mut call);
        (entry.rule)(&mut call)
    }

    /// Checks the entry that the argument `name` of `outer` names. That is a call of `map` or `select`, which applies
    /// the entry to `input` and to its own extra arguments.
    pub fn check_named(&self, outer: &mut Call, name: &Operand, input: Operand) -> Type {
        let Some(literal) = name.text_literal() else { return Type::Any };
        self.check(Call::new(literal, &name.span, input, mem::take(&mut outer.extra), outer.scales, outer.notes))
    }

    /// Adds each entry that has an implementation to `environment`, as a filter.
    pub fn install(&self, environment: &mut Environment) {
        for filter in self.entries() {
            let Some(run) = filter.run else { continue };
            for name in filter.names() {
                environment.add_filter(name, move |state: &mut State, all: Rest<ValueOrKwargs>| {
                    let result = run(&mut Input { state, parameters: filter.parameters, all: &all.into_values() })?;
                    charge(state, result.as_str().map_or(0, str::len))?;
                    Ok::<_, Error>(result)
                });
            }
        }
    }
}
