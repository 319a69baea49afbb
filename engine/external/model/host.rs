//! `host`: the coding assistant that started moot. moot cannot call it, so it has no provider: it takes its work from
//! `moot task`, and its turns are counted afterwards.

use super::services::misconfigured;
use super::size::BYTES_PER_TOKEN;
use super::{ModelError, Reply, Request, Usage};
use crate::external::config::ModelSettings;
use crate::language::model_name::{HOST, split_model};

/// A provider that the user has declared under this name stays theirs.
pub(super) fn is_host(settings: &ModelSettings, provider: &str) -> bool {
    provider == HOST && !settings.has_own_address(provider)
}

/// Whether the host serves any tier.
pub fn has_host(settings: &ModelSettings) -> bool {
    let mut firsts = settings.tiers.iter().filter_map(|models| split_model(models.first()?));
    firsts.any(|(provider, _)| is_host(settings, provider))
}

pub(super) fn as_fallback() -> ModelError {
    misconfigured(format!("`{HOST}` cannot be a fallback")).hint("make it the only model of its tier")
}

impl Usage {
    /// From the length of the texts, for a model that reports no tokens.
    pub fn estimate(request: &Request, reply: &Reply) -> Self {
        let written = reply.text.len() + reply.tool_calls.iter().map(|call| call.arguments.len()).sum::<usize>();
        let output_tokens = (written as u64).div_ceil(BYTES_PER_TOKEN);
        Self { input_tokens: request.likely_tokens(), output_tokens, ..Self::default() }
    }
}
