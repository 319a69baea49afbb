//! Templates over guesses: with placeholders, and a note of whether any was read.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use minijinja::value::{Enumerator, Object};

use super::Guess;
use crate::language::expr::Value;

/// The source of the first thing that was read, and is not known.
type Missed = Arc<OnceLock<Arc<str>>>;

/// What `run` makes of these names, with placeholders, and what that text waits for.
pub fn render(
    names: &[(Arc<str>, Guess)],
    run: impl FnOnce(Value) -> Option<Value>,
) -> (Option<Value>, Option<Arc<str>>) {
    let fields = Arc::new(names.iter().map(|(name, guess)| (name.to_string(), guess.clone())).collect());
    let missed = Missed::default();
    let text = run(Value::from_object(Watched { fields, missed: missed.clone() }));
    (text, missed.get().cloned())
}

impl Guess {
    /// What is known of it, with `‹NAME›` for the rest. One item stands for all that are like it.
    pub fn sketch(&self) -> Value {
        stand_in(self, &Missed::default())
    }
}

fn stand_in(guess: &Guess, missed: &Missed) -> Value {
    match guess {
        Guess::Known(known) => return known.clone(),
        Guess::Record(fields) => return Value::from_object(Watched { fields: fields.clone(), missed: missed.clone() }),
        _ => {}
    }
    let source = guess.source().unwrap_or_else(|| "an answer".into());
    missed.get_or_init(|| source.clone());
    let mut present = guess.cases().iter().filter(|case| !case.known().is_some_and(Value::is_none));
    match (guess, present.next(), present.next()) {
        (Guess::List(stretches), ..) => stretches.iter().map(|stretch| stand_in(&stretch.item, missed)).collect(),
        (Guess::Either(_), Some(only), None) => stand_in(only, missed),
        _ => format!("‹{source}›").into(),
    }
}

#[derive(Debug)]
struct Watched {
    fields: Arc<IndexMap<String, Guess>>,
    missed: Missed,
}

impl Object for Watched {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(stand_in(self.fields.get(key.as_str()?)?, &self.missed))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.fields.keys().map(|key| key.as_str().into()).collect())
    }
}
