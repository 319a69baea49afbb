//! Name resolution: a template's own names first, then those of the workflow around it.

use std::iter::successors;

use indexmap::{IndexMap, IndexSet};

use crate::language::expr::parser::tree::{self, Span};
use crate::language::expr::source::Source;
use crate::language::expr::{Facts, Scope, Type, Use};

/// The names in sight at the point being checked, and what is known about them.
pub struct Names<'a> {
    pub scope: &'a dyn Scope,
    pub known: Facts,
    /// The index of the innermost frame.
    pub frame: usize,
    /// Frames are never removed, because a macro can be called after the frame that defined it has ended.
    frames: Vec<Frame<'a>>,
    /// The fields read of each name from the scope, or `None` once the name is used whole.
    uses: IndexMap<&'a str, Option<IndexSet<String>>>,
}

#[derive(Default)]
struct Frame<'a> {
    parent: Option<usize>,
    locals: Locals<'a>,
}

pub type Locals<'a> = IndexMap<&'a str, Definition<'a>>;

#[derive(Clone)]
pub struct Definition<'a> {
    pub local: Local<'a>,
    /// Where the frame first defines the name. `None` for `loop` and `caller`.
    pub place: Option<(&'a Source, &'a Span)>,
}

/// What a template can give a name to.
#[derive(Clone)]
pub enum Local<'a> {
    Value(Type),
    /// A record whose fields can be set.
    Namespace(Type),
    Macro(Macro<'a>),
    /// An imported template, as the index of the frame that holds its names.
    Module(usize),
    /// The body of a `call` block.
    Caller,
    /// A name from an import that failed.
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Macro<'a> {
    /// Differs for each time that the checker passes a declaration.
    pub id: usize,
    pub declaration: &'a tree::Macro,
    pub source: &'a Source,
    /// The frame in which the macro was defined.
    pub frame: usize,
}

impl Macro<'_> {
    /// `name(a, b)`
    pub fn usage(self, name: &str) -> String {
        let parameters: Vec<&str> = self.declaration.parameters.iter().map(|(name, _)| name.as_str()).collect();
        format!("{name}({})", parameters.join(", "))
    }
}

impl<'a> Names<'a> {
    pub fn new(scope: &'a dyn Scope, known: Facts) -> Self {
        Self { scope, known, frame: 0, frames: vec![Frame::default()], uses: IndexMap::new() }
    }

    /// Makes a new frame under `parent` the innermost one.
    pub fn push_frame(&mut self, parent: usize) {
        self.frame = self.frames.len();
        self.frames.push(Frame { parent: Some(parent), locals: Locals::new() });
    }

    pub fn locals_of(&self, frame: usize) -> &Locals<'a> {
        &self.frames[frame].locals
    }

    /// The names of the innermost frame.
    pub fn locals_mut(&mut self) -> &mut Locals<'a> {
        &mut self.frames[self.frame].locals
    }

    /// The names of each frame in sight, innermost first.
    pub fn visible(&self) -> impl Iterator<Item = &Locals<'a>> {
        successors(Some(self.frame), |frame| self.frames[*frame].parent).map(|frame| self.locals_of(frame))
    }

    pub fn local_names(&self) -> impl Iterator<Item = &'a str> {
        self.visible().flat_map(|locals| locals.keys().copied())
    }

    pub fn local(&self, name: &str) -> Option<Local<'a>> {
        self.visible().find_map(|locals| locals.get(name)).map(|definition| definition.local.clone())
    }

    pub fn define(&mut self, name: &'a str, local: Local<'a>, place: Option<(&'a Source, &'a Span)>) {
        self.forget(name);
        let place = self.locals_mut().get(name).map_or(place, |earlier| earlier.place);
        self.locals_mut().insert(name, Definition { local, place });
    }

    /// Drops the facts about `name`, whose value has changed.
    pub fn forget(&mut self, name: &str) {
        self.known = self.known.forgetting(name);
    }

    /// The type of a name from the workflow, which is recorded as used. If `field` is given, only that field is read.
    pub fn use_outer(&mut self, name: &'a str, field: Option<&str>) -> Option<Type> {
        let ty = self.scope.lookup(name, field, &self.known)?;
        self.record_use(name, field);
        Some(ty)
    }

    pub fn record_use(&mut self, name: &'a str, field: Option<&str>) {
        let fields = self.uses.entry(name).or_insert_with(|| Some(IndexSet::new()));
        match (fields.as_mut(), field) {
            (Some(fields), Some(field)) => drop(fields.insert(field.into())),
            _ => *fields = None,
        }
    }

    pub fn into_uses(self) -> Vec<Use> {
        let uses = self.uses.into_iter();
        uses.map(|(name, fields)| Use { name: name.into(), fields: fields.map(Vec::from_iter) }).collect()
    }
}
