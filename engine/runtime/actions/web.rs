//! `web.search`.

use std::time::Duration;

use reqwest::Method;
use reqwest::header::HeaderMap;
use serde_json::Value as Json;
use url::Url;

use super::action::{Action, Services, Step, failed};
use crate::external::config::{SearchKind, SearchService};
use crate::external::net::{self, Http, NetError};
use crate::language::compiler::{Effect, Facts, Needs, Untrusted};
use crate::language::expr::record;
use crate::review::Gap;
use crate::runtime::exec::Failure;

const USUAL_HITS: usize = 5;
/// Brave gives no more at once.
const MOST_HITS: usize = 20;
const MOST_BYTES: usize = 8 << 20;
const MOST_ATTEMPTS: u32 = 3;
/// A plan of Brave's may allow one search a second, so searches that start together take turns.
const MOST_TURNS: u32 = 10;
const TIME_LIMIT: Duration = Duration::from_secs(60);
const SETUP: &str = "set SEARXNG_URL to a SearXNG server, or BRAVE_API_KEY for Brave's API";

pub struct Search;

record! {
    pub struct Input {
        /// It leaves the machine, with secrets hidden.
        query: String,
        /// How many results: 5 by default, and at most 20.
        limit: Option<usize>,
    }

    pub struct Hit {
        /// The page's title.
        title: String,
        /// Its address.
        url: String,
        /// What the service quotes of it.
        snippet: String,
    }
}

impl Action for Search {
    const NAME: &str = "web.search";
    const EFFECT: Effect = Effect::Publish;
    const FACTS: Facts =
        Facts { needs: Needs::Web, untrusted: Untrusted::Fields(&["title", "snippet"]), ..Facts::DEFAULT };
    const ABOUT: &str = "Searches the web through Brave's API or a SearXNG server.";
    type Input = Input;
    type Output = Vec<Hit>;

    /// A missing service fails the step, where `on-fail` can catch it, and not the `confirm`.
    fn preview(input: Input, _gaps: &[Gap], services: &Services) -> Result<String, Failure> {
        let to = services.config.search_service().and_then(|service| endpoint(&service).ok());
        let to = to.map_or("no one, as no search service is set up".into(), |url| url.origin().ascii_serialization());
        Ok(format!("To {to}\n\n--- Web search ---\n{}\n", query(&input, services)))
    }

    async fn run(input: Input, step: &mut Step<'_>) -> Result<Vec<Hit>, Failure> {
        let config = &step.services.config;
        let service = config.search_service().ok_or_else(|| failed("no search service is set up").hint(SETUP))?;
        let mut url = endpoint(&service)?;
        let limit = input.limit.unwrap_or(USUAL_HITS).clamp(1, MOST_HITS);
        url.query_pairs_mut().append_pair("q", &query(&input, step.services));
        let (key, results, snippet) = match service.kind {
            SearchKind::Searxng => {
                url.query_pairs_mut().append_pair("format", "json");
                (None, "/results", "content")
            }
            SearchKind::Brave => {
                url.query_pairs_mut().extend_pairs([("count", &*limit.to_string()), ("text_decorations", "false")]);
                let key = config.brave_key().ok_or_else(|| failed("Brave's API takes a key").hint(SETUP))?;
                (Some(key), "/web/results", "description")
            }
        };
        let answer = fetch(&Http::new(&config.env), &url, key).await?;
        let hit = |result: &Json| {
            let text = |key: &str| result[key].as_str().map(String::from);
            let title = text("title").unwrap_or_default();
            let snippet = text(snippet).unwrap_or_default();
            Some(Hit { title, url: text("url")?, snippet })
        };
        let results = answer.pointer(results).and_then(Json::as_array).into_iter().flatten();
        Ok(results.filter_map(hit).take(limit).collect())
    }
}

/// Brave refuses more than 50 words or 400 characters.
fn query(input: &Input, services: &Services) -> String {
    let query = services.forges.secrets.redact_with_pieces(&input.query);
    query.split_whitespace().take(50).collect::<Vec<_>>().join(" ").chars().take(400).collect()
}

fn endpoint(SearchService { kind, url }: &SearchService) -> Result<Url, Failure> {
    let path = if *kind == SearchKind::Brave { "res/v1/web/search" } else { "search" };
    let url = Url::parse(&format!("{}/{path}", url.trim_end_matches('/').trim_end_matches("/search"))).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| failed("the search service's address is not a URL").hint("write `https://HOST`"))
}

async fn fetch(http: &Http, url: &Url, key: Option<&str>) -> Result<Json, Failure> {
    let unreachable = |error: NetError| Failure { hint: error.hint, ..failed(error.message) };
    let server = url.origin().ascii_serialization();
    let mut attempt = 1;
    loop {
        let request = http.request(Method::GET, url.clone()).map_err(unreachable)?;
        let request = key.into_iter().fold(request, |request, key| request.header("X-Subscription-Token", key));
        let request = request.header("Accept", "application/json").timeout(TIME_LIMIT);
        let response = http.send(request).await.map_err(unreachable)?;
        let status = response.status();
        let headers = response.headers();
        let turn = next_turn(headers).filter(|_| status.as_u16() == 429);
        let wait = net::retry_after(headers).unwrap_or_else(|| net::backoff(attempt).max(turn.unwrap_or_default()));
        let most = if turn.is_some() { MOST_TURNS } else { MOST_ATTEMPTS };
        match status.as_u16() {
            200 => {
                let body = net::read_body(response, MOST_BYTES).await.map_err(unreachable)?;
                return serde_json::from_slice(&body).map_err(|_| failed(format!("{server} did not answer in JSON")));
            }
            429 | 500.. if attempt < most && wait <= TIME_LIMIT => tokio::time::sleep(wait).await,
            _ => {
                let hint = key.map_or("add `json` to `search.formats` in its settings.yml", |_| "check BRAVE_API_KEY");
                let failure = failed(format!("{server} refused the search: {status}"));
                return Err(if matches!(status.as_u16(), 401 | 403 | 422) { failure.hint(hint) } else { failure });
            }
        }
        attempt += 1;
    }
}

/// Brave lists the seconds until each of its limits starts anew, the shortest first: `1, 1419704`.
fn next_turn(headers: &HeaderMap) -> Option<Duration> {
    let (first, _) = headers.get("x-ratelimit-reset")?.to_str().ok()?.split_once(',')?;
    first.trim().parse().ok().map(Duration::from_secs)
}
