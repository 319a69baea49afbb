//! The setting `search`, which names the service that `web.search` uses.

use super::{Env, Origin, values};
use crate::language::syntax::Reader;

const KINDS: [(&str, SearchKind); 2] = [("brave", SearchKind::Brave), ("searxng", SearchKind::Searxng)];
const BRAVE: &str = "https://api.search.brave.com";
pub(super) const BRAVE_KEYS: [&str; 2] = ["BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY"];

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
        let name = name.filter(|name| origin.allows("name a search service", &name.span, reader.diagnostics))?;
        let kind = values::one_of(reader, &name, "search service", &KINDS)?;
        let url = url.or_else(|| (kind == SearchKind::Brave).then(|| BRAVE.into()));
        if url.is_none() {
            reader.required("url", "\"https://HOST\"");
        }
        Some(Self { kind, url: url? })
    }

    /// `SEARXNG_URL` wins over the `configured` service. If neither is set, a Brave key selects Brave.
    pub(super) fn choose(env: &Env, configured: Option<Self>) -> Option<Self> {
        let searxng = env.get("SEARXNG_URL").map(|url| Self { kind: SearchKind::Searxng, url: url.into() });
        let brave = || env.first(&BRAVE_KEYS).map(|_| Self { kind: SearchKind::Brave, url: BRAVE.into() });
        searxng.or(configured).or_else(brave)
    }
}
