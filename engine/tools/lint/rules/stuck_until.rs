//! Finds an `until=` that no round can change.

use crate::language::compiler::program::{Expr, Input, Place, Repeat, Slot, StepKind};
use crate::language::syntax::Diagnostics;
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::Subject;

pub const RULE: Rule = Rule {
    name: "stuck-until",
    about: "An `until=` that is the same in every round.",
    why: "The loop ends after its first round or runs all of them. Usually the condition reads a step above the\n\
          loop, or a `carry` that no `result` sets. `until=#true` is left alone: it repeats until a round has no\n\
          failure.",
    example: r#"
 shape sweep { findings "[finding]" }

 workflow hunt {
     action change change.load
     repeat sweeps max=3 until="known | length >= 5" {
         carry known "[]"
         agent look change=$change returns=sweep { evidence $known; prompt "Find more bugs." }
+        result known="{{ known + look.findings }}"
     }
 }
"#,
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    subject.blocks(|block, _| {
        for step in block.steps() {
            if let StepKind::Repeat(repeat) = &step.kind
                && let Some(until) = &repeat.until
                && !until.as_constant().is_some_and(|constant| constant.is_true())
                && !Round::of(repeat).changes_until(until)
            {
                let is_carry = |name: &str| repeat.carries.iter().any(|carry| carry.name == name);
                let hint = match until.inputs.iter().find(|(name, _)| is_carry(name)) {
                    Some((name, _)) => format!("no round gives `{name}` a new value: add `result {name}=…`"),
                    None => "let it read a step of the round, or a `carry` that a `result` sets".into(),
                };
                found.error(&until.span, "this is the same after every round").hint(hint);
            }
        }
    });
}

/// Which values of a `repeat`'s body can differ from one round to the next.
struct Round {
    /// `round`, `rounds`, then the carries.
    locals: Vec<bool>,
    steps: Vec<bool>,
    /// One for each of the `repeat`'s `result_keys`.
    results: Vec<bool>,
}

impl Round {
    fn of(repeat: &Repeat) -> Self {
        let setters = |key: &str| -> Vec<usize> {
            let sets =
                |kind: &StepKind| matches!(kind, StepKind::Result(values) if values.iter().any(|it| it.0 == key));
            repeat.body.steps().enumerate().filter(|(_, step)| sets(&step.kind)).map(|(index, _)| index).collect()
        };
        let carries = repeat.carries.iter().map(|carry| !setters(&carry.name).is_empty());
        let mut round =
            Self { locals: [true, true].into_iter().chain(carries).collect(), steps: vec![], results: vec![] };
        for step in repeat.body.steps() {
            let changes = |expr: &Expr| round.changes(expr, 0);
            let own = match &step.kind {
                StepKind::Let(expr) | StepKind::Text(expr) | StepKind::When(expr) => changes(expr),
                StepKind::Gate { cases, .. } => cases.iter().any(|(_, when)| changes(when)),
                StepKind::Result(values) => values.iter().any(|(_, value)| changes(value)),
                _ => true,
            };
            let is_guarded = step.guard.is_some_and(|guard| round.any_step(&[guard.step]));
            round.steps.push(own || is_guarded || step.when.as_ref().is_some_and(changes));
        }
        round.results = repeat.result_keys.iter().map(|key| round.any_step(&setters(key))).collect();
        round
    }

    /// `until` stands one block inside the body, with locals of its own: `rounds`, the carries, then the results.
    fn changes_until(&self, until: &Expr) -> bool {
        let is_new = |(_, input): &(_, Input)| match input {
            Input::Place(Place { up: 0, slot: Slot::Local(local) }) => {
                self.locals.iter().skip(1).chain(&self.results).nth(*local).is_none_or(|changes| *changes)
            }
            _ => false,
        };
        until.inputs.iter().any(is_new) || self.changes(until, 1)
    }

    /// Whether an expression that stands `depth` blocks inside the body can differ between rounds.
    fn changes(&self, expr: &Expr, depth: usize) -> bool {
        expr.inputs.iter().any(|(_, input)| match input {
            Input::Place(Place { up, .. }) if *up != depth => false,
            Input::Place(Place { slot: Slot::Local(local), .. }) => self.locals.get(*local).is_none_or(|it| *it),
            Input::Place(Place { slot: Slot::Steps(steps), .. }) => self.any_step(steps),
            Input::Given(given) => self.changes(given, depth),
            Input::Item { when, value } => self.changes(when, depth) || self.changes(value, depth),
            Input::Constant(_) | Input::Args | Input::Run => false,
            _ => true,
        })
    }

    fn any_step(&self, steps: &[usize]) -> bool {
        steps.iter().any(|step| self.steps.get(*step).is_none_or(|changes| *changes))
    }
}
