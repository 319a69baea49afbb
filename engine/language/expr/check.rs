//! Checks an expression or a template against the names in scope, and compiles it.

use std::sync::Arc;

use minijinja::Value;

use super::checker::Checker;
use super::compiled::Output;
use super::notes::Notes;
use super::parser::tree::{Expr, ExprKind, Span, Statement};
use super::parser::{ParseCache, Parsed};
use super::rewrite::RESULT;
use super::{Compiled, EvalError, Facts, Problem, Scope, Syntax, TextSource, Type, Use, source, text_sources};

#[derive(Debug, Default)]
pub struct Checked {
    /// `any` if there is a problem, so that one error is reported only once.
    pub ty: Type,
    /// The names taken from the scope, each once.
    pub uses: Vec<Use>,
    /// The parts of the used names whose text can appear in the value.
    pub text_sources: Arc<[TextSource]>,
    /// The facts that follow from the value being true.
    pub if_true: Facts,
    /// The facts that follow from the value being false.
    pub if_false: Facts,
    pub logic: Logic,
    /// The value, if it depends on no name.
    pub constant: Option<Value>,
    pub problems: Vec<Problem>,
    pub compiled: Compiled,
}

/// The structure of an expression in terms of `and`, `or` and plain paths.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Logic {
    And(Box<Logic>, Box<Logic>),
    Or(Box<Logic>, Box<Logic>),
    /// `a.b.c`
    Path(Vec<String>),
    #[default]
    Other,
}

pub fn check(text: &str, syntax: Syntax, scope: &dyn Scope, known: &Facts) -> Checked {
    check_with_cache(text, syntax, scope, known, &ParseCache::default())
}

pub fn check_with_cache(text: &str, syntax: Syntax, scope: &dyn Scope, known: &Facts, cache: &ParseCache) -> Checked {
    let mut notes = Notes::default();
    let sources = if syntax != Syntax::Template && is_reference(text) {
        // Replacing the `$` with a space keeps every offset.
        source::load(text.replacen('$', " ", 1).into(), Syntax::Expression, scope, cache, &mut notes)
    } else if syntax == Syntax::Text && !text.contains("{{") && !text.contains("{%") {
        return Checked::constant(text.into());
    } else {
        source::load(text.into(), syntax, scope, cache, &mut notes)
    };

    let mut checked = Checked { ty: Type::String, ..Checked::default() };
    let mut output = Output::Text;
    let mut checker = Checker::new(&sources, scope, known, &mut notes);
    let root = &sources[0].parsed;
    let sole = sole_expression(root);
    if let Some((expr, _)) = sole {
        let (ty, may_grow) = checker.expression(|checker| (checker.infer(expr), checker.may_grow));
        output = Output::Value { may_grow };
        checked.ty = ty;
        checked.if_true = Facts::of(expr, true);
        checked.if_false = Facts::of(expr, false);
        checked.logic = Logic::of(expr);
    } else {
        checker.template();
    }
    checked.uses = checker.into_uses();
    checked.text_sources = text_sources::find(&sources, &notes, &checked.uses).into();
    if let Some((_, span)) = sole {
        // MiniJinja runs only templates, so the value is assigned to a variable and read back afterwards.
        notes.replace(&(0..span.start), format!("{{% set {RESULT} = ("));
        notes.replace(&(span.end..root.text.len()), ") %}".into());
    }

    if !notes.has_problems() {
        let compiled = Compiled::new(&sources, &notes, output, scope.scales());
        if let Err(EvalError { message, file, span, .. }) = compiled.and_then(|compiled| checked.set_code(compiled)) {
            checked.problems.push(Problem { file, span: span.unwrap_or_default(), message, ..Problem::default() });
        }
    }
    checked.problems.extend(notes.into_problems(|file| sources[file].name.clone()));
    if !checked.problems.is_empty() {
        checked.ty = Type::Any;
    }
    checked
}

/// The expression whose value the text yields as it is, and the span left when any `{{` and `}}` are taken away.
/// That is either a plain expression, or an inline text that is one hole and nothing else.
fn sole_expression(parsed: &Parsed) -> Option<(&Expr, Span)> {
    let length = parsed.text.len();
    match (parsed.syntax, parsed.tree.as_deref().ok()?) {
        (Syntax::Expression, [Statement::Print(expr)]) => Some((expr, 0..length)),
        (Syntax::Text, [Statement::Print(expr)]) => {
            let inside = parsed.text.strip_prefix("{{")?.strip_suffix("}}")?;
            let start = "{{".len() + usize::from(inside.starts_with(['-', '+']));
            let end = length - "}}".len() - usize::from(inside.ends_with(['-', '+']));
            Some((expr, start..end))
        }
        _ => None,
    }
}

/// Whether the whole text is `$a.b` or `$a?.b`. Hyphens are accepted here so that the checker can suggest `_`.
pub fn is_reference(text: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    text.strip_prefix('$').is_some_and(|path| {
        path.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && path.replace("?.", ".").split('.').all(is_word)
    })
}

impl Checked {
    fn constant(value: Value) -> Self {
        Self { ty: Type::of(&value), constant: Some(value.clone()), compiled: value.into(), ..Self::default() }
    }

    /// Code that uses no name is evaluated now, and replaced with its value.
    fn set_code(&mut self, compiled: Compiled) -> Result<(), EvalError> {
        if self.uses.is_empty() {
            self.constant = Some(compiled.evaluate(Vec::new())?);
        }
        self.compiled = self.constant.clone().map_or(compiled, Compiled::from);
        Ok(())
    }
}

impl Logic {
    fn of(expr: &Expr) -> Self {
        match &expr.kind {
            ExprKind::And(left, right) => Self::And(Self::of(left).into(), Self::of(right).into()),
            ExprKind::Or(left, right) => Self::Or(Self::of(left).into(), Self::of(right).into()),
            ExprKind::Variable(name) => Self::Path(vec![name.text.clone()]),
            ExprKind::Field(field) if let Self::Path(mut path) = Self::of(&field.owner) => {
                path.push(field.name.text.clone());
                Self::Path(path)
            }
            _ => Self::Other,
        }
    }
}
