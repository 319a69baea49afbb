//! Filters, tests and calls.

use minijinja::machinery::ast::{self, CallArg, Expr};

use super::Checker;
use super::access::Missing;
use super::names::Local;
use crate::language::expr::filters::{self, Arguments, Site, Table};
use crate::language::expr::operand::Operand;
use crate::language::expr::rewrite::Guard;
use crate::language::expr::{Facts, Type};
use crate::util::suggest;

/// Filters that make no empty list of one with items.
const KEEP_EVERY_ITEM: [&str; 7] = ["sort", "reverse", "unique", "list", "map", "group", "with"];

/// Filters that can leave a part of a text, or take a secret away from its name.
const CUTTING: [&str; 4] = ["words", "lines", "split", "replace"];

/// Whether it cuts its input, or each item of that. The filters of a `filter` block have no input to be noted.
fn cuts(filter: &ast::Filter, arguments: &Arguments) -> bool {
    fn has_input(filter: &ast::Filter) -> bool {
        filter.expr.as_ref().is_some_and(|input| if let Expr::Filter(inner) = input { has_input(inner) } else { true })
    }
    let given = arguments.positional.iter().chain(arguments.named.iter().map(|(.., operand)| operand));
    let cuts_items = matches!(filter.name, "map" | "pluck")
        && given.filter_map(Operand::text_literal).any(|name| CUTTING.contains(&name) || name.starts_with("hunks"));
    (CUTTING.contains(&filter.name) || cuts_items) && has_input(filter)
}

impl<'s> Checker<'_, 's> {
    pub(super) fn filter(&mut self, expr: &Expr, filter: &'s ast::Filter<'s>) -> Type {
        let input = match &filter.expr {
            Some(input) => self.input(input, matches!(filter.name, "default" | "d")),
            // The body of a `filter` or `set` block.
            None => Operand { ty: Type::String, span: self.name_span(filter.name), text: "", literals: Vec::new() },
        };
        let is_filled = matches!(filter.name, "first" | "last" | "min" | "max")
            && filter.expr.as_ref().is_some_and(|input| self.has_items(input));
        let item = input.ty.item().filter(|_| is_filled);
        let arguments = self.arguments(&filter.args);
        if cuts(filter, &arguments) {
            self.notes.guard(&input.span, Guard::Cut);
        }
        self.offer_entries(filter.name, &filters::FILTERS);
        let ty = self.site(filter.name).apply(&filters::FILTERS, filter.name, input, arguments);
        if matches!(filter.name, "min" | "max" | "attr") && filter.expr.is_some() {
            self.notes.guard(&self.span(expr), Guard::OrNone);
        }
        item.unwrap_or(ty)
    }

    fn has_items(&self, list: &Expr) -> bool {
        match list {
            Expr::List(list) => !list.items.is_empty(),
            Expr::Filter(filter) if filter.name == "split" && !filter.args.is_empty() => true,
            Expr::Filter(filter)
                if KEEP_EVERY_ITEM.contains(&filter.name)
                    && let Some(input) = &filter.expr
                    && self.has_items(input) =>
            {
                true
            }
            _ => self.known.implies(&Facts::of(list, true)),
        }
    }

    pub(super) fn test(&mut self, test: &'s ast::Test<'s>) -> Type {
        let input = self.input(&test.expr, matches!(test.name, "defined" | "undefined" | "none"));
        let arguments = self.arguments(&test.args);
        let is_bare = !self.text()[self.name_span(test.name).end..].trim_start().starts_with('(');
        if let ([argument], true) = (arguments.positional.as_slice(), is_bare) {
            self.notes.guard(&argument.span, Guard::OuterParentheses);
        }
        self.offer_entries(test.name, &filters::TESTS);
        self.site(test.name).apply(&filters::TESTS, test.name, input, arguments)
    }

    pub(super) fn call(&mut self, call: &'s ast::Call<'s>) -> Type {
        if let Expr::Var(var) = &call.expr {
            self.offer_names(var.id);
        }
        match &call.expr {
            Expr::Var(var) => match self.local(var.id) {
                Some(local) => self.call_local(var.id, local, &call.args),
                None => self.function(var.id, &call.args),
            },
            Expr::GetAttr(get) => self.method(get, &call.args),
            callee => {
                self.infer(callee);
                self.arguments(&call.args);
                self.notes.problem(&self.span(callee), "this cannot be called", None);
                Type::Any
            }
        }
    }

    fn call_local(&mut self, name: &'s str, local: Local, args: &'s [CallArg<'s>]) -> Type {
        if let Local::Macro(index) = local {
            self.call_macro(index, name, args);
            return Type::String;
        }
        self.arguments(args);
        if matches!(local, Local::Caller | Local::Unknown) || name == "loop" {
            return Type::String;
        }
        self.notes.problem(&self.name_span(name), format!("`{name}` is a value, and cannot be called"), None);
        Type::Any
    }

    fn function(&mut self, name: &'s str, args: &'s [CallArg<'s>]) -> Type {
        let span = self.name_span(name);
        let arguments = self.arguments(args);
        let options = self.scope.options().filter(|_| name == "count");
        let table: &Table = if options.is_some() { &filters::TALLY } else { &filters::FUNCTIONS };
        if options.is_some() {
            self.uses.insert(name, None);
        } else if table.find(name).is_none() && filters::FILTERS.find(name).is_some() {
            self.notes.problem(
                &span,
                format!("`{name}` is a filter, not a function"),
                format!("write `value | {name}`"),
            );
            return Type::Any;
        }
        let input = Operand { ty: options.map_or(Type::None, Type::Enum), span, text: name, literals: Vec::new() };
        self.site(name).apply(table, name, input, arguments)
    }

    fn method(&mut self, get: &'s ast::GetAttr<'s>, args: &'s [CallArg<'s>]) -> Type {
        if let Expr::Var(var) = &get.expr {
            match (self.local(var.id), var.id, get.name) {
                (Some(Local::Module(frame)), ..) => {
                    let local = self.exported(frame, get.name);
                    return local.map_or(Type::Any, |local| self.call_local(get.name, local, args));
                }
                (Some(Local::Unknown), ..) => return self.call_local(get.name, Local::Unknown, args),
                (Some(_), "loop", "cycle") => {
                    return Type::join_all(self.arguments(args).positional.into_iter().map(|choice| choice.ty));
                }
                (Some(_), "loop", "changed") => {
                    self.arguments(args);
                    return Type::Bool;
                }
                _ => {}
            }
        }
        self.infer(&get.expr);
        self.arguments(args);
        let hint = match get.name {
            "startswith" => Some("write `is startingwith(…)`".into()),
            "endswith" => Some("write `is endingwith(…)`".into()),
            "strip" => Some("write `| trim`".into()),
            "append" => Some("write `list + [item]`".into()),
            "get" => Some("write `[key]`".into()),
            name => suggest::closest(name, filters::FILTERS.names()).map(|filter| format!("write `| {filter}`")),
        };
        self.notes.problem(&self.name_span(get.name), format!("values have no methods such as `{}`", get.name), hint);
        Type::Any
    }

    fn input(&mut self, expr: &'s Expr<'s>, may_be_missing: bool) -> Operand<'s> {
        let ty = self.infer_where(expr, if may_be_missing { Missing::IsNone } else { Missing::IsError });
        self.operand_of_type(expr, ty)
    }

    pub(super) fn arguments(&mut self, args: &'s [CallArg<'s>]) -> Arguments<'s> {
        let mut arguments = Arguments::default();
        for arg in args {
            match arg {
                CallArg::Pos(value) => arguments.positional.push(self.operand(value)),
                CallArg::Kwarg(name, value) => arguments.named.push((name, self.name_span(name), self.operand(value))),
                CallArg::PosSplat(value) | CallArg::KwargSplat(value) => {
                    self.infer(value);
                    arguments.is_spread = true;
                }
            }
        }
        arguments
    }

    fn site(&mut self, name: &str) -> Site<'_> {
        Site { span: self.name_span(name), scales: &self.scales, notes: self.notes }
    }
}
