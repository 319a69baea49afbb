//! The HTTP client that models, forges and downloads share.

mod client;
mod error;
mod json;
mod retry;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};

pub use client::{Http, read_body};
pub use error::{NetError, NetErrorKind};
pub use json::JsonExt;
pub use retry::{backoff, rate_limit_backoff, retry_after};

/// The characters that must be percent-encoded in one segment of a URL's path.
pub const PATH_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
