//! The nested blocks of one command or formation, and so the names that a step can see.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem;
use std::sync::Arc;

use indexmap::IndexMap;

use super::frame::{Binding, Frame};
use super::gaps::Table;
use crate::language::compiler::program::{Fallible, Place, Slot, Step};
use crate::language::expr::{Type, Value};
use crate::language::syntax::Span;

#[derive(Default)]
pub struct Scope {
    pub namespace: String,
    /// The types that this call passes for the formation's inputs of type `shape`.
    pub shapes: HashMap<String, Type>,
    /// The blocks around the current one, outermost first.
    outer: Vec<Frame>,
    pub frame: Frame,
    /// The names of the steps in all blocks entered so far, including those that are out of scope.
    pub step_names: HashSet<String>,
    pub publishing: Publishing,
    pub summary: Summary,
    /// The vote's options, while its rules are checked.
    pub options: Option<Arc<[Value]>>,
}

/// What the checker has found in a scope's steps so far. A formation's summary is added to its caller's.
#[derive(Clone, Default)]
pub struct Summary {
    /// A step under the current `confirm` publishes.
    pub publishes: bool,
    /// The args that decide whether a step with an effect runs.
    pub effect_switches: BTreeSet<String>,
    /// The gates that give one value in two cases that are not adjacent: each gate's type and its later case, by the
    /// file and offset of that case.
    pub repeated_cases: IndexMap<(Arc<str>, usize), (Type, Span)>,
}

/// Whether an action may publish here.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Publishing {
    #[default]
    Unconfirmed,
    /// Under the `confirm` at this depth and index, which can show any value that is declared above it.
    Confirmed { depth: usize, step: usize },
    /// In a formation that was called under a `confirm`.
    ConfirmedByCaller,
    /// Under a `confirm`, in a loop whose iterations are not known when the `confirm` asks.
    InUnknownLoop,
}

impl Summary {
    pub fn add(&mut self, called: Self) {
        self.publishes |= called.publishes;
        self.effect_switches.extend(called.effect_switches);
        self.repeated_cases.extend(called.repeated_cases);
    }
}

impl Scope {
    pub fn new(namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..Self::default() }
    }

    pub fn depth(&self) -> usize {
        self.outer.len()
    }

    pub fn enter(&mut self) {
        let inner = Frame::inside(&self.frame);
        self.outer.push(mem::replace(&mut self.frame, inner));
    }

    pub fn leave(&mut self) -> Frame {
        mem::replace(&mut self.frame, self.outer.pop().unwrap_or_default())
    }

    /// The blocks, innermost first.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = &Frame> {
        [&self.frame].into_iter().chain(self.outer.iter().rev())
    }

    /// How many blocks out `name` is declared, and its binding.
    pub fn find(&self, name: &str) -> Option<(usize, &Binding)> {
        self.frames().enumerate().find_map(|(up, frame)| Some((up, frame.bindings.get(name)?)))
    }

    /// Makes the current step wait for the steps above it that can leave a gap: those in `names`, or all. Returns those
    /// steps, and whether they all stand above the enclosing `confirm`.
    pub fn depend_on_fallible(&mut self, names: Option<&[String]>) -> (Fallible, bool) {
        let mut steps = Fallible::default();
        match names {
            None => {
                self.outer.iter_mut().chain([&mut self.frame]).for_each(|frame| frame.gaps.await_all());
                steps = self.frame.gaps.in_scope.clone();
            }
            Some(names) => {
                for (depth, frame) in self.outer.iter_mut().chain([&mut self.frame]).enumerate() {
                    let named = names.iter().flat_map(|name| frame.gaps.named(name).iter().map(move |at| (*at, name)));
                    for (step, name) in named.collect::<BTreeSet<_>>() {
                        frame.needs.insert(step);
                        steps.push(name.clone(), depth, step);
                    }
                }
            }
        }
        let steps = steps.seen_from(self.depth());
        let is_settled = steps.last().is_none_or(|last| self.is_above_confirm(&last));
        (steps, is_settled)
    }

    /// The type of `gaps` or `errors` at the current step. If `field` is given and exists, the others are left out.
    pub fn table(&self, table: Table, field: Option<&str>) -> Type {
        if let Some(field) = field.filter(|field| self.frames().any(|frame| !frame.gaps.named(field).is_empty())) {
            return table.ty(Arc::new([(field, table.field())].into_iter().collect()));
        }
        let parts = self.frames().rev().map(|frame| frame.gaps.fields(table)).filter(|part| !part.fields.is_empty());
        let whole = parts.cloned().reduce(|mut all, part| {
            Arc::make_mut(&mut all).fields.extend(part.fields.clone());
            all
        });
        table.ty(whole.unwrap_or_default())
    }

    pub fn steps_at<'s>(&'s self, place: &'s Place) -> impl Iterator<Item = &'s Step> {
        let steps = if let Slot::Steps(steps) = &place.slot { steps.as_slice() } else { &[] };
        self.frames().nth(place.up).into_iter().flat_map(move |frame| steps.iter().map(|step| frame.step(*step)))
    }

    /// Adds an edge from the steps at `place` to the step that is being checked in their block.
    pub fn depend_on(&mut self, place: &Place) {
        let depth = self.depth() - place.up;
        if let Slot::Steps(steps) = &place.slot {
            self.outer.get_mut(depth).unwrap_or(&mut self.frame).needs.extend(steps);
        }
    }

    pub fn is_above_confirm(&self, place: &Place) -> bool {
        let Publishing::Confirmed { depth, step: confirm } = self.publishing else { return false };
        let own_depth = self.depth() - place.up;
        match &place.slot {
            Slot::Local(_) => own_depth <= depth,
            Slot::Steps(steps) => steps.iter().all(|step| (own_depth, *step) < (depth, confirm)),
        }
    }
}
