//! Checks that need not be made again.
//!
//! A formation is checked for each way in which it is called and each file that imports it, and most of its
//! expressions see the same types every time.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use super::{Checked, Facts, Include, Scope, Syntax, Type, Value, check};
use crate::review::Scale;
use crate::util::locked::Locked;

/// How many checks of one text are kept.
const MOST_KEPT: usize = 12;

/// By text.
#[derive(Default)]
pub struct Memo(Mutex<HashMap<Box<str>, Vec<Arc<Earlier>>>>);

/// A check, and all that its outcome depended on.
struct Earlier {
    syntax: Syntax,
    known: Facts,
    scales: Arc<[Arc<Scale>]>,
    options: Option<Arc<[Value]>>,
    answers: Vec<Answer>,
    checked: Checked,
}

enum Answer {
    Name { name: String, field: Option<String>, known: Facts, ty: Option<Type> },
    Include { path: String, from: Option<Include>, included: Result<Include, String> },
}

impl Memo {
    /// What [`check`] gives.
    pub fn check(&self, text: &str, syntax: Syntax, scope: &dyn Scope, known: &Facts) -> Checked {
        let scales = scope.scales();
        let options = scope.options();
        let candidates = self.lock().get(text).cloned().unwrap_or_default();
        let still_holds = |it: &&Arc<Earlier>| {
            (it.syntax, &it.known, &it.scales, &it.options) == (syntax, known, &scales, &options)
                && it.answers.iter().all(|answer| answer.is_given_by(scope))
        };
        if let Some(earlier) = candidates.iter().rfind(still_holds) {
            return earlier.checked.clone();
        }
        let recording = Recording { scope, answers: RefCell::default() };
        let checked = check(text, syntax, &recording, known);
        // A hint depends on every name in sight.
        if checked.problems.is_empty() {
            let known = known.clone();
            let answers = recording.answers.into_inner();
            let earlier = Earlier { syntax, known, scales, options, answers, checked: checked.clone() };
            let mut all = self.lock();
            let kept = all.entry(text.into()).or_default();
            kept.drain(..(kept.len() + 1).saturating_sub(MOST_KEPT));
            kept.push(earlier.into());
        }
        checked
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Box<str>, Vec<Arc<Earlier>>>> {
        self.0.locked()
    }
}

impl Answer {
    fn is_given_by(&self, scope: &dyn Scope) -> bool {
        match self {
            Self::Name { name, field: Some(field), known, ty } => scope.lookup_field(name, field, known) == *ty,
            Self::Name { name, field: None, known, ty } => scope.lookup(name, known) == *ty,
            Self::Include { path, from, included } => scope.include(path, from.as_ref()) == *included,
        }
    }
}

struct Recording<'s> {
    scope: &'s dyn Scope,
    answers: RefCell<Vec<Answer>>,
}

impl Recording<'_> {
    fn noted(&self, name: &str, field: Option<&str>, known: &Facts, ty: Option<Type>) -> Option<Type> {
        let name = name.into();
        let field = field.map(String::from);
        let known = known.clone();
        self.answers.borrow_mut().push(Answer::Name { name, field, known, ty: ty.clone() });
        ty
    }
}

impl Scope for Recording<'_> {
    fn lookup(&self, name: &str, known: &Facts) -> Option<Type> {
        self.noted(name, None, known, self.scope.lookup(name, known))
    }

    fn lookup_field(&self, name: &str, field: &str, known: &Facts) -> Option<Type> {
        self.noted(name, Some(field), known, self.scope.lookup_field(name, field, known))
    }

    fn names(&self) -> Vec<String> {
        self.scope.names()
    }

    fn scales(&self) -> Arc<[Arc<Scale>]> {
        self.scope.scales()
    }

    fn options(&self) -> Option<Arc<[Value]>> {
        self.scope.options()
    }

    fn include(&self, path: &str, from: Option<&Include>) -> Result<Include, String> {
        let included = self.scope.include(path, from);
        let answer = Answer::Include { path: path.into(), from: from.cloned(), included: included.clone() };
        self.answers.borrow_mut().push(answer);
        included
    }
}
