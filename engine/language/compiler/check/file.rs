//! Checks a linked file: its declarations, its workflow with each command, and the formations that nothing calls.

use std::collections::HashMap;
use std::sync::Arc;

use super::context::{Args, Context, Rosters};
use super::dispatch::StepChecker;
use super::expression::ExprChecker;
use super::report::Reporter;
use super::{gate, parameters, reviewers, types};
use crate::language::compiler::files::{Loader, is_built_in};
use crate::language::compiler::link::Linked;
use crate::language::compiler::program::{Block, Command, Parameter, Program};
use crate::language::compiler::{Catalog, Uses, ast};
use crate::language::expr::Type;
use crate::language::syntax::Diagnostics;

pub struct Checked {
    pub program: Option<Program>,
    /// The bodies of the formations that nothing calls, checked with their declared inputs.
    pub uncalled: Vec<Arc<Block>>,
    pub uses: Uses,
}

/// Which of the formations that nothing calls are checked.
#[derive(Clone, Copy, PartialEq)]
pub enum Uncalled {
    All,
    /// Enough for a run. Only lint needs to know what an uncalled built-in formation uses.
    ExceptBuiltIn,
}

pub struct FileChecker<'a> {
    context: Context<'a>,
    steps: StepChecker,
    report: Reporter,
}

impl<'a> FileChecker<'a> {
    /// Resolves the personas, lanes and shapes, which any step may name.
    pub fn new(linked: &'a Linked, loader: &'a Loader<'a>, catalog: &'a Catalog, diagnostics: Diagnostics) -> Self {
        let mut context = Context::new(linked, loader, catalog, diagnostics.cursor().cloned());
        let mut steps = StepChecker::default();
        let mut report = Reporter::new(diagnostics);
        let members = reviewers::members(&mut ExprChecker::new(&context, &mut report));
        context.rosters = Rosters::new(members);
        types::resolve_shapes(&mut steps, &mut ExprChecker::new(&context, &mut report));
        Self { context, steps, report }
    }

    /// The type of each declared shape, by name.
    pub fn into_shapes(self) -> Result<HashMap<String, Type>, Diagnostics> {
        self.report.diagnostics.or_ok(self.steps.shapes.into_types())
    }

    pub fn check(mut self, uncalled: Uncalled) -> Result<Checked, Diagnostics> {
        let Context { linked, loader, .. } = self.context;
        let program = linked.workflow.as_ref().map(|workflow| self.workflow(workflow));
        if program.is_none() {
            reviewers::check(&mut ExprChecker::new(&self.context, &mut self.report));
        }

        // Any workflow may import an uncalled formation, so its `args` are unknown.
        self.context.args.ty = Type::Any;
        let formations = linked.formations.iter().filter(|formation| {
            let is_wanted = uncalled == Uncalled::All || !is_built_in(&formation.name.span.source);
            is_wanted && !loader.files.has_only_used_files()
        });
        let mut exprs = ExprChecker::new(&self.context, &mut self.report);
        let uncalled = exprs.never_run(|exprs| self.steps.uncalled(formations, exprs));
        self.report.diagnostics.or_ok(Checked { program, uncalled, uses: self.report.uses })
    }

    fn workflow(&mut self, ast::Workflow { shared, aliases, commands, .. }: &ast::Workflow) -> Program {
        let parameters = self.declare_parameters(Vec::new(), &shared.parameters);
        let reviewers = reviewers::check(&mut ExprChecker::new(&self.context, &mut self.report));
        let commands = match commands.is_empty() {
            true => vec![self.command(shared, None, &parameters)],
            false => commands.iter().map(|own| self.command(shared, Some(own), &parameters)).collect(),
        };
        let expand =
            |it: &ast::Alias| (it.name.text.clone(), parameters::expand_alias(it, &commands, &mut self.report));
        Program {
            name: shared.name.text.clone(),
            about: shared.about.clone(),
            aliases: aliases.iter().map(expand).collect(),
            commands,
            reviewers,
            scales: self.context.scales.clone(),
            sources: self.context.loader.sources(),
        }
    }

    /// Checks the `added` args and flags, appends them to `parameters`, and makes all of these the context's `args`.
    fn declare_parameters(&mut self, mut parameters: Vec<Parameter>, added: &[ast::Parameter]) -> Vec<Parameter> {
        let mut exprs = ExprChecker::new(&self.context, &mut self.report);
        parameters.extend(added.iter().map(|it| parameters::check(it, &mut self.steps, &mut exprs)));
        let args = Args::new(&parameters);
        // Commands with the same args and flags share the checks of their formations.
        if args.spans != self.context.args.spans {
            self.steps.instances.clear();
        }
        self.context.args = args;
        parameters
    }

    /// Checks the workflow's `shared` steps, followed by those of the command `own` if there is one.
    fn command(&mut self, shared: &ast::Command, own: Option<&ast::Command>, inherited: &[Parameter]) -> Command {
        let parameters = self.declare_parameters(inherited.to_vec(), own.map_or(&[], |own| &own.parameters));
        parameters::check_order(&parameters, &mut self.report);
        let mut exprs = ExprChecker::new(&self.context, &mut self.report);
        [shared].into_iter().chain(own).for_each(|command| self.steps.check(&command.steps, &mut exprs));
        let (body, ty) = exprs.scope.frame.finish();
        let verdict = ty.required().field("verdict").unwrap_or(Type::None);
        gate::check_verdict(verdict.required(), &exprs.scope.summary, exprs.report);
        Command {
            name: own.map(|own| own.name.text.clone()),
            about: own.and_then(|own| own.about.clone()),
            is_default: own.is_none_or(|own| own.is_default),
            parameters,
            body,
            verdicts: match verdict.required() {
                graded @ (Type::Enum(_) | Type::Grade(_)) => graded.choices().unwrap_or_default(),
                _ => Vec::new(),
            },
            has_findings: ty.required().field("findings").is_some(),
            effect_switches: exprs.scope.summary.effect_switches,
        }
    }
}
