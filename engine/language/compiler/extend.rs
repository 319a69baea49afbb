//! Implements `extends=`: adds a workflow's flags and edits to the workflow that it extends.

use super::ast::{Command, Edit, Position, Step, StepKind, Workflow};
use crate::language::expr::value::identifier;
use crate::language::syntax::Diagnostics;

pub fn extend(mut base: Workflow, own: Workflow, diagnostics: &mut Diagnostics) -> Workflow {
    base.shared.name = own.shared.name;
    base.shared.about = own.shared.about.or(base.shared.about);
    for flag in own.shared.parameters {
        let name = &flag.input.name;
        let parameters = base.commands.iter().chain([&base.shared]).flat_map(|command| &command.parameters);
        let taken = parameters.map(|it| &it.input.name).find(|other| identifier(&other.text) == identifier(&name.text));
        match taken.map(|other| other.span.clone()) {
            Some(other) => {
                let hint = format!("the other is at {other}; rename this one, or set its default in the configuration");
                diagnostics.error(&name.span, format!("arg or flag `{}` is declared twice", name.text)).hint(hint);
            }
            None => base.shared.parameters.push(flag),
        }
    }
    own.edits.into_iter().for_each(|edit| apply(edit, &mut base, diagnostics));
    base
}

fn commands(workflow: &mut Workflow) -> impl Iterator<Item = &mut Command> {
    [&mut workflow.shared].into_iter().chain(&mut workflow.commands)
}

fn apply(Edit { position, target, steps }: Edit, workflow: &mut Workflow, diagnostics: &mut Diagnostics) {
    let mut names = Vec::new();
    for command in commands(workflow) {
        each_block(&mut command.steps, &mut |block| names.extend(block.iter().filter_map(name_of)));
    }
    let is_target = |name: &String| identifier(name) == identifier(&target.text);
    match names.iter().filter(|name| is_target(name)).count() {
        0 => {
            let message = format!("the workflow that is extended has no step `{}`", target.text);
            diagnostics.error(&target.span, message).suggest(&target.text, &names);
            return;
        }
        1 => {}
        count => {
            let message = format!("the workflow that is extended has {count} steps named `{}`", target.text);
            diagnostics.error(&target.span, message).hint("name a step beside it, or copy the steps with `moot eject`");
            return;
        }
    }
    let mut steps = Some(steps);
    for command in commands(workflow) {
        each_block(&mut command.steps, &mut |block| {
            let Some(at) = block.iter().position(|step| name_of(step).as_ref().is_some_and(is_target)) else { return };
            let Some(steps) = steps.take() else { return };
            let range = match position {
                Position::Before => at..at,
                Position::After => at + 1..at + 1,
                Position::Replace => at..at + 1,
            };
            block.splice(range, steps);
        });
    }
}

fn name_of(step: &Step) -> Option<String> {
    Some(step.name.as_ref()?.text.clone())
}

/// Visits `steps`, and the steps of its `when`s and `confirm`s, whose names are in the same scope.
fn each_block(steps: &mut Vec<Step>, visit: &mut impl FnMut(&mut Vec<Step>)) {
    visit(steps);
    for step in steps {
        match &mut step.kind {
            StepKind::When(when) => {
                each_block(&mut when.then, visit);
                each_block(&mut when.otherwise, visit);
            }
            StepKind::Confirm(confirm) => each_block(&mut confirm.steps, visit),
            _ => {}
        }
    }
}
