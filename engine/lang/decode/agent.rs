//! `agent`, and `vote` with its voters and rules.

use super::{child_passage, item_name, require_distinct, value_name};
use crate::lang::ast::{Agent, Rule, RuleKind, Vote, Voter};
use crate::syntax::{Diagnostics, Entry, Node, Reader};

const PASSAGES: [&str; 2] = ["evidence", "prompt"];

pub fn agent(reader: &mut Reader) -> Agent {
    let (returns, paths) = (reader.text("returns"), reader.property("paths").cloned());
    Agent { returns, paths, ..whole_node(reader, &Agent::default()) }
}

fn whole_node(reader: &mut Reader, defaults: &Agent) -> Agent {
    for child in reader.children().iter().filter(|child| !PASSAGES.contains(&child.name.text.as_str())) {
        reader.unknown_child(child, &PASSAGES);
    }
    settings(reader, defaults)
}

/// The properties and passages that agents, votes and voters share.
fn settings(reader: &mut Reader, defaults: &Agent) -> Agent {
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
    for child in reader.children() {
        match child.name.text.as_str() {
            "evidence" => agent.evidence.extend(child_passage(child, reader.diagnostics)),
            "prompt" => agent.prompts.extend(child_passage(child, reader.diagnostics)),
            _ => {}
        }
    }
    agent
}

pub fn vote(reader: &mut Reader, timeout: Option<Entry>) -> Option<Vote> {
    let (list, item) = (reader.required("on", "$LIST").cloned(), item_name(reader));
    let defaults = settings(reader, &Agent::default());
    let (mut options, mut cite, mut voters, mut rules) = (Vec::new(), None, Vec::new(), Vec::new());
    for child in reader.children() {
        match child.name.text.as_str() {
            "evidence" | "prompt" => {}
            "options" => {
                let reader = &mut Reader::new(child, reader.diagnostics);
                cite = reader.text("cite");
                options.extend(reader.remaining_arguments().iter().filter_map(|entry| reader.text_of(entry)));
            }
            "voter" => voters.extend(voter(child, &defaults, timeout.as_ref(), reader.diagnostics)),
            "drop" | "lower" | "mark" => rules.extend(rule(child, reader.diagnostics)),
            _ => reader.unknown_child(child, &["options", "evidence", "prompt", "voter", "drop", "lower", "mark"]),
        }
    }
    let span = &reader.node.name.span;
    require_distinct(&options, "option", reader.diagnostics);
    require_distinct(voters.iter().map(|voter| &voter.name).chain([&item]), "voter", reader.diagnostics);
    if voters.is_empty() {
        reader.diagnostics.error(span, "a vote needs a voter").hint("add `voter NAME { prompt \"…\" }`");
    }
    if options.len() < 2 {
        reader.diagnostics.error(span, "a vote needs at least two options").hint("add `options STANDS REFUTED`");
        return None;
    }
    Some(Vote { list: list?, item, options, cite, voters, rules })
}

fn voter(node: &Node, defaults: &Agent, timeout: Option<&Entry>, diagnostics: &mut Diagnostics) -> Option<Voter> {
    let reader = &mut Reader::new(node, diagnostics);
    let name = reader.name("a name").map(|name| value_name(name, reader.diagnostics));
    let (timeout, agent) = (reader.property("timeout").or(timeout).cloned(), whole_node(reader, defaults));
    Some(Voter { name: name?, agent, timeout })
}

fn rule(node: &Node, diagnostics: &mut Diagnostics) -> Option<Rule> {
    let reader = &mut Reader::new(node, diagnostics);
    let when = reader.required("when", "\"count('REFUTED') == 2\"").cloned();
    let kind = match node.name.text.as_str() {
        "drop" => RuleKind::Drop,
        "lower" => RuleKind::Lower(reader.name("a field")?),
        _ => RuleKind::Mark(reader.name("a name")?),
    };
    Some(Rule { kind, when: when? })
}
