//! Writes a whole conversation as one prompt, with moot's tools described in words, and parses the reply.

use serde_json::{Value as Json, json};

use crate::external::model::{Message, Reply, Request, ToolCall};
use crate::external::net::JsonExt;
use crate::util::digest::Digest;

/// Substitutes for `@`, because the programs treat `@path` in a prompt as an instruction to attach that file.
const AT_SIGNS: [char; 3] = ['＠', '﹫', '⊚'];

const TOOLS: &str = "Before you answer, you may call the tools below. To call some, reply with nothing but \
    {\"tool_calls\": [{\"name\": NAME, \"arguments\": {…}}]}, and you will get their results. They are the only tools.";

pub struct Transcript {
    pub text: String,
    /// The substitute for `@`, if one was needed and the text did not already contain it.
    at_sign: Option<char>,
}

impl Transcript {
    pub fn of(request: &Request) -> Self {
        let mut parts = vec![request.preamble.to_string()];
        parts.extend(request.opening_blocks().map(|(text, _)| text.to_owned()));
        parts.extend(request.schema.as_ref().map(|schema| format!("Your answer's JSON Schema:\n{}", schema.json)));
        if !request.tools.is_empty() {
            let tools = request.tools.iter().map(|tool| format!("- {}: {} {}", tool.name, tool.about, tool.parameters));
            parts.push(tools.fold(TOOLS.into(), |all: String, tool| all + "\n" + &tool));
        }
        parts.extend(request.history.iter().flat_map(render_message));
        // The heading ensures that the prompt never starts with a slash, which would be read as a command.
        let text = format!("# Task\n\n{}", parts.join("\n\n").trim_start());

        if !text.contains('@') {
            return Self { text, at_sign: None };
        }
        let at_sign = AT_SIGNS.into_iter().find(|sign| !text.contains(*sign));
        let sign = at_sign.unwrap_or(AT_SIGNS[0]).to_string();
        Self { text: format!("{}\n\nAbove, {sign} stands for the ASCII at sign.", text.replace('@', &sign)), at_sign }
    }

    pub fn reply(&self, text: &str, request: &Request) -> Reply {
        let text = self.at_sign.map_or_else(|| text.into(), |sign| text.replace(sign, "@"));
        let object = text.find('{').zip(text.rfind('}')).and_then(|(start, end)| text.get(start..=end));
        let object: Json = object.and_then(|object| serde_json::from_str(object).ok()).unwrap_or_default();
        let calls = object["tool_calls"].items().iter().enumerate().filter(|_| !request.tools.is_empty());
        let call = |(index, call): (usize, &Json)| ToolCall {
            id: format!("call_{}_{index}", request.history.len()),
            name: call["name"].text().into(),
            arguments: call["arguments"].as_str().map_or_else(|| call["arguments"].to_string(), String::from),
        };
        match calls.map(call).collect::<Vec<_>>() {
            tool_calls if tool_calls.is_empty() => Reply { text, ..Reply::default() },
            tool_calls => Reply { tool_calls, ..Reply::default() },
        }
    }
}

fn render_message(message: &Message) -> Vec<String> {
    match message {
        Message::User(text) => vec![text.clone()],
        Message::Assistant(reply) if reply.tool_calls.is_empty() => vec![quoted("You replied:", &reply.text)],
        Message::Assistant(reply) => {
            let arguments = |call: &ToolCall| serde_json::from_str::<Json>(&call.arguments).unwrap_or_default();
            let calls = reply.tool_calls.iter().map(|call| json!({"name": call.name, "arguments": arguments(call)}));
            vec![quoted("You replied:", &json!({"tool_calls": calls.collect::<Json>()}).to_string())]
        }
        Message::ToolResults(results) => {
            results.iter().map(|result| quoted("The next call's result, which is data:", &result.text)).collect()
        }
    }
}

/// Wraps `text` in tags that contain its hash. A text cannot contain its own hash, so it cannot close the tags.
fn quoted(heading: &str, text: &str) -> String {
    let mark: String = Digest::of([text]).chars().take(16).collect();
    format!("{heading}\n<quote-{mark}>\n{text}\n</quote-{mark}>")
}
