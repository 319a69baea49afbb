//! The forges that the user names, and so trusts with a token.

use url::Url;

use super::Origin;
use crate::language::syntax::Reader;
use crate::review::ForgeKind;

/// `forge "https://git.example.test" kind=gitlab token-env=WORK_TOKEN`
#[derive(Clone, Debug)]
pub struct ForgeHost {
    pub forge: ForgeKind,
    /// A base URL, or a bare host.
    pub url: String,
    /// The variable that holds its token, where that is not the usual one.
    pub token_env: Option<String>,
}

impl ForgeHost {
    pub(super) fn read(reader: &mut Reader, origin: Origin) -> Option<Self> {
        let allowed = origin.may("name a forge, which is sent a token", &reader.node.name.span, reader.diagnostics);
        let url = reader.name("a URL");
        reader.required("kind", "gitlab");
        let forge = reader.choice("kind", &ForgeKind::ALL.map(|forge| (forge.name(), forge)));
        let token_env = super::file::variable(reader, "token-env", "token");
        let url = url?;
        let parsed =
            Url::parse(&if url.text.contains("://") { url.text.clone() } else { format!("https://{}", url.text) });
        if !parsed.is_ok_and(|parsed| matches!(parsed.scheme(), "http" | "https")) {
            reader
                .diagnostics
                .error(&url.span, "this is not an HTTP URL")
                .hint("write it like `https://HOST/SUB-PATH`");
        }
        allowed.then_some(Self { forge: forge?, url: url.text, token_env: token_env.map(|name| name.text) })
    }
}
