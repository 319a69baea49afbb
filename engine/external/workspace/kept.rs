//! The first blobs that a change reads, which are its own files. Callers, tools and grounding all read those again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use super::objects::Content;
use crate::util::locked::Locked;

const MOST_BYTES: usize = 2 << 20;

#[derive(Debug, Default)]
pub struct Kept(Mutex<Blobs>);

#[derive(Debug, Default)]
struct Blobs {
    by_id: HashMap<String, Arc<[u8]>>,
    bytes: usize,
}

impl Kept {
    pub fn get(&self, id: &str) -> Option<Arc<[u8]>> {
        self.blobs().by_id.get(id).cloned()
    }

    /// Keeps it while there is room.
    pub fn offer(&self, id: &str, content: &Content) {
        let mut blobs = self.blobs();
        if let Ok(bytes) = content
            && blobs.bytes + id.len() + bytes.len() <= MOST_BYTES
            && blobs.by_id.insert(id.into(), bytes.clone()).is_none()
        {
            blobs.bytes += id.len() + bytes.len();
        }
    }

    fn blobs(&self) -> MutexGuard<'_, Blobs> {
        self.0.locked()
    }
}
