//! Checks the statements of a template. A macro or an include is checked at each use, with the types there.

use std::collections::HashSet;
use std::mem;

use super::calls::MacroCall;
use super::expressions::ExprChecker;
use super::names::{Definition, Local, Locals, Macro, Names};
use crate::language::expr::notes::Notes;
use crate::language::expr::operand::{self, Kind};
use crate::language::expr::parser::tree::{self, Expr, ExprKind, Field, For, Name, Statement};
use crate::language::expr::rewrite::Wrapper;
use crate::language::expr::source::Source;
use crate::language::expr::{Canonical, Facts, Record, Scope, Type, Use};

/// How many statements may be checked again, for further uses of includes and macros.
const MAX_REPEATED_STATEMENTS: usize = 50_000;
const MAX_DEPTH: usize = 200;

pub struct Checker<'a> {
    sources: &'a [Source],
    names: Names<'a>,
    notes: &'a mut Notes,
    /// Every macro declared so far, by its id, and whether its body has been checked.
    macros: Vec<(Macro<'a>, bool)>,
    /// The ids of the macros whose bodies are being checked, to stop at recursion.
    open_macros: HashSet<usize>,
    /// How many blocks are open, counting through includes and macros.
    depth: usize,
    statements_left: usize,
    /// Whether `break` and `continue` work here. MiniJinja panics or loses text if they leave any block but an `if`.
    may_jump: bool,
}

/// Whether execution goes on after a statement, or leaves it by `break` or `continue`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    GoesOn,
    Jumps,
}

impl<'a> Checker<'a> {
    pub fn new(sources: &'a [Source], scope: &'a dyn Scope, known: &Facts, notes: &'a mut Notes) -> Self {
        let length: usize = sources.iter().map(|source| source.parsed.text.len()).sum();
        Self {
            sources,
            names: Names::new(scope, known.clone()),
            notes,
            macros: Vec::new(),
            open_macros: HashSet::new(),
            depth: 0,
            statements_left: MAX_REPEATED_STATEMENTS + length,
            may_jump: false,
        }
    }

    /// Checks the first source as a template.
    pub fn template(&mut self) {
        self.file(0);
        // The unused macros of an imported file may be meant for other scopes, so they are not checked.
        for id in (0..self.macros.len()).rev() {
            let (declared, is_checked) = self.macros[id];
            if !is_checked && declared.source.index == 0 {
                self.macro_without_arguments(declared);
            }
        }
    }

    /// Runs `check` on an expression checker, and then checks the bodies of the macros that the expression calls.
    pub fn expression<T>(&mut self, check: impl FnOnce(&mut ExprChecker<'_, 'a>) -> T) -> T {
        let mut checker = ExprChecker {
            source: self.source(),
            names: &mut self.names,
            notes: self.notes,
            macro_calls: Vec::new(),
            may_grow: false,
        };
        let result = check(&mut checker);
        for call in checker.macro_calls {
            self.macro_body(call);
        }
        result
    }

    /// The names taken from the scope.
    pub fn into_uses(self) -> Vec<Use> {
        self.names.into_uses()
    }

    fn infer(&mut self, expr: &'a Expr) -> Type {
        self.expression(|checker| checker.infer(expr))
    }

    fn source(&self) -> &'a Source {
        &self.sources[self.notes.file]
    }

    fn in_file(&mut self, file: usize, check: impl FnOnce(&mut Self)) {
        let outer = mem::replace(&mut self.notes.file, file);
        self.with_jumps(false, check);
        self.notes.file = outer;
    }

    fn with_jumps(&mut self, may_jump: bool, check: impl FnOnce(&mut Self)) {
        let outer = mem::replace(&mut self.may_jump, may_jump);
        check(self);
        self.may_jump = outer;
    }

    /// Runs `check` in a new frame under `parent`, and returns that frame. Facts learnt inside do not hold afterwards.
    fn in_frame(&mut self, parent: usize, check: impl FnOnce(&mut Self)) -> usize {
        let outer = self.names.frame;
        let known = self.names.known.clone();
        self.names.push_frame(parent);
        check(self);
        self.names.known = known;
        mem::replace(&mut self.names.frame, outer)
    }

    fn assume(&mut self, condition: &Expr, holds: bool) {
        self.names.known = self.names.known.and(&Facts::of(condition, holds));
    }

    fn define(&mut self, name: &'a Name, local: Local<'a>) {
        let place = (self.source(), &name.span);
        self.names.define(name.as_str(), local, Some(place));
    }

    /// Checks a source in the current frame. Returns false if it has a syntax error.
    fn file(&mut self, file: usize) -> bool {
        let Some(body) = self.sources[file].tree() else { return false };
        self.in_file(file, |checker| _ = checker.block(body));
        true
    }

    fn block(&mut self, statements: &'a [Statement]) -> Flow {
        self.statements_left = self.statements_left.saturating_sub(statements.len());
        if self.depth >= MAX_DEPTH || self.statements_left == 0 {
            let message = format!(
                "includes and macros take this past the limit of {MAX_REPEATED_STATEMENTS} tags or {MAX_DEPTH} levels"
            );
            self.in_file(0, |checker| checker.notes.problem(&(0..0), message, None));
            return Flow::GoesOn;
        }
        self.depth += 1;
        let mut flow = Flow::GoesOn;
        for statement in statements {
            if self.statement(statement) == Flow::Jumps {
                flow = Flow::Jumps;
            }
        }
        self.depth -= 1;
        flow
    }

    fn statement(&mut self, statement: &'a Statement) -> Flow {
        match statement {
            Statement::If { condition, then, otherwise } => return self.branches(condition, then, otherwise),
            Statement::Jump(_) if self.may_jump => return Flow::Jumps,
            Statement::Jump(tag) => {
                let hint = "put it in the body of a `for`, outside any `with`, `filter` or `set` block";
                self.notes.problem(&tag.span, format!("`{}` cannot be used here", tag.as_str()), hint.to_owned());
            }
            Statement::Text => {}
            Statement::Print(expr) => _ = self.expression(|checker| checker.infer_printed(expr)),
            Statement::For(each) => self.for_loop(each),
            Statement::Set { target, value } => self.set(target, value),
            Statement::Capture { target, filter, body } => {
                self.with_jumps(false, |checker| _ = checker.block(body));
                let ty = filter.as_ref().map_or(Type::String, |filter| self.infer(filter));
                if let Some(target) = target {
                    self.assign(target, Local::Value(ty));
                }
            }
            Statement::With(body) => {
                self.in_frame(self.names.frame, |checker| checker.with_jumps(false, |checker| _ = checker.block(body)));
            }
            Statement::Macro(declaration) => {
                let declared = self.declare_macro(declaration);
                self.define(&declaration.name, Local::Macro(declared));
            }
            Statement::CallBlock { call, caller } => {
                self.infer(call);
                let caller = self.declare_macro(caller);
                self.macro_without_arguments(caller);
            }
            Statement::Do(call) => _ = self.infer(call),
            Statement::Include(path) => _ = self.include(path),
            Statement::Import { path, target } => {
                let module = self.import(path).map_or(Local::Unknown, Local::Module);
                self.assign(target, module);
            }
            Statement::FromImport { path, names } => {
                let frame = self.import(path);
                for (name, target) in names {
                    let local = frame.and_then(|frame| self.expression(|checker| checker.export(frame, name)));
                    self.assign(target, local.unwrap_or(Local::Unknown));
                }
            }
            Statement::Unsupported(tag) => {
                let hint = match tag.as_str() {
                    "autoescape" => "escape a value with `| escape`",
                    _ => "share text with `include` or a macro",
                };
                self.notes.problem(&tag.span, format!("`{tag}` is not supported"), hint.to_owned());
            }
        }
        Flow::GoesOn
    }

    /// Checks an `if`. Afterwards, the facts and the locals are those common to the branches that do not jump.
    fn branches(&mut self, condition: &'a Expr, then: &'a [Statement], otherwise: &'a [Statement]) -> Flow {
        self.infer(condition);
        let known_before = self.names.known.clone();
        let locals_before = self.names.locals_mut().clone();
        let mut ends = Vec::new();
        for (holds, body) in [(true, then), (false, otherwise)] {
            self.assume(condition, holds);
            let flow = self.block(body);
            let known = mem::replace(&mut self.names.known, known_before.clone());
            let locals = mem::replace(self.names.locals_mut(), locals_before.clone());
            if flow == Flow::GoesOn {
                ends.push((narrow_locals(locals, &known), known));
            }
        }
        let Some((mut locals, mut known)) = ends.pop() else { return Flow::Jumps };
        if let Some((first_locals, first_known)) = ends.pop() {
            locals = self.merge_locals(&first_locals, &locals);
            known = first_known.shared_with(&known);
        }
        *self.names.locals_mut() = locals;
        self.names.known = known;
        Flow::GoesOn
    }

    /// The locals after either of two branches. In a branch that does not set a name, the name keeps its outer meaning.
    fn merge_locals(&mut self, a: &Locals<'a>, b: &Locals<'a>) -> Locals<'a> {
        let mut merged = Locals::new();
        for (&name, definition) in a.iter().chain(b) {
            let mut after = |branch: &Locals<'a>| {
                let local = branch.get(name).map(|it| it.local.clone()).or_else(|| self.names.local(name));
                local.unwrap_or_else(|| Local::Value(self.names.use_outer(name, None).unwrap_or(Type::None)))
            };
            let local = match (after(a), after(b)) {
                (Local::Value(a), Local::Value(b)) => Local::Value(a.join(&b)),
                _ => definition.local.clone(),
            };
            merged.insert(name, Definition { local, place: a.get(name).unwrap_or(definition).place });
        }
        merged
    }

    fn for_loop(&mut self, each: &'a For) {
        let list = self.expression(|checker| checker.operand(&each.list));
        if list.ty == Type::Any {
            self.notes.wrap(&list.span, Wrapper::Iterable);
        }
        let item = match list.ty.required() {
            Type::Record(_) | Type::Map(_) => {
                list.require(self.notes);
                Type::String
            }
            _ => list.expect(Kind::List, "for", self.notes).item().unwrap_or(Type::Any),
        };
        self.in_frame(self.names.frame, |checker| {
            checker.assume(&each.list, true);
            checker.assign(&each.target, Local::Value(item.clone()));
            if let Some(filter) = &each.filter {
                checker.infer(filter);
                checker.assume(filter, true);
            }
            checker.names.define("loop", Local::Value(loop_type(item)), None);
            checker.with_jumps(true, |checker| _ = checker.block(&each.body));
        });
        self.in_frame(self.names.frame, |checker| _ = checker.block(&each.otherwise));
    }

    fn set(&mut self, target: &'a Expr, value: &'a Expr) {
        let local = self.expression(|checker| {
            let local = match target.kind {
                ExprKind::Variable(_) => checker.infer_local(value),
                _ => Local::Value(checker.infer(value)),
            };
            // A tuple may be written without its brackets, and then its span does not cover all of it.
            if checker.may_grow && !matches!(value.kind, ExprKind::Tuple(_)) {
                checker.notes.wrap(&value.span, Wrapper::Bounded);
            }
            local
        });
        self.assign(target, local);
    }

    fn assign(&mut self, target: &'a Expr, local: Local<'a>) {
        match (&target.kind, local) {
            (ExprKind::Variable(name), local) => self.define(name, local),
            (ExprKind::List(targets), Local::Value(ty)) => self.unpack(target, targets, &ty),
            (ExprKind::Field(Field { owner, name, .. }), _) => match owner.as_variable() {
                Some(owner) if let Some(Local::Namespace(ty)) = self.names.local(owner.as_str()) => {
                    operand::field(&ty, name.as_str(), &name.span, self.notes);
                    self.names.forget(owner.as_str());
                }
                _ => {
                    let hint = "make one with `{% set state = namespace(field=…) %}`".to_owned();
                    self.notes.problem(&target.span, "only the field of a namespace can be set", hint);
                }
            },
            _ => self.notes.problem(&target.span, "expected a name", None),
        }
    }

    fn unpack(&mut self, pattern: &Expr, targets: &'a [Expr], ty: &Type) {
        let count = targets.len();
        let at = |place: usize| ty.field(&place.to_string());
        let is_tuple = at(0).is_some() && !ty.is_unknown();
        let has_that_many = at(count.saturating_sub(1)).is_some() && at(count).is_none();
        let fits = ty.item().is_some() && (!is_tuple || has_that_many);
        if !fits {
            let hint = (*ty == Type::String).then(|| "loop over a record's names and values with `| items`".to_owned());
            self.notes.problem(&pattern.span, format!("cannot unpack `{ty}` into {count} names"), hint);
        }
        for (place, target) in targets.iter().enumerate() {
            let part = at(place).or(ty.item()).filter(|_| fits);
            self.assign(target, Local::Value(part.unwrap_or(Type::Any)));
        }
    }

    fn declare_macro(&mut self, declaration: &'a tree::Macro) -> Macro<'a> {
        let declared = Macro { id: self.macros.len(), declaration, source: self.source(), frame: self.names.frame };
        self.macros.push((declared, false));
        declared
    }

    fn macro_without_arguments(&mut self, callee: Macro<'a>) {
        self.macro_body(MacroCall { callee, arguments: None, known: self.names.known.clone() });
    }

    fn macro_body(&mut self, MacroCall { callee, arguments, mut known }: MacroCall<'a>) {
        self.macros[callee.id].1 = true;
        if !self.open_macros.insert(callee.id) {
            return;
        }
        // The caller's own names may mean something else where the macro was defined.
        if callee.frame != self.names.frame {
            known = self.names.local_names().fold(known, |known, name| known.forgetting(name));
        }
        self.in_file(callee.source.index, |checker| {
            checker.in_frame(callee.frame, |checker| {
                checker.names.known = known;
                if callee.declaration.name.text != "caller" {
                    checker.names.define("caller", Local::Caller, None);
                }
                for (name, default) in &callee.declaration.parameters {
                    let default = default.as_ref().map(|default| Local::Value(checker.infer(default)));
                    let given = arguments.as_ref().and_then(|given| given.get(name.as_str()).cloned().or(default));
                    checker.define(name, given.unwrap_or(Local::Value(Type::Any)));
                }
                checker.block(&callee.declaration.body);
            });
        });
        self.open_macros.remove(&callee.id);
    }

    /// Checks the template that `path` names, in the current frame. Returns false if it could not be loaded.
    fn include(&mut self, path: &Expr) -> bool {
        if path.as_text().is_none() {
            let hint = "choose among templates with `{% if %}`".to_owned();
            self.notes.problem(&path.span, "a template's path must be written out", hint);
            return false;
        }
        self.source().included(path).is_some_and(|file| self.file(file))
    }

    /// Checks the template that `path` names in a frame of its own, and returns that frame.
    fn import(&mut self, path: &Expr) -> Option<usize> {
        let mut is_loaded = false;
        let frame = self.in_frame(self.names.frame, |checker| is_loaded = checker.include(path));
        is_loaded.then_some(frame)
    }
}

/// Removes `none` from the type of each local that is `known` to be present.
fn narrow_locals<'a>(mut locals: Locals<'a>, known: &Facts) -> Locals<'a> {
    for (name, definition) in &mut locals {
        if let Local::Value(ty) = &mut definition.local
            && ty.can_be_none()
            && known.implies(&Facts::presence(Canonical::name(name)))
        {
            *ty = ty.present();
        }
    }
    locals
}

/// The type of the variable `loop`.
fn loop_type(item: Type) -> Type {
    let counts =
        ["index", "index0", "revindex", "revindex0", "length", "depth", "depth0"].map(|name| (name, Type::Int));
    let ends = ["first", "last"].map(|name| (name, Type::Bool));
    let neighbours = ["previtem", "nextitem"].map(|name| (name, item.clone().optional()));
    let fields = counts.into_iter().chain(ends).chain(neighbours);
    Type::Record(Record { name: Some("loop".into()), ..fields.collect() }.into())
}
