//! A cache of model answers that keeps nothing, for tests and plans.

use crate::external::model::{Meter, StoredReply, TurnKey, TurnStore};

pub struct NoCache;

impl TurnStore for NoCache {
    fn own(&self, _: &TurnKey) -> Option<StoredReply> {
        None
    }

    fn shared(&self, _: &TurnKey, _: &str) -> Option<StoredReply> {
        None
    }

    fn keep(&self, _: &TurnKey, _: &str, _: &StoredReply) {}

    fn share(&self, _: &str, _: &[String]) {}

    fn forget(&self, _: &str, _: &[String]) {}

    fn spent(&self, _: Meter) -> f64 {
        0.0
    }

    fn set_spent(&self, _: Meter, _: f64) {}
}
