//! Renders a template over guesses, with a placeholder such as `‹look.mood›` for each value that is not known.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use minijinja::value::{Enumerator, Object};

use super::Guess;
use crate::language::expr::Value;

/// Turns guesses into values, and notes the source of the first unknown value that is read. Clones share that note.
#[derive(Clone, Debug, Default)]
pub struct Placeholders(Arc<OnceLock<Arc<str>>>);

impl Placeholders {
    /// A record of these names, to render a template with.
    pub fn names(&self, names: &[(Arc<str>, Guess)]) -> Value {
        self.value(&Guess::Record(Arc::new(names.iter().map(|(name, it)| (name.to_string(), it.clone())).collect())))
    }

    pub fn first_unknown(&self) -> Option<Arc<str>> {
        self.0.get().cloned()
    }

    fn value(&self, guess: &Guess) -> Value {
        match guess {
            Guess::Known(known) => return known.clone(),
            Guess::Record(fields) => {
                return Value::from_object(PlaceholderRecord { fields: fields.clone(), placeholders: self.clone() });
            }
            _ => {}
        }
        let source = guess.source().unwrap_or_else(|| "an answer".into());
        self.0.get_or_init(|| source.clone());
        let mut present = guess.cases().iter().filter(|case| !case.known().is_some_and(Value::is_none));
        match (guess, present.next(), present.next()) {
            (Guess::List(segments), ..) => segments.iter().map(|segment| self.value(&segment.item)).collect(),
            (Guess::Either(_), Some(only), None) => self.value(only),
            _ => format!("‹{source}›").into(),
        }
    }
}

impl Guess {
    /// The known parts of the value, with `‹NAME›` for the rest. One item stands for each segment of a list.
    pub fn preview(&self) -> Value {
        Placeholders::default().value(self)
    }
}

/// A record whose placeholders are made and noted only when they are read.
#[derive(Debug)]
struct PlaceholderRecord {
    fields: Arc<IndexMap<String, Guess>>,
    placeholders: Placeholders,
}

impl Object for PlaceholderRecord {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(self.placeholders.value(self.fields.get(key.as_str()?)?))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.fields.keys().map(|key| key.as_str().into()).collect())
    }
}
