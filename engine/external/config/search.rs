//! The service that `web.search` asks.

use super::{Config, Origin};
use crate::language::syntax::Reader;

const BRAVE: &str = "https://api.search.brave.com";
const BRAVE_KEYS: [&str; 2] = ["BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY"];

#[derive(Clone, Debug)]
pub struct SearchService {
    pub kind: SearchKind,
    pub url: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchKind {
    Brave,
    Searxng,
}

impl SearchService {
    /// `search searxng url="…"` or `search brave`.
    pub(super) fn read(reader: &mut Reader, origin: Origin) -> Option<Self> {
        let name = reader.name("`brave` or `searxng`");
        let url = reader.text("url").map(|url| url.text);
        let name = name.filter(|name| origin.may("name a search service", &name.span, reader.diagnostics))?;
        match (name.text.as_str(), url) {
            ("brave", url) => return Some(Self { kind: SearchKind::Brave, url: url.unwrap_or_else(|| BRAVE.into()) }),
            ("searxng", Some(url)) => return Some(Self { kind: SearchKind::Searxng, url }),
            ("searxng", None) => _ = reader.required("url", "\"https://HOST\""),
            (other, _) => {
                let message = format!("there is no search service `{other}`");
                reader.diagnostics.error(&name.span, message).suggest(other, ["brave", "searxng"]);
            }
        }
        None
    }
}

impl Config {
    /// A key alone chooses Brave only where nothing else is named.
    pub fn search_service(&self) -> Option<SearchService> {
        let searxng =
            self.env.get("SEARXNG_URL").map(|url| SearchService { kind: SearchKind::Searxng, url: url.into() });
        let brave = || self.brave_key().map(|_| SearchService { kind: SearchKind::Brave, url: BRAVE.into() });
        searxng.or_else(|| self.search.clone()).or_else(brave)
    }

    pub fn brave_key(&self) -> Option<&str> {
        self.env.first(&BRAVE_KEYS).map(|(_, key)| key)
    }
}
