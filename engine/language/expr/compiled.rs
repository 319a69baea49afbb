//! Running what has been checked.

use std::error::Error as _;
use std::io;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use minijinja::machinery::{self, ast::Stmt};
use minijinja::value::ValueKind;
use minijinja::{Environment, Error, ErrorKind, Value};

use super::guess::{self, Guess};
use super::notes::Notes;
use super::rewrite::{self, RESULT, SourceMap};
use super::source::Source;
use super::{Syntax, environment, filters};
use crate::review::{Scale, Unfetched};
use crate::util::limits::TEXT_MIB;

/// Guards add brackets, which can take a deep expression past the parser's limit. Lint must tell of that.
const SURELY_PARSED_DEPTH: usize = 8;

/// A checked expression or template, ready to run. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Compiled(Form);

#[derive(Clone, Debug, Default)]
enum Form {
    /// It has problems.
    #[default]
    Broken,
    Constant(Value),
    Program(Arc<Program>),
}

#[derive(Debug)]
struct Program {
    /// Built on first use. Lint runs next to nothing, and a run leaves out many branches.
    environment: OnceLock<Result<Box<Environment<'static>>, Error>>,
    scales: Arc<[Arc<Scale>]>,
    files: Vec<File>,
    /// Whether it leaves a value in [`RESULT`], where a template writes text.
    is_expression: bool,
    may_grow: bool,
}

#[derive(Debug)]
struct File {
    name: Option<Arc<str>>,
    text: Arc<str>,
    syntax: Syntax,
    /// The text that runs.
    edited: String,
    map: SourceMap,
}

#[derive(Debug, Default, thiserror::Error)]
#[error("{message}")]
pub struct EvalError {
    pub message: String,
    pub file: Option<Arc<str>>,
    pub span: Option<Range<usize>>,
    /// The file whose lack is all that is wrong.
    pub unfetched: Option<Box<Unfetched>>,
}

impl From<Value> for Compiled {
    fn from(constant: Value) -> Self {
        Self(Form::Constant(constant))
    }
}

impl Compiled {
    pub(super) fn new(sources: &[Source], notes: &Notes, scales: Arc<[Arc<Scale>]>) -> Result<Self, EvalError> {
        let file = |source: &Source| {
            let (edited, map) = rewrite::apply(&source.text, notes.edits(source.index));
            File { name: source.name.clone(), text: source.written.clone(), syntax: source.syntax, edited, map }
        };
        let files = sources.iter().map(file).collect();
        let is_expression = notes.is_expression;
        let program = Program { environment: OnceLock::new(), scales, files, is_expression, may_grow: notes.may_grow };
        if program.files.iter().any(|file| depth(&file.edited) > SURELY_PARSED_DEPTH) {
            program.build().map_err(|error| program.explain(&error))?;
        }
        Ok(Self(Form::Program(Arc::new(program))))
    }

    /// Runs strict and with fuel. `names` holds a value for each [`Use`](super::Use). Never yields `undefined`,
    /// however nested.
    pub fn evaluate(&self, names: Vec<(Arc<str>, Value)>) -> Result<Value, EvalError> {
        match &self.0 {
            Form::Constant(value) => Ok(value.clone()),
            Form::Program(program) => program.run(Value::from_pairs(names)).map_err(|error| program.explain(&error)),
            Form::Broken => Err(EvalError { message: "this did not pass its check".into(), ..EvalError::default() }),
        }
    }

    /// What can be said of its value, from what can be said of its names.
    pub fn guess(&self, names: &[(Arc<str>, Guess)]) -> Guess {
        let known = names.iter().map(|(name, guess)| Some((name.clone(), guess.known()?.clone())));
        let guess = match (known.collect(), &self.0) {
            (Some(known), _) => self.evaluate(known).ok().map(Guess::Known),
            (None, Form::Program(program)) => program.guess(names),
            (None, _) => None,
        };
        guess.unwrap_or_else(|| Guess::unknown("an expression that fails"))
    }

    /// A template's text, with placeholders for what is not known.
    pub fn sketch(&self, names: &[(Arc<str>, Guess)]) -> Option<Value> {
        match &self.0 {
            Form::Program(program) if !program.is_expression => guess::render(names, |names| program.run(names).ok()).0,
            _ => None,
        }
    }
}

impl Program {
    /// With each file as a template, named by its index.
    fn build(&self) -> Result<Box<Environment<'static>>, Error> {
        let mut environment = environment::new();
        filters::provide_scales(&mut environment, self.scales.clone());
        for (index, file) in self.files.iter().enumerate() {
            environment.set_syntax(environment::syntax(file.syntax));
            environment.add_template_owned(index.to_string(), file.edited.clone())?;
        }
        Ok(Box::new(environment))
    }

    fn environment(&self) -> Result<&Environment<'static>, Error> {
        self.environment.get_or_init(|| self.build()).as_deref().map_err(environment::failure)
    }

    fn guess(&self, names: &[(Arc<str>, Guess)]) -> Option<Guess> {
        if !self.is_expression {
            let (text, missed) = guess::render(names, |names| self.run(names).ok());
            return missed.map(Guess::Scalar).or(text.map(Guess::Known));
        }
        // The edited text is the one that runs: it sets `RESULT`, and does nothing else.
        let tree = machinery::parse(&self.files.first()?.edited, "", environment::syntax(Syntax::Expression)).ok()?;
        let Stmt::Template(tree) = &tree else { return None };
        let Some(Stmt::Set(set)) = tree.children.first() else { return None };
        Some(guess::evaluate(&set.expr, names, self.environment().ok()?))
    }

    fn run(&self, names: Value) -> Result<Value, Error> {
        let mut output = Limited::default();
        let finished = self.environment()?.get_template("0")?.render_captured_to(names, &mut output)?;
        if !self.is_expression {
            return Ok(String::from_utf8_lossy(&output.0).as_ref().into());
        }
        let value = finished.state().lookup(RESULT).filter(|value| !value.is_undefined());
        let value = value.ok_or(ErrorKind::UndefinedError)?;
        let value = if self.may_grow { environment::bounded(value)? } else { value };
        // A lazy list would be worked out again at every use, and without fuel.
        if value.kind() == ValueKind::Iterable {
            filters::collect(finished.state(), &value).map(Value::from)
        } else {
            Ok(value)
        }
    }

    fn explain(&self, mut error: &Error) -> EvalError {
        while let Some(cause) = error.source().and_then(|cause| cause.downcast_ref()) {
            error = cause;
        }
        let file = error.name().and_then(|name| self.files.get(name.parse::<usize>().ok()?)).or(self.files.first());
        let span = file.zip(error.range()).and_then(|(file, edited)| file.map.original(edited));
        let written = file.zip(span.clone()).and_then(|(file, span)| file.text.get(span));
        let message = match (error.kind(), written) {
            (ErrorKind::UndefinedError, Some(written)) => format!("`{written}` does not exist"),
            (ErrorKind::OutOfFuel, _) => {
                format!("this takes more than the limit of {} steps; split the work with `each`", environment::FUEL)
            }
            (ErrorKind::WriteFailure, _) => {
                format!("the text is longer than the limit of {TEXT_MIB}; print less of it, or {}", TEXT_MIB.raise())
            }
            (kind, _) => error.detail().map_or_else(|| kind.to_string(), String::from),
        };
        let unfetched = error.source().and_then(|cause| cause.downcast_ref::<Unfetched>()).cloned().map(Box::new);
        EvalError { message, file: file.and_then(|file| file.name.clone()), span, unfetched }
    }
}

/// How deep its round brackets nest.
fn depth(text: &str) -> usize {
    let depths = text.bytes().scan(0_usize, |depth, byte| {
        *depth = (*depth + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
        Some(*depth)
    });
    depths.max().unwrap_or_default()
}

#[derive(Default)]
struct Limited(Vec<u8>);

impl io::Write for Limited {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if (self.0.len() + bytes.len()) as u64 > TEXT_MIB.bytes() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
