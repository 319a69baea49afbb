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
        let call = if effect == Effect::Publish { self.approved_call()? } else { self.action_call(action)? };
        let inputs = Digest::of([call.signature.name, &value::digest(&call.inputs)]);
        let operation = &*self.run.world.actions;
        self.leaf(Leaf { operation, request: &call, inputs, has_effect: effect > Effect::Read, timeout }).await
    }

    pub fn action_call(self, action: &Action) -> Result<ActionCall, Halt> {
        Ok(ActionCall { signature: action.signature.clone(), inputs: self.record(&action.inputs)?, gaps: Vec::new() })
    }

    /// What publishes is the very call that was shown, and not one evaluated again.
    fn approved_call(self) -> Result<ActionCall, Halt> {
        let call = self.run.approved.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.site.path);
        call.ok_or_else(|| {
            self.site.failed(Failure::new(FailureKind::Usage, "this was not shown, so it is not published"))
        })
    }
}
