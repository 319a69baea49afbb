//! The setting `forge URL`, with which the user names a forge that may be sent a token.

use super::{Origin, http_url, values};
use crate::language::syntax::Reader;
use crate::review::ForgeKind;

/// `forge "https://git.example.test" kind=gitlab token-env=WORK_TOKEN`
#[derive(Clone, Debug)]
pub struct ForgeHost {
    pub forge: ForgeKind,
    /// A base URL, or a bare host.
    pub url: String,
    /// The environment variable that holds the token, if it is not the default one.
    pub token_env: Option<String>,
}

impl ForgeHost {
    pub(super) fn read(reader: &mut Reader, origin: Origin) -> Option<Self> {
        let allowed = origin.allows("name a forge, which is sent a token", &reader.node.name.span, reader.diagnostics);
        let url = reader.name("a URL");
        reader.required("kind", "gitlab");
        let forge = reader.choice("kind", &ForgeKind::ALL.map(|forge| (forge.name(), forge)));
        let token_env = values::variable(reader, "token-env", "token");
        let url = url?;
        let with_scheme = if url.text.contains("://") { url.text.clone() } else { format!("https://{}", url.text) };
        if http_url(&with_scheme).is_none() {
            let hint = "write it like `https://HOST/SUB-PATH`";
            reader.diagnostics.error(&url.span, "this is not an HTTP URL").hint(hint);
        }
        allowed.then_some(Self { forge: forge?, url: url.text, token_env: token_env.map(|name| name.text) })
    }
}
