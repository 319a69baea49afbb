//! Lenient access to the JSON that servers send, in which any field may be absent or null.

use serde_json::Value as Json;

/// Each method returns an empty value if the JSON has another type.
pub trait JsonExt {
    fn text(&self) -> &str;
    fn count(&self) -> u64;
    fn items(&self) -> &[Json];
}

impl JsonExt for Json {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn count(&self) -> u64 {
        self.as_u64().unwrap_or_default()
    }

    fn items(&self) -> &[Json] {
        self.as_array().map_or(&[], Vec::as_slice)
    }
}
