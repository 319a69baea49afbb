//! Checks an expression or a template against the names in scope, and compiles it.

use std::ops::Range;
use std::sync::Arc;

use minijinja::Value;

use super::checker::Checker;
use super::notes::Notes;
use super::{Compiled, EvalError, Facts, Quote, Type, source};
use crate::language::syntax::{Cursor, Fault, Span};
use crate::review::Scale;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `a and b`, or `$a.b`.
    Expression,
    /// Text with holes. One hole alone, or `$a.b`, keeps its value's type.
    Text,
    /// A file's text, which always renders to a string.
    Template,
}

/// What the surrounding workflow gives an expression.
pub trait Scope {
    /// The type of `name` where `known` holds: a step that could be skipped is `T` where it is known to have run.
    fn lookup(&self, name: &str, known: &Facts) -> Option<Type>;

    /// The same where only `field` is read, so that a name with very many fields need not list the others.
    fn lookup_field(&self, name: &str, _field: &str, known: &Facts) -> Option<Type> {
        self.lookup(name, known)
    }

    /// For hints.
    fn names(&self) -> Vec<String>;

    /// Every scale of the program.
    fn scales(&self) -> Arc<[Arc<Scale>]>;

    /// In a vote's rules, the options that `count(OPTION)` takes. At run time the name `count` is given a function.
    fn options(&self) -> Option<Arc<[Value]>>;

    /// Loads `path` as named by the include `from`, or by the checked source itself.
    fn include(&self, path: &str, from: Option<&Include>) -> Result<Include, String>;

    fn editor(&self) -> Option<(&dyn Editor, &Cursor)> {
        None
    }
}

/// What it takes to say what could stand at a cursor.
pub trait Editor {
    /// Where these bytes of an include, or of the checked text itself, stand in their file.
    fn locate(&self, include: Option<&str>, range: Range<usize>) -> Option<Span>;

    /// Where a field of `owner`, or else a name of the scope, is declared.
    fn declared(&self, owner: Option<&Type>, name: &str) -> Option<Span>;
}

/// A template that another includes or imports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Include {
    /// The same for every spelling of one file's path.
    pub name: Arc<str>,
    pub text: Arc<str>,
}

#[derive(Clone, Debug)]
pub struct Checked {
    /// `any` after a problem, so that one mistake is reported once.
    pub ty: Type,
    /// The names taken from the scope, each once.
    pub uses: Vec<Use>,
    /// Those of their parts whose text can turn up in the value.
    pub quotes: Vec<Quote>,
    /// What is newly known where the value is true, and where it is false.
    pub if_true: Facts,
    pub if_false: Facts,
    pub logic: Logic,
    /// The value, where it uses no name.
    pub constant: Option<Value>,
    pub problems: Vec<Problem>,
    pub compiled: Compiled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    pub name: String,
    /// The fields read as `name.field`, or `None` when the value is also used whole.
    pub fields: Option<Vec<String>>,
}

/// An expression as far as `and`, `or` and plain paths go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Logic {
    And(Box<Logic>, Box<Logic>),
    Or(Box<Logic>, Box<Logic>),
    /// `a.b.c`
    Path(Vec<String>),
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The include that it is in, or `None` for the checked source itself.
    pub file: Option<Arc<str>>,
    /// Byte offsets.
    pub span: Range<usize>,
    pub message: String,
    pub hint: Option<String>,
    pub kind: Fault,
}

pub fn check(text: &str, syntax: Syntax, scope: &dyn Scope, known: &Facts) -> Checked {
    let is_reference = syntax != Syntax::Template && is_reference(text);
    if syntax == Syntax::Text && !is_reference && !text.contains("{{") && !text.contains("{%") {
        return Checked::constant(text.into());
    }
    // A space for the `$` keeps every offset.
    let (text, syntax) =
        if is_reference { (text.replacen('$', " ", 1), Syntax::Expression) } else { (text.into(), syntax) };

    let mut notes = Notes::default();
    let sources = source::load(text.into(), syntax, scope, &mut notes);
    let trees: Vec<_> = sources.iter().map(|source| source.parse(&mut notes)).collect();
    let mut checked = Checker::new(&sources, &trees, scope, known, &mut notes).run();

    if notes.is_clean() {
        let compiled = Compiled::new(&sources, &notes, scope.scales());
        let constant = |compiled: &Compiled| checked.uses.is_empty().then(|| compiled.evaluate(Vec::new())).transpose();
        match compiled.and_then(|compiled| Ok((constant(&compiled)?, compiled))) {
            Ok((Some(value), _)) => (checked.constant, checked.compiled) = (Some(value.clone()), value.into()),
            Ok((None, compiled)) => checked.compiled = compiled,
            Err(EvalError { message, file, span, .. }) => {
                let span = span.unwrap_or(0..0);
                checked.problems.push(Problem { file, span, message, hint: None, kind: Fault::Other });
            }
        }
    }
    checked.problems.extend(notes.into_problems(&sources));
    if !checked.problems.is_empty() {
        checked.ty = Type::Any;
    }
    checked
}

/// Whether the whole text is `$a.b` or `$a?.b`. A hyphen passes, to be met with a hint.
pub fn is_reference(text: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    text.strip_prefix('$').is_some_and(|path| {
        path.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && path.replace("?.", ".").split('.').all(is_word)
    })
}

impl Checked {
    /// A value that is written as it is.
    pub fn constant(value: Value) -> Self {
        Self { constant: Some(value.clone()), compiled: value.clone().into(), ..Self::of_type(Type::of(&value)) }
    }

    pub(super) fn of_type(ty: Type) -> Self {
        Self {
            ty,
            uses: Vec::new(),
            quotes: Vec::new(),
            if_true: Facts::default(),
            if_false: Facts::default(),
            logic: Logic::Other,
            constant: None,
            problems: Vec::new(),
            compiled: Compiled::default(),
        }
    }
}
