//! Builds the DAG of one block, and holds the names that the block declares.

use std::collections::BTreeSet;
use std::mem;
use std::rc::Rc;

use indexmap::IndexMap;
use petgraph::graph::{DiGraph, node_index};

use super::gaps::Gaps;
use crate::language::compiler::program::{Block, Consent, Guard, Slot, Step, StepKind, Yields};
use crate::language::expr::value::identifier;
use crate::language::expr::{Facts, Type};
use crate::language::syntax::Span;

/// The name of a local that occupies a slot but cannot be referred to.
pub const UNNAMED: &str = "";

#[derive(Default)]
pub struct Frame {
    pub bindings: IndexMap<String, Binding>,
    pub gaps: Gaps,
    pub flow: Flow,
    /// The steps that the step being checked refers to.
    pub needs: BTreeSet<usize>,
    pub results: Results,
    /// The reasons of the block's `break`s, or `None` if the block is not a loop's body.
    pub breaks: Option<Vec<String>>,
    graph: DiGraph<Step, ()>,
    locals: usize,
    last_fence: Option<usize>,
    /// The last fence or `break`. Every step below it waits for it.
    barrier: Option<usize>,
    last_named: Option<String>,
}

/// What holds at the current step because of the conditions around and above it.
#[derive(Clone, Default)]
pub struct Flow {
    pub known: Facts,
    pub guard: Option<Guard>,
    /// The facts that follow from `guard` and the guards around it.
    pub guarded_by: Facts,
    /// The args that influence whether the step runs.
    pub switches: BTreeSet<String>,
    /// The keys that a `result` has certainly set.
    pub results: Rc<BTreeSet<String>>,
    /// The step is below an unconditional `stop` or `break`.
    pub is_dead: bool,
}

/// What a name stands for.
#[derive(Clone)]
pub struct Binding {
    pub span: Span,
    pub slot: Slot,
    pub ty: Type,
    /// The step has run wherever these facts hold. Elsewhere its value may be `none`.
    pub present_when: Facts,
    /// What is known where the value is true.
    pub implies: Facts,
    pub origin: Origin,
    /// For a local inside a `confirm`: its value is known before the question is asked.
    pub is_settled: bool,
}

/// How a value depends on the command line.
#[derive(Clone, Default, PartialEq)]
pub struct Origin {
    /// The flags without which the value cannot be true.
    pub consent: Option<Consent>,
    /// The args that influence the value.
    pub switches: BTreeSet<String>,
}

/// The `result` steps of a block.
#[derive(Default)]
pub struct Results {
    pub types: IndexMap<String, Type>,
    pub steps: Vec<usize>,
    /// The args that influence the results.
    pub switches: BTreeSet<String>,
    /// The keys that were certainly set at every `break` below the first `result`.
    pub set_at_breaks: Option<BTreeSet<String>>,
}

impl Flow {
    /// Assumes `facts` from here on, because of a condition with this `origin`.
    pub fn assume(&mut self, facts: &Facts, origin: &Origin) {
        self.known = self.known.and(facts);
        self.switches.extend(origin.switches.iter().cloned());
    }
}

impl Origin {
    pub fn add_switches(&mut self, other: &Self) {
        self.switches.extend(other.switches.iter().cloned());
    }
}

impl Binding {
    /// The value's type at a place where `known` holds.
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

    /// Declares a local whose value arises inside a loop or a vote.
    pub fn declare_local(&mut self, name: &str, span: &Span, ty: Type) {
        self.declare_input(identifier(name), span, ty, Origin::default(), false);
    }

    /// Declares a local whose value is passed in: an input of a formation, or the item or index of an `each`.
    pub fn declare_input(&mut self, name: String, span: &Span, ty: Type, origin: Origin, is_settled: bool) {
        let slot = Slot::Local(self.locals);
        self.locals += 1;
        if name == UNNAMED {
            return;
        }
        self.flow.known = self.flow.known.forgetting(&name);
        let binding = Binding {
            span: span.clone(),
            slot,
            ty,
            present_when: Facts::default(),
            implies: Facts::default(),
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

    /// Appends a step, with edges from the steps that it refers to and from those that fences make it wait for.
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

    /// How the block's value depends on the command line.
    pub fn origin(&self) -> Origin {
        let last = self.last_named.as_ref().and_then(|name| self.bindings.get(name));
        let last = last.filter(|_| self.results.steps.is_empty());
        Origin { consent: None, switches: last.map_or(&self.results.switches, |last| &last.origin.switches).clone() }
    }

    /// The block, and the type of what it yields.
    pub fn finish(mut self) -> (Block, Type) {
        let (yields, ty) = if !self.results.steps.is_empty() {
            let Results { types, steps, set_at_breaks, .. } = self.results;
            let is_set = |key: &String| {
                (self.flow.is_dead || self.flow.results.contains(key))
                    && set_at_breaks.as_ref().is_none_or(|set| set.contains(key))
            };
            let keys = types.keys().cloned().collect();
            let fields = types.into_iter().map(|(key, ty)| if is_set(&key) { (key, ty) } else { (key, ty.optional()) });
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
