//! Answers agents from scripts. All else about an agent is real: its prompt, its tools, validation and grounding.

use serde_json::{Value as Json, json};

use super::data::{self, error_at};
use super::known_steps::Kind;
use super::observation::Observation;
use super::player::ScriptPlayer;
use super::script::Turn;
use crate::external::model::{Message, ModelError, ModelErrorKind, Reply, Request};
use crate::language::expr::{Type, value};
use crate::language::syntax::{Diagnostic, Span};
use crate::runtime::agent::{self, MockModel};
use crate::runtime::exec::{Conversation, Tools};
use crate::util::step_path::StepPath;

impl ScriptPlayer {
    /// Returns `None` if no script matches and the agent has a `test-answer`.
    fn agent_turn(
        &self,
        step: &StepPath,
        conversation: &Conversation,
        request: &Request,
    ) -> Result<Option<Turn>, Diagnostic> {
        if let Some(turn) = self.state().agent_turns.get(step).filter(|_| !request.history.is_empty()) {
            return Ok(turn.clone());
        }
        let tools = match conversation.tools {
            Tools::None => "none",
            Tools::Read => "read",
            Tools::Run => "run",
            Tools::Edit(_) => "edit",
        };
        let observed = Observation {
            kind: Some(Kind::Agent),
            step: step.clone(),
            by: Some(conversation.author.clone()),
            text: format!("{}\n\n{}", request.instructions, request.evidence.join("\n\n")),
            fields: json!({ "model": conversation.model, "tools": tools, "effort": conversation.effort }),
            has_test_answer: conversation.test_answer.is_some(),
            ..Observation::default()
        };
        let title = observed.title();
        let turn = self.next_turn(observed).cloned();
        if turn.is_none() && conversation.test_answer.is_none() {
            let hint = format!("add `agent {}` with its answer", step.name());
            return Err(error_at(&self.span, format!("the agent `{title}` has no script"), hint));
        }
        self.state().agent_turns.insert(step.clone(), turn.clone());
        Ok(turn)
    }
}

impl MockModel for ScriptPlayer {
    fn reply(&self, step: &StepPath, conversation: &Conversation, request: &Request) -> Result<Reply, ModelError> {
        let fault = |fault| ModelError::new(ModelErrorKind::Configuration, self.fault(step, fault).message);
        let Some(turn) = self.agent_turn(step, conversation, request).map_err(fault)? else {
            // A bare `test-answer` has no fields, and works like a script without values.
            let json = conversation.test_answer.as_ref().map(value::to_json).filter(|json| *json != json!({}));
            return completed(json, conversation, step, &self.span).map_err(fault);
        };
        match &turn.failure {
            Some(message) => Err(ModelError::new(ModelErrorKind::Rejected, message)),
            None => reply(&turn, step, conversation, request).map_err(fault),
        }
    }
}

/// Replies first with the script's edits, if there are any, and then with its answer.
fn reply(turn: &Turn, step: &StepPath, conversation: &Conversation, request: &Request) -> Result<Reply, Diagnostic> {
    if let Some(edit) = turn.edits.first().filter(|_| request.history.is_empty()) {
        if !request.tools.iter().any(|tool| tool.name == edit.call.name) {
            let hint = "only an agent with `tools=edit` and a change can".to_owned();
            return Err(error_at(&edit.span, format!("`{step}` cannot edit"), hint));
        }
        return Ok(Reply { tool_calls: turn.edits.iter().map(|edit| edit.call.clone()).collect(), ..Reply::default() });
    }
    if let Some(Message::ToolResults(results)) = request.history.last()
        && let Some((edit, result)) = turn.edits.iter().zip(results).find(|(edit, it)| edit.is_refused != it.failed)
    {
        let message = if result.failed { "this edit was refused" } else { "expected this edit to be refused" };
        return Err(error_at(&edit.span, message, result.text.clone()));
    }
    let json = data::read(&turn.value, conversation.returns.as_ref().unwrap_or(&Type::String))?;
    completed(json, conversation, step, &turn.value.name.span)
}

/// Fills in the fields that the script left out, and validates the answer.
fn completed(
    json: Option<Json>,
    conversation: &Conversation,
    step: &StepPath,
    span: &Span,
) -> Result<Reply, Diagnostic> {
    let ty = conversation.returns.as_ref().unwrap_or(&Type::String);
    let mut json = json.unwrap_or_else(|| data::blank(ty, "text"));
    if conversation.returns.is_none() {
        return Ok(Reply { text: data::text(&json), ..Reply::default() });
    }
    data::fill(&mut json, ty, |name| name, span)?;
    match agent::faults(conversation, &json)[..] {
        [] => Ok(Reply { text: json.to_string(), ..Reply::default() }),
        ref faults => Err(error_at(span, format!("this is no valid answer for `{step}`"), faults.join("\n"))),
    }
}
