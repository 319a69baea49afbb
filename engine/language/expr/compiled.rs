//! Runs a checked expression or template, either on real values or on guesses.

use std::error::Error as _;
use std::io;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use minijinja::value::ValueKind;
use minijinja::{Environment, Error, ErrorKind, Value};

use super::guess::{Evaluator, Guess, Placeholders};
use super::notes::Notes;
use super::parser::tree::{Expr, Statement};
use super::rewrite::{self, RESULT, SourceMap};
use super::source::Source;
use super::{Syntax, environment, filters, parser, runtime};
use crate::review::{Scale, Unfetched};
use crate::util::limits::TEXT_MIB;

/// Wrappers add parentheses, which can take a deep expression past the parser's limit. An edited text that nests
/// deeper than this is compiled at once, so that the failure is reported before a run.
const MAX_LAZY_DEPTH: usize = 8;

/// A checked expression or template, ready to run. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Compiled(Form);

#[derive(Clone, Debug, Default)]
enum Form {
    /// The check found problems.
    #[default]
    Broken,
    Constant(Value),
    Program(Arc<Program>),
}

#[derive(Debug)]
struct Program {
    /// Built on first use, because lint runs almost nothing and a run skips many branches.
    environment: OnceLock<Result<Box<Environment<'static>>, Error>>,
    scales: Arc<[Arc<Scale>]>,
    files: Vec<File>,
    output: Output,
    /// The edited expression, parsed when the planner first needs it.
    tree: OnceLock<Option<Expr>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// What the template prints.
    Text,
    /// The value left in [`RESULT`]. Its size is checked if it may be larger than the values it is made from.
    Value { may_grow: bool },
}

#[derive(Debug)]
struct File {
    name: Option<Arc<str>>,
    written: Arc<str>,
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
    /// Set if the evaluation failed only because this file has not been fetched yet.
    pub unfetched: Option<Box<Unfetched>>,
}

impl From<Value> for Compiled {
    fn from(constant: Value) -> Self {
        Self(Form::Constant(constant))
    }
}

impl Compiled {
    pub(super) fn new(
        sources: &[Source],
        notes: &Notes,
        output: Output,
        scales: Arc<[Arc<Scale>]>,
    ) -> Result<Self, EvalError> {
        let file = |Source { index, name, parsed, .. }: &Source| {
            let (edited, map) = rewrite::apply(&parsed.text, notes.edits(*index));
            File { name: name.clone(), written: parsed.written.clone(), syntax: parsed.syntax, edited, map }
        };
        let files = sources.iter().map(file).collect();
        let program = Program { environment: OnceLock::new(), scales, files, output, tree: OnceLock::new() };
        if program.files.iter().any(|file| depth(&file.edited) > MAX_LAZY_DEPTH) {
            program.build().map_err(|error| program.explain(&error))?;
        }
        Ok(Self(Form::Program(Arc::new(program))))
    }

    /// `names` must hold a value for each [`Use`](super::Use). No part of the result is ever `undefined`.
    pub fn evaluate(&self, names: Vec<(Arc<str>, Value)>) -> Result<Value, EvalError> {
        match &self.0 {
            Form::Constant(value) => Ok(value.clone()),
            Form::Program(program) => program.run(Value::from_pairs(names)).map_err(|error| program.explain(&error)),
            Form::Broken => Err(EvalError { message: "this did not pass its check".into(), ..EvalError::default() }),
        }
    }

    /// Evaluates with names whose values are only partly known.
    pub fn guess(&self, names: &[(Arc<str>, Guess)]) -> Guess {
        let known = names.iter().map(|(name, guess)| Some((name.clone(), guess.known()?.clone())));
        let guess = match (known.collect(), &self.0) {
            (Some(known), _) => self.evaluate(known).ok().map(Guess::Known),
            (None, Form::Program(program)) => program.guess(names),
            (None, _) => None,
        };
        guess.unwrap_or_else(|| Guess::unknown("an expression that fails"))
    }

    /// A template's text, with placeholders for what is not known. `None` for an expression.
    pub fn preview(&self, names: &[(Arc<str>, Guess)]) -> Option<Value> {
        match &self.0 {
            Form::Program(it) if it.output == Output::Text => it.run(Placeholders::default().names(names)).ok(),
            _ => None,
        }
    }
}

impl Program {
    /// An environment that has each file as a template, named by its index.
    fn build(&self) -> Result<Box<Environment<'static>>, Error> {
        let mut environment = environment::new();
        filters::provide_scales(&mut environment, self.scales.clone());
        for (index, file) in self.files.iter().enumerate() {
            environment.set_syntax(file.syntax.config());
            environment.add_template_owned(index.to_string(), file.edited.clone())?;
        }
        Ok(Box::new(environment))
    }

    fn environment(&self) -> Result<&Environment<'static>, Error> {
        self.environment.get_or_init(|| self.build()).as_deref().map_err(runtime::failure)
    }

    fn guess(&self, names: &[(Arc<str>, Guess)]) -> Option<Guess> {
        if self.output == Output::Text {
            let placeholders = Placeholders::default();
            let text = self.run(placeholders.names(names)).ok();
            return placeholders.first_unknown().map(Guess::Scalar).or(text.map(Guess::Known));
        }
        // The edited text is one statement, which sets `RESULT`.
        let edited = &self.files.first()?.edited;
        let parse = || match parser::parse(edited, edited, Syntax::Text).ok()?.pop()? {
            Statement::Set { value, .. } => Some(value),
            _ => None,
        };
        Some(Evaluator { names, environment: self.environment().ok()? }.guess(self.tree.get_or_init(parse).as_ref()?))
    }

    fn run(&self, names: Value) -> Result<Value, Error> {
        let mut output = LimitedBuffer::default();
        let finished = self.environment()?.get_template("0")?.render_captured_to(names, &mut output)?;
        let Output::Value { may_grow } = self.output else {
            return Ok(String::from_utf8_lossy(&output.0).as_ref().into());
        };
        let value = finished.state().lookup(RESULT).filter(|value| !value.is_undefined());
        let value = value.ok_or(ErrorKind::UndefinedError)?;
        let value = if may_grow { runtime::bounded(value)? } else { value };
        // A lazy list would be computed again at every use, and without being charged fuel.
        if value.kind() == ValueKind::Iterable {
            runtime::collect(finished.state(), &value).map(Value::from)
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
        let written = file.zip(span.clone()).and_then(|(file, span)| file.written.get(span));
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

/// How deep the parentheses in `text` nest.
fn depth(text: &str) -> usize {
    let depths = text.bytes().scan(0_usize, |depth, byte| {
        *depth = (*depth + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
        Some(*depth)
    });
    depths.max().unwrap_or_default()
}

/// A buffer that refuses to grow past the limit on text.
#[derive(Default)]
struct LimitedBuffer(Vec<u8>);

impl io::Write for LimitedBuffer {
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
