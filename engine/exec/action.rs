//! `action`.

use std::sync::PoisonError;
use std::time::Duration;

use super::evaluate::At;
use super::leaf::Leaf;
use super::{ActionCall, Failure, FailureKind, Halt};
use crate::digest::Digest;
use crate::expr::{Value, value};
use crate::lang::Effect;
use crate::lang::program::Action;

impl At<'_> {
    pub async fn action(self, action: &Action, timeout: Option<Duration>) -> Result<Value, Halt> {
        let effect = action.signature.effect;
        let mut call = self.action_call(action)?;
        // An effect is known by its step alone: inputs that a journal gives back with a secret hidden must not make it
        // happen again.
        let inputs = if effect == Effect::Read { value::digest(&call.inputs) } else { String::new() };
        let inputs = Digest::of([call.signature.name, &inputs]);
        match effect {
            Effect::Publish => call = self.approved_call(call.digest())?,
            Effect::Run => call.is_declined = !self.may_run(&call, &self.key(inputs.clone())).await?,
            _ => {}
        }
        let operation = &*self.run.world.actions;
        let value =
            self.leaf(Leaf { operation, request: &call, inputs, has_effect: effect > Effect::Read, timeout }).await?;
        self.run.permission.observe(&value);
        Ok(value)
    }

    pub fn action_call(self, action: &Action) -> Result<ActionCall, Halt> {
        Ok(ActionCall {
            signature: action.signature.clone(),
            inputs: self.record(&action.inputs)?,
            gaps: Vec::new(),
            is_declined: false,
        })
    }

    /// What publishes is the very call that was shown. Its path alone would not do: both arms of a `when` may have it.
    fn approved_call(self, inputs: String) -> Result<ActionCall, Halt> {
        let call = self.run.approved.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.key(inputs));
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
