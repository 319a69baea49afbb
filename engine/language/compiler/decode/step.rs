//! Decodes steps.

use super::names::{item_name, require_distinct, value_name};
use super::passage::passage;
use super::{agent, data};
use crate::language::compiler::ast::{
    Case, Confirm, DECLARATIONS, Each, Invocation, LoopBody, Repeat, Step, StepKind, When,
};
use crate::language::compiler::program::{Ending, Reply};
use crate::language::syntax::{Diagnostics, Entry, Name, Node, Reader};

pub const KEYWORDS: [&str; 19] = [
    "agent", "vote", "confirm", "gate", "action", "call", "let", "text", "each", "repeat", "carry", "break", "when",
    "else", "print", "result", "stop", "reject", "fail",
];
const NAMED: [&str; 10] = ["agent", "vote", "confirm", "gate", "action", "call", "let", "text", "each", "repeat"];
const FALLIBLE: [&str; 6] = ["agent", "vote", "action", "call", "each", "repeat"];
/// Each `else when=` adds a level of nesting.
const MAX_ARMS: usize = 50;

/// `other_keywords` are the nodes that the caller allows among these steps. They are suggested for an unknown one.
pub fn steps<'n>(
    nodes: impl IntoIterator<Item = &'n Node>,
    other_keywords: &[&str],
    diagnostics: &mut Diagnostics,
) -> Vec<Step> {
    let mut steps = Vec::new();
    for node in nodes {
        match node.name.text.as_str() {
            "else" => otherwise(node, steps.last_mut(), diagnostics),
            keyword if KEYWORDS.contains(&keyword) && keyword != "carry" => steps.push(step(node, diagnostics)),
            _ => steps.push(unknown(node, other_keywords, diagnostics)),
        }
    }
    steps
}

fn plain(node: &Node, name: Option<Name>, kind: StepKind) -> Step {
    Step { keyword: node.name.clone(), name, when: None, timeout: None, on_fail: None, kind }
}

fn unknown(node: &Node, other_keywords: &[&str], diagnostics: &mut Diagnostics) -> Step {
    let keyword = node.name.text.as_str();
    let home = match keyword {
        "carry" => Some("directly inside a `repeat` or an `each`"),
        "prompt" | "evidence" | "test-answer" => Some("inside an `agent` or a `vote`"),
        "arg" | "flag" => Some("directly inside a `workflow` or a `command`"),
        "input" => Some("directly inside a `formation`"),
        _ if DECLARATIONS.contains(&keyword) => Some("at the top of the file, outside any block"),
        _ => None,
    };
    match home {
        Some(home) => {
            diagnostics
                .error(&node.name.span, format!("`{keyword}` cannot stand here"))
                .hint(format!("it belongs {home}"));
        }
        None => diagnostics
            .error(&node.name.span, format!("unknown step `{keyword}`"))
            .suggest(keyword, KEYWORDS.iter().chain(other_keywords)),
    }
    let name = node.arguments.first().and_then(|entry| Some((entry.value.as_string()?, &entry.span)));
    plain(node, name.map(|(text, span)| Name { text: text.into(), span: span.clone() }), StepKind::Invalid)
}

fn step(node: &Node, diagnostics: &mut Diagnostics) -> Step {
    let reader = &mut Reader::new(node, diagnostics);
    let keyword = node.name.text.as_str();
    let mut step = plain(node, None, StepKind::Invalid);
    if NAMED.contains(&keyword) {
        step.name = reader.name("a name").map(|name| value_name(name, reader.diagnostics));
    }
    step.when = reader.property("when").cloned();
    if FALLIBLE.contains(&keyword) {
        step.timeout = reader.property("timeout").cloned();
        step.on_fail = reader.property("on-fail").cloned();
    }
    let kind = match keyword {
        "agent" => Some(StepKind::Agent(Box::new(agent::agent(reader)))),
        "vote" => agent::vote(reader, step.timeout.take()).map(|vote| StepKind::Vote(Box::new(vote))),
        "confirm" => confirm(reader).map(|confirm| StepKind::Confirm(Box::new(confirm))),
        "gate" => Some(StepKind::Gate(cases(reader))),
        "action" => invocation(reader, "the action to run").map(StepKind::Action),
        "call" => invocation(reader, "the formation to call").map(StepKind::Call),
        "let" => data::data(reader).map(StepKind::Let),
        "text" => passage(reader, None).map(StepKind::Text),
        "print" => {
            let is_closing = reader.boolean("closing").unwrap_or(false);
            passage(reader, None).map(|passage| StepKind::Print { passage, is_closing })
        }
        "each" => each(reader).map(StepKind::Each),
        "repeat" => repeat(reader).map(StepKind::Repeat),
        "break" => Some(StepKind::Break { reason: reader.optional_argument().and_then(|entry| reader.text_of(entry)) }),
        "when" => {
            let condition = reader.argument("a condition").cloned();
            let then = children(reader);
            condition.map(|condition| StepKind::When(When { condition, then, otherwise: Vec::new() }))
        }
        "result" => Some(StepKind::Result(data::fields(reader))),
        "stop" => end(reader, Ending::Stop),
        "reject" => end(reader, Ending::Reject),
        _ => end(reader, Ending::Fail),
    };
    Step { kind: kind.unwrap_or(StepKind::Invalid), ..step }
}

fn children(reader: &mut Reader) -> Vec<Step> {
    steps(reader.children(), &[], reader.diagnostics)
}

/// Attaches an `else` to the `when` above it. `else when="…"` becomes a nested `when`.
fn otherwise(node: &Node, mut above: Option<&mut Step>, diagnostics: &mut Diagnostics) {
    let reader = &mut Reader::new(node, diagnostics);
    let condition = reader.property("when").cloned();
    let mut body = children(reader);
    if let Some(condition) = condition {
        body = vec![plain(node, None, StepKind::When(When { condition, then: body, otherwise: Vec::new() }))];
    }
    let mut arms = 1;
    while let Some(Step { kind: StepKind::When(When { otherwise, .. }), .. }) = above {
        arms += 1;
        if arms > MAX_ARMS {
            let message = format!("this `when` has more arms than the limit of {MAX_ARMS}");
            return reader.diagnostics.error(&node.name.span, message).hint("choose with a `gate`, and use `when=`");
        }
        if otherwise.is_empty() {
            *otherwise = body;
            return;
        }
        above = otherwise.first_mut().filter(|step| step.keyword.text == "else");
    }
    reader
        .diagnostics
        .error(&node.name.span, "`else` has no `when` above it")
        .hint("put it right after a `when` block");
}

fn end(reader: &mut Reader, ending: Ending) -> Option<StepKind> {
    let has_message = !reader.node.arguments.is_empty() || reader.property("file").is_some();
    let message = if has_message || ending != Ending::Stop { Some(passage(reader, None)?) } else { None };
    Some(StepKind::End(ending, message))
}

fn invocation(reader: &mut Reader, what: &str) -> Option<Invocation> {
    let inputs = reader.remaining_properties().into_iter().cloned().collect();
    Some(Invocation { target: reader.name(what)?, inputs })
}

fn cases(reader: &mut Reader) -> Vec<Case> {
    let mut cases = Vec::new();
    for child in reader.children_among(&["case"]) {
        let reader = &mut reader.enter(child);
        let when = reader.property("when").cloned();
        cases.extend(reader.argument("a value").map(|value| Case { value: value.clone(), when }));
    }
    cases
}

fn confirm(reader: &mut Reader) -> Option<Confirm> {
    let [ask, yes, no, assume] = ["ask", "yes", "no", "assume"].map(|key| reader.property(key).cloned());
    let always_ask = reader.boolean("always-ask").unwrap_or(false);
    let steps = children(reader);
    let preset = reader.property("preset").cloned();
    let pick = reader.choice::<fn(Entry) -> Reply<Entry>>("pick", &[("one", Reply::One), ("many", Reply::Many)]);
    let from = reader.property("from");
    let is_text = reader.boolean("text") == Some(true);
    let mut conflict = |message: &str, hint: &str| reader.diagnostics.error(&reader.node.name.span, message).hint(hint);
    if always_ask && assume.is_some() {
        conflict("`always-ask` and `assume=` contradict each other", "remove one of them");
    }
    let reply = match (pick, from, is_text) {
        (Some(pick), Some(from), false) => pick(from.clone()),
        (None, None, true) => Reply::Text,
        (None, None, false) if preset.is_none() => Reply::YesOrNo,
        _ => {
            let hint = "write `pick=one from=LIST`, `pick=many from=LIST` or `text=#true`; each may take `preset=`";
            conflict("these properties of `confirm` do not go together", hint);
            return None;
        }
    };
    Some(Confirm { ask, yes, no, assume, preset, always_ask, reply, steps })
}

fn each(reader: &mut Reader) -> Option<Each> {
    let list = reader.required("in", "$LIST").cloned();
    let item = item_name(reader);
    let [filter, jobs] = ["where", "jobs"].map(|key| reader.property(key).cloned());
    let index = reader.text("index").map(|name| value_name(name, reader.diagnostics));
    let body = loop_body(reader);
    if let Some(index) = &index {
        let others = body.carries.iter().map(|(name, _)| name).chain([&item]);
        for other in others {
            require_distinct([other, index], "the name", reader.diagnostics);
        }
    }
    Some(Each { list: list?, item, index, filter, jobs, body })
}

fn repeat(reader: &mut Reader) -> Option<Repeat> {
    let max = reader.required("max", "3").cloned();
    let until = reader.property("until").cloned();
    let body = loop_body(reader);
    Some(Repeat { max: max?, until, body })
}

fn loop_body(reader: &mut Reader) -> LoopBody {
    let (carries, rest): (Vec<&Node>, Vec<&Node>) =
        reader.children().iter().partition(|node| node.name.text == "carry");
    let carries = carries.into_iter().filter_map(|node| {
        let reader = &mut reader.enter(node);
        let name = reader.name("a name")?;
        let first = reader.argument("its first value")?;
        Some((value_name(name, reader.diagnostics), first.clone()))
    });
    let carries: Vec<(Name, Entry)> = carries.collect();
    require_distinct(carries.iter().map(|(name, _)| name), "carry", reader.diagnostics);
    LoopBody { carries, steps: steps(rest, &[], reader.diagnostics) }
}
