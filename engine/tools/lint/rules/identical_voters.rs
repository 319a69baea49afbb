//! Finds two voters that are asked the same thing.

use std::collections::HashMap;

use crate::language::compiler::ast::{Agent, Passage, PassageBody, StepKind};
use crate::language::syntax::{Diagnostics, Entry};
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::Subject;

pub const RULE: Rule = Rule {
    name: "identical-voters",
    about: "Two voters with the same model, persona, lane, tools, evidence and prompts.",
    why: "They are asked the very same thing, so they share their blind spots, and one opinion is counted twice.\n\
          Give each its own question, persona or model.",
    example: r#"
 workflow jury {
     arg claims "[string]"
     vote panel on=$args.claims {
         options STANDS REFUTED
         prompt "Is the claim true?"
-        voter first
-        voter second
+        voter first model=large
+        voter second { prompt "Look for a counterexample." }
         drop when="count('REFUTED') == 2"
     }
 }
"#,
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    for step in subject.written_steps() {
        let StepKind::Vote(vote) = &step.kind else { continue };
        let mut asked = HashMap::new();
        for voter in &vote.voters {
            let list = voter.seats.as_ref().map(|seats| value(&seats.list));
            let first = *asked.entry((list, request(&voter.agent))).or_insert(&voter.name.text);
            if *first != voter.name.text {
                found
                    .error(&voter.name.span, format!("`{}` is asked just what `{first}` is", voter.name.text))
                    .hint("give it a prompt, a persona or a model of its own");
            }
        }
    }
}

/// A key made of everything that reaches the model. It does not depend on how the values are quoted.
fn request(agent: &Agent) -> String {
    let Agent { persona, lane, model, effort, change, tools, evidence, prompts, .. } = agent;
    let settings = [persona, lane, model, effort, change, tools].map(|setting| setting.as_ref().map(value));
    let passages = [evidence, prompts].map(|passages| passages.iter().map(passage).collect::<Vec<_>>());
    format!("{settings:?} {passages:?}")
}

fn passage(Passage { body, given, when, .. }: &Passage) -> String {
    let given: Vec<_> = given.iter().map(|(key, entry)| (&key.text, value(entry))).collect();
    let body = match body {
        PassageBody::Inline(text) => value(text),
        PassageBody::File(path) => format!("file {}", path.text),
    };
    format!("{body:?} {given:?} {:?}", when.as_ref().map(value))
}

fn value(entry: &Entry) -> String {
    format!("{:?}", entry.value)
}
