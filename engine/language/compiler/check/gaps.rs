//! Tracks the steps of one block that can leave a gap. The globals `gaps` and `errors` have a field for each.

use std::collections::{BTreeSet, HashMap};
use std::mem;
use std::sync::{Arc, LazyLock};

use crate::language::compiler::program::Fallible;
use crate::language::expr::{Record, Type};

static GAP: LazyLock<Type> =
    LazyLock::new(|| Type::record([("step", Type::String), ("kind", Type::String), ("message", Type::String)]));

/// One of the two globals.
#[derive(Clone, Copy)]
pub enum Table {
    Gaps,
    Errors,
}

#[derive(Default)]
pub struct Gaps {
    /// The steps of this block and of the blocks around it.
    pub in_scope: Fallible,
    by_name: HashMap<String, Vec<usize>>,
    /// The fields that this block's steps add to each `Table`.
    fields: [Arc<Record>; 2],
    /// The last step that waited for all earlier ones, and the steps added since.
    frontier: Vec<usize>,
    /// The step that is being checked must wait for every step here.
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
        Self { in_scope: outer.in_scope.clone(), ..Self::default() }
    }

    pub fn add(&mut self, name: String, depth: usize, step: usize) {
        for table in [Table::Gaps, Table::Errors] {
            Arc::make_mut(&mut self.fields[table as usize]).fields.insert(name.clone(), table.field().into());
        }
        self.by_name.entry(name.clone()).or_default().push(step);
        self.in_scope.push(name, depth, step);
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

    /// Adds the steps that `step` must wait for. Using the frontier keeps the number of edges linear.
    pub fn extend_needs(&mut self, step: usize, needs: &mut BTreeSet<usize>) {
        if mem::take(&mut self.are_awaited) && !self.frontier.is_empty() {
            needs.extend(mem::replace(&mut self.frontier, vec![step]));
        }
    }
}
