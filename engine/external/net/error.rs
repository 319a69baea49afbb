//! The error of a request that got no response.

use std::error::Error;
use std::iter;

use crate::util::error::HintedError;
use crate::util::limits::{CALL_SECONDS, IDLE_SECONDS};

/// The message contains only the origin of a URL, because the rest may hold a key.
pub type NetError = HintedError<NetErrorKind>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NetErrorKind {
    /// A proxy, a CA file or the request itself is malformed. Nothing was sent.
    Setup,
    /// No connection was made, so nothing was sent.
    Unreachable,
    /// The server's certificate is not trusted. Nothing was sent.
    Certificate,
    /// The connection broke or stalled. The server may have acted on the request.
    Broken,
    TooLarge,
}

impl From<reqwest::Error> for NetError {
    fn from(error: reqwest::Error) -> Self {
        let server = error.url().map_or("the server".into(), |url| url.origin().ascii_serialization());
        let error = error.without_url();
        let cause = root_cause(&error);
        if error.is_builder() {
            Self::new(NetErrorKind::Setup, format!("cannot make a request to {server}: {cause}"))
        } else if error.is_connect() && cause.contains("certificate") {
            Self::new(NetErrorKind::Certificate, format!("cannot trust {server}: {cause}"))
                .hint("for a private CA, set SSL_CERT_FILE to its certificate")
        } else if error.is_connect() {
            Self::new(NetErrorKind::Unreachable, format!("cannot connect to {server}: {cause}"))
                .hint("check the address, and that the server is running")
        } else if error.is_timeout() {
            let idle = IDLE_SECONDS.raise();
            let call = CALL_SECONDS.raise();
            Self::new(NetErrorKind::Broken, format!("{server} sent nothing within the time limit")).hint(format!(
                "a server may be silent for {IDLE_SECONDS}, and a model may take {CALL_SECONDS} in all; {idle}, or {call}"
            ))
        } else {
            Self::new(NetErrorKind::Broken, format!("the connection to {server} broke: {cause}"))
        }
    }
}

/// The innermost error's message. The outer errors only say "error sending request".
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
