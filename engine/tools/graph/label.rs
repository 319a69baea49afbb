//! Describes a step in a few words.

use crate::language::compiler::program::{Block, Expr, Step, StepKind, Voter};
use crate::language::expr::value;
use crate::review::text::{clip, one_line};
use crate::runtime::report::for_terminal;

/// An expression is cut after this many bytes.
const MAX_BYTES: usize = 48;

pub fn description(step: &Step) -> String {
    match &step.kind {
        StepKind::Agent(_) => "agent".into(),
        StepKind::Vote(vote) => format!("vote on {}", source_text(&vote.list)),
        StepKind::Confirm(_) => "confirm".into(),
        StepKind::Gate { .. } => "gate".into(),
        StepKind::Action(action) => action.signature.name.into(),
        StepKind::Call(call) => format!("call {}", call.formation),
        StepKind::Let(_) => "let".into(),
        StepKind::Text(_) => "text".into(),
        StepKind::Each(each) => format!("each in {}", source_text(&each.list)),
        StepKind::Repeat(repeat) => format!("repeat up to {}", source_text(&repeat.max)),
        StepKind::Break { reason } => format!("break {}", clipped(reason)),
        StepKind::When(condition) => format!("when {}", source_text(condition)),
        StepKind::Print { .. } | StepKind::Result(_) | StepKind::End(..) => String::new(),
    }
}

/// The step's conditions, and a gate's cases.
pub fn notes(block: &Block, step: &Step) -> Vec<String> {
    let guards = std::iter::successors(step.guard, |guard| block.step(guard.step).guard);
    let guards = guards.map(|guard| {
        let by = block.step(guard.step);
        let word = if guard.expects { "when" } else { "unless" };
        format!(
            "{word} {}",
            if let StepKind::When(condition) = &by.kind { source_text(condition) } else { by.name.clone() }
        )
    });
    let mut notes: Vec<_> = guards.collect();
    notes.reverse();
    notes.extend(step.when.iter().map(|when| format!("when {}", source_text(when))));
    match &step.kind {
        StepKind::Repeat(repeat) => {
            notes.extend(repeat.until.iter().map(|until| format!("until {}", source_text(until))))
        }
        StepKind::Gate { cases, otherwise } => {
            let cases = cases.iter().map(|(case, _)| case).chain([otherwise]).map(value::to_text);
            notes.push(clipped(&Vec::from_iter(cases.collect::<indexmap::IndexSet<_>>()).join(" | ")));
        }
        _ => {}
    }
    notes
}

/// An expression as it is written, without the quotes, braces or `$` around it.
fn source_text(expr: &Expr) -> String {
    let text = expr.span.text().trim_matches('#').trim_matches('"').trim();
    let interpolated = text.strip_prefix("{{").and_then(|text| text.strip_suffix("}}"));
    clipped(interpolated.or(text.strip_prefix('$')).unwrap_or(text))
}

fn clipped(text: &str) -> String {
    clip(&for_terminal(&one_line(text)), MAX_BYTES).into_owned()
}

pub fn voter(voter: &Voter) -> String {
    voter
        .seats
        .as_ref()
        .map_or("voter".into(), |seats| format!("voter for each {} in {}", seats.item, source_text(&seats.list)))
}
