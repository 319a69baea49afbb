//! Renders a template over guesses, with a placeholder such as `‹look.mood›` for each value that is not known.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use minijinja::value::{Enumerator, Object};

use super::Guess;
use crate::language::expr::Value;

/// Set to the source of the first unknown value that is read.
type FirstUnknown = Arc<OnceLock<Arc<str>>>;

pub struct Rendered {
    /// `None` if the template failed.
    pub text: Option<Value>,
    /// The source of the first unknown value that the template read.
    pub first_unknown: Option<Arc<str>>,
}

/// Calls `run` with a record of these names, which has placeholders for what is not known.
pub fn render(names: &[(Arc<str>, Guess)], run: impl FnOnce(Value) -> Option<Value>) -> Rendered {
    let fields = Arc::new(names.iter().map(|(name, guess)| (name.to_string(), guess.clone())).collect());
    let first_unknown = FirstUnknown::default();
    let text = run(Value::from_object(PlaceholderRecord { fields, first_unknown: first_unknown.clone() }));
    Rendered { text, first_unknown: first_unknown.get().cloned() }
}

impl Guess {
    /// The known parts of the value, with `‹NAME›` for the rest. One item stands for each segment of a list.
    pub fn preview(&self) -> Value {
        with_placeholders(self, &FirstUnknown::default())
    }
}

fn with_placeholders(guess: &Guess, first_unknown: &FirstUnknown) -> Value {
    match guess {
        Guess::Known(known) => return known.clone(),
        Guess::Record(fields) => {
            return Value::from_object(PlaceholderRecord {
                fields: fields.clone(),
                first_unknown: first_unknown.clone(),
            });
        }
        _ => {}
    }
    let source = guess.source().unwrap_or_else(|| "an answer".into());
    first_unknown.get_or_init(|| source.clone());
    let mut present = guess.cases().iter().filter(|case| !case.known().is_some_and(Value::is_none));
    match (guess, present.next(), present.next()) {
        (Guess::List(segments), ..) => {
            segments.iter().map(|segment| with_placeholders(&segment.item, first_unknown)).collect()
        }
        (Guess::Either(_), Some(only), None) => with_placeholders(only, first_unknown),
        _ => format!("‹{source}›").into(),
    }
}

/// A record whose placeholders are made, and noted in `first_unknown`, only when they are read.
#[derive(Debug)]
struct PlaceholderRecord {
    fields: Arc<IndexMap<String, Guess>>,
    first_unknown: FirstUnknown,
}

impl Object for PlaceholderRecord {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(with_placeholders(self.fields.get(key.as_str()?)?, &self.first_unknown))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.fields.keys().map(|key| key.as_str().into()).collect())
    }
}
