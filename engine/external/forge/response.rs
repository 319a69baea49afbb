//! A response from a forge's API, and what it says about pages, rate limits and errors.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;
use url::Url;

use crate::external::net;
use crate::review::text;

/// The wait that GitHub's documentation asks for when a response names none.
const DEFAULT_WAIT: Duration = Duration::from_secs(60);

pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The query string of the next page, given this page's URL and number and the count of items so far. Only the
    /// query of a `Link` header is used, because behind a proxy its host may be one that must not get the token.
    pub fn next_page(&self, page: &Url, number: usize, items: usize) -> Option<String> {
        let mut links = self.header("link").unwrap_or_default().split('<');
        if let Some((link, _)) = links.find_map(|link| link.split_once('>').filter(|(_, rel)| rel.contains("\"next\"")))
        {
            return page.join(link).ok()?.query().map(String::from);
        }
        let total = self.header("x-total-count").and_then(|total| total.parse::<usize>().ok());
        let more =
            self.header("x-next-page").is_some_and(|next| !next.is_empty()) || total.is_some_and(|total| total > items);
        let others = page.query_pairs().filter(|(name, _)| name != "page");
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        more.then(|| query.extend_pairs(others).append_pair("page", &(number + 1).to_string()).finish())
    }

    /// How long a rate limit asks us to wait.
    pub fn rate_limit_wait(&self) -> Duration {
        let until_reset = || {
            self.header("x-ratelimit-remaining").or(self.header("ratelimit-remaining")).filter(|left| *left == "0")?;
            let reset: i64 = self.header("x-ratelimit-reset").or(self.header("ratelimit-reset"))?.parse().ok()?;
            let seconds = reset.saturating_sub(Timestamp::now().as_second()).max(1);
            Some(Duration::from_secs(seconds.unsigned_abs()))
        };
        net::retry_after(&self.headers).or_else(until_reset).unwrap_or(DEFAULT_WAIT)
    }

    /// The message in an error's body, on one line. An HTML page, as from a proxy, gives an empty message.
    pub fn error_message(&self) -> String {
        let message = match serde_json::from_slice::<Value>(&self.body) {
            Ok(json) => ["message", "errors", "error", "error_description"].map(|key| flatten(&json[key])).join(" "),
            Err(_) if self.body.trim_ascii_start().starts_with(b"<") => String::new(),
            Err(_) => String::from_utf8_lossy(&self.body).into(),
        };
        text::one_line(&message.replace(char::is_control, " "))
    }
}

fn flatten(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(flatten).collect::<Vec<_>>().join("; "),
        other => other.get("message").map_or_else(|| other.to_string(), flatten),
    }
}
