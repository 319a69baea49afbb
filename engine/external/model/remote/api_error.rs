//! Classifies a server's error. Providers agree on little besides the status code, so the message is matched too.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value as Json;

use crate::external::model::endpoint::Endpoint;
use crate::external::model::error::overflow;
use crate::external::model::login::Login;
use crate::external::model::{ModelError, ModelErrorKind};
use crate::external::net::{self, JsonExt};

const MAX_SHOWN_CHARS: usize = 600;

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
    "maximum prompt length",
    "maximum allowed input length",
    "range of input length",
    "reduce the length of the messages",
    "exceeded model token limit",
];
/// Means that this one request exceeds the quota for a minute.
const OVER_QUOTA: &[&str] = &["request too large"];
const OVERLOADED: &[&str] = &["overloaded", "high demand"];
/// Phrases in a stop reason or an error that mean a malformed answer, grouped by provider.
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

pub struct ApiError {
    /// `None` for an error inside a stream that has no status code.
    pub status: Option<u16>,
    message: String,
    /// The message with the error's type, code and parameter, in lower case, for matching.
    pub words: String,
    retry_after: Option<Duration>,
    should_retry: Option<bool>,
    /// Whether the error is about a daily quota, so that a short wait cannot help.
    daily: bool,
}

impl ApiError {
    pub fn of_response(status: u16, headers: &HeaderMap, body: &[u8]) -> Self {
        let json = serde_json::from_slice(body).unwrap_or_else(|_| Json::from(String::from_utf8_lossy(body)));
        let json = json.items().first().unwrap_or(&json);
        let parsed = Self::read(if json["error"].is_null() { json } else { &json["error"] });
        Self {
            status: Some(status),
            retry_after: net::retry_after(headers).or(parsed.retry_after),
            should_retry: headers.get("x-should-retry").map(|value| value == "true"),
            ..parsed
        }
    }

    /// The error in an event of a response whose status was successful, if there is one.
    pub fn of_event(event: &Json) -> Option<Self> {
        let nested = [&event["error"], &event["response"]["error"], &event["choices"][0]["error"]];
        let error = nested.into_iter().find(|error| error.is_object() || !error.text().is_empty());
        error.or((event["type"] == "error" || event["object"] == "error").then_some(event)).map(Self::read)
    }

    fn read(error: &Json) -> Self {
        // A validation error also repeats the request, which must not be matched as the server's message.
        let invalid = error["detail"].items().iter().map(|item| format!("{} {}", item["loc"], item["msg"].text()));
        let messages = [error, &error["message"], &error["Message"], &error["detail"], &error["metadata"]["raw"]];
        let messages = messages.into_iter().filter_map(Json::as_str).map(String::from).chain(invalid);
        let message = messages.reduce(|all, more| format!("{all}: {more}")).unwrap_or_else(|| error.to_string());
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

    /// Keeps a name such as `qwen3-thinking-2507` from being read as a feature or a limit. A plain word is kept, since
    /// it may be part of the message.
    pub fn ignoring_name(self, model: &str) -> Self {
        if model.contains(['-', ':']) {
            Self { words: self.words.replace(&model.to_lowercase(), ""), ..self }
        } else {
            self
        }
    }

    pub fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.words.contains(phrase))
    }

    pub fn is_overflow(&self) -> bool {
        self.status == Some(413) || mentions_overflow(&self.words)
    }

    /// Whether the request was valid and the model's output was not.
    pub fn is_malformed(&self) -> bool {
        mentions_malformed(&self.words)
    }

    /// Gemini reports a model that the key's plan lacks as a quota of 0, and even gives a time to retry.
    fn has_no_quota(&self) -> bool {
        let mut limits = self.words.split("limit: 0").skip(1);
        limits.any(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
    }

    /// If a retry cannot help, the kind of the error and a hint for the user.
    fn denial(&self, endpoint: &Endpoint) -> Option<(ModelErrorKind, String)> {
        use ModelErrorKind::{Denied, Unavailable};
        let key = &endpoint.key_setting;
        let url = &endpoint.url_setting;
        Some(match self.status {
            _ if self.mentions(SPENT_QUOTA) || self.status == Some(402) => {
                (Denied, "the account's quota or credit is spent: top it up, or use another provider".into())
            }
            _ if self.mentions(WRONG_KEY) || self.status == Some(401) => (Denied, format!("set a valid key in {key}")),
            Some(429) if self.has_no_quota() => (
                Unavailable,
                format!(
                    "the plan of the key in {key} lacks this model: choose another with `--model`, or turn on billing"
                ),
            ),
            Some(429) if self.daily || self.mentions(&["tokens per day"]) && self.retry_after.is_none() => {
                (Unavailable, "the daily quota is spent: wait, or use another model".into())
            }
            Some(403) => (Unavailable, format!("check that the key in {key} may use this model")),
            _ if self.mentions(UNKNOWN_MODEL) || self.status == Some(404) => {
                (Unavailable, format!("check the model's name, that the provider has it, and {url}"))
            }
            _ => return None,
        })
    }

    pub fn to_error(&self, name: &str, endpoint: &Endpoint) -> ModelError {
        let message = self.describe(name, endpoint);
        let retry_after = self.retry_after;
        let error = |kind| ModelError::new(kind, &message);
        match (self.status, self.should_retry) {
            _ if self.is_malformed() => malformed(message),
            _ if let Some((kind, hint)) = self.denial(endpoint) => error(kind).hint(hint),
            (Some(429), _) if self.mentions(OVER_QUOTA) => overflow(message),
            (None | Some(503 | 529), None | Some(true)) if self.mentions(OVERLOADED) => {
                error(ModelErrorKind::RateLimited { retry_after }).hint("try later, or give the tier a fallback model")
            }
            (Some(429), None | Some(true)) => error(ModelErrorKind::RateLimited { retry_after })
                .hint("lower --jobs, try later, or give the tier a fallback model"),
            _ if self.is_overflow() => overflow(message),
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
        format!("{name} answered {status}: {}", redact_message(&self.message, endpoint))
            .trim_end_matches([':', ' '])
            .into()
    }
}

/// A server's message as one short line, with the key removed, since servers often repeat it.
pub fn redact_message(text: &str, endpoint: &Endpoint) -> String {
    let of_login = endpoint.login.as_ref().map(Login::secrets).unwrap_or_default();
    // A server that needs no key is often given a placeholder such as `x`, which would match inside ordinary words.
    let secrets = of_login.iter().map(String::as_str).chain(endpoint.url.password()).filter(|secret| secret.len() > 3);
    abridge(&secrets.fold(text.to_owned(), |text, it| text.replace(it, "[key]")))
}

pub fn malformed(message: String) -> ModelError {
    ModelError::new(ModelErrorKind::Malformed, message).hint("run it again, or use a stronger model")
}

pub fn mentions_malformed(text: &str) -> bool {
    let words = text.to_lowercase();
    MALFORMED.iter().any(|phrase| words.contains(phrase))
}

pub fn mentions_overflow(text: &str) -> bool {
    let words = text.to_lowercase();
    OVERFLOW.iter().any(|phrase| words.contains(phrase))
}

/// Joins `text` into one line, and shortens it if it is long.
pub fn abridge(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MAX_SHOWN_CHARS) {
        // Cut between words, because the first half of a key would not be recognised and redacted later.
        Some((end, _)) => {
            format!("{}…", line[..end].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "-_".contains(c)))
        }
        None => line,
    }
}
