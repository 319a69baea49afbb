//! A cache of checks.
//!
//! A formation is checked for each way in which it is called and each file that imports it, and most of its
//! expressions see the same types every time. An earlier check is reused if the scope still gives the same answers.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::check::check_with_cache;
use super::parser::ParseCache;
use super::{Checked, Facts, Scope, Syntax, Type, Value};
use crate::language::syntax::Source;
use crate::review::Scale;
use crate::util::mutex::MutexExt;

const MAX_CHECKS_PER_TEXT: usize = 12;

#[derive(Default)]
pub struct Memo {
    parsed: ParseCache,
    /// The latest checks of each text.
    checks: Mutex<HashMap<Box<str>, Vec<Arc<CachedCheck>>>>,
}

/// The outcome of a check, and everything that it depended on.
struct CachedCheck {
    syntax: Syntax,
    known: Facts,
    scales: Arc<[Arc<Scale>]>,
    options: Option<Arc<[Value]>>,
    answers: Vec<Answer>,
    checked: Arc<Checked>,
}

/// A question to the scope, with its answer.
enum Answer {
    Name { name: String, field: Option<String>, known: Facts, ty: Option<Type> },
    Include { path: String, from: Option<String>, included: Result<Arc<Source>, String> },
}

impl Memo {
    /// Like [`check`](super::check()), but reuses an earlier result where it can.
    pub fn check(&self, text: &str, syntax: Syntax, scope: &dyn Scope, known: &Facts) -> Arc<Checked> {
        let scales = scope.scales();
        let options = scope.options();
        let candidates = self.checks.lock_unpoisoned().get(text).cloned().unwrap_or_default();
        let still_holds = |it: &&Arc<CachedCheck>| {
            (it.syntax, &it.known, &it.scales, &it.options) == (syntax, known, &scales, &options)
                && it.answers.iter().all(|answer| answer.is_given_by(scope))
        };
        if let Some(earlier) = candidates.iter().rfind(still_holds) {
            return earlier.checked.clone();
        }
        let recording = RecordingScope { scope, answers: RefCell::default() };
        let checked = Arc::new(check_with_cache(text, syntax, &recording, known, &self.parsed));
        // A check with problems is not kept, because its hints depend on every name in scope.
        if checked.problems.is_empty() {
            let known = known.clone();
            let answers = recording.answers.into_inner();
            let earlier = CachedCheck { syntax, known, scales, options, answers, checked: checked.clone() };
            let mut all = self.checks.lock_unpoisoned();
            let kept = all.entry(text.into()).or_default();
            kept.drain(..(kept.len() + 1).saturating_sub(MAX_CHECKS_PER_TEXT));
            kept.push(earlier.into());
        }
        checked
    }
}

impl Answer {
    fn is_given_by(&self, scope: &dyn Scope) -> bool {
        match self {
            Self::Name { name, field, known, ty } => scope.lookup(name, field.as_deref(), known) == *ty,
            Self::Include { path, from, included } => scope.include(path, from.as_deref()) == *included,
        }
    }
}

/// A scope that records its answers.
struct RecordingScope<'s> {
    scope: &'s dyn Scope,
    answers: RefCell<Vec<Answer>>,
}

impl Scope for RecordingScope<'_> {
    fn lookup(&self, name: &str, field: Option<&str>, known: &Facts) -> Option<Type> {
        let ty = self.scope.lookup(name, field, known);
        let field = field.map(String::from);
        self.answers.borrow_mut().push(Answer::Name { name: name.into(), field, known: known.clone(), ty: ty.clone() });
        ty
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

    fn include(&self, path: &str, from: Option<&str>) -> Result<Arc<Source>, String> {
        let included = self.scope.include(path, from);
        let answer = Answer::Include { path: path.into(), from: from.map(String::from), included: included.clone() };
        self.answers.borrow_mut().push(answer);
        included
    }
}
