//! The names that a step can see.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;

use super::Checker;
use super::frame::{Binding, Frame};
use super::gaps::Table;
use crate::language::compiler::program::{Fallible, Input, Place, Slot, Step};
use crate::language::expr::{self, Facts, Include, Role, Type, Use, Value};
use crate::language::syntax::{Cursor, Span};
use crate::review::{Coverage, Scale};

const GLOBALS: [&str; 7] = ["args", "personas", "lanes", "errors", "gaps", "coverage", "run"];

/// A workflow's or a formation's blocks, from the outermost to the current one.
pub struct Scope {
    pub namespace: String,
    /// What a formation's inputs of the type `shape` stand for in this call.
    pub shapes: HashMap<String, Type>,
    outer: Vec<Frame>,
    pub frame: Frame,
    /// The names of steps in the blocks met so far, in sight or not.
    pub written: HashSet<String>,
    pub publishing: Publishing,
    /// Something was found to publish under the current `confirm`.
    pub publishes: bool,
    /// In a vote's rules.
    pub options: Option<Arc<[Value]>>,
}

/// Whether an action may publish here.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Publishing {
    Unconfirmed,
    /// Under the `confirm` at this depth and index. What is bound above it can be shown.
    Confirmed {
        depth: usize,
        step: usize,
    },
    /// In a formation that was called under a `confirm`.
    ConfirmedByCaller,
    /// Under a `confirm`, in a loop whose turns are not known when it asks.
    Unforeseeable,
}

impl Scope {
    pub fn new(namespace: &str) -> Self {
        Self {
            namespace: namespace.into(),
            shapes: HashMap::new(),
            outer: Vec::new(),
            frame: Frame::default(),
            written: HashSet::new(),
            publishing: Publishing::Unconfirmed,
            publishes: false,
            options: None,
        }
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

    /// Innermost first.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = &Frame> {
        [&self.frame].into_iter().chain(self.outer.iter().rev())
    }

    /// The binding, and how many blocks out it is.
    pub fn find(&self, name: &str) -> Option<(usize, &Binding)> {
        self.frames().enumerate().find_map(|(up, frame)| Some((up, frame.bindings.get(name)?)))
    }

    /// The steps above that can leave a gap: those of these names, or all. Adds the edges, and says if they are settled.
    fn fallible(&mut self, names: Option<&[String]>) -> (Fallible, bool) {
        let mut steps = Fallible::default();
        match names {
            None => {
                self.outer.iter_mut().chain([&mut self.frame]).for_each(|frame| frame.gaps.await_all());
                steps = self.frame.gaps.in_sight.clone();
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

    fn table(&self, table: Table) -> Type {
        let parts = self.frames().rev().map(|frame| frame.gaps.fields(table)).filter(|part| !part.fields.is_empty());
        let whole = parts.cloned().reduce(|mut all, part| {
            Arc::make_mut(&mut all).fields.extend(part.fields.clone());
            all
        });
        table.ty(whole.unwrap_or_default())
    }

    fn steps_at<'s>(&'s self, place: &'s Place) -> impl Iterator<Item = &'s Step> {
        let steps = if let Slot::Steps(steps) = &place.slot { steps.as_slice() } else { &[] };
        self.frames().nth(place.up).into_iter().flat_map(move |frame| steps.iter().map(|step| frame.step(*step)))
    }

    /// Makes the step that is being built in the place's block wait for it.
    fn depend_on(&mut self, place: &Place) {
        let depth = self.depth() - place.up;
        if let Slot::Steps(steps) = &place.slot {
            self.outer.get_mut(depth).unwrap_or(&mut self.frame).needs.extend(steps);
        }
    }

    fn is_above_confirm(&self, place: &Place) -> bool {
        let Publishing::Confirmed { depth, step: confirm } = self.publishing else { return false };
        let own_depth = self.depth() - place.up;
        match &place.slot {
            Slot::Local(_) => own_depth <= depth,
            Slot::Steps(steps) => steps.iter().all(|step| (own_depth, *step) < (depth, confirm)),
        }
    }
}

impl Checker<'_> {
    /// Where a name's value will come from, and whether that is settled. Adds the edges.
    pub(super) fn resolve(&mut self, used: &Use) -> (Input, bool) {
        let scope = &mut self.scope;
        if let Some((up, binding)) = scope.find(&used.name) {
            let place = Place { up, slot: binding.slot.clone() };
            let is_settled = binding.is_settled;
            match &place.slot {
                Slot::Local(_) => self.uses.add(&binding.span),
                Slot::Steps(_) => scope.steps_at(&place).for_each(|step| self.uses.add(&step.span)),
            }
            scope.depend_on(&place);
            let is_settled = is_settled || scope.is_above_confirm(&place);
            return (Input::Place(place), is_settled);
        }
        self.note_global(used);
        let scope = &mut self.scope;
        let roster = |role| Input::Constant(self.cast.roster(role, &scope.namespace).value.clone());
        match used.name.as_str() {
            "personas" => (roster(Role::Persona), true),
            "lanes" => (roster(Role::Lane), true),
            "args" => (Input::Args, true),
            "run" => (Input::Run, true),
            "coverage" => {
                let (steps, is_settled) = scope.fallible(None);
                (Input::Coverage(steps), is_settled)
            }
            name => {
                let (steps, is_settled) = scope.fallible(used.fields.as_deref());
                for (_, place) in used.fields.iter().flat_map(|_| steps.steps()) {
                    scope.steps_at(&place).for_each(|step| self.uses.add(&step.span));
                }
                (if name == "gaps" { Input::Gaps(steps) } else { Input::Errors(steps) }, is_settled)
            }
        }
    }
}

/// The scope as the expression checker sees it.
pub struct View<'v> {
    pub checker: &'v Checker<'v>,
    /// The file that the expression is in.
    pub file: &'v str,
    /// The properties given with a template.
    pub given: &'v IndexMap<String, Type>,
    /// Where bytes of the expression stand in that file.
    pub locate: &'v dyn Fn(Range<usize>) -> Span,
}

impl expr::Scope for View<'_> {
    fn lookup(&self, name: &str, known: &Facts) -> Option<Type> {
        let Checker { scope, cast, args, .. } = self.checker;
        if let Some(ty) = self.given.get(name).cloned().or_else(|| Some(scope.find(name)?.1.ty(known))) {
            return Some(ty);
        }
        Some(match name {
            "args" => args.clone(),
            "personas" => cast.roster(Role::Persona, &scope.namespace).ty.clone(),
            "lanes" => cast.roster(Role::Lane, &scope.namespace).ty.clone(),
            "run" => Type::record([
                ("id", Type::String),
                ("started", Type::String),
                ("can_ask", Type::Bool),
                ("yes", Type::list(Type::String)),
                ("dir", Type::String),
                ("typed", Type::list(Type::String)),
            ]),
            "coverage" => Type::record(Coverage::FIELDS.map(|name| (name, Type::list(Type::String)))),
            _ => scope.table(Table::named(name)?),
        })
    }

    fn lookup_field(&self, name: &str, field: &str, known: &Facts) -> Option<Type> {
        let scope = &self.checker.scope;
        let is_global = || !self.given.contains_key(name) && scope.find(name).is_none();
        match Table::named(name) {
            Some(table) if is_global() && scope.frames().any(|frame| !frame.gaps.named(field).is_empty()) => {
                Some(table.ty(Arc::new([(field, table.field())].into_iter().collect())))
            }
            _ => self.lookup(name, known),
        }
    }

    fn names(&self) -> Vec<String> {
        // Comparing every unknown name with every known one is slow, and here nobody would see the hint.
        if self.checker.is_rehearsal || self.checker.diagnostics.is_full() {
            return Vec::new();
        }
        let bound = self.checker.scope.frames().flat_map(|frame| frame.bindings.keys().rev());
        self.given.keys().chain(bound).cloned().chain(GLOBALS.map(String::from)).collect()
    }

    fn editor(&self) -> Option<(&dyn expr::Editor, &Cursor)> {
        Some((self, self.checker.diagnostics.cursor()?))
    }

    fn scales(&self) -> Arc<[Arc<Scale>]> {
        self.checker.scales.clone()
    }

    fn options(&self) -> Option<Arc<[Value]>> {
        self.checker.scope.options.clone()
    }

    fn include(&self, path: &str, from: Option<&Include>) -> Result<Include, String> {
        let source = self.checker.library.load(from.map_or(self.file, |from| &from.name), path);
        let source = source.map_err(|error| format!("{}; {}", error.message, error.hint))?;
        Ok(Include { name: source.name.clone(), text: source.text.clone() })
    }
}
