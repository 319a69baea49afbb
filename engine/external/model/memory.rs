//! What the models of a run remember beyond its process.

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use super::{Bill, Reply, Request};
use crate::util::digest::Digest;

/// It cannot fail: what it does not keep is asked again.
pub trait Memory: Send + Sync {
    /// What this very run was told before it was interrupted, by whichever model.
    fn own(&self, turn: &TurnKey) -> Option<Remembered>;

    /// What another run was told. `model` names the endpoint too.
    fn shared(&self, turn: &TurnKey, model: &str) -> Option<Remembered>;

    /// For this run alone, until it is shared.
    fn keep(&self, turn: &TurnKey, model: &str, answer: &Remembered);

    /// Offers these turns of a step to other runs.
    fn share(&self, step: &str, requests: &[String]);

    /// Has these turns of a step asked again, should the run be resumed.
    fn forget(&self, step: &str, requests: &[String]);

    /// What the run has spent, with the calls under way at their worst.
    fn spent(&self, meter: Meter) -> f64;

    fn set_spent(&self, meter: Meter, amount: f64);

    /// Ends once all that it was told would outlive a kill.
    fn settled(&self) -> BoxFuture<'_, ()> {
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
    /// A hash of the request, and of which sample it is.
    pub request: String,
}

impl TurnKey {
    pub fn new(request: &Request, sample: &str) -> Self {
        let content = serde_json::to_vec(request).unwrap_or_default();
        Self { step: request.step.clone(), request: Digest::of([&content, sample.as_bytes()]) }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Remembered {
    pub reply: Reply,
    /// What a report must say of the model that gave it.
    pub warnings: Vec<String>,
    #[serde(default)]
    pub bill: Option<Bill>,
}
