//! The settings `tier`, `model` and `provider`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Env, Origin, http_url, values};
use crate::language::model_name::{HOST, TIERS, split_model};
use crate::language::syntax::{Name, Reader};

/// The providers that run a coding assistant's program.
pub const PROGRAMS: [&str; 3] = ["claude-code", "codex", "gemini-cli"];

const APIS: &[(&str, Api)] = &[
    ("chat", Api::Chat),
    ("responses", Api::Responses),
    ("azure", Api::Azure),
    ("anthropic", Api::Anthropic),
    ("gemini", Api::Gemini),
    ("ollama", Api::Ollama),
];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ModelSettings {
    /// For each of [`TIERS`], a model followed by its fallbacks. Empty if the tier is not set.
    pub tiers: [Vec<String>; 3],
    /// Keyed by `provider/name`.
    pub models: BTreeMap<String, ModelSetting>,
    pub providers: BTreeMap<String, ProviderSetting>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ModelSetting {
    /// The size of the context window, in tokens.
    pub window: Option<u64>,
    /// The maximum length of an answer, in tokens.
    pub answer: Option<u64>,
    pub rates: Option<Rates>,
    pub tools_with_schema: Option<bool>,
}

/// Prices in dollars per million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rates {
    pub input: f64,
    pub output: f64,
    pub cached: f64,
    pub cache_write: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProviderSetting {
    pub kind: Option<Api>,
    pub url: Option<String>,
    /// The environment variable that holds the API key.
    pub key_env: Option<String>,
}

/// The protocol that a provider speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Api {
    Chat,
    Responses,
    Azure,
    Anthropic,
    Gemini,
    Ollama,
    Bedrock,
    Vertex,
}

impl ModelSettings {
    /// Whether the user gave this provider a URL. It then replaces any cloud or program of the same name.
    pub fn has_own_address(&self, provider: &str) -> bool {
        self.providers.get(provider).is_some_and(|set| set.url.is_some())
    }

    /// Whether `provider` is the coding assistant that started moot, and not a provider declared under the same name.
    /// moot cannot call the host. The host fetches its work with `moot task`, and its turns are counted afterwards.
    pub fn is_host(&self, provider: &str) -> bool {
        provider == HOST && !self.has_own_address(provider)
    }

    /// Whether the host serves any tier.
    pub fn has_host(&self) -> bool {
        self.tiers.iter().filter_map(|models| split_model(models.first()?)).any(|(provider, _)| self.is_host(provider))
    }

    /// Whether the user has enabled one of the [`PROGRAMS`]. The tiers count, because a repository's tiers cannot name
    /// a program that the user has not declared.
    pub fn is_named_by_user(&self, provider: &str) -> bool {
        let mut in_tiers = self.tiers.iter().flatten().filter_map(|name| split_model(name));
        self.providers.contains_key(provider) || in_tiers.any(|(named, _)| named == provider)
    }

    /// Overrides the tiers from `--model` or the environment. Returns each such tier and the source of its value.
    pub(super) fn override_tiers(&mut self, env: &Env, option: Option<&str>) -> Vec<(String, String)> {
        let mut overridden = Vec::new();
        for (tier, models) in TIERS.iter().zip(&mut self.tiers) {
            let variable = format!("MOOT_MODEL_{}", tier.to_uppercase());
            let given = option.map(|list| ("--model", list)).or(env.first(&[&variable, "MOOT_MODEL"]));
            if let Some((location, list)) = given {
                *models = list.split(',').map(|model| model.trim().to_owned()).collect();
                overridden.push((format!("tier {tier}"), location.to_owned()));
            }
        }
        overridden
    }

    pub(super) fn read_tier(&mut self, reader: &mut Reader, origin: Origin) {
        let tier = reader.name("a tier");
        let entries = reader.argument("a model").into_iter().chain(reader.remaining_arguments());
        let mut names = Vec::new();
        for entry in entries {
            let name = reader.text_of(entry).filter(|name| is_qualified(name, reader));
            let allowed = |name: &Name| match split_model(&name.text) {
                _ if is_path(&name.text) => origin.allows("name a path", &name.span, reader.diagnostics),
                Some((provider, _)) if PROGRAMS.contains(&provider) && !self.providers.contains_key(provider) => {
                    origin.allows("name a program", &name.span, reader.diagnostics)
                }
                _ => true,
            };
            names.extend(name.filter(allowed).map(|name| name.text));
        }
        let Some(Name { text, span }) = tier else { return };
        match TIERS.iter().zip(&mut self.tiers).find(|(tier, _)| **tier == text) {
            Some((_, models)) => *models = names,
            None => reader.diagnostics.error(&span, format!("there is no tier `{text}`")).suggest(&text, TIERS),
        }
    }

    pub(super) fn read_model(&mut self, reader: &mut Reader, origin: Origin) {
        let name = reader.name("a model").filter(|name| is_qualified(name, reader));
        let [window, answer] =
            ["window", "answer"].map(|key| reader.property(key).and_then(|entry| values::positive(reader, entry)));
        let rates = read_rates(reader, origin);
        let tools_with_schema = reader.boolean("tools-with-schema");
        let Some(name) = name else { return };
        let earlier = self.models.entry(name.text).or_default();
        *earlier = ModelSetting {
            window: window.or(earlier.window),
            answer: answer.or(earlier.answer),
            rates: rates.or(earlier.rates),
            tools_with_schema: tools_with_schema.or(earlier.tools_with_schema),
        };
    }

    pub(super) fn read_provider(&mut self, reader: &mut Reader, origin: Origin) {
        origin.allows("declare a provider, which names a host and a key", &reader.node.name.span, reader.diagnostics);
        let name = reader.name("a name");
        let kind = reader.choice("kind", APIS);
        let url = reader.text("url");
        let key_env = values::variable(reader, "key-env", "key");
        if let Some(name) = name.as_ref().filter(|name| name.text.contains('/') || name.text == "local") {
            reader.diagnostics.error(&name.span, "a provider cannot have this name").hint("rename it");
        }
        if let Some(url) = url.as_ref().filter(|url| http_url(&url.text).is_none()) {
            reader.diagnostics.error(&url.span, "this is not an HTTP URL").hint("write it like `http://HOST:PORT/v1`");
        }
        if let Some(name) = name {
            let url = url.map(|url| url.text);
            let key_env = key_env.map(|variable| variable.text);
            self.providers.insert(name.text, ProviderSetting { kind, url, key_env });
        }
    }
}

/// Whether a model's name includes its provider. Reports an error if it does not.
fn is_qualified(name: &Name, reader: &mut Reader) -> bool {
    let qualified = split_model(&name.text).is_some();
    if !qualified {
        let message = format!("the model `{}` names no provider", name.text);
        reader.diagnostics.error(&name.span, message).hint("write `\"provider/name\"`, or `local`");
    }
    qualified
}

/// Whether `name` is a local model on disk, rather than `OWNER/REPO` or `OWNER/REPO:FILE` on the hub.
fn is_path(name: &str) -> bool {
    let Some(model) = name.strip_prefix("local/") else { return false };
    let (repository, file) = model.split_once(':').unzip();
    let repository = repository.unwrap_or(model);
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let on_hub = repository.split_once('/').is_some_and(|(owner, name)| is_word(owner) && is_word(name));
    !on_hub || repository.ends_with(".gguf") || file.is_some_and(|file| !is_word(file))
}

fn read_rates(reader: &mut Reader, origin: Origin) -> Option<Rates> {
    let entries = ["input", "output", "cached", "cache-write"].map(|key| reader.property(key));
    let first = entries.into_iter().flatten().next()?;
    origin.allows("set prices", &first.span, reader.diagnostics).then_some(())?;
    if entries[..2].iter().any(Option::is_none) {
        let hint = "give both, in dollars for a million tokens";
        reader.diagnostics.error(&first.span, "a price needs `input=` and `output=`").hint(hint);
    }
    let [input, output, cached, cache_write] = entries.map(|entry| {
        reader.expect(entry?, "dollars for a million tokens, from 0", |value| {
            let dollars = value.as_float().or(value.as_integer().map(|whole| whole as f64));
            dollars.filter(|dollars| dollars.is_finite() && *dollars >= 0.0)
        })
    });
    Some(Rates { input: input?, output: output?, cached: cached.or(input)?, cache_write: cache_write.or(input)? })
}
