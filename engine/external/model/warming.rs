//! Warms a provider's prompt cache: one request with a shared prefix is sent first, and the others wait for it.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard};

use super::Request;
use crate::util::digest::Digest;

/// About 1,024 tokens. No provider caches a shorter prefix.
pub const MIN_CACHED_BYTES: usize = 4096;

/// Records, for each prefix, whether a request with it has been sent.
#[derive(Default)]
pub struct CacheWarmer(Mutex<HashMap<String, Arc<Mutex<bool>>>>);

/// Other requests with the same prefix wait until this guard is dropped.
pub type WarmupGuard = OwnedMutexGuard<bool>;

impl CacheWarmer {
    /// The first request with a prefix gets the guard. Later requests wait until it is dropped, and get `None`.
    pub async fn enter(&self, model: &str, request: &Request, min_bytes: usize) -> Option<WarmupGuard> {
        let mut digest = Digest::default();
        // Providers put the tools and the schema before the messages in the cached prefix.
        digest.add(model).add(serde_json::to_string(&(&request.tools, &request.schema, request.effort)).ok()?);
        digest.add(&*request.preamble);
        for block in request.evidence.get(..=request.first_cacheable(min_bytes)?)? {
            digest.add(&**block);
        }
        let sent = self.0.lock().await.entry(digest.hex()).or_default().clone();
        let mut sent = sent.lock_owned().await;
        (!mem::replace(&mut *sent, true)).then_some(sent)
    }
}

impl Request {
    /// The index of the first block of evidence at which the prefix is long enough to be cached.
    fn first_cacheable(&self, min_bytes: usize) -> Option<usize> {
        let mut bytes = self.preamble.len();
        self.evidence.iter().position(|block| {
            bytes += block.len();
            bytes >= min_bytes
        })
    }

    /// The blocks of the first user message, each with whether a cache breakpoint follows it. There is a breakpoint
    /// after the shortest cacheable prefix, which is the most widely shared, and another after the last evidence.
    pub(super) fn opening_blocks(&self) -> impl Iterator<Item = (&str, bool)> {
        let marked = [self.first_cacheable(MIN_CACHED_BYTES), self.evidence.len().checked_sub(1)];
        let evidence = self.evidence.iter().enumerate().map(move |(at, block)| (&**block, marked.contains(&Some(at))));
        evidence.chain([(self.instructions.as_str(), false)]).filter(|(text, _)| !text.trim().is_empty())
    }
}
