//! The values and conditions of steps.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use kdl::KdlValue;

use super::Checker;
use super::frame::Origin;
use super::scope::View;
use crate::language::compiler::ast::{self, PassageBody};
use crate::language::compiler::program::{Consent, Expr, Input, Passage};
use crate::language::expr::value::identifier;
use crate::language::expr::{self, Facts, Logic, Syntax, Type, Use, Value};
use crate::language::syntax::{Entry, Span};
use crate::util::suggest;

/// An expression, and what the checker knows of it.
#[derive(Clone)]
pub struct Typed {
    pub expr: Expr,
    pub ty: Type,
    pub if_true: Facts,
    pub if_false: Facts,
    pub origin: Origin,
    /// Its last name, where it is only a path such as `a.b`.
    pub label: Option<String>,
}

impl Typed {
    pub fn constant(value: Value, ty: Type, span: &Span) -> Self {
        let origin = Origin { consent: (!value.is_true()).then(|| Consent::Any(Vec::new())), ..Origin::default() };
        let if_true = Facts::default();
        let if_false = Facts::default();
        Self { expr: Expr::constant(value, span.clone()), ty, if_true, if_false, origin, label: None }
    }

    /// Stands in for what was reported.
    pub fn invalid(span: &Span) -> Self {
        let mut invalid = Self::constant(Value::from(()), Type::Any, span);
        invalid.expr.inputs.clear();
        invalid
    }
}

pub type Given = IndexMap<String, Typed>;

/// A KDL value as it is, with no holes filled.
pub fn literal(entry: &Entry) -> (Value, Type) {
    match &entry.value {
        KdlValue::String(text) => (text.as_str().into(), Type::String),
        KdlValue::Integer(number) => (i64::try_from(*number).map_or(Value::from(*number), Value::from), Type::Int),
        KdlValue::Float(number) => ((*number).into(), Type::Number),
        KdlValue::Bool(truth) => ((*truth).into(), Type::Bool),
        KdlValue::Null => (().into(), Type::None),
    }
}

impl Checker<'_> {
    /// `when=`, `let` and the like.
    pub(super) fn expression(&mut self, entry: &Entry) -> Typed {
        self.inline(entry, Syntax::Expression, &Given::new())
    }

    /// Any other property: text with holes.
    pub(super) fn value(&mut self, entry: &Entry) -> Typed {
        self.note_bare_reference(entry);
        self.inline(entry, Syntax::Text, &Given::new())
    }

    fn inline(&mut self, entry: &Entry, syntax: Syntax, given: &Given) -> Typed {
        match entry.value.as_string() {
            Some(text) => self.compile(text, syntax, given, &entry.span, |range| entry.locate(range)),
            None => {
                let (value, ty) = literal(entry);
                Typed::constant(value, ty, &entry.span)
            }
        }
    }

    /// The text of a `prompt`, `evidence`, `text` or `print`.
    pub(super) fn passage_body(&mut self, passage: &ast::Passage) -> Typed {
        let given: Given =
            passage.given.iter().map(|(key, entry)| (identifier(&key.text), self.value(entry))).collect();
        let body = match &passage.body {
            PassageBody::Inline(entry) => {
                self.note_bare_passage(entry);
                self.inline(entry, Syntax::Text, &given)
            }
            PassageBody::File(path) => match self.library.load(&path.span.source.name, &path.text) {
                Ok(file) => {
                    let whole = file.span(0..file.text.len());
                    self.compile(&file.text, Syntax::Template, &given, &whole, |range| file.span(range))
                }
                Err(error) => {
                    self.error(&path.span, error.message).hint(error.hint);
                    return Typed::invalid(&path.span);
                }
            },
        };
        // A shared template may ignore what it is given, but a misspelt `when=` must not pass for that.
        for (key, _) in &passage.given {
            let is_used = body.expr.inputs.iter().any(|(name, _)| **name == identifier(&key.text));
            let meant = suggest::closest(&key.text, ["when", "file"]);
            if !is_used && (meant.is_some() || matches!(passage.body, PassageBody::Inline(_))) {
                let hint = meant.map_or("remove it".into(), |meant| format!("did you mean `{meant}`?"));
                self.error(&key.span, format!("the text does not use `{}`", key.text)).hint(hint);
            }
        }
        body
    }

    pub(super) fn passages(&mut self, passages: &[ast::Passage]) -> Vec<Passage> {
        let mut check = |passage: &ast::Passage| {
            let (when, body) = self.under(passage.when.as_ref(), |checker| checker.passage_body(passage));
            Passage { when: when.map(|when| when.expr), body: body.expr, label: body.label }
        };
        passages.iter().map(&mut check).collect()
    }

    /// Checks a condition, and then something that is worked out only where it holds.
    pub(super) fn under<T>(&mut self, when: Option<&Entry>, check: impl FnOnce(&mut Self) -> T) -> (Option<Typed>, T) {
        let known = self.frame().flow.known.clone();
        let when = when.map(|when| self.expression(when));
        if let Some(when) = &when {
            self.frame().flow.known = known.and(&when.if_true);
        }
        let checked = check(self);
        self.frame().flow.known = known;
        (when, checked)
    }

    pub(super) fn compile(
        &mut self,
        text: &str,
        syntax: Syntax,
        given: &Given,
        span: &Span,
        locate: impl Fn(Range<usize>) -> Span,
    ) -> Typed {
        let given_types = given.iter().map(|(name, typed)| (name.clone(), typed.ty.clone())).collect();
        let known = given.keys().fold(self.scope.frame.flow.known.clone(), |known, name| known.forgetting(name));
        let view = View { checker: self, file: &span.source.name, given: &given_types, locate: &locate };
        let checked = match self.library.files.memo() {
            Some(memo) => memo.check(text, syntax, &view, &known),
            None => expr::check(text, syntax, &view, &known),
        };

        let is_valid = checked.problems.is_empty();
        for problem in checked.problems {
            let include = problem.file.and_then(|name| self.library.get(&name));
            let span = include.map_or_else(|| locate(problem.span.clone()), |file| file.span(problem.span.clone()));
            let name = span.text();
            let is_out_of_sight =
                self.scope.written.contains(name) && problem.message == format!("unknown name `{name}`");
            let out_of_sight = "a step sees only the steps above it, in its own block and the blocks around it";
            self.error(&span, problem.message).of_kind(problem.kind).hint =
                is_out_of_sight.then(|| out_of_sight.into()).or(problem.hint);
        }
        if let Some(constant) = checked.constant.filter(|_| is_valid) {
            let typed = Typed::constant(constant, checked.ty, span);
            return Typed { if_true: checked.if_true, if_false: checked.if_false, ..typed };
        }

        let mut typed = Typed { if_false: checked.if_false, ty: checked.ty, ..Typed::invalid(span) };
        typed.expr.code = Some(checked.compiled);
        typed.expr.quotes = checked.quotes.into();
        typed.origin.consent = self.consent(&checked.logic).or(typed.origin.consent.filter(|_| !is_valid));
        typed.if_true = checked.if_true;
        for used in &checked.uses {
            self.bind(used, given, &mut typed);
        }
        typed.expr.is_settled |= !is_valid;
        if let Logic::Path(mut names) = checked.logic {
            typed.label = names.pop();
        }
        typed
    }

    /// Gives `typed` an input for a name that it uses, and what it inherits from that name.
    fn bind(&mut self, used: &Use, given: &Given, typed: &mut Typed) {
        let (input, is_settled) = match given.get(&used.name) {
            Some(given) => (Input::Given(Box::new(given.expr.clone())), given.expr.is_settled),
            None => self.resolve(used),
        };
        match (&input, self.scope.find(&used.name)) {
            (Input::Place(_), Some((_, binding))) => {
                typed.origin.switches.extend(binding.origin.switches.iter().cloned());
                if !binding.implies.is_empty() && typed.if_true.implies(&Facts::truth_of(&used.name)) {
                    typed.if_true = typed.if_true.and(&binding.implies);
                }
            }
            (Input::Args, _) => match (&used.fields, &self.args) {
                (None, Type::Record(args)) => typed.origin.switches.extend(args.fields.keys().cloned()),
                (fields, _) => typed.origin.switches.extend(fields.iter().flatten().cloned()),
            },
            _ => {}
        }
        typed.expr.is_settled &= is_settled;
        typed.expr.inputs.push((Arc::from(used.name.as_str()), input));
    }

    fn consent(&self, logic: &Logic) -> Option<Consent> {
        match logic {
            Logic::Path(names) => match (names.as_slice(), self.scope.find(names.first()?)) {
                ([_], Some((_, binding))) => binding.origin.consent.clone(),
                ([args, flag], None) if args == "args" && (self.flags.contains(flag) || self.args == Type::Any) => {
                    Some(Consent::Flag(flag.clone()))
                }
                _ => None,
            },
            Logic::And(left, right) => match (self.consent(left), self.consent(right)) {
                (Some(left), Some(right)) => Some(Consent::All(vec![left, right])),
                (left, right) => left.or(right),
            },
            Logic::Or(left, right) => Some(Consent::Any(vec![self.consent(left)?, self.consent(right)?])),
            Logic::Other => None,
        }
    }
}
