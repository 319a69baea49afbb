//! The action `web.search`.

use std::time::Duration;

use reqwest::Method;
use reqwest::header::HeaderMap;
use serde_json::Value as Json;
use url::Url;

use super::action::{Action, Services, Step, failed};
use crate::external::config::{SearchKind, SearchService, http_url};
use crate::external::net::{self, Http, JsonExt, NetError};
use crate::language::compiler::{Effect, Facts, Needs, Untrusted};
use crate::language::expr::record;
use crate::runtime::exec::{ActionCall, Failure};

const DEFAULT_HITS: usize = 5;
/// Brave's maximum for one search.
const MAX_HITS: usize = 20;
const MAX_BYTES: usize = 8 << 20;
const MAX_ATTEMPTS: u32 = 3;
/// A Brave plan may allow only one search per second, so concurrent searches need more attempts.
const MAX_RATE_LIMITED_ATTEMPTS: u32 = 10;
const TIMEOUT: Duration = Duration::from_secs(60);
const SETUP_HINT: &str = "set SEARXNG_URL to a SearXNG server, or BRAVE_API_KEY for Brave's API";

record! {
    pub struct Search {
        /// The query. It leaves the machine, with secrets hidden.
        query: String,
        /// The number of results (default 5, at most 20).
        limit: Option<usize>,
    }

    pub struct Hit {
        /// The page's title.
        title: String,
        /// The page's address.
        url: String,
        /// The service's excerpt from the page.
        snippet: String,
    }
}

impl Action for Search {
    const NAME: &str = "web.search";
    const EFFECT: Effect = Effect::Publish;
    const FACTS: Facts =
        Facts { needs: Needs::Web, untrusted: Untrusted::Fields(&["title", "snippet"]), ..Facts::DEFAULT };
    const ABOUT: &str = "Searches the web through Brave's API or a SearXNG server.";
    type Output = Vec<Hit>;

    /// Does not fail if no service is set up. The step fails later, where `on-fail` can catch it.
    fn preview(self, _call: &ActionCall, services: &Services) -> Result<String, Failure> {
        let to = services.config.search_service().and_then(|service| endpoint(&service).ok());
        let to = to.map_or("no one, as no search service is set up".into(), |url| url.origin().ascii_serialization());
        Ok(format!("To {to}\n\n--- Web search ---\n{}\n", query(&self, services)))
    }

    async fn run(self, step: &mut Step<'_>) -> Result<Vec<Hit>, Failure> {
        let config = &step.services.config;
        let service = config.search_service().ok_or_else(|| failed("no search service is set up").hint(SETUP_HINT))?;
        let mut url = endpoint(&service)?;
        let limit = self.limit.unwrap_or(DEFAULT_HITS).clamp(1, MAX_HITS);
        url.query_pairs_mut().append_pair("q", &query(&self, step.services));
        let (key, results, snippet) = match service.kind {
            SearchKind::Searxng => {
                url.query_pairs_mut().append_pair("format", "json");
                (None, "/results", "content")
            }
            SearchKind::Brave => {
                url.query_pairs_mut().extend_pairs([("count", &*limit.to_string()), ("text_decorations", "false")]);
                let key = config.brave_key().ok_or_else(|| failed("Brave's API takes a key").hint(SETUP_HINT))?;
                (Some(key), "/web/results", "description")
            }
        };
        let answer = fetch(&Http::new(&config.env), &url, key).await?;
        let hit = |result: &Json| {
            let url = result["url"].as_str()?.into();
            Some(Hit { title: result["title"].text().into(), url, snippet: result[snippet].text().into() })
        };
        let results = answer.pointer(results).into_iter().flat_map(JsonExt::items);
        Ok(results.filter_map(hit).take(limit).collect())
    }
}

/// The redacted query, cut to Brave's limits of 50 words and 400 characters.
fn query(input: &Search, services: &Services) -> String {
    let query = services.secrets().redact_with_pieces(&input.query);
    query.split_whitespace().take(50).collect::<Vec<_>>().join(" ").chars().take(400).collect()
}

fn endpoint(SearchService { kind, url }: &SearchService) -> Result<Url, Failure> {
    let path = if *kind == SearchKind::Brave { "res/v1/web/search" } else { "search" };
    http_url(&format!("{}/{path}", url.trim_end_matches('/').trim_end_matches("/search")))
        .ok_or_else(|| failed("the search service's address is not a URL").hint("write `https://HOST`"))
}

async fn fetch(http: &Http, url: &Url, key: Option<&str>) -> Result<Json, Failure> {
    let unreachable = |error: NetError| Failure { hint: error.hint, ..failed(error.message) };
    let server = url.origin().ascii_serialization();
    let mut attempt = 1;
    loop {
        let request = http.request(Method::GET, url.clone()).map_err(unreachable)?;
        let request = key.into_iter().fold(request, |request, key| request.header("X-Subscription-Token", key));
        let request = request.header("Accept", "application/json").timeout(TIMEOUT);
        let response = http.send(request).await.map_err(unreachable)?;
        let status = response.status();
        let headers = response.headers();
        let reset = rate_limit_reset(headers).filter(|_| status.as_u16() == 429);
        let wait = net::retry_after(headers).unwrap_or_else(|| net::backoff(attempt).max(reset.unwrap_or_default()));
        let max = if reset.is_some() { MAX_RATE_LIMITED_ATTEMPTS } else { MAX_ATTEMPTS };
        match status.as_u16() {
            200 => {
                let body = net::read_body(response, MAX_BYTES).await.map_err(unreachable)?;
                return serde_json::from_slice(&body).map_err(|_| failed(format!("{server} did not answer in JSON")));
            }
            429 | 500.. if attempt < max && wait <= TIMEOUT => tokio::time::sleep(wait).await,
            _ => {
                let hint = key.map_or("add `json` to `search.formats` in its settings.yml", |_| "check BRAVE_API_KEY");
                let failure = failed(format!("{server} refused the search: {status}"));
                return Err(if matches!(status.as_u16(), 401 | 403 | 422) { failure.hint(hint) } else { failure });
            }
        }
        attempt += 1;
    }
}

/// The time until Brave's shortest rate limit resets. The header lists seconds, shortest first: `1, 1419704`.
fn rate_limit_reset(headers: &HeaderMap) -> Option<Duration> {
    let (first, _) = headers.get("x-ratelimit-reset")?.to_str().ok()?.split_once(',')?;
    first.trim().parse().ok().map(Duration::from_secs)
}
