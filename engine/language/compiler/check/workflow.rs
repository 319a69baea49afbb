//! Checks the workflow and each of its commands.

use std::mem;

use super::context::{Args, Context};
use super::dispatch::StepChecker;
use super::expression::ExprChecker;
use super::report::Reporter;
use super::{parameters, reviewers};
use crate::language::compiler::ast;
use crate::language::compiler::program::{Command, Parameter, Program};
use crate::language::expr::Type;

pub fn check(
    workflow: &ast::Workflow,
    context: &mut Context,
    steps: &mut StepChecker,
    report: &mut Reporter,
) -> Program {
    let ast::Workflow { shared, aliases, commands, .. } = workflow;
    let parameters = declare_parameters(Vec::new(), &shared.parameters, context, steps, report);
    let reviewers = reviewers::check(&mut ExprChecker::new(context, report));
    let mut check = |own: Option<&ast::Command>| {
        let added = own.map_or(&[][..], |own| &own.parameters);
        let parameters = declare_parameters(parameters.clone(), added, context, steps, report);
        command(shared, own, parameters, steps, ExprChecker::new(context, report))
    };
    let commands = if commands.is_empty() { vec![check(None)] } else { commands.iter().map(Some).map(check).collect() };
    let expand = |alias: &ast::Alias| (alias.name.text.clone(), parameters::expand_alias(alias, &commands, report));
    Program {
        name: shared.name.text.clone(),
        about: shared.about.clone(),
        aliases: aliases.iter().map(expand).collect(),
        commands,
        reviewers,
        scales: context.scales.clone(),
        sources: context.loader.sources(),
    }
}

/// Checks the `added` args and flags, appends them to `parameters`, and makes all of these the context's `args`.
fn declare_parameters(
    mut parameters: Vec<Parameter>,
    added: &[ast::Parameter],
    context: &mut Context,
    steps: &mut StepChecker,
    report: &mut Reporter,
) -> Vec<Parameter> {
    let mut exprs = ExprChecker::new(context, report);
    parameters.extend(added.iter().map(|it| parameters::check(it, &mut steps.types(), &mut exprs)));
    let args = Args::new(&parameters);
    // Commands with the same args and flags share the checks of their formations.
    if args.spans != context.args.spans {
        steps.instances.clear();
    }
    context.args = args;
    parameters
}

/// Checks the workflow's `shared` steps, followed by those of the command `own` if there is one.
fn command(
    shared: &ast::Command,
    own: Option<&ast::Command>,
    parameters: Vec<Parameter>,
    steps: &mut StepChecker,
    mut exprs: ExprChecker,
) -> Command {
    parameters::check_order(&parameters, exprs.report);
    [shared].into_iter().chain(own).for_each(|command| steps.check(&command.steps, &mut exprs));
    let (body, ty) = exprs.scope.frame.finish();
    let verdict = ty.required().field("verdict").unwrap_or(Type::None);
    mem::take(&mut steps.repeated_cases).forbid_for_verdict(verdict.required(), exprs.report);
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
        effect_switches: mem::take(&mut steps.effect_switches),
    }
}
