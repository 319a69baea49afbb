//! A step in a few words.

use crate::language::compiler::program::{Block, Expr, Step, StepKind, Voter};
use crate::language::expr::value;
use crate::review::text::{clip, one_line};
use crate::runtime::report::for_terminal;

/// The most bytes of an expression that are shown.
const LONGEST: usize = 48;

pub fn what(step: &Step) -> String {
    match &step.kind {
        StepKind::Agent(_) => "agent".into(),
        StepKind::Vote(vote) => format!("vote on {}", written(&vote.list)),
        StepKind::Confirm(_) => "confirm".into(),
        StepKind::Gate { .. } => "gate".into(),
        StepKind::Action(action) => action.signature.name.into(),
        StepKind::Call(call) => format!("call {}", call.formation),
        StepKind::Let(_) => "let".into(),
        StepKind::Text(_) => "text".into(),
        StepKind::Each(each) => format!("each in {}", written(&each.list)),
        StepKind::Repeat(repeat) => format!("repeat up to {}", written(&repeat.max)),
        StepKind::Break { reason } => format!("break {}", short(reason)),
        StepKind::When(condition) => format!("when {}", written(condition)),
        StepKind::Print { .. } | StepKind::Result(_) | StepKind::End(..) => String::new(),
    }
}

pub fn notes(block: &Block, step: &Step) -> Vec<String> {
    let guards = std::iter::successors(step.guard, |guard| block.step(guard.step).guard);
    let guards = guards.map(|guard| {
        let by = block.step(guard.step);
        let word = if guard.expects { "when" } else { "unless" };
        format!(
            "{word} {}",
            if let StepKind::When(condition) = &by.kind { written(condition) } else { by.name.clone() }
        )
    });
    let mut notes: Vec<_> = guards.collect();
    notes.reverse();
    notes.extend(step.when.iter().map(|when| format!("when {}", written(when))));
    match &step.kind {
        StepKind::Repeat(repeat) => notes.extend(repeat.until.iter().map(|until| format!("until {}", written(until)))),
        StepKind::Gate { cases, otherwise } => {
            let cases = cases.iter().map(|(case, _)| case).chain([otherwise]).map(value::to_text);
            notes.push(short(&Vec::from_iter(cases.collect::<indexmap::IndexSet<_>>()).join(" | ")));
        }
        _ => {}
    }
    notes
}

/// As it stands in its file, without what only marks it as an expression.
fn written(expr: &Expr) -> String {
    let text = expr.span.text().trim_matches('#').trim_matches('"').trim();
    let hole = text.strip_prefix("{{").and_then(|text| text.strip_suffix("}}"));
    short(hole.or(text.strip_prefix('$')).unwrap_or(text))
}

fn short(text: &str) -> String {
    clip(&for_terminal(&one_line(text)), LONGEST).into_owned()
}

pub fn voter(voter: &Voter) -> String {
    voter
        .seats
        .as_ref()
        .map_or("voter".into(), |seats| format!("voter for each {} in {}", seats.item, written(&seats.list)))
}
