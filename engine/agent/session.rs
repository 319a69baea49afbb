//! The turns of one conversation, with the tool calls between them.

use std::collections::HashSet;
use std::mem;
use std::sync::Arc;

use serde_json::Value as Json;

use super::Agents;
use super::error::{Error, blocking};
use super::evidence::fenced;
use super::form::Form;
use super::tools::{Overlay, Toolbox};
use crate::exec::{Context, Conversation, Detail, Speaker};
use crate::limits::TOOL_TURNS;
use crate::locked::Locked;
use crate::model::{Message, ModelError, ModelErrorKind, Notice, Reply, Request, ToolCall, ToolResult, TurnKey};

const REPEATED: &str = "You already have this result. Give your answer now.";
/// After this many turns in a row with nothing but repeated calls, the tools are taken away.
const MOST_IDLE_TURNS: usize = 2;

pub struct Session<'a> {
    agents: &'a Agents,
    pub conversation: &'a Conversation,
    pub context: &'a Context,
    form: Option<&'a Form>,
    /// The next request, without what asks for the answer's form.
    request: Request,
    toolbox: Option<Toolbox>,
    /// The agent's edits, which outlast its tools. `None` where it could make none.
    pub overlay: Option<Arc<Overlay>>,
    /// The server takes no schema beside tools, so the form waits until the model has looked.
    looks_first: bool,
    calls: HashSet<(String, String)>,
    tool_turns: usize,
    idle_turns: usize,
    /// Tells it from conversations that are equal on purpose.
    sample: String,
    /// The hash of each request so far.
    pub requests: Vec<String>,
}

impl<'a> Session<'a> {
    pub fn new(
        agents: &'a Agents,
        conversation: &'a Conversation,
        context: &'a Context,
        opening: Request,
        form: Option<&'a Form>,
        retry: usize,
    ) -> Self {
        let is_toolless = agents.toolless.locked().contains(&conversation.model);
        let toolbox = Toolbox::of(conversation, &agents.secrets).filter(|_| !is_toolless);
        let request = Request { tools: toolbox.as_ref().map(Toolbox::specs).unwrap_or_default(), ..opening };
        let calls = HashSet::new();
        Self {
            agents,
            conversation,
            context,
            form,
            request,
            overlay: toolbox.as_ref().and_then(|toolbox| toolbox.overlay.clone()),
            toolbox,
            looks_first: false,
            calls,
            tool_turns: 0,
            idle_turns: 0,
            sample: format!("{}#{retry}", context.sample),
            requests: Vec::new(),
        }
    }

    /// Goes on until the model writes an answer, and gives its text.
    pub async fn answer(&mut self) -> Result<String, Error> {
        loop {
            let has_tools = self.toolbox.is_some();
            match self.turn().await {
                Ok(reply) if has_tools && !reply.tool_calls.is_empty() => self.use_tools(reply).await?,
                Ok(reply) if self.looks_first => {
                    self.put_tools_away();
                    if !reply.text.trim().is_empty() {
                        self.record(reply);
                        self.say("Now give that answer in JSON.".into());
                    }
                }
                Ok(reply) => return Ok(self.record(reply)),
                Err(error) => match error.kind {
                    ModelErrorKind::ToolsWithSchema if has_tools && !self.looks_first => self.looks_first = true,
                    ModelErrorKind::NoTools if has_tools => self.go_without_tools(error.message),
                    _ => return Err(error.into()),
                },
            }
        }
    }

    pub fn say(&mut self, text: String) {
        self.tell([(Speaker::Prompt, text.as_str().into())]);
        self.request.history.push(Message::User(text));
    }

    /// The only place where a model is called.
    async fn turn(&mut self) -> Result<Reply, ModelError> {
        if let Some(respondent) = &self.agents.respondent {
            return respondent.reply(self.conversation, &self.request);
        }
        let form = self.form.filter(|_| !self.looks_first);
        let prompts = self.request.instructions.len();
        self.request.schema = None;
        form.iter().for_each(|form| form.ask_in(&mut self.request));
        if self.requests.is_empty() {
            let Request { preamble, evidence, instructions, .. } = &self.request;
            let evidence = evidence.iter().map(|block| (Speaker::Evidence, block.clone()));
            let prompt = (Speaker::Prompt, instructions.as_str().into());
            self.tell([(Speaker::System, preamble.clone())].into_iter().chain(evidence).chain([prompt]));
        }
        let key = TurnKey::new(&self.request, &self.sample);
        let reply =
            self.agents.models.complete(&self.conversation.model, &self.request, &key, &self.context.notify).await;
        self.requests.push(key.request);
        self.request.instructions.truncate(prompts);
        self.tell(reply.iter().map(|reply| (Speaker::Model, reply.text.as_str().into())));
        reply
    }

    fn tell(&self, passages: impl IntoIterator<Item = (Speaker, Arc<str>)>) {
        self.context.tell(Detail::Said(passages.into_iter().filter(|(_, text)| !text.is_empty()).collect()));
    }

    /// Servers refuse a history with an empty message, or with a call that has no result.
    fn record(&mut self, reply: Reply) -> String {
        let text = reply.text.clone();
        let reply = match (text.trim().is_empty(), reply.tool_calls.is_empty()) {
            (false, true) => reply,
            (false, false) => Reply { text: reply.text, ..Reply::default() },
            (true, _) => Reply { text: "(no answer)".into(), ..Reply::default() },
        };
        self.request.history.push(Message::Assistant(reply));
        text
    }

    async fn use_tools(&mut self, reply: Reply) -> Result<(), Error> {
        self.tool_turns += 1;
        if self.tool_turns > TOOL_TURNS.count() {
            return Err(Error::ToolTurns);
        }
        let Some(mut toolbox) = self.toolbox.take() else { return Ok(()) };
        let (calls, mut made) = (reply.tool_calls.clone(), mem::take(&mut self.calls));
        let (results, toolbox, made) = blocking(move || {
            let results: Vec<_> = calls.into_iter().map(|call| once(&mut toolbox, &mut made, call)).collect();
            (results, toolbox, made)
        })
        .await?;
        (self.toolbox, self.calls) = (Some(toolbox), made);
        self.idle_turns = if results.iter().any(|result| result.text != REPEATED) { 0 } else { self.idle_turns + 1 };
        self.tell(results.iter().flat_map(|ToolResult { call, text, .. }| {
            let texts = [&call.name, &call.arguments, text].map(|text| text.as_str().into());
            [Speaker::Call, Speaker::Arguments, Speaker::Tool].into_iter().zip(texts)
        }));
        self.request.history.extend([Message::Assistant(reply), Message::ToolResults(results)]);
        if self.idle_turns == MOST_IDLE_TURNS {
            self.put_tools_away();
        }
        Ok(())
    }

    fn go_without_tools(&mut self, why: String) {
        self.put_tools_away();
        self.overlay = None;
        let warning = format!("{why}, so its agents saw only their evidence");
        if self.agents.toolless.locked().insert(why) {
            (self.context.notify)(Notice::Warning(warning));
        }
    }

    /// What the tools showed becomes evidence, as some servers take no tool turns in a request without tools.
    fn put_tools_away(&mut self) {
        (self.toolbox, self.looks_first) = (None, false);
        self.request.tools.clear();
        for message in mem::take(&mut self.request.history) {
            match message {
                Message::Assistant(reply) if !reply.tool_calls.is_empty() => {}
                Message::ToolResults(results) => {
                    let blocks = results.iter().filter(|result| result.text != REPEATED).map(|result| {
                        fenced(None, &format!("{} {}\n{}", result.call.name, result.call.arguments, result.text))
                    });
                    self.request.evidence.extend(blocks.map(Into::into));
                }
                message => self.request.history.push(message),
            }
        }
    }
}

/// Makes a call, unless it was made since the last edit.
fn once(toolbox: &mut Toolbox, made: &mut HashSet<(String, String)>, call: ToolCall) -> ToolResult {
    let identity = identity(&call);
    if made.contains(&identity) {
        return ToolResult { call, text: REPEATED.into(), failed: true };
    }
    let edits = |toolbox: &Toolbox| toolbox.overlay.as_deref().map(Overlay::edits);
    let (earlier, result) = (edits(toolbox), toolbox.call(call));
    if edits(toolbox) != earlier {
        made.clear();
    }
    made.insert(identity);
    result
}

/// Equal for two calls that differ only in how their JSON is laid out.
fn identity(call: &ToolCall) -> (String, String) {
    let arguments = serde_json::from_str(&call.arguments).map(|mut arguments: Json| {
        arguments.sort_all_objects();
        arguments.to_string()
    });
    (call.name.clone(), arguments.unwrap_or_else(|_| call.arguments.clone()))
}
