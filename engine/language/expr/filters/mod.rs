//! The registry of filters, tests and functions. An entry holds a name, a typing rule and reference text, and for
//! those that are not MiniJinja's own, the implementation.

mod builtin;
mod call;
mod findings;
mod grading;
mod lists;
mod path;
mod predicates;
mod reference;
mod sameness;
mod text;

use std::sync::Arc;

use minijinja::value::{Object, Rest, ValueOrKwargs};
use minijinja::{Environment, Error, State, Value};

use self::call::Call;
pub use self::call::{Arguments, Site};
pub use self::reference::reference;
use super::environment::{charge, failure};
use super::operand::Kind;
use super::{Type, value};
use crate::review::Scale;

pub static FILTERS: Table = Table {
    noun: "filter",
    groups: &[lists::FILTERS, findings::FILTERS, sameness::FILTERS, text::FILTERS, builtin::FILTERS],
};
pub static TESTS: Table = Table { noun: "test", groups: &[predicates::TESTS] };
pub static FUNCTIONS: Table = Table { noun: "function", groups: &[predicates::FUNCTIONS] };
/// In a vote's rules.
pub static TALLY: Table = Table { noun: "function", groups: &[predicates::TALLY] };

/// A global that no expression can spell.
const SCALES: &str = "#scales";

pub struct Table {
    noun: &'static str,
    groups: &'static [&'static [Filter]],
}

impl Table {
    pub fn entries(&self) -> impl Iterator<Item = &'static Filter> + use<> {
        self.groups.iter().copied().flatten()
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.entries().flat_map(Filter::names)
    }

    pub fn find(&self, name: &str) -> Option<&'static Filter> {
        self.entries().find(|entry| entry.names().any(|known| known == name))
    }
}

pub struct Filter {
    /// Its name and aliases, with spaces between them.
    names: &'static str,
    pub about: &'static str,
    input: Kind,
    parameters: &'static [Parameter],
    more: More,
    rule: fn(&mut Call) -> Type,
    run: Option<Run>,
}

type Run = fn(&mut Input) -> Result<Value, Error>;

/// What is taken besides the parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
enum More {
    Nothing,
    Values,
    /// `key=value`
    Fields,
    ValuesAndFields,
}

struct Parameter {
    name: &'static str,
    kind: Kind,
    is_required: bool,
    by_position: bool,
    by_name: bool,
}

const fn required(name: &'static str, kind: Kind) -> Parameter {
    Parameter { name, kind, is_required: true, by_position: true, by_name: false }
}

const fn optional(name: &'static str, kind: Kind) -> Parameter {
    Parameter { is_required: false, ..required(name, kind) }
}

const fn either_way(name: &'static str, kind: Kind) -> Parameter {
    Parameter { by_name: true, ..optional(name, kind) }
}

const fn keyword(name: &'static str, kind: Kind) -> Parameter {
    Parameter { by_position: false, ..either_way(name, kind) }
}

impl Filter {
    const fn new(names: &'static str, input: Kind, rule: fn(&mut Call) -> Type, about: &'static str) -> Self {
        Self { names, about, input, parameters: &[], more: More::Nothing, rule, run: None }
    }

    const fn taking(self, parameters: &'static [Parameter]) -> Self {
        Self { parameters, ..self }
    }

    const fn and(self, more: More) -> Self {
        Self { more, ..self }
    }

    const fn running(self, run: Run) -> Self {
        Self { run: Some(run), ..self }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split(' ')
    }

    /// How it is written: `sort(reverse=…)`.
    pub fn usage(&self) -> String {
        let written = |parameter: &Parameter| match parameter {
            Parameter { name, by_position: false, .. } => format!("{name}=…"),
            Parameter { name, is_required: false, .. } => format!("[{name}]"),
            Parameter { name, .. } => name.to_string(),
        };
        let more = match self.more {
            More::Nothing => None,
            More::Fields => Some("field=value, …".into()),
            More::Values | More::ValuesAndFields => Some("…".into()),
        };
        let parameters: Vec<String> = self.parameters.iter().map(written).chain(more).collect();
        let name = self.names().next().unwrap_or_default();
        if parameters.is_empty() { name.into() } else { format!("{name}({})", parameters.join(", ")) }
    }
}

/// What a filter is run on.
struct Input<'a, 'b, 'c> {
    state: &'a mut State<'b, 'c>,
    filter: &'static Filter,
    /// The value, then the arguments, as MiniJinja passes them.
    all: &'a [Value],
}

impl Input<'_, '_, '_> {
    fn value(&self) -> Value {
        self.all.first().cloned().unwrap_or_default()
    }

    fn items(&self) -> Result<Vec<Value>, Error> {
        collect(self.state, &self.value())
    }

    /// The value as text, which for `none` is empty.
    fn text(&self) -> String {
        Some(self.value()).filter(|value| !value::is_absent(value)).as_ref().map(value::to_text).unwrap_or_default()
    }

    fn fields(&self) -> impl Iterator<Item = (String, Value)> {
        let named = self.all.last().filter(|last| last.is_kwargs()).into_iter().flat_map(value::pairs);
        named.map(|(name, value)| (name.to_string(), value))
    }

    /// `none` where it was left out.
    fn argument(&self, name: &str) -> Value {
        let place = self.filter.parameters.iter().position(|known| known.name == name && known.by_position);
        let by_position = place.and_then(|place| self.all.get(place + 1)).filter(|value| !value.is_kwargs());
        by_position.cloned().or_else(|| Some(self.fields().find(|(known, _)| known == name)?.1)).into()
    }

    fn text_argument(&self, name: &str) -> String {
        value::to_text(&self.argument(name))
    }

    fn scales(&self) -> Arc<[Arc<Scale>]> {
        let scales = self.state.lookup(SCALES).and_then(|scales| scales.downcast_object::<Scales>());
        scales.map(|scales| scales.0.clone()).unwrap_or_default()
    }
}

#[derive(Debug)]
struct Scales(Arc<[Arc<Scale>]>);

impl Object for Scales {}

pub fn provide_scales(environment: &mut Environment, scales: Arc<[Arc<Scale>]>) {
    environment.add_global(SCALES, Value::from_object(Scales(scales)));
}

pub fn install(environment: &mut Environment) {
    for filter in FILTERS.entries() {
        let Some(run) = filter.run else { continue };
        for name in filter.names() {
            environment.add_filter(name, move |state: &mut State, all: Rest<ValueOrKwargs>| {
                let result = run(&mut Input { state, filter, all: &all.into_values() })?;
                charge(state, result.as_str().map_or(0, str::len))?;
                Ok::<_, Error>(result)
            });
        }
    }
}

/// A list's items, paid for with fuel before they are made.
pub fn collect(state: &State, list: &Value) -> Result<Vec<Value>, Error> {
    charge(state, list.len().unwrap_or_default().saturating_mul(size_of::<Value>()))?;
    value::items(list).map_err(failure)
}
