//! Caches the checked bodies of formations. A formation is checked once for each different way in which it is called.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::frame::Origin;
use super::report::Reporter;
use super::scope::{Publishing, Summary};
use crate::language::compiler::link::Formation;
use crate::language::compiler::program::Block;
use crate::language::expr::Type;
use crate::language::syntax::Name;

/// For one formation. Calls that each pass different types could otherwise multiply without end.
const MAX_INSTANCES: usize = 1_000;

#[derive(Default)]
pub struct Instances {
    /// By the formation's name. They are valid only for the current command's args and flags.
    cache: HashMap<String, Vec<(CallSite, Instance)>>,
    /// The formations that have been checked with their errors reported.
    checked: HashSet<String>,
    /// The formations that are being checked, outermost first.
    stack: Vec<String>,
}

/// Everything about a call that the check of the formation's body depends on.
#[derive(PartialEq)]
pub struct CallSite {
    pub arguments: Vec<Argument>,
    pub publishing: Publishing,
    pub is_inferring: bool,
}

#[derive(PartialEq)]
pub struct Argument {
    pub ty: Type,
    pub origin: Origin,
    pub is_settled: bool,
}

/// A formation's body, checked for one call site.
#[derive(Clone)]
pub struct Instance {
    pub body: Arc<Block>,
    pub ty: Type,
    pub origin: Origin,
    pub summary: Summary,
    /// How deep its blocks nest, including those of the formations that it calls.
    pub levels: usize,
}

impl Instances {
    pub fn get(&self, formation: &Formation, site: &CallSite) -> Option<Instance> {
        let (_, instance) = self.cache.get(&formation.name.text)?.iter().find(|(earlier, _)| earlier == site)?;
        Some(instance.clone())
    }

    pub fn insert(&mut self, formation: &Formation, site: CallSite, instance: Instance) {
        let name = &formation.name.text;
        if !site.is_inferring {
            self.checked.insert(name.clone());
        }
        self.cache.entry(name.clone()).or_default().push((site, instance));
    }

    /// Empties the cache, for when the args and flags change.
    pub fn clear(&mut self) {
        self.cache.clear();
    }

    pub fn is_checked(&self, formation: &Formation) -> bool {
        self.checked.contains(&formation.name.text)
    }

    /// Reports an error and returns `None` if the formation cannot have another instance.
    pub fn require_room(&self, formation: &Formation, mention: &Name, report: &mut Reporter) -> Option<()> {
        let name = &formation.name.text;
        if self.cache.get(name).is_some_and(|instances| instances.len() >= MAX_INSTANCES) {
            let message = format!("`{name}` is called in more than {MAX_INSTANCES} different ways");
            report.error(&mention.span, message).hint("pass it values of the types that it declares");
            return None;
        }
        Some(())
    }

    /// Marks the formation as being checked until [`Self::leave`]. If it already is, reports that and returns `None`.
    pub fn enter(&mut self, formation: &Formation, mention: &Name, report: &mut Reporter) -> Option<()> {
        let name = &formation.name.text;
        if let Some(start) = self.stack.iter().position(|open| open == name) {
            let message = format!("a formation cannot be recursive: {} → {name}", self.stack[start..].join(" → "));
            // Never discarded: a formation that names itself as a type is only met while types are being inferred.
            report.diagnostics.error(&mention.span, message).hint("use `repeat` to do something again");
            return None;
        }
        self.stack.push(name.clone());
        Some(())
    }

    pub fn leave(&mut self) {
        self.stack.pop();
    }
}
