//! Caches the first blobs that are read, which are the changed files. Tools and grounding read those again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::objects::Content;
use crate::util::mutex::MutexExt;

const MAX_BYTES: usize = 2 << 20;

#[derive(Debug, Default)]
pub struct BlobCache(Mutex<Blobs>);

#[derive(Debug, Default)]
struct Blobs {
    by_id: HashMap<String, Arc<[u8]>>,
    bytes: usize,
}

impl BlobCache {
    pub fn get(&self, id: &str) -> Option<Arc<[u8]>> {
        self.0.lock_unpoisoned().by_id.get(id).cloned()
    }

    /// Caches the blob if there is room.
    pub fn insert(&self, id: &str, content: &Content) {
        let mut blobs = self.0.lock_unpoisoned();
        if let Ok(bytes) = content
            && blobs.bytes + id.len() + bytes.len() <= MAX_BYTES
            && blobs.by_id.insert(id.into(), bytes.clone()).is_none()
        {
            blobs.bytes += id.len() + bytes.len();
        }
    }
}
