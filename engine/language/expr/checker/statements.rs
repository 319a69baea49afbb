//! The tags of templates.

use indexmap::IndexMap;
use minijinja::machinery::ast::{Expr, ForLoop, FromImport, IfCond, Stmt};

use super::Checker;
use super::names::Local;
use crate::language::expr::operand::{self, Kind};
use crate::language::expr::rewrite::Guard;
use crate::language::expr::{Facts, Record, Type};

/// How many tags may be checked anew, for one more use of an include or a macro.
pub const MOST_REPEATS: usize = 50_000;
const MOST_DEPTH: usize = 200;

/// Whether what follows a block can be reached through it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    GoesOn,
    Leaves,
}

impl<'s> Checker<'_, 's> {
    pub(super) fn block(&mut self, statements: &'s [Stmt<'s>]) -> Flow {
        self.allowance = self.allowance.saturating_sub(statements.len());
        if self.depth >= MOST_DEPTH || self.allowance == 0 {
            let message =
                format!("includes and macros take this past the limit of {MOST_REPEATS} tags or {MOST_DEPTH} levels");
            self.in_file(0, |checker| checker.notes.problem(&(0..0), message, None));
            return Flow::GoesOn;
        }
        self.depth += 1;
        let mut flow = Flow::GoesOn;
        for statement in statements {
            if self.statement(statement) == Flow::Leaves {
                flow = Flow::Leaves;
            }
        }
        self.depth -= 1;
        flow
    }

    fn statement(&mut self, statement: &'s Stmt<'s>) -> Flow {
        match statement {
            Stmt::Template(template) => return self.block(&template.children),
            Stmt::IfCond(choice) => return self.branches(choice),
            Stmt::Continue(_) | Stmt::Break(_) => return Flow::Leaves,
            Stmt::EmitRaw(_) => {}
            Stmt::EmitExpr(hole) => drop(self.printed(&hole.expr)),
            Stmt::ForLoop(each) => self.for_loop(each),
            Stmt::Set(set) => self.set(&set.target, &set.expr),
            Stmt::WithBlock(with) => drop(self.in_frame(self.frame, |checker| {
                with.assignments.iter().for_each(|(target, value)| checker.set(target, value));
                checker.block(&with.body);
            })),
            Stmt::SetBlock(set) => {
                self.block(&set.body);
                let ty = set.filter.as_ref().map_or(Type::String, |filter| self.infer(filter));
                self.assign(&set.target, Local::Value(ty));
            }
            Stmt::FilterBlock(filter) => {
                self.block(&filter.body);
                self.infer(&filter.filter);
            }
            Stmt::Macro(declaration) => {
                let index = self.declare_macro(declaration);
                self.define(declaration.name, Local::Macro(index));
            }
            Stmt::CallBlock(block) => {
                self.call(&block.call);
                let caller = self.declare_macro(&block.macro_decl);
                self.check_macro(caller, None);
            }
            Stmt::Do(tag) => drop(self.call(&tag.call)),
            Stmt::Include(include) => drop(self.include(&include.name)),
            Stmt::Import(import) => {
                let module = self.import(&import.expr).map_or(Local::Unknown, Local::Module);
                self.assign(&import.name, module);
            }
            Stmt::FromImport(import) => self.import_names(import),
            Stmt::AutoEscape(tag) => {
                self.refuse("autoescape", tag.span().start_offset, "escape a value with `| escape`")
            }
            Stmt::Block(tag) => self.refuse("block", tag.span().start_offset, "share text with `include` or a macro"),
            Stmt::Extends(tag) => {
                self.refuse("extends", tag.span().start_offset, "share text with `include` or a macro")
            }
        }
        Flow::GoesOn
    }

    fn refuse(&mut self, tag: &str, start: u32, hint: &str) {
        let span = start as usize..start as usize + tag.len();
        self.notes.problem(&span, format!("`{tag}` is not supported"), hint.to_owned());
    }

    fn branches(&mut self, choice: &'s IfCond<'s>) -> Flow {
        self.infer(&choice.expr);
        let known = self.known.clone();
        let locals = self.frames[self.frame].locals.clone();
        let mut ends = Vec::new();
        for (holds, body) in [(true, &choice.true_body), (false, &choice.false_body)] {
            self.known = known.and(&Facts::of(&choice.expr, holds));
            let flow = self.block(body);
            let locals = std::mem::replace(&mut self.frames[self.frame].locals, locals.clone());
            if flow == Flow::GoesOn {
                ends.push(self.branch_end(locals));
            }
        }
        let Some((known, locals)) = ends.into_iter().reduce(|a, b| (a.0.shared_with(&b.0), self.merged(a.1, b.1)))
        else {
            self.known = known;
            return Flow::Leaves;
        };
        (self.known, self.frames[self.frame].locals) = (known, locals);
        Flow::GoesOn
    }

    /// The facts and locals that a branch ends with. A local that is known to be there is optional no longer.
    fn branch_end(&self, mut locals: IndexMap<&'s str, Local>) -> (Facts, IndexMap<&'s str, Local>) {
        for (name, local) in &mut locals {
            if let Local::Value(ty) = local
                && ty.can_be_none()
                && self.known.implies(&Facts::presence_of(name))
            {
                *ty = ty.present();
            }
        }
        (self.known.clone(), locals)
    }

    /// The locals after one of two branches. Where a name is not set, it means what it did before.
    fn merged(&mut self, a: IndexMap<&'s str, Local>, b: IndexMap<&'s str, Local>) -> IndexMap<&'s str, Local> {
        let mut merged = IndexMap::new();
        for (name, local) in a.iter().chain(&b) {
            let mut either = |branch: &IndexMap<_, Local>| {
                let outer = branch.get(name).cloned().or_else(|| self.local(name));
                outer.unwrap_or_else(|| Local::Value(self.outer_variable(name, None).unwrap_or(Type::None)))
            };
            let local = match (either(&a), either(&b)) {
                (Local::Value(a), Local::Value(b)) => Local::Value(a.join(&b)),
                _ => local.clone(),
            };
            merged.insert(*name, local);
        }
        merged
    }

    fn for_loop(&mut self, each: &'s ForLoop<'s>) {
        let list = self.operand(&each.iter);
        if list.ty == Type::Any {
            self.notes.guard(&list.span, Guard::Iterable);
        }
        let item = match list.ty.required() {
            Type::Record(_) | Type::Map(_) => {
                list.require(self.notes);
                Type::String
            }
            _ => list.expect(Kind::List, "for", self.notes).item().unwrap_or(Type::Any),
        };
        self.in_frame(self.frame, |checker| {
            checker.known = checker.known.and(&Facts::of(&each.iter, true));
            checker.assign(&each.target, Local::Value(item.clone()));
            if let Some(filter) = &each.filter_expr {
                checker.infer(filter);
                checker.known = checker.known.and(&Facts::of(filter, true));
            }
            checker.define("loop", Local::Value(loop_type(item)));
            checker.block(&each.body);
        });
        self.in_frame(self.frame, |checker| _ = checker.block(&each.else_body));
    }

    fn import_names(&mut self, import: &'s FromImport<'s>) {
        let frame = self.import(&import.expr);
        for (name, alias) in &import.names {
            let Expr::Var(var) = name else { continue };
            let local = frame.and_then(|frame| self.exported(frame, var.id));
            self.assign(alias.as_ref().unwrap_or(name), local.unwrap_or(Local::Unknown));
        }
    }

    fn set(&mut self, target: &'s Expr<'s>, value: &'s Expr<'s>) {
        self.notes.may_grow = false;
        let local = if matches!(target, Expr::Var(_)) { self.binding(value) } else { Local::Value(self.infer(value)) };
        // A tuple may be written without its brackets, and a guard must not cut into it.
        if self.notes.may_grow && !matches!(value, Expr::Tuple(_)) {
            self.notes.guard(&self.span(value), Guard::Bounded);
        }
        self.assign(target, local);
    }

    /// What a name stands for once it is given `value`.
    pub(super) fn binding(&mut self, value: &'s Expr<'s>) -> Local {
        match value {
            Expr::Var(var) => self.local(var.id).filter(|local| !matches!(local, Local::Value(_))),
            Expr::Call(call) if matches!(&call.expr, Expr::Var(var) if var.id == "namespace") => {
                Some(Local::Namespace(self.infer(value)))
            }
            _ => None,
        }
        .unwrap_or_else(|| Local::Value(self.infer(value)))
    }

    fn assign(&mut self, target: &'s Expr<'s>, local: Local) {
        match (target, local) {
            (Expr::Var(var), local) => self.define(var.id, local),
            (Expr::List(targets), Local::Value(ty)) => self.unpack(target, &targets.items, &ty),
            (Expr::GetAttr(get), _) => match &get.expr {
                Expr::Var(var) if let Some(Local::Namespace(ty)) = self.local(var.id) => {
                    operand::field(&ty, get.name, &self.name_span(get.name), self.notes);
                    self.known = self.known.forgetting(var.id);
                }
                _ => {
                    let hint = "make one with `{% set state = namespace(field=…) %}`".to_owned();
                    self.notes.problem(&self.span(target), "only the field of a namespace can be set", hint);
                }
            },
            _ => self.notes.problem(&self.span(target), "expected a name", None),
        }
    }

    fn unpack(&mut self, pattern: &Expr, targets: &'s [Expr<'s>], ty: &Type) {
        let is_tuple = ty.field("0").is_some() && !ty.is_unknown();
        let has = |place: usize| ty.field(&place.to_string()).is_some();
        let fits = ty.item().is_some() && (!is_tuple || has(targets.len().saturating_sub(1)) && !has(targets.len()));
        if !fits {
            let hint = (*ty == Type::String).then(|| "loop over a record's names and values with `| items`".to_owned());
            self.notes.problem(&self.span(pattern), format!("cannot unpack `{ty}` into {} names", targets.len()), hint);
        }
        for (place, target) in targets.iter().enumerate() {
            let part = ty.field(&place.to_string()).or(ty.item()).filter(|_| fits);
            self.assign(target, Local::Value(part.unwrap_or(Type::Any)));
        }
    }
}

fn loop_type(item: Type) -> Type {
    let counts =
        ["index", "index0", "revindex", "revindex0", "length", "depth", "depth0"].map(|name| (name, Type::Int));
    let ends = ["first", "last"].map(|name| (name, Type::Bool));
    let neighbours = ["previtem", "nextitem"].map(|name| (name, item.clone().optional()));
    let fields = counts.into_iter().chain(ends).chain(neighbours);
    Type::Record(Record { name: Some("loop".into()), ..fields.collect() }.into())
}
