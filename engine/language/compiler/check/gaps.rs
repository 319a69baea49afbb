//! The steps of one block that can leave a gap, and what `gaps` and `errors` are made of.

use std::collections::{BTreeSet, HashMap};
use std::mem;
use std::sync::{Arc, LazyLock};

use crate::language::compiler::program::Fallible;
use crate::language::expr::{Record, Type};

static GAP: LazyLock<Type> =
    LazyLock::new(|| Type::record([("step", Type::String), ("kind", Type::String), ("message", Type::String)]));

#[derive(Clone, Copy)]
pub enum Table {
    Gaps,
    Errors,
}

#[derive(Default)]
pub struct Gaps {
    /// With those of the blocks around it.
    pub in_sight: Fallible,
    by_name: HashMap<String, Vec<usize>>,
    /// The fields that they give each `Table`.
    fields: [Arc<Record>; 2],
    /// The latest step that waits for all of them, and those that came after it.
    frontier: Vec<usize>,
    /// The step that is being built waits for all of them.
    are_awaited: bool,
}

impl Table {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "gaps" => Some(Self::Gaps),
            "errors" => Some(Self::Errors),
            _ => None,
        }
    }

    pub fn field(self) -> Type {
        match self {
            Self::Gaps => Type::list(GAP.clone()),
            Self::Errors => Type::String.optional(),
        }
    }

    pub fn ty(self, fields: Arc<Record>) -> Type {
        match self {
            Self::Gaps => Type::Indexed(Arc::new(GAP.clone()), fields),
            Self::Errors => Type::Record(fields),
        }
    }
}

impl Gaps {
    pub fn inside(outer: &Self) -> Self {
        Self { in_sight: outer.in_sight.clone(), ..Self::default() }
    }

    pub fn add(&mut self, name: String, depth: usize, step: usize) {
        for table in [Table::Gaps, Table::Errors] {
            Arc::make_mut(&mut self.fields[table as usize]).fields.insert(name.clone(), table.field().into());
        }
        self.by_name.entry(name.clone()).or_default().push(step);
        self.in_sight.push(name, depth, step);
        self.frontier.push(step);
    }

    pub fn named(&self, name: &str) -> &[usize] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn fields(&self, table: Table) -> &Arc<Record> {
        &self.fields[table as usize]
    }

    pub fn await_all(&mut self) {
        self.are_awaited = true;
    }

    /// Adds what `step` must wait for. Waiting for the last step that read them all costs one edge, and no time.
    pub fn extend_needs(&mut self, step: usize, needs: &mut BTreeSet<usize>) {
        if mem::take(&mut self.are_awaited) && !self.frontier.is_empty() {
            needs.extend(mem::replace(&mut self.frontier, vec![step]));
        }
    }
}
