//! Sends requests to a forge's API, with the token, retries and pagination.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use percent_encoding::utf8_percent_encode;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderValue, LOCATION};
use reqwest::{Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::hosts::JOB_TOKEN;
use super::response::Response;
use super::token::{self, Token};
use super::{ForgeError, ForgeErrorKind};
use crate::external::model::{Notice, Notify};
use crate::external::net::{self, Http, JsonExt};
use crate::review::{Project, Secrets, text};
use crate::util::limits::RETRY_AFTER_SECONDS;

const MAX_FAILURES: u32 = 4;
const MAX_RATE_LIMITS: u32 = 10;
const MAX_PAGES: usize = 10_000;
const MAX_BYTES: usize = 128 << 20;
const MAX_MESSAGE_BYTES: usize = 600;

/// Percent-encodes one segment of a path, or one value of a query.
pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, net::PATH_SEGMENT).to_string()
}

/// Percent-encodes a path, keeping its slashes.
pub fn encode_path(path: &str) -> String {
    path.split('/').map(encode).collect::<Vec<_>>().join("/")
}

pub struct Api {
    pub project: Project,
    /// The API's root, without a final slash.
    pub root: String,
    /// The repository's route below the root.
    pub repository_route: String,
    pub token: Option<Token>,
    pub http: Http,
    pub secrets: Arc<Secrets>,
    pub notify: Notify,
}

impl Api {
    /// A route is relative to the repository, or to the API's root if it starts with a slash.
    fn url(&self, route: &str) -> Result<Url, ForgeError> {
        let url = match route {
            "" => format!("{}/{}", self.root, self.repository_route),
            _ if route.starts_with('/') => format!("{}{route}", self.root),
            _ => format!("{}/{}/{route}", self.root, self.repository_route),
        };
        Url::parse(&url)
            .map_err(|error| ForgeError::usage(format!("the API's address, {}, is not a URL: {error}", self.root)))
    }

    pub async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T, ForgeError> {
        self.parse(&self.read(&self.url(route)?).await?)
    }

    /// Gets an object that must have `field`, so that an unrelated response is not mistaken for an empty object.
    pub async fn get_with(&self, field: &str, route: &str) -> Result<Value, ForgeError> {
        self.require_field(field, self.get(route).await?)
    }

    pub fn require_field(&self, field: &str, answer: Value) -> Result<Value, ForgeError> {
        if answer.get(field).is_some() { Ok(answer) } else { Err(self.unexpected_response(&format!("no `{field}`"))) }
    }

    /// Downloads bytes. The forge may redirect to another host, which does not get the token.
    pub async fn download(&self, route: &str, accept: &str) -> Result<Response, ForgeError> {
        let url = self.url(route)?;
        self.retrying(|| async {
            let mut response = self.send(Method::GET, &url, accept, None, self.token.as_ref()).await?;
            let moved = response.headers.get(LOCATION).filter(|_| response.status.is_redirection());
            let moved = moved.and_then(|location| url.join(location.to_str().ok()?).ok());
            if let Some(moved) = moved.filter(|moved| ["https", url.scheme()].contains(&moved.scheme())) {
                response = self.send(Method::GET, &moved, "*/*", None, None).await?;
            }
            if response.status.is_success() { Ok(response) } else { Err(self.explain(&response, &Method::GET, &url)) }
        })
        .await
    }

    pub async fn list<T: DeserializeOwned>(&self, route: &str) -> Result<Vec<T>, ForgeError> {
        self.list_as::<T, T>(route, usize::MAX).await
    }

    /// Reads pages of `T` until there are at least `count` items, and converts the items.
    pub async fn list_as<T: DeserializeOwned + Into<U>, U>(
        &self,
        route: &str,
        count: usize,
    ) -> Result<Vec<U>, ForgeError> {
        let items_of = |page: Option<Vec<T>>| Ok(page.into_iter().flatten().map(T::into).collect());
        self.list_in(route, count.saturating_sub(1), items_of).await
    }

    /// Reads a list whose pages are objects with the items in `field`.
    pub async fn list_under(&self, field: &str, route: &str, max: usize) -> Result<Vec<Value>, ForgeError> {
        self.list_in(route, max, |page: Value| Ok(self.require_field(field, page)?[field].items().to_vec())).await
    }

    /// Reads every page, but stops once there are more than `max` items.
    pub async fn list_in<Page: DeserializeOwned, T>(
        &self,
        route: &str,
        max: usize,
        items_of: impl Fn(Page) -> Result<Vec<T>, ForgeError>,
    ) -> Result<Vec<T>, ForgeError> {
        let mut url = self.url(route)?;
        let mut items = Vec::new();
        for number in 1..=MAX_PAGES {
            let response = self.read(&url).await?;
            let page = items_of(self.parse(&response)?)?;
            let is_past_the_end = page.is_empty() && response.header("link").is_none();
            items.extend(page);
            match response.next_page(&url, number, items.len()).filter(|_| items.len() <= max && !is_past_the_end) {
                Some(query) if url.query() == Some(&query) => break,
                Some(query) => url.set_query(Some(&query)),
                None => return Ok(items),
            }
        }
        Err(ForgeError::refused(format!("the pages of {} do not end (the limit is {MAX_PAGES})", url.path())))
    }

    pub async fn write<T: DeserializeOwned>(&self, method: Method, route: &str, body: Value) -> Result<T, ForgeError> {
        self.parse(&self.submit(method, route, body).await?)
    }

    /// Like [`Self::write`], but returns the whole response.
    pub async fn submit(&self, method: Method, route: &str, body: Value) -> Result<Response, ForgeError> {
        self.exchange(method, &self.url(route)?, (!body.is_null()).then_some(&body)).await
    }

    async fn read(&self, url: &Url) -> Result<Response, ForgeError> {
        self.retrying(|| self.exchange(Method::GET, url, None)).await
    }

    /// Sends one request for JSON. The future is boxed, so that the futures of its many callers stay small.
    fn exchange<'a>(
        &'a self,
        method: Method,
        url: &'a Url,
        body: Option<&'a Value>,
    ) -> BoxFuture<'a, Result<Response, ForgeError>> {
        Box::pin(async move {
            let response = self.send(method.clone(), url, "application/json", body, self.token.as_ref()).await?;
            if response.status.is_success() { Ok(response) } else { Err(self.explain(&response, &method, url)) }
        })
    }

    /// Retries after outages and rate limits. Use it only for requests that change nothing.
    pub async fn retrying<T, F>(&self, attempt: impl Fn() -> F) -> Result<T, ForgeError>
    where
        F: Future<Output = Result<T, ForgeError>>,
    {
        let mut failures = 1;
        let mut retry = RateLimitRetry::default();
        loop {
            match attempt().await {
                Err(error) => match error.kind {
                    ForgeErrorKind::Unsure | ForgeErrorKind::Unreachable if failures < MAX_FAILURES => {
                        tokio::time::sleep(net::backoff(failures)).await;
                        failures += 1;
                    }
                    _ => retry.wait_out(error, &self.notify).await?,
                },
                done => return done,
            }
        }
    }

    async fn send(
        &self,
        method: Method,
        url: &Url,
        accept: &str,
        body: Option<&Value>,
        token: Option<&Token>,
    ) -> Result<Response, ForgeError> {
        let mut request = self.http.request(method, url.clone())?.header(ACCEPT, accept);
        if let Some(Token { value, source }) = token {
            let (name, value) = if source == JOB_TOKEN {
                ("job-token", value.clone())
            } else {
                ("authorization", format!("Bearer {value}"))
            };
            let mut value = HeaderValue::try_from(value)
                .map_err(|_| ForgeError::usage(format!("{source} holds characters that no token has")))?;
            value.set_sensitive(true);
            request = request.header(name, value);
        }
        if let Some(body) = body {
            request = request.header(CONTENT_TYPE, "application/json").body(body.to_string());
        }
        let response = self.http.send(request).await?;
        let status = response.status();
        let headers = response.headers().clone();
        Ok(Response { status, headers, body: net::read_body(response, MAX_BYTES).await? })
    }

    /// Turns an error response into an error, with the forge's own message and a hint.
    fn explain(&self, response: &Response, method: &Method, url: &Url) -> ForgeError {
        let project = &self.project;
        let detail = self.secrets.redact(&response.error_message()).into_owned();
        let colon = if detail.is_empty() { "" } else { ": " };
        let shown = text::clip(&detail, MAX_MESSAGE_BYTES);
        let status = response.status.as_u16();
        let message = format!("{} answered {status} to {method} {}{colon}{shown}", project.forge.title(), url.path());
        let error = |kind| ForgeError::new(kind, &message);
        // GitHub reports its rate limit on new comments as a validation error.
        let is_too_quick = detail.contains("was submitted too quickly");
        let is_limit = response.header("x-ratelimit-remaining") == Some("0")
            || response.header("retry-after").is_some()
            || ["rate limit", "secondary rate"].iter().any(|sign| detail.to_lowercase().contains(sign));
        let access = match &self.token {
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
                let raise = limit.raise();
                let hint = format!("run again in {minutes} min; moot itself waits {limit} at most, unless you {raise}");
                let hint =
                    if self.token.is_none() { format!("{hint}. A token raises the limit: {access}") } else { hint };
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

    pub fn parse<T: DeserializeOwned>(&self, response: &Response) -> Result<T, ForgeError> {
        // With any other status, an empty body means a lost response and must not be read as an empty list.
        let body = if response.status == StatusCode::NO_CONTENT { &b"null"[..] } else { &response.body };
        serde_json::from_slice(body).map_err(|error| self.unexpected_response(&error.to_string()))
    }

    fn unexpected_response(&self, fault: &str) -> ForgeError {
        let site = &self.project.site;
        let forge = self.project.forge.title();
        let message = format!("{site} did not answer as {forge}'s API does: {fault}");
        ForgeError::new(ForgeErrorKind::Unsure, text::clip(&self.secrets.redact(&message), 500))
    }
}

/// Counts how often one request has waited for a rate limit.
#[derive(Default)]
pub struct RateLimitRetry(u32);

impl RateLimitRetry {
    /// Waits until a rate limit has passed. Returns any other error, and a rate limit that lasts too long.
    pub async fn wait_out(&mut self, error: ForgeError, notify: &Notify) -> Result<(), ForgeError> {
        let ForgeErrorKind::RateLimited(wait) = error.kind else { return Err(error) };
        self.0 += 1;
        if wait > RETRY_AFTER_SECONDS.time() || self.0 >= MAX_RATE_LIMITS {
            return Err(error);
        }
        notify(Notice::Note(format!("the forge's rate limit is reached; waiting {} s", wait.as_secs())));
        tokio::time::sleep(wait.max(net::backoff(1))).await;
        Ok(())
    }
}
