//! What an API's refusal means, in the forge's own words and with what to do about it.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::Method;
use serde_json::Value;
use url::Url;

use super::api::{Api, Reply};
use super::{ForgeError, ForgeErrorKind, Traits};
use crate::external::net;
use crate::review::{ForgeKind, Project, text};
use crate::util::limits::RETRY_AFTER_SECONDS;

/// What GitHub asks for when it names no time.
const USUAL_WAIT: Duration = Duration::from_secs(60);
const MOST_WORDS: usize = 600;

pub fn explain(api: &Api, reply: &Reply, method: &Method, url: &Url) -> ForgeError {
    let words = api.secrets.redact(&words(&reply.body)).into_owned();
    let said = if words.is_empty() { String::new() } else { format!(": {}", text::clip(&words, MOST_WORDS)) };
    let status = reply.status.as_u16();
    let message = format!("{} answered {status} to {method} {}{said}", api.project.forge.title(), url.path());
    let error = |kind| ForgeError::new(kind, &message);
    // GitHub words its limit on new comments as a failed validation.
    let is_too_quick = words.contains("was submitted too quickly");
    let is_limit = reply.header("x-ratelimit-remaining") == Some("0")
        || reply.header("retry-after").is_some()
        || ["rate limit", "secondary rate"].iter().any(|sign| words.to_lowercase().contains(sign));
    let access = match &api.token {
        None => how_to_log_in(&api.project),
        Some(token) if status == 401 => format!("{} was not accepted; check that it has not expired", token.source),
        Some(token) if method != Method::GET => format!("the token is from {}", token.source),
        Some(token) => format!("check the address, and that {} may read {}", token.source, api.project.path),
    };
    match status {
        403 | 422 | 429 if status == 429 || is_too_quick || (status == 403 && is_limit) => {
            let wait = wait(reply);
            let minutes = wait.as_secs().div_ceil(60);
            let limit = &RETRY_AFTER_SECONDS;
            let raise = RETRY_AFTER_SECONDS.raise();
            let hint = format!("run again in {minutes} min; moot itself waits {limit} at most, unless you {raise}");
            let hint = if api.token.is_none() { format!("{hint}. A token raises the limit: {access}") } else { hint };
            error(ForgeErrorKind::RateLimited(wait)).hint(hint)
        }
        401 | 403 => error(ForgeErrorKind::Denied).hint(access),
        404 | 405 | 410 => error(ForgeErrorKind::Missing).hint(access),
        300..=399 => {
            let target = reply.header("location").and_then(|location| url.join(location).ok());
            let target = target.map_or("elsewhere".into(), |target| target.origin().ascii_serialization());
            error(ForgeErrorKind::Refused)
                .hint(format!("it redirects to {target}, where no token follows; give the request's new URL"))
        }
        408 | 500.. => error(ForgeErrorKind::Unsure),
        _ => error(ForgeErrorKind::Refused),
    }
}

pub fn how_to_log_in(project: &Project) -> String {
    format!("no token was sent; {}", login_advice(project))
}

pub fn login_advice(project: &Project) -> String {
    let Traits { token_variable, host_variable, .. } = Traits::of(project.forge);
    let is_public = ["https://github.com", "https://gitlab.com", "https://gitea.com"].contains(&project.site.as_str());
    let host = if is_public { String::new() } else { format!(" and {host_variable}={}", project.site) };
    let other = match project.forge {
        ForgeKind::Github => ", or log in with `gh auth login`",
        ForgeKind::Gitlab if is_public => ", or log in with `glab auth login`",
        ForgeKind::Gitlab => " (with its sub-path, if it is served under one), or log in with `glab auth login`",
        ForgeKind::Gitea => "",
    };
    format!("set {token_variable}{host}{other}")
}

pub fn wait(reply: &Reply) -> Duration {
    let until_reset = || {
        reply.header("x-ratelimit-remaining").or(reply.header("ratelimit-remaining")).filter(|left| *left == "0")?;
        let reset: i64 = reply.header("x-ratelimit-reset").or(reply.header("ratelimit-reset"))?.parse().ok()?;
        let seconds = reset.saturating_sub(Timestamp::now().as_second()).max(1);
        Some(Duration::from_secs(seconds.unsigned_abs()))
    };
    net::retry_after(&reply.headers).or_else(until_reset).unwrap_or(USUAL_WAIT)
}

/// The message in an error's body, on one line. A proxy's HTML page has none worth showing.
fn words(body: &[u8]) -> String {
    let words = match serde_json::from_slice::<Value>(body) {
        Ok(json) => ["message", "errors", "error", "error_description"].map(|key| spell(&json[key])).join(" "),
        Err(_) if body.trim_ascii_start().starts_with(b"<") => String::new(),
        Err(_) => String::from_utf8_lossy(body).into(),
    };
    words
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

fn spell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(spell).collect::<Vec<_>>().join("; "),
        other => other.get("message").map_or_else(|| other.to_string(), spell),
    }
}
