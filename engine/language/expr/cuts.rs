//! Shows a run's [`Secrets`] each text before an expression cuts it, so that they know a piece of a key for what it is.

use std::sync::{Arc, Mutex};

use minijinja::value::Object;
use minijinja::{State, Value};

use super::value;
use crate::review::{ChangedFile, LineKind, Secrets};
use crate::util::locked::Locked;

/// A name that no expression can spell.
const NAME: &str = "#cuts";

#[derive(Debug)]
pub struct Cuts {
    secrets: Arc<Secrets>,
    /// A loop may cut one long text many times.
    last: Mutex<Value>,
}

impl Object for Cuts {}

impl Cuts {
    /// To go among the names of an evaluation.
    pub fn named(secrets: Arc<Secrets>) -> (Arc<str>, Value) {
        (NAME.into(), Value::from_object(Self { secrets, last: Mutex::default() }))
    }

    fn note(&self, input: &Value) {
        if let Some(text) = input.as_str() {
            if std::mem::replace(&mut *self.last.locked(), input.clone()).as_str() != Some(text) {
                self.secrets.note_cut(text);
            }
        } else if let Some(file) = input.downcast_object_ref::<ChangedFile>() {
            for other in [LineKind::Added, LineKind::Removed] {
                let side = file.lines().filter(|line| line.kind != other).map(|line| line.text.as_str());
                self.secrets.note_cut(&side.collect::<Vec<_>>().join("\n"));
            }
        } else if value::is_list(input) {
            input.try_iter().into_iter().flatten().for_each(|item| self.note(&item));
        }
    }
}

/// The filter behind [`Guard::Cut`](super::rewrite::Guard::Cut). It changes nothing.
pub(super) fn before_cut(state: &State, input: &Value) -> Value {
    if let Some(cuts) = state.lookup(NAME).and_then(|cuts| cuts.downcast_object::<Cuts>()) {
        cuts.note(input);
    }
    input.clone()
}
