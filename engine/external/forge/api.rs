//! Requests to a forge's API: the token, retries and pages.

use std::sync::Arc;
use std::time::Duration;

use percent_encoding::utf8_percent_encode;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue, LOCATION};
use reqwest::{Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::common::items;
use super::hosts::JOB_TOKEN;
use super::token::Token;
use super::{ForgeError, ForgeErrorKind, refusal};
use crate::external::model::{Notice, Notify};
use crate::external::net::{self, Http};
use crate::review::{Project, Secrets};
use crate::util::limits::RETRY_AFTER_SECONDS;

const MOST_FAILURES: u32 = 4;
const MOST_RATE_LIMITS: u32 = 10;
const MOST_PAGES: usize = 10_000;
const MOST_BYTES: usize = 128 << 20;

/// As one segment of a path, or one value of a query.
pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, net::PATH_SEGMENT).to_string()
}

/// Keeps the slashes.
pub fn encode_path(path: &str) -> String {
    path.split('/').map(encode).collect::<Vec<_>>().join("/")
}

pub struct Api {
    pub project: Project,
    /// The API's root, without a final slash.
    pub root: String,
    /// The repository's route below the root.
    pub home: String,
    pub token: Option<Token>,
    pub http: Http,
    pub secrets: Arc<Secrets>,
    pub notify: Notify,
}

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The query of the next page, given the page just read and how many items there are so far. Only the query of
    /// a `Link` is used: behind a proxy, the rest may name a host that is not to have the token.
    fn next_page(&self, page: &Url, number: usize, items: usize) -> Option<String> {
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
}

impl Api {
    /// A route is relative to the repository; with a leading slash, to the API's root.
    fn url(&self, route: &str) -> Result<Url, ForgeError> {
        let url = match route {
            "" => format!("{}/{}", self.root, self.home),
            _ if route.starts_with('/') => format!("{}{route}", self.root),
            _ => format!("{}/{}/{route}", self.root, self.home),
        };
        Url::parse(&url)
            .map_err(|error| ForgeError::usage(format!("the API's address, {}, is not a URL: {error}", self.root)))
    }

    pub async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T, ForgeError> {
        self.parse(&self.read(&self.url(route)?, "application/json").await?)
    }

    /// An object that has this field. Any other answer would read as "there is none" of all that is looked up in it.
    pub async fn get_with(&self, field: &str, route: &str) -> Result<Value, ForgeError> {
        self.having(field, self.get(route).await?)
    }

    pub fn having(&self, field: &str, answer: Value) -> Result<Value, ForgeError> {
        if answer.get(field).is_some() { Ok(answer) } else { Err(self.unlike_the_api(&format!("no `{field}`"))) }
    }

    /// Bytes that may be kept on another host, to which the token does not go.
    pub async fn download(&self, route: &str, accept: &str) -> Result<Reply, ForgeError> {
        let url = self.url(route)?;
        self.retrying(|| async {
            let mut reply = self.send(Method::GET, &url, accept, None, self.token.as_ref()).await?;
            let moved = reply.headers.get(LOCATION).filter(|_| reply.status.is_redirection());
            let moved = moved.and_then(|location| url.join(location.to_str().ok()?).ok());
            if let Some(moved) = moved.filter(|moved| ["https", url.scheme()].contains(&moved.scheme())) {
                reply = self.send(Method::GET, &moved, "*/*", None, None).await?;
            }
            self.accepted(reply, &Method::GET, &url)
        })
        .await
    }

    pub async fn list<T: DeserializeOwned>(&self, route: &str) -> Result<Vec<T>, ForgeError> {
        self.list_in(route, usize::MAX, |page: Option<Vec<T>>| Ok(page.unwrap_or_default())).await
    }

    /// As many pages as it takes to have `count` items.
    pub async fn list_first<T: DeserializeOwned>(&self, route: &str, count: usize) -> Result<Vec<T>, ForgeError> {
        self.list_in(route, count.saturating_sub(1), |page: Option<Vec<T>>| Ok(page.unwrap_or_default())).await
    }

    /// Where each page is an object with its items in this field.
    pub async fn list_under(&self, field: &str, route: &str, most: usize) -> Result<Vec<Value>, ForgeError> {
        self.list_in(route, most, |page: Value| Ok(items(&self.having(field, page)?[field]).to_vec())).await
    }

    /// The items of every page, or of as many as it takes to have more than `most`.
    pub async fn list_in<Page: DeserializeOwned, T>(
        &self,
        route: &str,
        most: usize,
        items_of: impl Fn(Page) -> Result<Vec<T>, ForgeError>,
    ) -> Result<Vec<T>, ForgeError> {
        let mut url = self.url(route)?;
        let mut items = Vec::new();
        for number in 1..=MOST_PAGES {
            let reply = self.read(&url, "application/json").await?;
            let page = items_of(self.parse(&reply)?)?;
            let is_past_the_end = page.is_empty() && reply.header("link").is_none();
            items.extend(page);
            match reply.next_page(&url, number, items.len()).filter(|_| items.len() <= most && !is_past_the_end) {
                Some(query) if url.query() == Some(&query) => break,
                Some(query) => url.set_query(Some(&query)),
                None => return Ok(items),
            }
        }
        Err(ForgeError::refused(format!("the pages of {} do not end (the limit is {MOST_PAGES})", url.path())))
    }

    pub async fn write<T: DeserializeOwned>(&self, method: Method, route: &str, body: Value) -> Result<T, ForgeError> {
        self.parse(&self.submit(method, route, body).await?)
    }

    /// A write whose headers matter too.
    pub async fn submit(&self, method: Method, route: &str, body: Value) -> Result<Reply, ForgeError> {
        let url = self.url(route)?;
        let body = Some(&body).filter(|body| !body.is_null());
        let reply = self.send(method.clone(), &url, "application/json", body, self.token.as_ref()).await?;
        self.accepted(reply, &method, &url)
    }

    async fn read(&self, url: &Url, accept: &str) -> Result<Reply, ForgeError> {
        self.retrying(|| async {
            self.accepted(self.send(Method::GET, url, accept, None, self.token.as_ref()).await?, &Method::GET, url)
        })
        .await
    }

    /// Only for what changes nothing.
    pub async fn retrying<T, F>(&self, attempt: impl Fn() -> F) -> Result<T, ForgeError>
    where
        F: Future<Output = Result<T, ForgeError>>,
    {
        let mut failures = 1;
        let mut patience = Patience::default();
        loop {
            match attempt().await {
                Err(error) => match error.kind {
                    ForgeErrorKind::Unsure | ForgeErrorKind::Unreachable if failures < MOST_FAILURES => {
                        tokio::time::sleep(net::backoff(failures)).await;
                        failures += 1;
                    }
                    ForgeErrorKind::RateLimited(wait) if patience.allows(wait) => {
                        patience.sit_out(wait, &self.notify).await;
                    }
                    _ => return Err(error),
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
    ) -> Result<Reply, ForgeError> {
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
        Ok(Reply { status, headers, body: net::read_body(response, MOST_BYTES).await? })
    }

    fn accepted(&self, reply: Reply, method: &Method, url: &Url) -> Result<Reply, ForgeError> {
        if reply.status.is_success() { Ok(reply) } else { Err(refusal::explain(self, &reply, method, url)) }
    }

    pub fn parse<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T, ForgeError> {
        // With any other status, an empty body is an answer that was lost, and no empty list.
        let body = if reply.status == StatusCode::NO_CONTENT { &b"null"[..] } else { &reply.body };
        serde_json::from_slice(body).map_err(|error| self.unlike_the_api(&error.to_string()))
    }

    fn unlike_the_api(&self, fault: &str) -> ForgeError {
        let site = &self.project.site;
        let forge = self.project.forge.title();
        let message = format!("{site} did not answer as {forge}'s API does: {fault}");
        ForgeError::new(ForgeErrorKind::Unsure, crate::review::text::clip(&self.secrets.redact(&message), 500))
    }
}

/// How often one request has been told to wait.
#[derive(Default)]
pub struct Patience(u32);

impl Patience {
    pub fn allows(&self, wait: Duration) -> bool {
        wait <= RETRY_AFTER_SECONDS.time() && self.0 + 1 < MOST_RATE_LIMITS
    }

    pub async fn sit_out(&mut self, wait: Duration, notify: &Notify) {
        self.0 += 1;
        notify(Notice::Note(format!("the forge's rate limit is reached; waiting {} s", wait.as_secs())));
        tokio::time::sleep(wait.max(net::backoff(1))).await;
    }
}
