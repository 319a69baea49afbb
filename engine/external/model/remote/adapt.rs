//! Chooses a workaround from the text of a server's error.

use super::api_error::ApiError;
use super::dialect::Call;
use super::schema::BOUNDS;
use super::workarounds::{ApiFallback, Format, Workarounds};

/// A smaller number in an error is not taken as a token limit, since gateways repeat the HTTP status there.
const MIN_TOKENS: u64 = 512;

const TOKEN_FIELDS: &[&str] =
    &["max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens", "maxtokens", "maximum tokens"];
const EFFORT: &[&str] = &["effort", "thinking", "think value", "'reasoning'"];
const TOOLS: &[&str] = &["tool", "function call"];
const FORMAT: &[&str] = &[
    "schema",
    "_format",
    " format",
    ".format",
    "json_object",
    "json mode",
    "mime type",
    "structured output",
    "structured_output",
    "grammar",
    "output_config",
    "outputconfig",
];
const NEEDS_RESPONSES: &[&str] = &["v1/responses", "responses api", "chatcompletion operation does not work"];
const STALE_REASONING: &[&str] =
    &["invalid `signature`", "invalid signature", "thought signature", "invalid_encrypted_content"];
const TOO_COMPLEX: &[&str] = &["parse grammar", "too many states", "too complex"];
const UNSUPPORTED: &[&str] =
    &["support", "unknown", "unrecognized", "unexpected", "not allowed", "not permitted", "requires", "instead"];

impl Workarounds {
    /// Like [`Self::learn`], but switches between Chat Completions and Responses.
    pub fn learn_api_fallback(&mut self, call: &Call, rejection: &ApiError) -> Option<&'static str> {
        let (api_fallback, remedy) = match (call.workarounds.api_fallback, rejection.status?) {
            (ApiFallback::None, 400 | 404 | 422) if rejection.mentions(NEEDS_RESPONSES) => {
                (ApiFallback::Responses, "using the Responses API")
            }
            (ApiFallback::Responses, 404 | 405 | 501) => {
                (ApiFallback::NoReasoning, "using Chat Completions, with reasoning off beside tools")
            }
            _ => return None,
        };
        self.api_fallback = self.api_fallback.max(api_fallback);
        Some(remedy)
    }

    /// Adds the workaround that an error calls for, and returns a description of it. `None` if no workaround applies.
    ///
    /// Concurrent calls fail together, so the decision depends only on the failed call and may be made twice. Each
    /// workaround makes the next call simpler, so the retries always end.
    pub fn learn(&mut self, call: &Call, rejection: &ApiError) -> Option<&'static str> {
        if !matches!(rejection.status, Some(400 | 404 | 422 | 500 | 501)) || rejection.is_malformed() {
            return None;
        }
        if rejection.is_overflow() {
            return self.learn_window(call, rejection);
        }
        let sent = call.workarounds;
        let request = call.request;
        let has_format = request.schema.is_some() && sent.format != Format::Text;
        let about_tools = !request.tools.is_empty() && rejection.mentions(TOOLS);
        let about_format = has_format && (rejection.mentions(FORMAT) || rejection.mentions(TOO_COMPLEX));
        let unsupported = rejection.mentions(UNSUPPORTED);
        let smaller_bound = numbers(&rejection.words).filter(|it| (MIN_TOKENS..call.answer_tokens).contains(it)).max();
        // Vertex names the smallest number that is too large.
        let smaller_bound = smaller_bound.map(|it| it - u64::from(rejection.mentions(&[&format!("{it} (exclusive)")])));

        if rejection.status == Some(500) && !unsupported && !rejection.mentions(TOO_COMPLEX) {
            None
        } else if rejection.mentions(STALE_REASONING) && !sent.no_replayed_reasoning {
            self.no_replayed_reasoning = true;
            Some("leaving out its earlier reasoning")
        } else if rejection.mentions(TOKEN_FIELDS) && smaller_bound.is_some() {
            self.max_answer = self.max_answer.into_iter().chain(smaller_bound).min();
            Some("asking for a shorter answer")
        } else if rejection.mentions(&TOKEN_FIELDS[..2]) && !sent.other_token_field {
            self.other_token_field = true;
            Some("bounding the answer by the other field")
        } else if rejection.mentions(&["stream_options", "include_usage"]) && !sent.no_stream_options {
            self.no_stream_options = true;
            Some("leaving out `stream_options`")
        } else if rejection.mentions(&["cache_control", "cache_breakpoint", "cachepoint"]) && !sent.no_breakpoints {
            self.no_breakpoints = true;
            Some("leaving out cache breakpoints")
        } else if rejection.mentions(&["encrypted content", "encrypted_content"]) && !sent.no_encrypted_reasoning {
            self.no_encrypted_reasoning = true;
            Some("not asking for its reasoning")
        } else if rejection.mentions(EFFORT) && call.effort().is_some() {
            self.no_effort = true;
            Some("leaving out the effort")
        } else if about_tools && about_format {
            self.no_tools_with_schema = true;
            Some("keeping tools and the schema apart")
        } else if about_tools && unsupported && !rejection.mentions(EFFORT) {
            self.no_tools = true;
            Some("offering it no tools")
        } else {
            self.learn_format(call, rejection, about_format)
        }
    }

    fn learn_format(&mut self, call: &Call, rejection: &ApiError, about_format: bool) -> Option<&'static str> {
        call.request.schema.as_ref()?;
        let names_bound = BOUNDS.iter().any(|bound| rejection.mentions(&[&format!("'{}'", bound.to_lowercase())]));
        let about_bounds =
            names_bound || rejection.mentions(&["maxitems", "maxlength"]) || rejection.mentions(TOO_COMPLEX);
        let (format, remedy) = match call.workarounds.format {
            Format::Schema if about_bounds => (Format::UnboundedSchema, "leaving bounds out of the schema"),
            _ if !about_format => return None,
            Format::Schema | Format::UnboundedSchema => (Format::AnyJson, "asking for JSON, with the schema in words"),
            Format::AnyJson | Format::Text => (Format::Text, "giving the schema in words alone"),
        };
        self.format = self.format.max(format);
        Some(remedy)
    }

    /// Some servers count the answer's limit against the window in advance, and name the window in their error.
    fn learn_window(&mut self, call: &Call, rejection: &ApiError) -> Option<&'static str> {
        let (_, after) = rejection.words.split_once("maximum context length")?;
        let window = numbers(after).next().filter(|&window| window >= MIN_TOKENS)?;
        let counts_answer = rejection.mentions(TOKEN_FIELDS) || rejection.mentions(&["completion", "output"]);
        if !counts_answer || call.workarounds.window.is_some() || call.request.low_token_estimate() >= window {
            return None;
        }
        // Allow a quarter of the window, because only the server knows the prompt's exact size.
        self.max_answer = self.max_answer.into_iter().chain([window / 4]).min();
        self.window = Some(window);
        Some("asking for a shorter answer")
    }
}

/// The numbers in a text, apart from those in a name such as `gpt-4o-2024-08-06`.
fn numbers(text: &str) -> impl Iterator<Item = u64> {
    let is_name = |word: &&str| word.starts_with(char::is_alphabetic) && word.contains('-');
    let words = text.split(|c: char| !c.is_alphanumeric() && !"-.".contains(c)).filter(move |word| !is_name(word));
    words.flat_map(|word| word.split(|c: char| !c.is_ascii_digit())).filter_map(|digits| digits.parse().ok())
}
