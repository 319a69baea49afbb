//! The one door to every model.

use super::{ModelError, ModelErrorKind, Notify, Reply, Request};
use crate::config::Config;

#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub max_calls: Option<u64>,
    /// Dollars.
    pub budget: Option<f64>,
}

pub struct Models {}

impl Models {
    pub fn new(_config: &Config, _limits: Limits) -> Self {
        Self {}
    }

    /// One turn. `model` is a tier or `provider/name`.
    pub async fn complete(&self, model: &str, _request: &Request, _notify: &Notify) -> Result<Reply, ModelError> {
        Err(ModelError::new(ModelErrorKind::Configuration, format!("no provider serves `{model}`")))
    }

    /// How many bytes of diff fit in one request, with room for the prompt and the answer. For `None`, in every tier.
    pub fn part_bytes(&self, _model: Option<&str>) -> Option<usize> {
        None
    }
}
