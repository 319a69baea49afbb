//! What the implementation of a filter receives at run time.

use std::sync::Arc;

use minijinja::value::Object;
use minijinja::{Environment, Error, State, Value};

use super::parameter::Parameter;
use crate::language::expr::runtime::collect;
use crate::language::expr::value;
use crate::review::Scale;

/// The global that holds the program's scales. No expression can spell this name.
const SCALES: &str = "#scales";

pub struct Input<'a, 'b, 'c> {
    pub state: &'a mut State<'b, 'c>,
    pub parameters: &'static [Parameter],
    /// The filtered value and then the arguments, as MiniJinja passes them.
    pub all: &'a [Value],
}

impl Input<'_, '_, '_> {
    pub fn value(&self) -> Value {
        self.all.first().cloned().unwrap_or_default()
    }

    pub fn items(&self) -> Result<Vec<Value>, Error> {
        collect(self.state, &self.value())
    }

    /// The value as text. `none` gives an empty text.
    pub fn text(&self) -> String {
        Some(self.value()).filter(|value| !value::is_absent(value)).as_ref().map(value::to_text).unwrap_or_default()
    }

    /// The `key=value` arguments.
    pub fn fields(&self) -> impl Iterator<Item = (String, Value)> {
        let named = self.all.last().filter(|last| last.is_kwargs()).into_iter().flat_map(value::pairs);
        named.map(|(name, value)| (name.to_string(), value))
    }

    /// The argument for the parameter `name`, or `none` if it was left out.
    pub fn argument(&self, name: &str) -> Value {
        let place = self.parameters.iter().position(|known| known.name == name && known.by_position);
        let by_position = place.and_then(|place| self.all.get(place + 1)).filter(|value| !value.is_kwargs());
        by_position.cloned().or_else(|| Some(self.fields().find(|(known, _)| known == name)?.1)).into()
    }

    pub fn text_argument(&self, name: &str) -> String {
        value::to_text(&self.argument(name))
    }

    pub fn scales(&self) -> Arc<[Arc<Scale>]> {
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
