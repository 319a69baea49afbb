//! The setting `workflow NAME { FLAG VALUE… }`, which gives defaults for a workflow's args and flags.

use std::collections::{BTreeMap, HashSet};

use super::Origin;
use crate::language::syntax::{Entry, Name, Reader};

/// The defaults, keyed by workflow and then by arg or flag.
#[derive(Clone, Debug, Default)]
pub struct Defaults(BTreeMap<String, BTreeMap<String, WorkflowDefault>>);

/// One default. Its name and types are checked later, against the workflow.
#[derive(Clone, Debug)]
pub struct WorkflowDefault {
    pub name: Name,
    /// Empty for a flag without a value. A list has several values.
    pub values: Vec<Entry>,
    pub origin: Origin,
}

impl Defaults {
    pub fn workflows(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The defaults for a workflow. Where both files set one, the repository's wins.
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
            let values = reader.enter(child).remaining_arguments().to_vec();
            defaults.insert(key, WorkflowDefault { name, values, origin });
        }
    }
}
