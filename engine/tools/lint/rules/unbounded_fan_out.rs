//! Finds a model call for each item of an unbounded list.

use std::collections::HashSet;

use crate::language::compiler::Length;
use crate::language::compiler::program::{Block, Expr, Input, Place, Slot, Step, StepKind};
use crate::language::expr::{TextSource, Type};
use crate::language::syntax::Diagnostics;
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::{Subject, any_step};

pub const RULE: Rule = Rule {
    name: "unbounded-fan-out",
    about: "A model call for each item of a list that has no limit.",
    why: "Whoever sets the list's length sets the bill: the author of a change of 5,000 files, or a model that goes\n\
          on and on. The rule knows a change's files, `files.list` without `limit=`, a request's comments and\n\
          threads, and an agent's list without `max=`. A slice bounds them, and so does a `break`, or a condition\n\
          above that measures the list.",
    example: r#"
 workflow per-file {
     action change change.load
+    reject "Too many files." when="change.files | length > 50"
     each notes in=$change.files as=file {
         agent look { evidence $file; prompt "Sum up this file's changes." }
     }
 }
"#,
    check: Check::Warning(check),
};

/// Through how many `let`s a list is traced to its source.
const MAX_HOPS: usize = 4;

fn check(subject: &Subject, found: &mut Diagnostics) {
    let mut measured = HashSet::new();
    subject.blocks(|block, _| measured.extend(block.steps().flat_map(measured_by)));
    subject.blocks(|block, enclosing| {
        for step in block.steps() {
            let breaks = |step: &Step| matches!(step.kind, StepKind::Break { .. });
            let list = match &step.kind {
                StepKind::Each(each) if !each.body.steps().any(breaks) => &each.list,
                StepKind::Vote(vote) => &vote.list,
                _ => continue,
            };
            if let Some(hint) = unbounded(list, enclosing, &measured, MAX_HOPS)
                && any_step(step, |step| matches!(step.kind, StepKind::Agent(_) | StepKind::Vote(_)))
            {
                let message = format!("`{}` calls a model for each item, and nothing limits their number", step.name);
                found.error(&list.span, message).hint(hint);
            }
        }
    });
}

/// A file, and a name in that file whose size a condition compares.
type Measured<'a> = (&'a str, &'a str);

fn measured_by(step: &Step) -> impl Iterator<Item = Measured<'_>> {
    let own: Vec<&Expr> = match &step.kind {
        StepKind::When(condition) | StepKind::Let(condition) => vec![condition],
        StepKind::Gate { cases, .. } => cases.iter().map(|(_, when)| when).collect(),
        _ => Vec::new(),
    };
    let compares_size = |expr: &&Expr| {
        let text = expr.span.text();
        text.contains(['<', '>']) && ["length", "count", "lines"].iter().any(|word| text.contains(word))
    };
    let conditions = own.into_iter().chain(&step.when).filter(compares_size);
    conditions.flat_map(|expr| expr.inputs.iter().map(|(name, _)| (&*expr.span.source.name, &**name)))
}

/// If the list is unbounded, a hint on how to bound it.
fn unbounded(list: &Expr, enclosing: &[&Block], measured: &HashSet<Measured>, hops: usize) -> Option<String> {
    let is_open =
        |part: &&TextSource| !part.is_partial && !measured.contains(&(&*list.span.source.name, part.name.as_str()));
    list.text_sources.iter().filter(is_open).find_map(|part| {
        let slice = "take a slice such as `[:50]`, or `reject` above when its `length` is too great";
        if let Some(at) = part.change_at {
            return part.path.get(at).is_some_and(|field| field == "files").then(|| slice.into());
        }
        let (_, input) = list.inputs.iter().find(|(name, _)| **name == *part.name)?;
        let Input::Place(Place { up, slot: Slot::Steps(steps) }) = input else { return None };
        let enclosing = &enclosing[..enclosing.len().checked_sub(*up)?];
        let step = enclosing.last()?.step(*steps.first()?);
        match &step.kind {
            StepKind::Let(value) if part.path.is_empty() => unbounded(value, enclosing, measured, hops.checked_sub(1)?),
            StepKind::Agent(agent) => {
                let shape = agent.returns.as_ref()?.fields()?;
                let name = part.path.first()?;
                let field = shape.fields.get(name).filter(|field| matches!(field.ty.required(), Type::List(_)))?;
                field.max.is_none().then(|| format!("give `{name}` a `max=` in its shape"))
            }
            StepKind::Action(action) => match action.signature.facts.length {
                Length::LimitedBy(limit) => {
                    let is_none = |limit: &Expr| limit.as_constant().is_some_and(|limit| limit.is_none());
                    let lacks_limit = action.inputs.iter().any(|(key, input)| key == limit && is_none(input));
                    lacks_limit.then(|| format!("give `{}` a `{limit}=`", step.name))
                }
                Length::Unbounded => Some(slice.into()),
                Length::Bounded => None,
            },
            _ => None,
        }
    })
}
