//! Records which declarations are used, so that lint can report the others.

use std::collections::HashSet;
use std::sync::Arc;

use crate::language::expr::{Role, Value, value};
use crate::language::syntax::{Diagnostics, Span};

#[derive(Default)]
pub struct Uses {
    /// The used steps, inputs, args, formations and types, by the file and offset of their declared names.
    declared: HashSet<(Arc<str>, usize)>,
    /// Pairs of a file and another whose formation or type it names.
    pub between_files: HashSet<(Arc<str>, Arc<str>)>,
    /// The personas and lanes that are named, by their full names.
    pub(super) members: HashSet<(Role, String)>,
    /// The namespaces in which any persona, or any lane, may be picked when the workflow runs.
    pub(super) rosters: HashSet<(Role, String)>,
    /// Warnings about plain text that was probably meant as a reference or a file.
    pub mistaken_texts: Diagnostics,
}

impl Uses {
    pub(super) fn add(&mut self, declared: &Span) {
        self.declared.insert((declared.source.name.clone(), declared.range.start));
    }

    /// Records the personas or lanes in a constant.
    pub(super) fn add_members(&mut self, constant: &Value) {
        let items = value::items(constant).unwrap_or_else(|_| vec![constant.clone()]);
        let members = items.iter().filter_map(value::as_member);
        self.members.extend(members.map(|member| (member.role, member.name.clone())));
    }

    pub(super) fn add_reference(&mut self, mention: &Span, declared: &Span) {
        self.add(declared);
        self.between_files.insert((mention.source.name.clone(), declared.source.name.clone()));
    }

    pub fn has(&self, declared: &Span) -> bool {
        self.declared.contains(&(declared.source.name.clone(), declared.range.start))
    }

    pub fn has_member(&self, role: Role, name: &str) -> bool {
        self.members.contains(&(role, name.into()))
            || self.rosters.iter().any(|(of, namespace)| *of == role && name.starts_with(namespace))
    }
}
