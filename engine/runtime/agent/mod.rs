//! Runs an `agent` step or a voter: one conversation with a model, from its evidence to a checked answer.

mod agents;
mod answer;
mod chat;
mod converse;
mod draft;
mod error;
mod estimate;
mod evidence;
mod extract;
mod form;
#[cfg(test)]
mod fuzz;
mod host;
mod playback;
mod prompt;
mod revise;
mod schema;
mod tool_budget;
mod tools;
mod validate;

use futures_util::future::BoxFuture;

pub use self::agents::{Agents, MockModel};
pub use self::converse::{replay, try_turn};
pub use self::estimate::{CORRECTION_TOKENS, Estimate, undated_request};
use self::form::AnswerForm;
pub use self::host::{Exchange, HostTurn, Response, ResponseStatus};
use crate::runtime::exec::{Conversation, Failure, LeafContext, Operation, Outcome};

/// Lists the reasons why this answer is invalid for the conversation.
pub fn faults(conversation: &Conversation, answer: &serde_json::Value) -> Vec<String> {
    let form = AnswerForm::of_conversation(conversation).ok().flatten();
    form.and_then(|form| validate::validate(&form, answer).err()).unwrap_or_default()
}

impl Operation<Conversation> for Agents {
    fn perform<'a>(
        &'a self,
        request: &'a Conversation,
        context: &'a LeafContext,
    ) -> BoxFuture<'a, Result<Outcome, Failure>> {
        Box::pin(converse::converse(self, request, context, None))
    }
}
