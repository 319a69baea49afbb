//! Which declarations something refers to.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use crate::language::expr::Role;
use crate::language::syntax::Span;

#[derive(Default)]
pub struct Uses {
    /// Steps, inputs, args, formations and types, by where their names are declared.
    declared: HashSet<(Arc<str>, usize)>,
    /// A file, and one whose formation or type it names.
    pub between_files: HashSet<(Arc<str>, Arc<str>)>,
    /// Personas and lanes, by their full names.
    pub(super) members: HashSet<(Role, String)>,
    /// The namespaces in which any persona, or any lane, may be picked when the workflow runs.
    pub(super) rosters: HashSet<(Role, String)>,
    slips: BTreeMap<(Arc<str>, usize), (Span, Slip)>,
}

/// Text that fails to refer to what it spells.
pub enum Slip {
    /// Without its `$`.
    Reference(String),
    /// Written `${name}`.
    Hole(String),
    /// Without `file=`.
    File(String),
}

impl Uses {
    pub(super) fn slip(&mut self, span: &Span, slip: Slip) {
        self.slips.insert((span.source.name.clone(), span.range.start), (span.clone(), slip));
    }

    pub fn slips(&self) -> impl Iterator<Item = &(Span, Slip)> {
        self.slips.values()
    }

    pub(super) fn add(&mut self, declared: &Span) {
        self.declared.insert((declared.source.name.clone(), declared.range.start));
    }

    pub(super) fn link(&mut self, mention: &Span, declared: &Span) {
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
