//! One block under construction: its names, and the edges between its steps.

use std::collections::BTreeSet;
use std::mem;
use std::rc::Rc;

use indexmap::IndexMap;
use petgraph::graph::{DiGraph, node_index};

use super::gaps::Gaps;
use crate::language::compiler::program::{Block, Consent, Guard, Slot, Step, StepKind, Yields};
use crate::language::expr::{Facts, Type};
use crate::language::syntax::Span;

/// The name of a local that takes its place, and that nothing can refer to.
pub const UNNAMED: &str = "";

#[derive(Default)]
pub struct Frame {
    pub bindings: IndexMap<String, Binding>,
    pub gaps: Gaps,
    pub flow: Flow,
    /// The steps that the next one refers to.
    pub needs: BTreeSet<usize>,
    pub results: Results,
    /// The reasons of its `break`s, if it is a loop's body.
    pub breaks: Option<Vec<String>>,
    graph: DiGraph<Step, ()>,
    locals: usize,
    last_fence: Option<usize>,
    /// The latest fence or `break`, which holds everything below it.
    barrier: Option<usize>,
    last_named: Option<String>,
}

/// What holds at the current step because of the conditions around and above it.
#[derive(Clone, Default)]
pub struct Flow {
    pub known: Facts,
    pub guard: Option<Guard>,
    /// What the guard, and the guards around it, amount to.
    pub guarded_by: Facts,
    /// The args that have a say in whether the step runs.
    pub switches: BTreeSet<String>,
    /// The keys that a `result` has surely set.
    pub results: Rc<BTreeSet<String>>,
    /// Below an unconditional `stop` or `break`.
    pub is_dead: bool,
}

#[derive(Clone)]
pub struct Binding {
    pub span: Span,
    pub slot: Slot,
    pub ty: Type,
    /// Where these hold, its step ran.
    pub present_when: Facts,
    /// What follows from its being true.
    pub implies: Facts,
    pub origin: Origin,
    /// For a local inside a `confirm`: it is known before the question is asked.
    pub is_settled: bool,
}

/// What a value owes to the command line.
#[derive(Clone, Default, PartialEq)]
pub struct Origin {
    pub consent: Option<Consent>,
    pub switches: BTreeSet<String>,
}

#[derive(Default)]
pub struct Results {
    pub types: IndexMap<String, Type>,
    pub steps: Vec<usize>,
    /// The args that have a say in their values.
    pub switches: BTreeSet<String>,
    /// The keys that were sure at every `break` below the first `result`.
    pub sure_at_breaks: Option<BTreeSet<String>>,
}

impl Binding {
    pub fn ty(&self, known: &Facts) -> Type {
        if known.implies(&self.present_when) { self.ty.clone() } else { self.ty.clone().optional() }
    }
}

impl Frame {
    pub fn inside(outer: &Self) -> Self {
        let Flow { known, switches, .. } = outer.flow.clone();
        Self { flow: Flow { known, switches, ..Flow::default() }, gaps: Gaps::inside(&outer.gaps), ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.graph.node_count()
    }

    pub fn step(&self, index: usize) -> &Step {
        &self.graph[node_index(index)]
    }

    pub fn step_mut(&mut self, index: usize) -> &mut Step {
        &mut self.graph[node_index(index)]
    }

    pub fn declare_local(&mut self, name: String, span: &Span, ty: Type, origin: Origin, is_settled: bool) {
        let slot = Slot::Local(self.locals);
        let nothing = Facts::default();
        self.locals += 1;
        if name == UNNAMED {
            return;
        }
        self.flow.known = self.flow.known.forgetting(&name);
        let binding = Binding {
            span: span.clone(),
            slot,
            ty,
            present_when: nothing.clone(),
            implies: nothing,
            origin,
            is_settled,
        };
        self.bindings.insert(name, binding);
    }

    pub fn declare_step(&mut self, name: String, binding: Binding) {
        self.flow.known = self.flow.known.forgetting(&name);
        self.last_named = Some(name.clone());
        self.bindings.insert(name, binding);
    }

    /// Adds a step below the others, after those that it needs and those that fences make it wait for.
    pub fn push(&mut self, step: Step) -> usize {
        let index = self.len();
        let mut needs = mem::take(&mut self.needs);
        self.gaps.extend_needs(index, &mut needs);
        needs.extend(self.barrier.into_iter().chain(step.guard.map(|guard| guard.step)));
        if step.is_fence {
            needs.extend(self.last_fence.unwrap_or(0)..index);
            self.last_fence = Some(index);
        }
        if step.is_fence || matches!(step.kind, StepKind::Break { .. }) {
            self.barrier = Some(index);
        }
        let node = self.graph.add_node(step);
        for need in needs {
            self.graph.add_edge(node_index(need), node, ());
        }
        index
    }

    /// What the block's value owes to the command line.
    pub fn origin(&self) -> Origin {
        let last = self.last_named.as_ref().and_then(|name| self.bindings.get(name));
        let last = last.filter(|_| self.results.steps.is_empty());
        Origin { consent: None, switches: last.map_or(&self.results.switches, |last| &last.origin.switches).clone() }
    }

    /// The block, and the type of what it yields.
    pub fn finish(mut self) -> (Block, Type) {
        let (yields, ty) = if !self.results.steps.is_empty() {
            let Results { types, steps, sure_at_breaks, .. } = self.results;
            let is_sure = |key: &String| {
                (self.flow.is_dead || self.flow.results.contains(key))
                    && sure_at_breaks.as_ref().is_none_or(|sure| sure.contains(key))
            };
            let keys = types.keys().cloned().collect();
            let fields =
                types.into_iter().map(|(key, ty)| if is_sure(&key) { (key, ty) } else { (key, ty.optional()) });
            (Yields::Results { keys, steps }, Type::record(fields))
        } else if let Some(last) = self.last_named.and_then(|name| self.bindings.swap_remove(&name))
            && let Slot::Steps(steps) = &last.slot
        {
            (Yields::Last(steps.clone()), last.ty(&Facts::default()))
        } else {
            (Yields::Nothing, Type::None)
        };
        (Block { graph: self.graph, yields }, ty)
    }
}
