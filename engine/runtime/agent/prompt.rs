//! Builds the first request of a conversation.

use std::sync::Arc;

use super::evidence::{PREAMBLE, RenderedEvidence};
use super::tools;
use crate::external::model::Request;
use crate::review::Secrets;
use crate::runtime::exec::Conversation;

pub fn first_request(conversation: &Conversation, secrets: &Arc<Secrets>) -> (RenderedEvidence, Request) {
    let rendered = RenderedEvidence::new(conversation, secrets.clone());
    let prompts = conversation.instructions.iter().map(|prompt| prompt.trim());
    let prompts: Vec<_> = prompts.filter(|prompt| !prompt.is_empty()).collect();
    let instructions = secrets.redact_with_pieces(&prompts.join("\n\n")).into_owned();
    let has_placeholder = |text: &str| Secrets::placeholders(text).next().is_some();
    let hides = has_placeholder(&instructions) || rendered.blocks.iter().any(|block| has_placeholder(block));
    let request = Request {
        preamble: if hides { format!("{PREAMBLE} {}", Secrets::EXPLANATION).into() } else { PREAMBLE.into() },
        evidence: rendered.blocks.clone(),
        instructions,
        tools: tools::specs(conversation),
        effort: conversation.effort,
        ..Request::default()
    };
    (rendered, request)
}

/// A model assumes that today is the end of its training, and would report a later date or version as a mistake.
pub fn today() -> String {
    format!("Today's date is {}.", jiff::ZonedDateTime::now().date())
}
