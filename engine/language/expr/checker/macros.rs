//! Macros and imports. A macro's body is checked at each call, with the types of that call's arguments.

use indexmap::IndexMap;
use minijinja::machinery::ast::{self, CallArg, Expr};

use super::Checker;
use super::names::Local;
use crate::language::expr::Type;
use crate::language::expr::source::Tree;

#[derive(Clone, Copy)]
pub struct Macro<'s> {
    declaration: &'s ast::Macro<'s>,
    file: usize,
    /// Where it was defined.
    frame: usize,
    is_called: bool,
}

impl<'s> Macro<'s> {
    pub fn name(self) -> &'s str {
        self.declaration.name
    }

    /// `name(a, b)`
    pub fn usage(self) -> String {
        format!("{}({})", self.name(), self.parameters().map(|(name, _)| name).collect::<Vec<_>>().join(", "))
    }

    /// Its parameters, each with its default.
    fn parameters(self) -> impl Iterator<Item = (&'s str, Option<&'s Expr<'s>>)> {
        let ast::Macro { args, defaults, .. } = self.declaration;
        let default = |place: usize| defaults.get((place + defaults.len()).checked_sub(args.len())?);
        let named = move |(place, arg): (usize, &'s Expr<'s>)| match arg {
            Expr::Var(var) => Some((var.id, default(place))),
            _ => None,
        };
        args.iter().enumerate().filter_map(named)
    }
}

impl<'s> Checker<'_, 's> {
    pub(super) fn declare_macro(&mut self, declaration: &'s ast::Macro<'s>) -> usize {
        self.macros.push(Macro { declaration, file: self.notes.file, frame: self.frame, is_called: false });
        self.macros.len() - 1
    }

    pub(super) fn call_macro(&mut self, index: usize, name: &'s str, args: &'s [CallArg<'s>]) {
        let parameters: IndexMap<_, _> = self.macros[index].parameters().collect();
        let usage = format!("it takes `{name}({})`", parameters.keys().copied().collect::<Vec<_>>().join(", "));
        let mut given = IndexMap::new();
        let mut is_spread = false;
        for (place, arg) in args.iter().enumerate() {
            match arg {
                CallArg::Pos(value) => match (self.binding(value), parameters.get_index(place)) {
                    (local, Some((parameter, _))) => drop(given.insert(*parameter, local)),
                    _ => {
                        self.notes.problem(&self.span(value), format!("too many arguments for `{name}`"), usage.clone())
                    }
                },
                CallArg::Kwarg(parameter, value) => {
                    if !parameters.contains_key(parameter) {
                        let message = format!("`{name}` has no parameter `{parameter}`");
                        self.notes.unknown(&self.name_span(parameter), message, parameter, parameters.keys());
                        is_spread = true;
                    }
                    given.insert(*parameter, self.binding(value));
                }
                CallArg::PosSplat(value) | CallArg::KwargSplat(value) => {
                    self.infer(value);
                    is_spread = true;
                }
            }
        }
        let is_missing = |(name, default): &(&&str, &Option<_>)| default.is_none() && !given.contains_key(**name);
        if let (Some((missing, _)), false) = (parameters.iter().find(is_missing), is_spread) {
            self.notes.problem(&self.name_span(name), format!("`{name}` needs its `{missing}`"), usage);
        }
        self.check_macro(index, (!is_spread).then_some(given));
    }

    /// Without arguments, every parameter is `any`.
    pub(super) fn check_macro(&mut self, index: usize, arguments: Option<IndexMap<&'s str, Local>>) {
        let called = self.macros[index];
        self.macros[index].is_called = true;
        if !self.calling.insert(index) {
            return;
        }
        let callers_names: Vec<_> = self.visible_frames().flat_map(|frame| frame.locals.keys().copied()).collect();
        let is_in_place = called.frame == self.frame;
        self.in_file(called.file, |checker| {
            checker.in_frame(called.frame, |checker| {
                for name in callers_names.into_iter().filter(|_| !is_in_place) {
                    checker.known = checker.known.forgetting(name);
                }
                if called.declaration.name != "caller" {
                    checker.define("caller", Local::Caller);
                }
                for (name, default) in called.parameters() {
                    let default = default.map(|default| Local::Value(checker.infer(default)));
                    let given = arguments.as_ref().and_then(|given| given.get(name).cloned().or(default));
                    checker.define(name, given.unwrap_or(Local::Value(Type::Any)));
                }
                checker.block(&called.declaration.body);
            })
        });
        self.calling.remove(&index);
    }

    /// An imported file's other macros may be meant for other scopes, so they are left alone.
    pub(super) fn check_uncalled_macros(&mut self) {
        for index in (0..self.macros.len()).rev() {
            if !self.macros[index].is_called && self.macros[index].file == 0 {
                self.check_macro(index, None);
            }
        }
    }

    /// Checks the template that `path` names in the current frame. False if there is none to check.
    pub(super) fn include(&mut self, path: &Expr) -> bool {
        let span = self.span(path);
        if !matches!(path, Expr::Const(path) if path.value.as_str().is_some()) {
            let hint = "choose among templates with `{% if %}`".to_owned();
            self.notes.problem(&span, "a template's path must be written out", hint);
            return false;
        }
        let Some(&file) = self.sources[self.notes.file].includes.get(&span.start) else { return false };
        let Tree::Template(template) = &self.trees[file] else { return false };
        self.in_file(file, |checker| checker.block(std::slice::from_ref(template)));
        true
    }

    /// The frame of the names that a template defines.
    pub(super) fn import(&mut self, path: &Expr) -> Option<usize> {
        let mut is_loaded = false;
        let frame = self.in_frame(self.frame, |checker| is_loaded = checker.include(path));
        is_loaded.then_some(frame)
    }

    pub(super) fn exported(&mut self, frame: usize, name: &str) -> Option<Local> {
        self.offer_exports(name, frame);
        let locals = &self.frames[frame].locals;
        let span = self.name_span(name);
        if !locals.contains_key(name) {
            self.notes.unknown(&span, format!("that template defines no `{name}`"), name, locals.keys());
        }
        locals.get(name).cloned()
    }
}
