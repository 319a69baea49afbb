//! Sends one HTTP request to a model and reads the response.

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, RequestBuilder, Response};
use url::Url;

use super::api_error::{ApiError, malformed, mentions_malformed, redact_message};
use super::dialect::{Call, Dialect};
use super::events::Events;
use super::json::without_nulls;
use super::ollama;
use super::partial::{End, PartialReply};
use crate::external::config::Api;
use crate::external::model::endpoint::Endpoint;
use crate::external::model::error::overflow;
use crate::external::model::login::Credential;
use crate::external::model::{ModelError, ModelErrorKind, Notice, Notify, Reply, Usage};
use crate::external::net::{self, Http, NetError};
use crate::util::limits::{ANSWER_MIB, CALL_SECONDS};

/// Size limits, as multiples of `ANSWER_MIB`. A stream wraps each word in its own event, and repeats some text.
const MAX_EVENT_FACTOR: u64 = 2;
const MAX_STREAM_FACTOR: u64 = 16;
const MAX_ERROR_BYTES: usize = 1 << 20;
const MAX_STEP_BYTES: usize = 1024;

const BROKEN: ModelErrorKind = ModelErrorKind::Transient { retry_after: None };

pub struct Exchange<'a> {
    pub endpoint: &'a Endpoint,
    pub dialect: &'a dyn Dialect,
    /// `provider/name`
    pub name: &'a str,
    pub call: &'a Call<'a>,
}

pub enum Failure {
    Api(ApiError),
    Other(ModelError),
}

impl Exchange<'_> {
    pub async fn run(&self, http: &Http, usage: &mut Usage, notify: &Notify) -> Result<Reply, Failure> {
        let credential = match &self.endpoint.login {
            Some(login) => Some(login.credential().await.map_err(Failure::Other)?),
            None => None,
        };
        let request = self.request(http, credential).map_err(|error| self.failure(error))?;
        let response = http.send(request).await.map_err(|error| self.failure(error))?;
        if !response.status().is_success() {
            let status = response.status().as_u16();
            let headers = response.headers().clone();
            let body = net::read_body(response, MAX_ERROR_BYTES).await.unwrap_or_default();
            return Err(Failure::Api(ApiError::of_response(status, &headers, &body)));
        }
        let partial = self.receive(response, usage, notify).await?;
        self.finish(partial).map_err(Failure::Other)
    }

    fn request(&self, http: &Http, credential: Option<Credential>) -> Result<RequestBuilder, NetError> {
        let call = self.call;
        let (root, key_header) = root_and_key_header(self.endpoint.api);
        let url = join(&self.endpoint.url, root, &self.dialect.path(call.model));
        let body = without_nulls(self.dialect.body(call)).to_string();
        let mut request = (http.request(Method::POST, url.clone())?)
            .timeout(CALL_SECONDS.time())
            .header(CONTENT_TYPE, "application/json")
            .header("X-Moot-Step", header_value(&call.request.step));
        if self.endpoint.api == Api::Anthropic {
            request = request.header("anthropic-version", "2023-06-01");
        }
        let request = match credential {
            Some(Credential::Key(key)) if let Some(name) = key_header => request.header(name, key),
            Some(Credential::Key(token) | Credential::Token(token)) => request.bearer_auth(token),
            Some(Credential::Signing(key)) => {
                let headers = key.sign(&url, &body, jiff::Timestamp::now());
                headers.into_iter().fold(request, |request, (name, value)| request.header(name, value))
            }
            None => request,
        };
        Ok(request.body(body))
    }

    /// Keeps `usage` up to date, so that it survives a failure or a cancellation.
    async fn receive(&self, mut body: Response, usage: &mut Usage, notify: &Notify) -> Result<PartialReply, Failure> {
        let name = self.name;
        let is_html = body.headers().get(CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
        let mut partial = PartialReply { usage: *usage, ..PartialReply::default() };
        let mut events = Events::default();
        let mut received = 0;
        loop {
            let chunk = match body.chunk().await {
                Ok(chunk) => chunk,
                Err(_) if partial.end.is_some() => return Ok(partial),
                Err(error) => return Err(self.failure(error.into())),
            };
            let values = events.feed(chunk.as_deref()).map_err(|error| {
                let kind = if is_html { ModelErrorKind::Rejected } else { BROKEN };
                let error = ModelError::new(kind, format!("the response of {name} is not valid JSON: {error}"));
                Failure::Other(error.hint(format!("check {}", self.endpoint.url_setting)))
            })?;
            for event in values {
                let begun = partial.begun;
                self.dialect.read(&event, &mut partial);
                *usage = partial.usage;
                if let Some(error) = ApiError::of_event(&event) {
                    return Err(Failure::Api(error));
                }
                if partial.begun && !begun {
                    notify(Notice::Answering);
                }
            }
            received += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
            let max = ANSWER_MIB.bytes();
            if partial.bytes() as u64 > max
                || events.pending() as u64 > MAX_EVENT_FACTOR * max
                || received > MAX_STREAM_FACTOR * max
            {
                let message = format!("the answer of {name} is longer than the limit of {ANSWER_MIB}");
                let hint = format!("ask for less, or {}", ANSWER_MIB.raise());
                return Err(Failure::Other(ModelError::new(ModelErrorKind::Incomplete, message).hint(hint)));
            }
            if events.done && partial.begun {
                partial.end.get_or_insert(End::Finished);
            }
            if events.done || chunk.is_none() {
                return Ok(partial);
            }
        }
    }

    /// Turns the finished stream into a reply, or into the error that explains why it is incomplete.
    fn finish(&self, mut partial: PartialReply) -> Result<Reply, ModelError> {
        let Self { name, call, .. } = self;
        let incomplete = |message| ModelError::new(ModelErrorKind::Incomplete, message);
        let redacted = |text: &str| redact_message(text, self.endpoint);
        let read = partial.usage.input_tokens;
        if ollama::was_truncated(call.request, read, self.endpoint.api) {
            let sent = call.request.likely_tokens();
            let error = overflow(format!("{name} cut the prompt short: it read {read} tokens of about {sent}"));
            let own_api = "if the server is Ollama, name the model `ollama/NAME`, which lets moot set its context";
            return Err(if self.endpoint.api == Api::Ollama { error } else { error.hint(own_api) });
        }
        match partial.end.take() {
            _ if !partial.refusal.is_empty() => {
                Err(incomplete(format!("{name} refused to answer: {}", redacted(&partial.refusal))))
            }
            Some(End::Finished) => {
                if call.request.schema.is_some() {
                    partial.recover_answer_from_reasoning();
                }
                Ok(partial.into_reply(call.request.history.len()))
            }
            Some(End::OutOfTokens) if call.request.max_answer == Some(call.answer_tokens) => {
                let message =
                    format!("the answer of {name} was cut short: the budget left it {} tokens", call.answer_tokens);
                Err(ModelError::new(ModelErrorKind::Budget, message).hint("raise --budget"))
            }
            Some(End::OutOfTokens) => {
                Err(incomplete(format!("the answer of {name} was cut short: it ran out of tokens")).hint(format!(
                    "it had at most {}; allow more with `model \"{name}\" answer=TOKENS` in the configuration, or give \
                     the model a larger context",
                    call.answer_tokens
                )))
            }
            Some(End::OutOfContext) => {
                Err(overflow(format!("the answer of {name} was cut short: its context is full")))
            }
            Some(End::Stopped(reason)) if mentions_malformed(&reason) => {
                Err(malformed(format!("the answer of {name} was malformed: {}", redacted(&reason))))
            }
            Some(End::Stopped(reason)) => {
                Err(incomplete(format!("{name} refused or cut short its answer: {}", redacted(&reason))))
            }
            None => Err(ModelError::new(BROKEN, format!("the response of {name} ended before its answer did"))
                .hint(format!("try later, and check {}", self.endpoint.url_setting))),
        }
    }

    fn failure(&self, error: NetError) -> Failure {
        let mut error = ModelError { message: format!("{}: {error}", self.name), ..error.into() };
        if error.kind == ModelErrorKind::Unreachable {
            error.hint = error.hint.map(|hint| format!("{hint}; {} sets the address", self.endpoint.url_setting));
        }
        Failure::Other(error)
    }
}

/// The API's root path, and the header for its key. Without such a header, the key is sent as a bearer token.
fn root_and_key_header(api: Api) -> (&'static str, Option<&'static str>) {
    match api {
        Api::Anthropic => ("/v1", Some("x-api-key")),
        Api::Azure => ("/openai/v1", Some("api-key")),
        Api::Gemini => ("/v1beta", Some("x-goog-api-key")),
        Api::Ollama => ("/api", None),
        Api::Chat | Api::Responses | Api::Bedrock | Api::Vertex => ("", None),
    }
}

/// Appends `root` and `path` to a base URL, keeping its query and skipping any part that the base already has.
fn join(base: &Url, root: &str, path: &str) -> Url {
    let (path, query) = path.split_once('?').map_or((path, None), |(path, query)| (path, Some(query)));
    let start = base.path().trim_end_matches('/');
    // A URL that ends in Chat Completions' path must also work for a model that turns out to need Responses.
    let start = start.strip_suffix(path).or(start.strip_suffix("/chat/completions")).unwrap_or(start);
    let mut ends = root.match_indices('/').map(|(at, _)| at).chain([root.len()]);
    let overlap = ends.rfind(|&end| start.ends_with(&root[..end])).unwrap_or_default();
    let mut url = base.clone();
    url.set_path(&format!("{start}{}{path}", &root[overlap..]));
    url.set_query(base.query().into_iter().chain(query).map(String::from).reduce(|a, b| a + "&" + &b).as_deref());
    url
}

/// Percent-encodes a step's path for use in a header.
fn header_value(step: &str) -> String {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%');
    percent_encode(&step.as_bytes()[..step.len().min(MAX_STEP_BYTES)], ESCAPED).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_may_include_any_part_of_the_root() {
        for base in ["", "/", "/openai", "/openai/v1/", "/openai/v1/chat"] {
            let base = Url::parse(&format!("http://host/a{base}?v=1")).unwrap();
            assert_eq!(join(&base, "/openai/v1", "/chat?s=2").as_str(), "http://host/a/openai/v1/chat?v=1&s=2");
        }
    }

    #[test]
    fn any_step_name_is_a_valid_header() {
        assert_eq!(header_value("verify/jury[2]/é 1%\r\n"), "verify/jury[2]/%C3%A9%201%25%0D%0A");
    }
}
