//! HTTP, for models, forges and downloads.

mod client;
mod error;
mod retry;

pub use client::{Http, read_body};
pub use error::{NetError, NetErrorKind};
pub use retry::{MOST_RETRY_AFTER, backoff, retry_after};
