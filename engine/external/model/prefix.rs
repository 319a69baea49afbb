//! Lets one request put a shared prefix into the provider's cache before its siblings are sent.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard};

use super::Request;
use crate::util::digest::Digest;

/// About 1,024 tokens. No provider caches less.
pub const LEAST_CACHED_BYTES: usize = 4096;

/// For each prefix, whether a request with it has been sent.
#[derive(Default)]
pub struct Prefixes(Mutex<HashMap<String, Arc<Mutex<bool>>>>);

/// The siblings wait until this is dropped.
pub type Lead = OwnedMutexGuard<bool>;

impl Prefixes {
    /// The first request with a prefix gets the lead at once. The others wait for it, and get `None`.
    pub async fn enter(&self, model: &str, request: &Request, least_bytes: usize) -> Option<Lead> {
        let mut digest = Digest::default();
        // Tools and the schema stand before the messages in the cache.
        digest.add(model).add(serde_json::to_string(&(&request.tools, &request.schema, request.effort)).ok()?);
        digest.add(&*request.preamble);
        for block in request.evidence.get(..=request.first_cacheable(least_bytes)?)? {
            digest.add(&**block);
        }
        let sent = self.0.lock().await.entry(digest.hex()).or_default().clone();
        let mut sent = sent.lock_owned().await;
        (!mem::replace(&mut *sent, true)).then_some(sent)
    }
}

impl Request {
    /// The first block of evidence that ends a prefix long enough to be cached.
    fn first_cacheable(&self, least_bytes: usize) -> Option<usize> {
        let mut bytes = self.preamble.len();
        self.evidence.iter().position(|block| {
            bytes += block.len();
            bytes >= least_bytes
        })
    }

    /// The blocks of the first user message, each with whether a cache breakpoint follows it: the most widely shared
    /// evidence has one, and so has the last.
    pub(super) fn opening_blocks(&self) -> impl Iterator<Item = (&str, bool)> {
        let marked = [self.first_cacheable(LEAST_CACHED_BYTES), self.evidence.len().checked_sub(1)];
        let evidence = self.evidence.iter().enumerate().map(move |(at, block)| (&**block, marked.contains(&Some(at))));
        evidence.chain([(self.instructions.as_str(), false)]).filter(|(text, _)| !text.trim().is_empty())
    }
}
