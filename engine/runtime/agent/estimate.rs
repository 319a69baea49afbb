//! Estimates a conversation without running it: its first request, and how many turns may follow.

use std::sync::Arc;

use super::answer::REPAIRS;
use super::form::AnswerForm;
use super::prompt::{first_request, today};
use super::tool_budget::ToolBudget;
use crate::external::model::Request;
use crate::review::Secrets;
use crate::runtime::exec::{Conversation, Tools};

/// The assumed maximum size of a request to correct an answer. It lists a limited number of faults, one per line.
pub const CORRECTION_TOKENS: u64 = 16_000;

pub struct Estimate {
    /// The first request.
    pub request: Request,
    pub has_tools: bool,
    /// The maximum number of turns after the first, in each attempt.
    pub further_turns: u64,
    pub retries: u64,
}

impl Estimate {
    pub fn of(conversation: &Conversation, secrets: &Arc<Secrets>) -> Self {
        let form = AnswerForm::of_conversation(conversation).ok().flatten();
        let request = opening_request(conversation, secrets, form.as_ref(), conversation.change.is_some());

        let has_tools = !matches!(conversation.tools, Tools::None);
        // One extra turn corrects quotes, and another is for a server that rejects a schema together with tools.
        let repairs = form.map_or(0, |form| REPAIRS + usize::from(form.has_citations()));
        let tool_turns = ToolBudget::max_turns(matches!(conversation.tools, Tools::Edit(_)));
        let further_turns = (repairs + if has_tools { tool_turns + 1 } else { 0 }) as u64;
        Self { request, has_tools, further_turns, retries: conversation.retries as u64 }
    }
}

/// The first request without today's date, so that answers that are cached under it are still found tomorrow.
pub fn undated_request(conversation: &Conversation, secrets: &Arc<Secrets>) -> Request {
    let form = AnswerForm::of_conversation(conversation).ok().flatten();
    opening_request(conversation, secrets, form.as_ref(), false)
}

fn opening_request(
    conversation: &Conversation,
    secrets: &Arc<Secrets>,
    form: Option<&AnswerForm>,
    is_dated: bool,
) -> Request {
    let (_, mut request) = first_request(conversation, secrets);
    if is_dated {
        request.instructions += &format!("\n\n{}", today());
    }
    form.iter().for_each(|form| form.ask_in(&mut request));
    request
}
