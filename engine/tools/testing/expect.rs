//! Parses the expectations of a test.

use serde_json::Value as Json;

use super::check::Check;
use super::expression::Expression;
use super::known_steps::{Kind, KnownSteps};
use super::pattern::Pattern;
use super::{data, setup};
use crate::language::compiler::Program;
use crate::language::expr::value::identifier;
use crate::language::syntax::{Diagnostics, Name, Node, Reader, Span};
use crate::runtime::actions;
use crate::util::step_path::StepPath;

#[rustfmt::skip]
pub const NODES: [&str; 13] = [
    "exit", "status", "verdict", "expect", "output", "error", "calls", "asked", "effect", "effects", "file", "commits",
    "dirty",
];
const STATUSES: [&str; 5] = ["done", "partial", "stopped", "suspended", "failed"];

pub struct Expectation {
    pub span: Span,
    pub expected: Expected,
}

pub enum Expected {
    Exit(usize),
    /// A field of the report.
    Field(&'static str, Json),
    Holds(Expression),
    Output(Vec<Check>),
    Error(Vec<Check>),
    Steps {
        kind: Kind,
        pattern: Pattern,
        by: Option<String>,
        matcher: Matcher,
    },
    Effects(Vec<String>),
    /// `None` expects the file not to exist.
    File(String, Option<Vec<Check>>),
    Commits(Matcher),
    Dirty(Vec<String>),
}

/// With a count, exactly that many observations must pass the checks. Without one, all must, and at least one.
pub struct Matcher {
    pub count: Option<usize>,
    pub checks: Vec<Check>,
}

impl Expectation {
    /// The node's name must be one of [`NODES`].
    pub fn read(
        node: &Node,
        program: &Program,
        known_steps: &KnownSteps,
        diagnostics: &mut Diagnostics,
    ) -> Option<Self> {
        let reader = &mut Reader::new(node, diagnostics);
        let expected = match node.name.text.as_str() {
            "exit" => Expected::Exit(reader.argument("an exit code").and_then(|entry| reader.count_of(entry))?),
            "status" => {
                let Name { text, span } = reader.name("a status")?;
                if !STATUSES.contains(&text.as_str()) {
                    reader.diagnostics.error(&span, format!("there is no status `{text}`")).suggest(&text, STATUSES);
                }
                Expected::Field("status", text.into())
            }
            "verdict" => Expected::Field("verdict", data::scalar(reader.argument("a verdict")?)),
            "expect" => Expected::Holds(Expression::read(reader, program)?),
            "output" => Expected::Output(some_checks(reader)),
            "error" => Expected::Error(some_checks(reader)),
            "calls" => steps(Kind::Agent, reader, known_steps)?,
            "asked" => steps(Kind::Confirm, reader, known_steps)?,
            "effect" => steps(Kind::Action, reader, known_steps)?,
            "effects" => Expected::Effects(texts(reader)),
            "file" => {
                let path = setup::path(reader)?;
                match node.arguments.get(1).and_then(|entry| entry.value.as_bool()) {
                    Some(is_there) => {
                        reader.optional_argument().map(|_| Expected::File(path, is_there.then(Vec::new)))?
                    }
                    None => Expected::File(path, Some(Check::read_all(reader))),
                }
            }
            "commits" => Expected::Commits(Matcher { count: count(reader, 0), checks: Check::read_all(reader) }),
            _ => Expected::Dirty(texts(reader)),
        };
        Some(Self { span: node.name.span.clone(), expected })
    }
}

fn some_checks(reader: &mut Reader) -> Vec<Check> {
    let checks = Check::read_all(reader);
    if reader.node.arguments.is_empty() && reader.node.properties.is_empty() && reader.node.children.is_empty() {
        reader.argument("a text to look for");
    }
    checks
}

fn texts(reader: &mut Reader) -> Vec<String> {
    reader.remaining_arguments().iter().filter_map(|entry| Some(reader.text_of(entry)?.text)).collect()
}

/// The argument at `position`, if it is a number.
fn count(reader: &mut Reader, position: usize) -> Option<usize> {
    reader.node.arguments.get(position).filter(|entry| entry.value.is_integer())?;
    reader.optional_argument().and_then(|entry| reader.count_of(entry))
}

fn steps(kind: Kind, reader: &mut Reader, known_steps: &KnownSteps) -> Option<Expected> {
    let pattern = Pattern::read(reader);
    let count = count(reader, 1);
    let by = (kind == Kind::Agent).then(|| reader.text("by")).flatten();
    let by = by.inspect(|by| known_steps.check_author(by, reader.diagnostics)).map(|by| by.text);
    let settings = ["model", "tools", "effort"].into_iter().filter(|_| kind == Kind::Agent);
    let mut checks: Vec<_> =
        settings.filter_map(|key| Some(Check::of_field(key.into(), reader.property(key)?, true))).collect();
    checks.extend(if kind == Kind::Action { inputs(reader, pattern.as_ref()) } else { Check::read_all(reader) });
    let pattern = pattern?;
    // Expecting zero calls of an action that the workflow lacks is allowed, since it guards against adding one.
    let names_an_action = || actions::catalog().keys().any(|name| pattern.matches(&StepPath::from(&**name)));
    if !(kind == Kind::Action && count == Some(0) && names_an_action()) {
        known_steps.check(kind, &pattern, reader.diagnostics);
    }
    Some(Expected::Steps { kind, pattern, by, matcher: Matcher { count, checks } })
}

/// Reads the checks of an `effect`. They may name any input of the actions that the pattern can match.
fn inputs(reader: &mut Reader, pattern: Option<&Pattern>) -> Vec<Check> {
    let catalog = actions::catalog();
    let is_meant =
        |name: &str| pattern.is_none_or(|pattern| !pattern.text.contains('.') || pattern.matches(&name.into()));
    let matching = catalog.values().filter(|signature| is_meant(signature.name));
    let known: indexmap::IndexSet<&String> = matching.flat_map(|signature| signature.inputs.fields.keys()).collect();
    let input = |Name { text, span }: &Name, diagnostics: &mut Diagnostics| {
        let key = identifier(text);
        if !known.contains(&key) {
            diagnostics.error(span, format!("the action has no input `{text}`")).suggest(text, &known);
        }
        key
    };

    let (mut checks, children) = Check::read_among(reader);
    for (name, entry) in reader.remaining_properties() {
        checks.push(Check::of_field(input(name, reader.diagnostics), entry, !entry.value.is_string()));
    }
    for child in children {
        let key = input(&child.name, reader.diagnostics);
        let own = some_checks(&mut reader.enter(child));
        checks.extend(own.into_iter().map(|check| Check { field: Some(key.clone()), ..check }));
    }
    checks
}
