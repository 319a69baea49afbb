//! Decodes `agent`, and `vote` with its voters and rules.

use super::data;
use super::names::{item_name, require_distinct, value_name};
use super::passage::child_passage;
use crate::language::compiler::ast::{Agent, Correction, Data, Rule, RuleKind, Seats, Vote, Voter};
use crate::language::syntax::{Entry, Name, Reader};

const AGENT_PARTS: [&str; 3] = ["evidence", "prompt", "test-answer"];
const VOTE_PARTS: [&str; 9] =
    ["options", "evidence", "prompt", "test-answer", "voter", "drop", "lower", "mark", "correct"];

pub fn agent(reader: &mut Reader) -> Agent {
    let returns = reader.text("returns");
    let paths = reader.property("paths").cloned();
    Agent { returns, paths, ..settings(reader, &Agent::default(), &AGENT_PARTS) }
}

/// Reads the properties and children that `agent`, `vote` and `voter` share. Children not in `parts` are reported.
fn settings(reader: &mut Reader, defaults: &Agent, parts: &[&str]) -> Agent {
    let mut agent = defaults.clone();
    for (key, setting) in [
        ("persona", &mut agent.persona),
        ("lane", &mut agent.lane),
        ("model", &mut agent.model),
        ("effort", &mut agent.effort),
        ("change", &mut agent.change),
        ("tools", &mut agent.tools),
        ("retries", &mut agent.retries),
    ] {
        *setting = reader.property(key).cloned().or(setting.take());
    }
    for child in reader.children_among(parts) {
        match child.name.text.as_str() {
            "evidence" => agent.evidence.extend(child_passage(&mut reader.enter(child))),
            "prompt" => agent.prompts.extend(child_passage(&mut reader.enter(child))),
            "test-answer" => agent.test_answer = Some(test_answer(&mut reader.enter(child))),
            _ => {}
        }
    }
    agent
}

fn test_answer(reader: &mut Reader) -> Data {
    match reader.optional_argument() {
        Some(whole) => Data::Value(whole.clone()),
        None => Data::Record(reader.node.name.span.clone(), data::fields(reader)),
    }
}

pub fn vote(reader: &mut Reader, timeout: Option<Entry>) -> Option<Vote> {
    let list = reader.required("on", "$LIST").cloned();
    let item = item_name(reader);
    let label = reader.property("label").cloned();
    let mut corrections = Vec::new();
    let defaults = settings(reader, &Agent::default(), &VOTE_PARTS);
    let mut options = Vec::new();
    let mut cite = None;
    let mut voters = Vec::new();
    let mut rules = Vec::new();
    for child in reader.children() {
        match child.name.text.as_str() {
            "options" => {
                let reader = &mut reader.enter(child);
                cite = reader.text("cite");
                options.extend(reader.remaining_arguments().iter().filter_map(|entry| reader.text_of(entry)));
            }
            "voter" => voters.extend(voter(&mut reader.enter(child), &defaults, timeout.as_ref())),
            "drop" | "lower" | "mark" => rules.extend(rule(&mut reader.enter(child))),
            "correct" => corrections.extend(correction(&mut reader.enter(child))),
            _ => {}
        }
    }
    let span = &reader.node.name.span;
    require_distinct(&options, "option", reader.diagnostics);
    require_distinct(voters.iter().map(|voter| &voter.name).chain([&item]), "voter", reader.diagnostics);
    require_distinct(corrections.iter().map(|it| &it.field), "the correction of", reader.diagnostics);
    if voters.is_empty() {
        reader.diagnostics.error(span, "a vote needs a voter").hint("add `voter NAME { prompt \"…\" }`");
    }
    if options.len() < 2 {
        reader.diagnostics.error(span, "a vote needs at least two options").hint("add `options STANDS REFUTED`");
        return None;
    }
    Some(Vote { list: list?, item, label, options, cite, voters, rules, corrections })
}

fn voter(reader: &mut Reader, defaults: &Agent, timeout: Option<&Entry>) -> Option<Voter> {
    let name = reader.name("a name").map(|name| value_name(name, reader.diagnostics));
    let timeout = reader.property("timeout").or(timeout).cloned();
    let agent = settings(reader, defaults, &AGENT_PARTS);
    let seats = seats(reader);
    Some(Voter { name: name?, agent, timeout, seats })
}

fn seats(reader: &mut Reader) -> Option<Seats> {
    let item = reader.text("as").map(|name| value_name(name, reader.diagnostics));
    let name = reader.property("name").cloned();
    let list = if item.is_some() || name.is_some() { reader.required("in", "$LIST") } else { reader.property("in") };
    let item = item.unwrap_or_else(|| Name { text: "seat".into(), span: reader.node.name.span.clone() });
    Some(Seats { list: list?.clone(), item, name })
}

fn correction(reader: &mut Reader) -> Option<Correction> {
    let needs = reader.property("needs").cloned();
    Some(Correction { field: reader.name("a field")?, needs })
}

fn rule(reader: &mut Reader) -> Option<Rule> {
    let when = reader.required("when", "\"count('REFUTED') == 2\"").cloned();
    let kind = match reader.node.name.text.as_str() {
        "drop" => RuleKind::Drop,
        "lower" => RuleKind::Lower(reader.name("a field")?),
        _ => RuleKind::Mark(reader.name("a name")?),
    };
    Some(Rule { kind, when: when? })
}
