//! Turns an error response from a forge into a [`ForgeError`], with the forge's own message and a hint.

use reqwest::Method;
use serde_json::Value;
use url::Url;

use super::response::Response;
use super::token::{self, Token};
use super::{ForgeError, ForgeErrorKind};
use crate::review::{Project, Secrets, text};
use crate::util::limits::RETRY_AFTER_SECONDS;

const MAX_MESSAGE_BYTES: usize = 600;

pub fn explain(
    response: &Response,
    method: &Method,
    url: &Url,
    project: &Project,
    token: Option<&Token>,
    secrets: &Secrets,
) -> ForgeError {
    let detail = secrets.redact(&detail(&response.body)).into_owned();
    let suffix =
        if detail.is_empty() { String::new() } else { format!(": {}", text::clip(&detail, MAX_MESSAGE_BYTES)) };
    let status = response.status.as_u16();
    let message = format!("{} answered {status} to {method} {}{suffix}", project.forge.title(), url.path());
    let error = |kind| ForgeError::new(kind, &message);
    // GitHub reports its rate limit on new comments as a validation error.
    let is_too_quick = detail.contains("was submitted too quickly");
    let is_limit = response.header("x-ratelimit-remaining") == Some("0")
        || response.header("retry-after").is_some()
        || ["rate limit", "secondary rate"].iter().any(|sign| detail.to_lowercase().contains(sign));
    let access = match token {
        None => token::missing_hint(project),
        Some(token) if status == 401 => format!("{} was not accepted; check that it has not expired", token.source),
        Some(token) if method != Method::GET => format!("the token is from {}", token.source),
        Some(token) => format!("check the address, and that {} may read {}", token.source, project.path),
    };
    match status {
        403 | 422 | 429 if status == 429 || is_too_quick || (status == 403 && is_limit) => {
            let wait = response.rate_limit_wait();
            let minutes = wait.as_secs().div_ceil(60);
            let limit = &RETRY_AFTER_SECONDS;
            let raise = RETRY_AFTER_SECONDS.raise();
            let hint = format!("run again in {minutes} min; moot itself waits {limit} at most, unless you {raise}");
            let hint = if token.is_none() { format!("{hint}. A token raises the limit: {access}") } else { hint };
            error(ForgeErrorKind::RateLimited(wait)).hint(hint)
        }
        401 | 403 => error(ForgeErrorKind::Denied).hint(access),
        404 | 405 | 410 => error(ForgeErrorKind::Missing).hint(access),
        300..=399 => {
            let target = response.header("location").and_then(|location| url.join(location).ok());
            let target = target.map_or("elsewhere".into(), |target| target.origin().ascii_serialization());
            error(ForgeErrorKind::Refused)
                .hint(format!("it redirects to {target}, where no token follows; give the request's new URL"))
        }
        408 | 500.. => error(ForgeErrorKind::Unsure),
        _ => error(ForgeErrorKind::Refused),
    }
}

/// The message in an error's body, on one line. An HTML page, as from a proxy, gives an empty message.
fn detail(body: &[u8]) -> String {
    let detail = match serde_json::from_slice::<Value>(body) {
        Ok(json) => ["message", "errors", "error", "error_description"].map(|key| flatten(&json[key])).join(" "),
        Err(_) if body.trim_ascii_start().starts_with(b"<") => String::new(),
        Err(_) => String::from_utf8_lossy(body).into(),
    };
    detail
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

fn flatten(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(flatten).collect::<Vec<_>>().join("; "),
        other => other.get("message").map_or_else(|| other.to_string(), flatten),
    }
}
