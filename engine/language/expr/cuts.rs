//! Passes each text to the run's [`Secrets`] before an expression cuts it, so that pieces of a key stay hidden.

use std::sync::{Arc, Mutex};

use minijinja::value::Object;
use minijinja::{State, Value};

use super::value;
use crate::review::{ChangedFile, LineKind, Secrets};
use crate::util::mutex::MutexExt;

/// The variable that holds the observer. No expression can spell this name.
pub const NAME: &str = "#cuts";

#[derive(Debug)]
pub struct CutObserver {
    secrets: Arc<Secrets>,
    /// The text that was cut last, which is skipped because a loop may cut one long text many times.
    last: Mutex<Value>,
}

impl Object for CutObserver {}

impl CutObserver {
    /// The name and value to add to the names of an evaluation.
    pub fn variable(secrets: Arc<Secrets>) -> (Arc<str>, Value) {
        (NAME.into(), Value::from_object(Self { secrets, last: Mutex::default() }))
    }

    fn observe(&self, input: &Value) {
        if let Some(text) = input.as_str() {
            if std::mem::replace(&mut *self.last.lock_unpoisoned(), input.clone()).as_str() != Some(text) {
                self.secrets.note_cut(text);
            }
        } else if let Some(file) = input.downcast_object_ref::<ChangedFile>() {
            for other in [LineKind::Added, LineKind::Removed] {
                let side = file.lines().filter(|line| line.kind != other).map(|line| line.text.as_str());
                self.secrets.note_cut(&side.collect::<Vec<_>>().join("\n"));
            }
        } else {
            value::iter(input).for_each(|item| self.observe(&item));
        }
    }
}

/// The filter that [`Wrapper::Cut`](super::rewrite::Wrapper::Cut) inserts. It returns its input unchanged.
pub(super) fn before_cut(state: &State, input: &Value) -> Value {
    if let Some(cuts) = state.lookup(NAME).and_then(|cuts| cuts.downcast_object::<CutObserver>()) {
        cuts.observe(input);
    }
    input.clone()
}
