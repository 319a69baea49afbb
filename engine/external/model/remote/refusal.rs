//! What a server's error means. Providers agree on little but the status, so their words are read too.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value as Json;

use super::dialect::Lenient;
use crate::external::model::cloud::Login;
use crate::external::model::services::Endpoint;
use crate::external::model::{ModelError, ModelErrorKind, facts};
use crate::external::net;

const MOST_SHOWN_CHARS: usize = 600;

const SPENT_QUOTA: &[&str] = &[
    "insufficient_quota",
    "billing_not_active",
    "billing_error",
    "billing_hard_limit",
    "credit_balance",
    "credit balance",
    "spend_limit",
    "usage limits",
];
const WRONG_KEY: &[&str] = &["api_key_invalid", "api key not valid", "invalid_api_key", "authentication_error"];
const UNKNOWN_MODEL: &[&str] =
    &["model_not_found", "not a valid model", "invalid model", "unknown model", "model identifier is invalid"];
const OVERFLOW: &[&str] = &[
    "context_length",
    "context length",
    "context size",
    "context_size",
    "context window",
    "context limit",
    "prompt is too long",
    "input is too long",
    "maximum number of tokens allowed",
];
/// Of a request that alone is more than a minute's quota.
const OVER_QUOTA: &[&str] = &["request too large"];
const OVERLOADED: &[&str] = &["overloaded", "high demand"];
/// In a reason for stopping or in an error, with the providers that say so.
const MALFORMED: &[&str] = &[
    // Gemini
    "malformed_function_call",
    "malformed_response",
    "unexpected_tool_call",
    // Claude
    "schema_enforcement_failed",
    // Bedrock
    "malformed_model_output",
    "malformed_tool_use",
    "invalid sequence as part of tooluse",
    // Groq
    "tool_use_failed",
    "json_validate_failed",
    // Ollama
    "error parsing tool call",
];

pub struct Refusal {
    /// `None` for an error in a stream that does not name one.
    pub status: Option<u16>,
    message: String,
    /// The message with the error's type, code and parameter, in lower case.
    pub words: String,
    retry_after: Option<Duration>,
    should_retry: Option<bool>,
    /// Of a quota that is counted by the day, so that no short wait helps.
    daily: bool,
}

/// How far a denial reaches.
#[derive(PartialEq)]
pub enum Denies {
    Provider,
    Model,
}

impl Refusal {
    pub fn of_response(status: u16, headers: &HeaderMap, body: &[u8]) -> Self {
        let json = serde_json::from_slice(body).unwrap_or_else(|_| Json::from(String::from_utf8_lossy(body)));
        let json = json.items().first().unwrap_or(&json);
        let refusal = Self::read([&json["error"], json].into_iter().find(|it| !it.is_null()).unwrap_or(json));
        Self {
            status: Some(status),
            retry_after: net::retry_after(headers).or(refusal.retry_after),
            should_retry: headers.get("x-should-retry").map(|value| value == "true"),
            ..refusal
        }
    }

    /// The error that an event of a successful response carries.
    pub fn of_event(event: &Json) -> Option<Self> {
        let nested = [&event["error"], &event["response"]["error"], &event["choices"][0]["error"]];
        let error = nested.into_iter().find(|error| error.is_object() || !error.text().is_empty());
        error.or((event["type"] == "error" || event["object"] == "error").then_some(event)).map(Self::read)
    }

    fn read(error: &Json) -> Self {
        // A validation error also echoes the request, whose words must not be taken for the server's.
        let invalid = error["detail"].items().iter().map(|item| format!("{} {}", item["loc"], item["msg"].text()));
        let told = [error, &error["message"], &error["Message"], &error["detail"], &error["metadata"]["raw"]];
        let told = told.into_iter().filter_map(Json::as_str).map(String::from).chain(invalid);
        let message = told.reduce(|all, more| format!("{all}: {more}")).unwrap_or_else(|| error.to_string());
        let labels = ["type", "code", "param", "status"].map(|label| error[label].text()).join(" ");
        let details = error["details"].items();
        let delay = details.iter().find_map(|detail| detail["retryDelay"].text().strip_suffix('s')?.parse().ok());
        let implied = match error["type"].text() {
            "rate_limit_error" => Some(429),
            "invalid_request_error" => Some(400),
            _ => (error["code"] == "rate_limit_exceeded").then_some(429),
        };
        Self {
            status: error["code"].as_u64().and_then(|code| code.try_into().ok()).or(implied),
            words: format!("{message} {labels}").to_lowercase(),
            message,
            retry_after: delay.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
            should_retry: None,
            daily: error["details"].to_string().contains("PerDay"),
        }
    }

    pub fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.words.contains(phrase))
    }

    pub fn is_overflow(&self) -> bool {
        self.status == Some(413) || speaks_of_overflow(&self.words)
    }

    /// The request was sound, and what the model wrote was not.
    pub fn is_malformed(&self) -> bool {
        speaks_of_malformed(&self.words)
    }

    /// Gemini words a model that the key's plan lacks as a quota of 0, and even names a time to try again.
    fn has_no_quota(&self) -> bool {
        let mut limits = self.words.split("limit: 0").skip(1);
        limits.any(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
    }

    /// Whom it would be useless to ask again, and what the user can do.
    pub fn denial(&self, endpoint: &Endpoint) -> Option<(Denies, String)> {
        let key = &endpoint.key_setting;
        let url = &endpoint.url_setting;
        Some(match self.status {
            _ if self.says(SPENT_QUOTA) || self.status == Some(402) => {
                (Denies::Provider, "the account's quota or credit is spent: top it up, or use another provider".into())
            }
            _ if self.says(WRONG_KEY) || self.status == Some(401) => {
                (Denies::Provider, format!("set a valid key in {key}"))
            }
            Some(429) if self.has_no_quota() => (
                Denies::Model,
                format!(
                    "the plan of the key in {key} lacks this model: choose another with `--model`, or turn on billing"
                ),
            ),
            Some(429) if self.daily || self.says(&["tokens per day"]) && self.retry_after.is_none() => {
                (Denies::Model, "the daily quota is spent: wait, or use another model".into())
            }
            Some(403) => (Denies::Model, format!("check that the key in {key} may use this model")),
            _ if self.says(UNKNOWN_MODEL) || self.status == Some(404) => {
                (Denies::Model, format!("check the model's name, that the provider has it, and {url}"))
            }
            _ => return None,
        })
    }

    pub fn to_error(&self, name: &str, endpoint: &Endpoint) -> ModelError {
        let message = self.describe(name, endpoint);
        let retry_after = self.retry_after;
        let error = |kind| ModelError::new(kind, &message);
        match self.denial(endpoint) {
            _ if self.is_malformed() => return malformed(message),
            Some((Denies::Provider, hint)) => return error(ModelErrorKind::Denied).hint(hint),
            Some((Denies::Model, hint)) => return error(ModelErrorKind::Unavailable).hint(hint),
            None => {}
        }
        match (self.status, self.should_retry) {
            (Some(429), _) if self.says(OVER_QUOTA) => facts::overflow(message),
            (None | Some(503 | 529), None | Some(true)) if self.says(OVERLOADED) => {
                error(ModelErrorKind::RateLimited { retry_after }).hint("try later, or give the tier a fallback model")
            }
            (Some(429), None | Some(true)) => error(ModelErrorKind::RateLimited { retry_after })
                .hint("lower --jobs, try later, or give the tier a fallback model"),
            _ if self.is_overflow() => facts::overflow(message),
            (_, Some(true)) | (None | Some(408 | 409 | 500 | 502..), None) => {
                error(ModelErrorKind::Transient { retry_after }).hint("try later, or give the tier a fallback model")
            }
            (Some(300..400), _) => error(ModelErrorKind::Rejected).hint(format!(
                "a redirect to another host is not followed, since the key would go there: correct {}",
                endpoint.url_setting
            )),
            (Some(407), _) => error(ModelErrorKind::Rejected).hint("put the proxy's user and password in its URL"),
            _ => error(ModelErrorKind::Rejected),
        }
    }

    pub fn describe(&self, name: &str, endpoint: &Endpoint) -> String {
        let status = self.status.map_or("an error".into(), |status| format!("HTTP {status}"));
        format!("{name} answered {status}: {}", quote(&self.message, endpoint)).trim_end_matches([':', ' ']).into()
    }
}

/// A server's words on one short line, without the key, which servers like to echo.
pub fn quote(text: &str, endpoint: &Endpoint) -> String {
    // Servers without keys are given placeholders such as `x`, which would match inside every other word.
    let of_login = endpoint.login.as_ref().map(Login::secrets).unwrap_or_default();
    let secrets = endpoint.key.iter().map(|key| &key.secret).chain(&of_login).map(String::as_str);
    let secrets = secrets.chain(endpoint.url.password()).filter(|secret| secret.len() > 3);
    one_line(&secrets.fold(text.to_owned(), |text, it| text.replace(it, "[key]")))
}

pub fn malformed(message: String) -> ModelError {
    ModelError::new(ModelErrorKind::Malformed, message).hint("run it again, or use a stronger model")
}

pub fn speaks_of_malformed(text: &str) -> bool {
    let words = text.to_lowercase();
    MALFORMED.iter().any(|phrase| words.contains(phrase))
}

pub fn speaks_of_overflow(text: &str) -> bool {
    let words = text.to_lowercase();
    OVERFLOW.iter().any(|phrase| words.contains(phrase))
}

pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MOST_SHOWN_CHARS) {
        // Between words, since a server may repeat a key, and the start of one is not recognised.
        Some((end, _)) => {
            format!("{}…", line[..end].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "-_".contains(c)))
        }
        None => line,
    }
}
