//! `workflow NAME { FLAG VALUE… }`: defaults for a workflow's args and flags.

use std::collections::{BTreeMap, HashSet};

use super::Origin;
use crate::language::syntax::{Entry, Name, Reader};

/// By workflow, then by arg or flag.
#[derive(Clone, Debug, Default)]
pub struct Defaults(BTreeMap<String, BTreeMap<String, WorkflowDefault>>);

/// Only the workflow knows whether the name exists, and which type the values must have.
#[derive(Clone, Debug)]
pub struct WorkflowDefault {
    pub name: Name,
    /// None for a flag that is only named, and several for a list.
    pub values: Vec<Entry>,
    pub origin: Origin,
}

impl Defaults {
    pub fn workflows(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// One for each name: the repository's, where both files have it.
    pub fn of(&self, workflow: &str) -> impl Iterator<Item = &WorkflowDefault> {
        self.0.get(workflow).into_iter().flat_map(BTreeMap::values)
    }

    pub(super) fn read(&mut self, reader: &mut Reader, origin: Origin) {
        let workflow = reader.name("a workflow's name");
        let children = reader.children();
        let Some(workflow) = workflow else { return };
        let defaults = self.0.entry(workflow.text).or_default();
        let mut seen = HashSet::new();
        for child in children {
            let name = child.name.clone();
            let key = child.name.text.replace('_', "-");
            if !seen.insert(key.clone()) {
                let message = format!("`{}` is set twice", name.text);
                reader.diagnostics.error(&name.span, message).hint("a list has all its values on one line");
            }
            let values = Reader::new(child, reader.diagnostics).remaining_arguments().to_vec();
            defaults.insert(key, WorkflowDefault { name, values, origin });
        }
    }
}
