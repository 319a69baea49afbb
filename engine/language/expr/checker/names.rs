//! Names: a template's own, then the workflow's.

use std::iter::successors;

use indexmap::{IndexMap, IndexSet};

use super::Checker;
use crate::language::expr::Type;
use crate::language::expr::rewrite::Guard;
use crate::language::expr::tree::Span;
use crate::language::expr::value::identifier;

#[derive(Clone, Default)]
pub struct Frame<'s> {
    pub parent: Option<usize>,
    pub locals: IndexMap<&'s str, Local>,
}

/// What a template can give a name to.
#[derive(Clone, PartialEq)]
pub enum Local {
    Value(Type),
    /// A record whose fields can be set.
    Namespace(Type),
    /// By its place among the checker's macros.
    Macro(usize),
    /// An imported template, by the frame of its names.
    Module(usize),
    /// The body of a `call` block.
    Caller,
    /// What a broken import would have given.
    Unknown,
}

impl<'s> Checker<'_, 's> {
    /// The frames in sight, innermost first.
    pub(super) fn visible_frames(&self) -> impl Iterator<Item = &Frame<'s>> {
        successors(Some(&self.frames[self.frame]), |frame| frame.parent.map(|parent| &self.frames[parent]))
    }

    pub(super) fn local(&self, name: &str) -> Option<Local> {
        self.visible_frames().find_map(|frame| frame.locals.get(name)).cloned()
    }

    pub(super) fn define(&mut self, name: &'s str, local: Local) {
        self.known = self.known.forgetting(name);
        self.frames[self.frame].locals.insert(name, local);
    }

    /// Checks in a new frame under `parent`, and gives that frame. What is learnt in it stays in it.
    pub(super) fn in_frame(&mut self, parent: usize, check: impl FnOnce(&mut Self)) -> usize {
        let frame = self.frames.len();
        let outer = self.frame;
        let known = self.known.clone();
        self.frames.push(Frame { parent: Some(parent), locals: IndexMap::new() });
        self.frame = frame;
        check(self);
        (self.frame, self.known) = (outer, known);
        frame
    }

    /// The type of `name`, of which only `field` is read if one is given.
    pub(super) fn variable(&mut self, name: &'s str, field: Option<&str>) -> Type {
        self.offer_names(name);
        let span = self.name_span(name);
        let (what, usage) = match self.local(name) {
            Some(Local::Value(ty)) => {
                // It may have been set in one branch only.
                if ty.can_be_none() {
                    self.notes.guard(&span, Guard::OrNone);
                }
                return ty;
            }
            Some(Local::Unknown) => return Type::Any,
            Some(Local::Namespace(ty)) if field.is_some() => return ty,
            Some(Local::Namespace(_)) => ("a namespace", format!("read one of its fields: `{name}.field`")),
            Some(Local::Module(_)) => ("a template", format!("call one of its macros: `{name}.macro(…)`")),
            Some(Local::Macro(_) | Local::Caller) => ("a macro", format!("call it: `{name}(…)`")),
            None => return self.outer_variable(name, field).unwrap_or_else(|| self.unknown_name(name, &span)),
        };
        self.notes.problem(&span, format!("`{name}` is {what}, not a value"), usage);
        Type::Any
    }

    pub(super) fn outer_variable(&mut self, name: &'s str, field: Option<&str>) -> Option<Type> {
        let ty = match field {
            Some(field) => self.scope.lookup_field(name, field, &self.known)?,
            None => self.scope.lookup(name, &self.known)?,
        };
        let fields = self.uses.entry(name).or_insert_with(|| Some(IndexSet::new()));
        match (fields.as_mut(), field) {
            (Some(fields), Some(field)) => drop(fields.insert(field.into())),
            _ => *fields = None,
        }
        Some(ty)
    }

    fn unknown_name(&mut self, name: &str, span: &Span) -> Type {
        let message = format!("unknown name `{name}`");
        if matches!(name, "null" | "nil") {
            self.notes.problem(span, message, "write `none`".to_owned());
        } else {
            let locals = self.visible_frames().flat_map(|frame| frame.locals.keys()).map(|name| name.to_string());
            let known: IndexSet<String> = locals.chain(self.scope.names()).collect();
            self.notes.unknown(span, message, name, known);
        }
        Type::Any
    }

    /// Reports a `-` at `minus` that is really part of a name, as in `args.no-verify`.
    pub(super) fn is_hyphenated_name(&mut self, minus: usize) -> bool {
        let text = self.text();
        let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        if !text[minus..].starts_with('-') {
            return false;
        }
        let start = text[..minus].trim_end_matches(|c| in_word(c) || c == '.').len();
        let end = text.len() - text[minus..].trim_start_matches(in_word).len();
        let mut path = text[start..end].split('.').map(identifier);
        let root = path.next().and_then(|name| match self.local(&name) {
            Some(Local::Value(ty)) => Some(ty),
            _ => self.scope.lookup(&name, &self.known),
        });
        let field = |ty: Type, name: String| Some(ty.required().fields()?.fields.get(&name)?.ty.clone());
        let exists = root.and_then(|root| path.try_fold(root, field)).is_some();
        if exists {
            let written = &text[start..end];
            let hint = format!("a hyphen in a name reads as `_`: write `{}`", written.replace('-', "_"));
            self.notes.problem(&(start..end), format!("`{written}` is a subtraction"), hint);
        }
        exists
    }
}
