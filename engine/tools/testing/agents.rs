//! Answers agents from scripts. All else about an agent is real: its prompt, its tools, validation and grounding.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value as Json, json};

use super::data::{self, mistake};
use super::known_steps::Kind;
use super::observation::Observation;
use super::player::ScriptPlayer;
use super::script::Turn;
use crate::external::model::{Message, ModelError, ModelErrorKind, Reply, Request};
use crate::language::expr::{Type, value};
use crate::language::syntax::{Diagnostic, Span};
use crate::runtime::agent::{self, MockModel};
use crate::runtime::exec::{Conversation, Tools};
use crate::util::mutex::MutexExt;
use crate::util::step_path::StepPath;

pub struct ScriptedModel {
    player: Arc<ScriptPlayer>,
    /// The current turn of each step, which is reused if the step is asked again in the same conversation.
    turns: Mutex<HashMap<StepPath, Option<Turn>>>,
}

impl ScriptedModel {
    pub fn new(player: Arc<ScriptPlayer>) -> Self {
        Self { player, turns: Mutex::default() }
    }

    /// Returns `None` if no script matches and the agent has a `test-answer`.
    fn turn(
        &self,
        step: &StepPath,
        conversation: &Conversation,
        request: &Request,
    ) -> Result<Option<Turn>, Diagnostic> {
        let mut turns = self.turns.lock_unpoisoned();
        if let Some(turn) = turns.get(step).filter(|_| !request.history.is_empty()) {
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
        let turn = self.player.next_turn(observed).cloned();
        if turn.is_none() && conversation.test_answer.is_none() {
            let hint = format!("add `agent {}` with its answer", step.name());
            return Err(mistake(&self.player.span, format!("the agent `{title}` has no script"), hint));
        }
        turns.insert(step.clone(), turn.clone());
        Ok(turn)
    }
}

impl MockModel for ScriptedModel {
    fn reply(&self, step: &StepPath, conversation: &Conversation, request: &Request) -> Result<Reply, ModelError> {
        let fault = |fault| ModelError::new(ModelErrorKind::Configuration, self.player.fault(step, fault).message);
        let Some(turn) = self.turn(step, conversation, request).map_err(fault)? else {
            // A bare `test-answer` has no fields, and works like a script without values.
            let json = conversation.test_answer.as_ref().map(value::to_json).filter(|json| *json != json!({}));
            let text = completed(json, conversation, step, &self.player.span).map_err(fault)?;
            return Ok(Reply { text, ..Reply::default() });
        };
        match &turn.failure {
            Some(message) => Err(ModelError::new(ModelErrorKind::Rejected, message)),
            None => reply(&turn, step, conversation, request).map_err(fault),
        }
    }
}

/// Replies first with the script's edits, if there are any, and then with its answer.
fn reply(turn: &Turn, step: &StepPath, conversation: &Conversation, request: &Request) -> Result<Reply, Diagnostic> {
    match (turn.edits.first(), request.history.last()) {
        (Some(edit), None) if !request.tools.iter().any(|tool| tool.name == edit.call.name) => {
            let hint = "only an agent with `tools=edit` and a change can".to_owned();
            return Err(mistake(&edit.span, format!("`{step}` cannot edit"), hint));
        }
        (Some(_), None) => {
            return Ok(Reply {
                tool_calls: turn.edits.iter().map(|edit| edit.call.clone()).collect(),
                ..Reply::default()
            });
        }
        (_, Some(Message::ToolResults(results))) => {
            if let Some((edit, result)) = turn.edits.iter().zip(results).find(|(edit, it)| edit.is_refused != it.failed)
            {
                let message = if result.failed { "this edit was refused" } else { "expected this edit to be refused" };
                return Err(mistake(&edit.span, message, result.text.clone()));
            }
        }
        _ => {}
    }
    let json = data::read(&turn.value, conversation.returns.as_ref().unwrap_or(&Type::String))?;
    Ok(Reply { text: completed(json, conversation, step, &turn.value.name.span)?, ..Reply::default() })
}

/// Fills in the fields that the script left out, and validates the answer.
fn completed(
    json: Option<Json>,
    conversation: &Conversation,
    step: &StepPath,
    span: &Span,
) -> Result<String, Diagnostic> {
    let ty = conversation.returns.as_ref().unwrap_or(&Type::String);
    let mut json = json.unwrap_or_else(|| data::blank(ty, "text"));
    if conversation.returns.is_none() {
        return Ok(data::text(&json));
    }
    data::fill(&mut json, ty, |name| name, span)?;
    match agent::faults(conversation, &json)[..] {
        [] => Ok(json.to_string()),
        ref faults => Err(mistake(span, format!("this is no valid answer for `{step}`"), faults.join("\n"))),
    }
}
