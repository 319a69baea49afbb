//! The built-in HTTP providers, and how a provider's URL and key are found.

use url::Url;

use super::ModelError;
use super::cloud::{self, CLOUDS, Cloud, Login};
use super::error::{misconfigured, missing_setting};
use crate::external::config::{Api, Config, ModelSettings, PROGRAMS, http_url};
use crate::util::suggest;

const OLLAMA_PORT: u16 = 11434;

pub struct Service {
    pub name: &'static str,
    api: Api,
    /// Empty if every customer has a different URL.
    public_url: &'static str,
    pub url_variables: &'static [&'static str],
    pub key_variables: &'static [&'static str],
    /// The default tiers when no model is configured and this provider's key is set.
    pub tiers: Option<[&'static str; 3]>,
}

const OPENAI: Service = Service {
    name: "openai",
    api: Api::Responses,
    public_url: "https://api.openai.com/v1",
    url_variables: &["OPENAI_BASE_URL", "OPENAI_API_BASE"],
    key_variables: &["OPENAI_API_KEY"],
    tiers: Some(["gpt-6.2-astra", "gpt-6.2-sol", "gpt-6-luna"]),
};

pub const SERVICES: &[Service] = &[
    Service {
        name: "anthropic",
        api: Api::Anthropic,
        public_url: "https://api.anthropic.com",
        url_variables: &["ANTHROPIC_BASE_URL"],
        key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        tiers: Some(["claude-opus-5-5", "claude-sonnet-5-5", "claude-haiku-5-5"]),
    },
    OPENAI,
    Service { name: "openai-responses", tiers: None, ..OPENAI },
    Service {
        name: "gemini",
        api: Api::Gemini,
        public_url: "https://generativelanguage.googleapis.com",
        url_variables: &["GEMINI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"],
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        tiers: Some(["gemini-3.1-pro-preview", "gemini-3.5-flash", "gemini-3.5-flash-lite"]),
    },
    Service {
        name: "openrouter",
        api: Api::Chat,
        public_url: "https://openrouter.ai/api/v1",
        url_variables: &["OPENROUTER_BASE_URL"],
        key_variables: &["OPENROUTER_API_KEY"],
        tiers: Some(["openai/gpt-6.2-astra", "openai/gpt-6.2-sol", "openai/gpt-6-luna"]),
    },
    Service {
        name: "azure",
        api: Api::Azure,
        public_url: "",
        url_variables: &["AZURE_OPENAI_ENDPOINT"],
        key_variables: &["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"],
        tiers: None,
    },
    Service {
        name: "ollama",
        api: Api::Ollama,
        public_url: "http://127.0.0.1:11434",
        url_variables: &["OLLAMA_HOST"],
        key_variables: &["OLLAMA_API_KEY"],
        tiers: None,
    },
];

/// The defaults for a provider that is declared in the configuration.
const CUSTOM: Service =
    Service { name: "", api: Api::Chat, public_url: "", url_variables: &[], key_variables: &[], tiers: None };

/// A provider's URL and credentials, resolved from the environment and the configuration.
pub struct Endpoint {
    pub name: String,
    pub api: Api,
    pub url: Url,
    /// Whether the user set the URL.
    pub is_url_given: bool,
    /// The variables or settings that give the URL and the key, for messages.
    pub url_setting: String,
    pub key_setting: String,
    pub key: Option<Key>,
    /// Clouds have a login instead of a key.
    pub login: Option<Login>,
}

pub struct Key {
    pub secret: String,
    /// Whether to send it as a bearer token, even if the API has its own header for keys.
    pub is_token: bool,
}

fn service(settings: &ModelSettings, provider: &str) -> Option<&'static Service> {
    let custom = settings.providers.contains_key(provider).then_some(&CUSTOM);
    SERVICES.iter().find(|service| service.name == provider).or(custom)
}

pub fn api(settings: &ModelSettings, provider: &str) -> Option<Api> {
    settings.providers.get(provider).and_then(|set| set.kind).or(Some(service(settings, provider)?.api))
}

impl Endpoint {
    pub fn of(config: &Config, name: &str) -> Result<Self, ModelError> {
        if let Some(cloud) = cloud::find(&config.env, name).filter(|_| !config.models.has_own_address(name)) {
            let Cloud { api, url, url_setting, login } = cloud?;
            return Ok(Self {
                name: name.into(),
                api,
                url,
                is_url_given: true,
                url_setting,
                key_setting: login.source_name().into(),
                key: None,
                login: Some(login),
            });
        }
        let service = service(&config.models, name).ok_or_else(|| unknown(&config.models, name))?;
        let set = config.models.providers.get(name).cloned().unwrap_or_default();
        let in_file = |property| format!("`{property}=` of `provider {name}` in your configuration");

        let (url_setting, given_url) = match (config.env.first(service.url_variables), &set.url) {
            (Some((variable, url)), _) => (variable.into(), Some(url)),
            (None, Some(url)) => (in_file("url"), Some(url.as_str())),
            (None, None) => (service.url_variables.first().map_or(in_file("url"), ToString::to_string), None),
        };
        let api = set.kind.unwrap_or(if name == "openai" && given_url.is_some() { Api::Chat } else { service.api });
        let url = match given_url.unwrap_or(service.public_url) {
            "" => return Err(missing_setting(name, "an address", &url_setting)),
            url => parse_url(url, api).ok_or_else(|| {
                // The message leaves out the value, which may hold a password.
                misconfigured(format!("{url_setting} is not an HTTP URL")).hint("write it like `http://HOST:PORT/v1`")
            })?,
        };

        let own_variable = set.key_env.as_deref().map(|variable| [variable]);
        let variables = own_variable.as_ref().map_or(service.key_variables, |own| own);
        let found = config.env.first(variables);
        let key_setting = found.map(|(variable, _)| variable).or(variables.first().copied());
        let key_setting = key_setting.map_or(in_file("key-env"), String::from);
        let needs_key = set.key_env.is_some() || (given_url.is_none() && api != Api::Ollama);
        let key = match found {
            None if needs_key => return Err(missing_setting(name, "a key", &key_setting)),
            Some((_, secret)) if !secret.bytes().all(|byte| byte.is_ascii_graphic()) => {
                let message = format!("{key_setting} holds a space, a line break or another character that no key has");
                return Err(misconfigured(message).hint("copy the key again"));
            }
            _ => found.map(|(variable, secret)| Key {
                secret: secret.into(),
                is_token: set.key_env.is_none() && variable.ends_with("_TOKEN"),
            }),
        };
        Ok(Self {
            name: name.into(),
            api,
            url,
            is_url_given: given_url.is_some(),
            url_setting,
            key_setting,
            key,
            login: None,
        })
    }

    /// The URL, safe to show and to store.
    pub fn address(&self) -> String {
        without_credentials(self.url.as_str())
    }
}

/// Removes the user, password and query from a URL, since each may hold a key.
pub(super) fn without_credentials(address: &str) -> String {
    let Some(mut url) = url::Url::parse(address).ok().filter(url::Url::has_host) else { return address.into() };
    let _ = (url.set_username(""), url.set_password(None));
    url.set_query(None);
    url.into()
}

/// Parses a provider's URL. Ollama's may be just a host or just a port.
fn parse_url(text: &str, api: Api) -> Option<Url> {
    if api != Api::Ollama || text.contains("://") {
        return http_url(text);
    }
    let host = if text.starts_with(':') { "127.0.0.1" } else { "" };
    // Parse with a scheme that has no default port, so that an explicit port 80 is kept.
    let port = Url::parse(&format!("any://{host}{text}")).ok()?.port().unwrap_or(OLLAMA_PORT);
    let mut url = Url::parse(&format!("http://{host}{text}")).ok()?;
    url.set_port(Some(port)).ok()?;
    Some(url)
}

fn providers(settings: &ModelSettings) -> impl Iterator<Item = &str> {
    let built_in = SERVICES.iter().map(|service| service.name).chain(CLOUDS).chain(PROGRAMS).chain(["local", "host"]);
    settings.providers.keys().map(String::as_str).chain(built_in.collect::<Vec<_>>())
}

pub fn check_provider(settings: &ModelSettings, name: &str) -> Result<(), ModelError> {
    if providers(settings).any(|known| known == name) { Ok(()) } else { Err(unknown(settings, name)) }
}

fn unknown(settings: &ModelSettings, name: &str) -> ModelError {
    let hint = suggest::hint(name, providers(settings)).unwrap_or_default();
    misconfigured(format!("there is no provider `{name}`"))
        .hint(format!("{hint} (declare others with `provider NAME url=\"…\"` in your configuration)"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ollama_takes_the_addresses_that_its_own_client_takes() {
        for (given, meant) in [
            ("box", "http://box:11434/"),
            (":8080", "http://127.0.0.1:8080/"),
            ("box:80/llm", "http://box/llm"),
            ("[::1]", "http://[::1]:11434/"),
            ("https://box", "https://box/"),
        ] {
            assert_eq!(parse_url(given, Api::Ollama).unwrap().as_str(), meant);
        }
        assert_eq!(parse_url("box:8080/v1", Api::Chat), None);
    }
}
