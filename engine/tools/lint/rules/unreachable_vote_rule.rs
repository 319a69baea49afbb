//! Finds a rule of a vote that can never apply.

use crate::language::compiler::ast::{StepKind, Vote};
use crate::language::expr::value::identifier;
use crate::language::expr::{Canonical, Value};
use crate::language::syntax::Diagnostics;
use crate::tools::lint::condition::{Assignment, Condition, Unknown};
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::Subject;

pub const RULE: Rule = Rule {
    name: "unreachable-vote-rule",
    about: "A vote's `drop`, `lower` or `mark` that no ballots can set off.",
    why: "The voters are paid, and their answer changes nothing. It often remains when a voter is removed. The rule\n\
          tries the ways in which the voters can choose or abstain.",
    example: r#"
 workflow jury {
     arg claims "[string]"
     vote panel on=$args.claims {
         options STANDS REFUTED
         voter logic { prompt "Does it follow?" }
         voter facts { prompt "Is it so?" }
-        drop when="count('REFUTED') >= 3"
+        drop when="count('REFUTED') == 2"
     }
 }
"#,
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    let scales = subject.scales();
    for step in subject.written_steps() {
        let StepKind::Vote(vote) = &step.kind else { continue };
        // With `in=`, the number of voters is not known.
        if vote.voters.iter().any(|voter| voter.seats.is_some()) {
            continue;
        }
        let voters = vote.voters.iter().map(|voter| Unknown::Value(Canonical::name(&identifier(&voter.name.text))));
        let voters: Vec<Unknown> = voters.collect();
        let values = |unknown: &Unknown| match unknown {
            Unknown::Tally(_) => Some((0..=voters.len()).map(Value::from).collect()),
            _ => voters.contains(unknown).then(|| choices(vote)),
        };
        for rule in &vote.rules {
            if !Condition::read(&rule.when, &scales).can_hold(&values, &|assignment| adds_up(assignment, &voters)) {
                let hint = match voters.len() {
                    1 => "there is one voter, who makes one choice".into(),
                    count => format!("there are {count} voters, who make one choice each"),
                };
                found.error(&rule.when.span, "no ballots can make this true").hint(hint);
            }
        }
    }
}

/// Each option, and `none` for a voter that abstains.
fn choices(vote: &Vote) -> Vec<Value> {
    vote.options.iter().map(|option| option.text.as_str().into()).chain([Value::from(())]).collect()
}

/// Whether the voters that have no choice assigned yet are enough to reach the assigned counts.
fn adds_up(assignment: &Assignment, voters: &[Unknown]) -> bool {
    let cast: Vec<&Value> = voters.iter().filter_map(|voter| assignment.get(voter)).collect();
    let missing = assignment.iter().map(|(unknown, count)| match unknown {
        Unknown::Tally(option) => {
            count.as_usize()?.checked_sub(cast.iter().filter(|choice| choice.as_str() == Some(option)).count())
        }
        _ => Some(0),
    });
    missing.sum::<Option<usize>>().is_some_and(|missing| missing <= voters.len() - cast.len())
}
