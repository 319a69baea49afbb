//! The built-in HTTP providers, and the names of all providers.

use super::ModelError;
use super::error::misconfigured;
use crate::external::config::{Api, ModelSettings, PROGRAMS};
use crate::util::suggest;

pub struct Service {
    pub name: &'static str,
    pub api: Api,
    /// Empty if every customer has a different URL.
    pub public_url: &'static str,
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

pub fn service(settings: &ModelSettings, provider: &str) -> Option<&'static Service> {
    let custom = settings.providers.contains_key(provider).then_some(&CUSTOM);
    SERVICES.iter().find(|service| service.name == provider).or(custom)
}

pub fn api(settings: &ModelSettings, provider: &str) -> Option<Api> {
    settings.providers.get(provider).and_then(|set| set.kind).or(Some(service(settings, provider)?.api))
}

fn providers(settings: &ModelSettings) -> impl Iterator<Item = &str> {
    let others = ["bedrock", "vertex"].into_iter().chain(PROGRAMS).chain(["local", "host"]);
    let built_in: Vec<_> = SERVICES.iter().map(|service| service.name).chain(others).collect();
    settings.providers.keys().map(String::as_str).chain(built_in)
}

pub fn check_provider(settings: &ModelSettings, name: &str) -> Result<(), ModelError> {
    if providers(settings).any(|known| known == name) { Ok(()) } else { Err(unknown(settings, name)) }
}

pub fn unknown(settings: &ModelSettings, name: &str) -> ModelError {
    let hint = suggest::hint(name, providers(settings)).unwrap_or_default();
    misconfigured(format!("there is no provider `{name}`"))
        .hint(format!("{hint} (declare others with `provider NAME url=\"…\"` in your configuration)"))
}
