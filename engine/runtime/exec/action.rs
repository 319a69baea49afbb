//! `action`.

use std::time::Duration;

use super::evaluate::At;
use super::leaf::Leaf;
use super::{ActionCall, Failure, FailureKind, Halt, Work};
use crate::language::compiler::Effect;
use crate::language::compiler::program::Action;
use crate::language::expr::{Value, value};
use crate::util::digest::Digest;
use crate::util::locked::Locked;

impl At<'_> {
    pub async fn action(self, action: &Action, timeout: Option<Duration>) -> Result<Value, Halt> {
        let effect = action.signature.effect;
        let mut call = self.action_call(action)?;
        let inputs = identity(&call);
        self.vet(&call).await?;
        match effect {
            Effect::Publish => call = self.approved_call(call.digest())?,
            Effect::Run => call.is_declined = !self.may_run(&call, &self.key(inputs.clone())).await?,
            _ => {}
        }
        let value =
            self.leaf(Leaf { work: Work::Action(&call), inputs, has_effect: effect > Effect::Read, timeout }).await?;
        self.run.permission.observe(&value);
        self.note_loaded(&value);
        Ok(value)
    }

    pub fn action_call(self, action: &Action) -> Result<ActionCall, Halt> {
        Ok(ActionCall {
            signature: action.signature.clone(),
            inputs: self.record(&action.inputs)?,
            gaps: Vec::new(),
            coverage: String::new(),
            is_declined: false,
        })
    }

    /// What publishes is the very call that was shown. Its path alone would not do: both arms of a `when` may have it.
    fn approved_call(self, inputs: String) -> Result<ActionCall, Halt> {
        let call = self.run.approved.locked().remove(&self.key(inputs));
        call.unwrap_or_else(|| {
            Err(self.site.failed(Failure::new(FailureKind::Usage, "this was not shown, so it is not published")))
        })
    }
}

impl ActionCall {
    pub(super) fn digest(&self) -> String {
        Digest::of([self.signature.name, &value::digest(&self.inputs)])
    }
}

/// What the journal knows a call by, beside its step. An effect's inputs do not count, so that it does not happen again
/// when they come back with a secret hidden. Nor do those left out, so that an action can gain an optional one.
fn identity(call: &ActionCall) -> String {
    let given =
        value::pairs(&call.inputs).filter(|(_, input)| call.signature.effect == Effect::Read && !input.is_none());
    Digest::of([call.signature.name, &value::digest(&Value::from_pairs(given))])
}
