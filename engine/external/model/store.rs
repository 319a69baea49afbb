//! The interface through which a run stores its model replies and its spending.

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use super::{Bill, Reply, Request};
use crate::util::digest::Digest;

/// No method can fail: a reply that was not stored is simply requested again.
pub trait TurnStore: Send + Sync {
    /// The reply that this run got, from any model, before it was interrupted.
    fn own(&self, turn: &TurnKey) -> Option<StoredReply>;

    /// The reply that another run got. `model` includes the endpoint's address.
    fn shared(&self, turn: &TurnKey, model: &str) -> Option<StoredReply>;

    /// Stores a reply. Only this run can read it until [`Self::share`] is called.
    fn keep(&self, turn: &TurnKey, model: &str, answer: &StoredReply);

    /// Makes these turns of a step available to other runs.
    fn share(&self, step: &str, requests: &[String]);

    /// Deletes these turns of a step, so that a resumed run requests them again.
    fn forget(&self, step: &str, requests: &[String]);

    /// What the run has spent. Calls in progress count with their maximum.
    fn spent(&self, meter: Meter) -> f64;

    fn set_spent(&self, meter: Meter, amount: f64);

    /// Waits until all earlier writes would survive a kill.
    fn flushed(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }
}

#[derive(Clone, Copy)]
pub enum Meter {
    Calls,
    Dollars,
    Tokens,
}

pub struct TurnKey {
    pub step: String,
    /// A hash of the request and of the sample that it belongs to.
    pub request: String,
}

impl TurnKey {
    pub fn new(request: &Request, sample: &str) -> Self {
        let content = serde_json::to_vec(request).unwrap_or_default();
        Self { step: request.step.clone(), request: Digest::of([&content, sample.as_bytes()]) }
    }
}

#[derive(Serialize, Deserialize)]
pub struct StoredReply {
    pub reply: Reply,
    /// The warnings about the model, which must appear in any report that uses the reply.
    pub warnings: Vec<String>,
    #[serde(default)]
    pub bill: Option<Bill>,
}
