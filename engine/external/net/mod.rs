//! HTTP, for models, forges and downloads.

mod client;
mod error;
mod retry;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};

pub use client::{Http, read_body};
pub use error::{NetError, NetErrorKind};
pub use retry::{backoff, rate_limit_backoff, retry_after};

/// What has to be percent-encoded in one segment of a URL's path.
pub const PATH_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
