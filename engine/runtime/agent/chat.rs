//! The turns of one conversation, with the tool calls between them.

use std::mem;
use std::sync::Arc;

use tokio::task::spawn_blocking;

use super::agents::Agents;
use super::error::Error;
use super::evidence::fenced;
use super::form::AnswerForm;
use super::playback::Playback;
use super::prompt::today;
use super::tool_budget::{ToolBudget, is_declined};
use super::tools::{Overlay, Toolbox};
use crate::external::model::{Message, ModelError, ModelErrorKind, Notice, Reply, Request, ToolResult};
use crate::runtime::exec::{Conversation, Detail, LeafContext, Speaker};

const ANSWER_NOW: &str = "You have no tools any more. What your calls showed is in the evidence. Give your answer now.";

pub struct Chat<'a> {
    agents: &'a Agents,
    pub conversation: &'a Conversation,
    pub context: &'a LeafContext,
    form: Option<&'a AnswerForm>,
    playback: Option<&'a Playback>,
    /// The next request, without the schema and the instruction that describe the answer's form.
    request: Request,
    toolbox: Option<Arc<Toolbox>>,
    /// The agent's edits, which are kept when its tools are removed. `None` if the agent cannot edit.
    pub overlay: Option<Arc<Overlay>>,
    /// The server rejects a schema together with tools, so the schema is sent only after the tool calls.
    defers_schema: bool,
    budget: ToolBudget,
    /// Distinguishes this conversation from others that have the same requests on purpose.
    sample: String,
    /// The hash of each request so far.
    pub requests: Vec<String>,
}

impl<'a> Chat<'a> {
    pub fn new(
        agents: &'a Agents,
        conversation: &'a Conversation,
        context: &'a LeafContext,
        playback: Option<&'a Playback>,
        first: Request,
        form: Option<&'a AnswerForm>,
        retry: usize,
    ) -> Self {
        let toolbox = Toolbox::new(agents, conversation, playback.map(|playback| playback.results.clone()));
        Self {
            agents,
            conversation,
            context,
            form,
            playback,
            request: Request { step: context.step.to_string(), ..first },
            overlay: toolbox.as_ref().and_then(|toolbox| toolbox.context.overlay.clone()),
            toolbox: toolbox.map(Arc::new),
            defers_schema: false,
            budget: ToolBudget::default(),
            sample: format!("{}#{retry}", context.sample),
            requests: Vec::new(),
        }
    }

    /// Takes turns until the model writes an answer, and returns the answer's text.
    pub async fn answer(&mut self) -> Result<String, Error> {
        loop {
            let has_tools = self.toolbox.is_some();
            match self.turn().await {
                Ok(reply) if has_tools && !reply.tool_calls.is_empty() => self.use_tools(reply).await?,
                Ok(reply) if self.defers_schema => {
                    if !reply.text.trim().is_empty() {
                        self.record(reply);
                        self.send_message("Now give that answer in JSON.".into());
                    }
                    self.remove_tools();
                }
                Ok(reply) => return Ok(self.record(reply)),
                Err(error) => match error.kind {
                    ModelErrorKind::ToolsWithSchema if has_tools && !self.defers_schema => self.defers_schema = true,
                    ModelErrorKind::NoTools if has_tools => {
                        self.remove_tools();
                        self.overlay = None;
                        let warning = format!("{error}, so its agents saw only their evidence");
                        (self.context.notify)(Notice::Warning(warning));
                    }
                    ModelErrorKind::Overflow if self.has_just_used_tools() => {
                        // Drop the last tool calls and their results. The request before them did fit.
                        self.request.history.truncate(self.request.history.len() - 2);
                        self.demand_answer("what its tools showed has filled the model's context");
                    }
                    _ => return Err(error.into()),
                },
            }
        }
    }

    pub fn send_message(&mut self, text: String) {
        self.trace([(Speaker::Prompt, text.as_str().into())]);
        self.request.history.push(Message::User(text));
    }

    /// The only place where a model is called.
    async fn turn(&mut self) -> Result<Reply, ModelError> {
        if let Some(mock) = &self.agents.mock {
            return mock.reply(&self.context.step, self.conversation, &self.request);
        }
        let form = self.form.filter(|_| !self.defers_schema);
        let prompts = self.request.instructions.len();
        self.request.schema = None;
        form.iter().for_each(|form| form.ask_in(&mut self.request));
        let key = self.request.key(&self.sample);
        // The date is added after the key is made, so that yesterday's answers stay cached.
        if self.conversation.change.is_some() {
            self.request.instructions.insert_str(prompts, &format!("\n\n{}", today()));
        }
        if self.requests.is_empty() {
            let Request { preamble, evidence, instructions, .. } = &self.request;
            let evidence = evidence.iter().map(|block| (Speaker::Evidence, block.clone()));
            let prompt = (Speaker::Prompt, instructions.as_str().into());
            self.trace([(Speaker::System, preamble.clone())].into_iter().chain(evidence).chain([prompt]));
        }
        let reply = match self.playback {
            Some(playback) => playback.reply(&self.request),
            None => {
                self.agents.models.complete(&self.conversation.model, &self.request, &key, &self.context.notify).await
            }
        };
        self.requests.push(key);
        self.request.instructions.truncate(prompts);
        self.trace(reply.iter().map(|reply| (Speaker::Model, reply.text.as_str().into())));
        reply
    }

    fn trace(&self, passages: impl IntoIterator<Item = (Speaker, Arc<str>)>) {
        self.context.report(Detail::Messages(passages.into_iter().filter(|(_, text)| !text.is_empty()).collect()));
    }

    /// Adds a reply to the history. Servers refuse an empty message or a call without a result, so neither is kept.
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
        let Some(toolbox) = self.toolbox.clone() else { return Ok(()) };
        // Dropping this stops any command that a tool is running.
        let _waiting = toolbox.context.caller.subscribe();
        let calls = reply.tool_calls.clone();
        let mut budget = mem::take(&mut self.budget);
        let (results, budget) = spawn_blocking(move || (budget.spend(&toolbox, calls), budget)).await?;
        self.budget = budget;
        self.trace(results.iter().flat_map(|ToolResult { call, text, .. }| {
            let texts = [&call.name, &call.arguments, text].map(|text| text.as_str().into());
            [Speaker::Call, Speaker::Arguments, Speaker::Tool].into_iter().zip(texts)
        }));
        self.request.history.extend([Message::Assistant(reply), Message::ToolResults(results)]);
        if self.budget.is_spent() {
            self.demand_answer(&format!("it has called tools for {} turns", self.budget.turns));
        }
        Ok(())
    }

    /// If true, the last two messages are the tool calls and their results.
    fn has_just_used_tools(&self) -> bool {
        matches!(self.request.history.last(), Some(Message::ToolResults(_)))
    }

    fn demand_answer(&mut self, why: &str) {
        (self.context.notify)(Notice::Note(format!("the agent is told to answer: {why}")));
        self.remove_tools();
        self.trace([(Speaker::Prompt, ANSWER_NOW.into())]);
        // This is not a separate message, since some chat templates refuse two user messages in a row.
        self.request.instructions += &format!("\n\n{ANSWER_NOW}");
    }

    /// Takes the tools away, and turns their results into evidence: some servers refuse tool turns in a request without
    /// tools. Earlier reasoning is dropped, since its signature is valid only with the original messages and tools.
    fn remove_tools(&mut self) {
        self.toolbox = None;
        self.defers_schema = false;
        self.request.tools.clear();
        for message in mem::take(&mut self.request.history) {
            match message {
                Message::Assistant(reply) if !reply.tool_calls.is_empty() => {}
                Message::Assistant(Reply { text, .. }) => {
                    self.request.history.push(Message::Assistant(Reply { text, ..Reply::default() }));
                }
                Message::ToolResults(results) => {
                    let blocks = results.iter().filter(|result| !is_declined(result)).map(|result| {
                        fenced(None, &format!("{} {}\n{}", result.call.name, result.call.arguments, result.text))
                    });
                    self.request.evidence.extend(blocks.map(Into::into));
                }
                message => self.request.history.push(message),
            }
        }
    }
}
