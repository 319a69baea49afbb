//! Checks and evaluates the expression of an `expect` node.

use std::sync::Arc;

use minijinja::value::Serde;
use serde_json::Value as Json;

use crate::language::compiler::Program;
use crate::language::expr::{self, Compiled, Facts, Scope, Syntax, Type, Use, Value};
use crate::language::syntax::{Reader, Source, Span};
use crate::review::Scale;

/// The fields of the report that an expression sees.
const NAMES: [&str; 8] = ["result", "findings", "verdict", "gaps", "coverage", "status", "output", "ungrounded"];

pub struct Expression {
    pub span: Span,
    code: Compiled,
    uses: Vec<Use>,
}

impl Expression {
    pub fn read(reader: &mut Reader, program: &Program) -> Option<Self> {
        let entry = reader.argument("an expression")?;
        let text = reader.text_of(entry)?.text;
        let checked = expr::check(&text, Syntax::Expression, &ReportScope(program.scales.clone()), &Facts::default());
        for problem in checked.problems {
            reader.diagnostics.error(&entry.locate(problem.span), problem.message).hint = problem.hint;
        }
        Some(Self { span: entry.span.clone(), code: checked.compiled, uses: checked.uses })
    }

    pub fn holds(&self, report: &Json) -> Result<bool, String> {
        let names = self.uses.iter().map(|used| (used.name.as_str().into(), Serde(&report[&used.name]).into()));
        self.code.evaluate(names.collect()).map(|value| value.is_true()).map_err(|error| error.message)
    }

    /// Lists the values that the expression reads, one per line.
    pub fn inputs(&self, report: &Json) -> String {
        let lines = self.uses.iter().flat_map(|Use { name, fields }| match fields {
            Some(fields) => fields.iter().map(|field| format!("{name}.{field} = {}", report[name][field])).collect(),
            None => vec![format!("{name} = {}", report[name])],
        });
        lines.collect::<Vec<_>>().join("\n")
    }
}

struct ReportScope(Arc<[Arc<Scale>]>);

impl Scope for ReportScope {
    fn lookup(&self, name: &str, _: Option<&str>, _: &Facts) -> Option<Type> {
        NAMES.contains(&name).then_some(Type::Any)
    }

    fn names(&self) -> Vec<String> {
        NAMES.map(String::from).into()
    }

    fn scales(&self) -> Arc<[Arc<Scale>]> {
        self.0.clone()
    }

    fn options(&self) -> Option<Arc<[Value]>> {
        None
    }

    fn include(&self, _: &str, _: Option<&str>) -> Result<Arc<Source>, String> {
        Err("an expression includes no file".into())
    }
}
