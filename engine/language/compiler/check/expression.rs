//! Checks the expressions and property values of steps in one scope.

use std::mem;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use super::coerce::{self, how_to_rule_out_none};
use super::context::Context;
use super::frame::Frame;
use super::mistaken_text;
use super::names::{self, Names};
use super::report::Reporter;
use super::scope::Scope;
use super::typed::{Given, Typed, literal};
use crate::language::compiler::program::{self, Expr, Input};
use crate::language::expr::{self, Logic, Problem, Syntax, Type, Value};
use crate::language::syntax::{Diagnostic, DiagnosticKind, Entry, Span};

pub struct ExprChecker<'a> {
    pub context: &'a Context<'a>,
    pub report: &'a mut Reporter,
    pub scope: Scope,
}

impl<'a> ExprChecker<'a> {
    /// A checker with an empty scope in the root file's namespace.
    pub fn new(context: &'a Context<'a>, report: &'a mut Reporter) -> Self {
        Self { context, report, scope: Scope::new("") }
    }

    /// A checker for a declaration in `namespace`. It sees none of this one's names.
    pub fn in_namespace(&mut self, namespace: &str) -> ExprChecker<'_> {
        ExprChecker { context: self.context, report: self.report, scope: Scope::new(namespace) }
    }

    /// Runs `check` in a new block inside the current one, and returns that block too.
    pub fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, Frame) {
        self.scope.enter();
        let checked = check(self);
        (checked, self.scope.leave())
    }

    /// Runs `check` with [`Reporter::is_inferring`] set as given.
    pub fn inferring<T>(&mut self, is_inferring: bool, check: impl FnOnce(&mut Self) -> T) -> T {
        let before = mem::replace(&mut self.report.is_inferring, is_inferring);
        let checked = check(self);
        self.report.is_inferring = before;
        checked
    }

    /// Checks code that will not run, such as an overridden default. A `$lanes` in it marks no lane as used.
    pub fn never_run<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.report.uses.rosters.clone();
        let checked = check(self);
        self.report.uses.rosters = before;
        checked
    }

    /// Checks an optional condition, and then runs `check` on the assumption that the condition holds.
    pub fn guarded<T>(&mut self, when: Option<&Entry>, check: impl FnOnce(&mut Self) -> T) -> (Option<Typed>, T) {
        let known = self.frame().flow.known.clone();
        let when = when.map(|when| self.expression(when));
        if let Some(when) = &when {
            self.frame().flow.known = known.and(&when.if_true);
        }
        let checked = check(self);
        self.frame().flow.known = known;
        (when, checked)
    }

    pub fn error(&mut self, span: &Span, message: impl Into<String>) -> &mut Diagnostic {
        self.report.error(span, message)
    }

    /// The innermost block.
    pub fn frame(&mut self) -> &mut Frame {
        &mut self.scope.frame
    }

    /// An entry whose string is an expression, as in `when=` and `let`.
    pub fn expression(&mut self, entry: &Entry) -> Typed {
        self.entry(entry, Syntax::Expression, &Given::new())
    }

    /// An entry whose string is text with holes, as most properties are.
    pub fn value(&mut self, entry: &Entry) -> Typed {
        mistaken_text::check_value(entry, &self.scope, self.context, self.report);
        self.entry(entry, Syntax::Text, &Given::new())
    }

    /// A [`Self::value`] that is converted to the expected type.
    pub fn value_of(&mut self, entry: &Entry, expected: &Type) -> Typed {
        self.context.offers.references(entry, expected, &self.scope);
        let typed = self.value(entry);
        self.coerce(typed, expected)
    }

    /// A property that may be missing or `none`.
    pub fn optional_value(&mut self, entry: Option<&Entry>, expected: Type) -> Option<Expr> {
        entry.map(|entry| self.value_of(entry, &expected.optional()).expr)
    }

    pub fn coerce(&mut self, typed: Typed, expected: &Type) -> Typed {
        self.context.offers.constants(&typed.expr.span, expected, &self.scope.namespace);
        coerce::coerce(typed, expected, &self.scope, self.report)
    }

    /// A value that must be known at compile time.
    pub fn constant_of(&mut self, entry: &Entry, expected: &Type) -> Option<Value> {
        let typed = self.value_of(entry, expected);
        if typed.expr.code.is_some() {
            self.error(&entry.span, "this must be a constant").hint("write the value itself, with no names in it");
        }
        typed.expr.as_constant().cloned()
    }

    /// The list of an `in=`, `on=` or `from=`, and the type of its items.
    pub fn list(&mut self, entry: &Entry) -> (Typed, Type) {
        self.context.offers.references(entry, &Type::list(Type::Any), &self.scope);
        let typed = self.value(entry);
        let item = typed.ty.required().item();
        let (kind, hint) = match (&item, &typed.ty) {
            (Some(_), Type::Optional(list)) => (DiagnosticKind::Unguarded, how_to_rule_out_none(&entry.span, list)),
            (Some(Type::Never), _) => return (typed, Type::Any),
            (Some(item), _) => return (typed, item.clone()),
            (None, Type::String) => {
                (DiagnosticKind::Other, "a value is written `$NAME` or \"{{ EXPRESSION }}\"".into())
            }
            (None, _) => (DiagnosticKind::Other, "name one of its lists, or write \"{{ [VALUE] }}\"".into()),
        };
        self.error(&entry.span, format!("expected a list, found `{}`", typed.ty)).of_kind(kind).hint(hint);
        (typed, item.unwrap_or(Type::Any))
    }

    /// The integer property `key`. A constant must be in the `allowed` range.
    pub fn count(&mut self, entry: &Entry, key: &str, allowed: RangeInclusive<usize>) -> Expr {
        let count = self.value_of(entry, &Type::Int).expr;
        if count.as_constant().is_some_and(|count| count.as_usize().is_none_or(|count| !allowed.contains(&count))) {
            let hint = match allowed.into_inner() {
                (min, usize::MAX) => format!("it is at least {min}"),
                (min, max) => format!("it is at least {min}, and the limit is {max}"),
            };
            self.error(&entry.span, format!("`{key}=` is out of range")).hint(hint);
        }
        count
    }

    pub fn timeout(&mut self, entry: &Entry) -> Expr {
        let timeout = self.value(entry).expr;
        if timeout.as_constant().is_some_and(|constant| program::duration(constant).is_none()) {
            self.error(&entry.span, "this is not a length of time")
                .hint("write seconds, or \"500ms\", \"90s\", \"5m\"");
        }
        timeout
    }

    /// Compiles a string entry in the given syntax. Any other entry is a constant.
    pub fn entry(&mut self, entry: &Entry, syntax: Syntax, given: &Given) -> Typed {
        match entry.value.as_string() {
            Some(text) => self.compile(text, syntax, given, &entry.span, &|range| entry.locate(range)),
            None => {
                let (value, ty) = literal(entry);
                Typed::constant(value, ty, &entry.span)
            }
        }
    }

    /// Checks `text`, which is written at `span`, and resolves its names. `locate` maps its byte ranges to spans.
    pub fn compile(
        &mut self,
        text: &str,
        syntax: Syntax,
        given: &Given,
        span: &Span,
        locate: &dyn Fn(Range<usize>) -> Span,
    ) -> Typed {
        let context = self.context;
        let known = given.keys().fold(self.scope.frame.flow.known.clone(), |known, name| known.forgetting(name));
        let visible =
            Names { context, scope: &self.scope, report: self.report, given, file: &span.source.name, locate };
        // A cached check would offer nothing to an editor's cursor.
        let checked = match context.offers.cursor {
            Some(_) => Arc::new(expr::check(text, syntax, &visible, &known)),
            None => context.loader.cache.expressions.check(text, syntax, &visible, &known),
        };
        let is_valid = checked.problems.is_empty();
        checked.problems.iter().for_each(|problem| self.report_problem(problem.clone(), locate));
        let constant = checked.constant.clone().filter(|_| is_valid);
        let is_constant = constant.is_some();
        let mut typed = constant.map_or_else(|| Typed::invalid(span), |it| Typed::constant(it, Type::Any, span));
        typed.ty = checked.ty.clone();
        typed.if_true = checked.if_true.clone();
        typed.if_false = checked.if_false.clone();
        if is_constant {
            return typed;
        }

        typed.expr.code = Some(checked.compiled.clone());
        typed.expr.text_sources = checked.text_sources.clone();
        // An invalid expression counts as consenting and as settled, so that it causes no second error in a `confirm`.
        let consent = names::consent(&checked.logic, &self.scope, &context.args);
        typed.origin.consent = consent.or(typed.origin.consent.filter(|_| !is_valid));
        for used in &checked.uses {
            let (input, is_settled) = match given.get(&used.name) {
                Some(given) => (Input::Given(Box::new(given.expr.clone())), given.expr.is_settled),
                None => names::resolve(used, &mut typed, &mut self.scope, context, &mut self.report.uses),
            };
            typed.expr.is_settled &= is_settled || !is_valid;
            typed.expr.inputs.push((Arc::from(used.name.as_str()), input));
        }
        if let Logic::Path(path) = &checked.logic {
            typed.label = path.last().cloned();
        }
        typed
    }

    fn report_problem(&mut self, problem: Problem, locate: &dyn Fn(Range<usize>) -> Span) {
        let span = match problem.file.and_then(|name| self.context.loader.get(&name)) {
            Some(include) => include.span(problem.span),
            None => locate(problem.span),
        };
        let name = span.text();
        let is_out_of_scope =
            self.scope.step_names.contains(name) && problem.message == format!("unknown name `{name}`");
        let out_of_scope = "a step sees only the steps above it, in its own block and the blocks around it";
        self.error(&span, problem.message).of_kind(problem.kind).hint =
            if is_out_of_scope { Some(out_of_scope.into()) } else { problem.hint };
    }
}
