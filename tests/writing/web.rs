use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;
use crate::support::Server;

const SEARCH: &str = r#"workflow test {
    confirm web { action hits web.search query="a&b the-forge-token" limit=1 on-fail=continue }
    result hits=$hits why=$errors.hits
}"#;

#[test]
fn a_search_asks_searxng_only_after_a_yes_and_without_secrets() {
    let results = json!([{"title": "T", "url": "https://a.test", "content": "S"}, {"url": "https://b.test"}]);
    let server = Server::start(move |_| Response::json(200, json!({"results": results})));
    let sandbox = Sandbox::new().env("SEARXNG_URL", server.url()).env("GH_TOKEN", "the-forge-token");
    assert!(sandbox.run(SEARCH, &[]).exits(3).to_string().contains("a&b [SECRET:") && server.requests().is_empty());
    let hits = result(sandbox.run_json(SEARCH, &["--yes", "web"]))["hits"].take();
    assert_eq!(hits, json!([{"title": "T", "url": "https://a.test", "snippet": "S"}]));
    let path = &server.requests()[0].path;
    assert!(path.starts_with("/search?q=a%26b+%5BSECRET") && path.ends_with("&format=json"), "{path}");
}

#[test]
fn a_search_asks_brave_with_its_key() {
    let server = Server::start(|request| match request.header("x-subscription-token") {
        Some("right") => Response::json(200, json!({"web": {"results": [{"url": "u", "description": "S"}]}})),
        _ => Response::json(422, json!({})),
    });
    let search = |key| {
        let sandbox = Sandbox::new().configured(&format!("search brave url={:?}", server.url()));
        result(sandbox.env("BRAVE_API_KEY", key).run_json(SEARCH, &["--yes", "web"]))
    };
    assert_eq!(search("right")["hits"][0]["snippet"], "S");
    assert!(search("wrong")["why"].as_str().unwrap().contains("422"));
    assert!(server.requests()[0].path.starts_with("/res/v1/web/search?q="));
}

#[test]
fn a_search_waits_for_its_turn_at_brave_unless_that_is_far_off() {
    for (reset, requests) in [("0, 1419704", 4), ("3000, 1419704", 1)] {
        let asked = AtomicUsize::new(0);
        let server = Server::start(move |_| match asked.fetch_add(1, Ordering::Relaxed) {
            0..3 => Response::json(429, json!({})).header("X-RateLimit-Reset", reset),
            _ => Response::json(200, json!({"web": {"results": [{"url": "u"}]}})),
        });
        let sandbox = Sandbox::new().configured(&format!("search brave url={:?}", server.url()));
        let found = result(sandbox.env("BRAVE_API_KEY", "right").run_json(SEARCH, &["--yes", "web"]));
        assert_eq!((server.requests().len(), found["hits"][0]["url"] == "u"), (requests, requests > 1));
    }
}

#[test]
fn only_the_user_names_a_search_service() {
    let why = result(Sandbox::new().run_json(SEARCH, &["--yes", "web"]))["why"].take();
    assert!(why.as_str().unwrap().contains("no search service"));
    let sandbox = Sandbox::new();
    sandbox
        .write(".moot/config.kdl", "search brave")
        .run(SEARCH, &[])
        .exits(2)
        .prints_error("cannot name a search service");
}
