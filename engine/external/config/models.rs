//! Which models a run uses, and what the user knows about them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Env, Origin, file};
use crate::language::model_name::{TIERS, split_model};
use crate::language::syntax::{Name, Reader};

/// The providers that run another program.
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
    /// For each of [`TIERS`], a model and then its fallbacks. Empty where it is not set.
    pub tiers: [Vec<String>; 3],
    /// By `provider/name`.
    pub models: BTreeMap<String, ModelSetting>,
    pub providers: BTreeMap<String, ProviderSetting>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ModelSetting {
    /// Tokens of context.
    pub window: Option<u64>,
    /// The most tokens of one answer.
    pub answer: Option<u64>,
    pub rates: Option<Rates>,
    pub tools_with_schema: Option<bool>,
}

/// Dollars for a million tokens.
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
    /// The variable that holds the key.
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
    /// Such a provider is the user's own, even if a cloud or a program has its name.
    pub fn has_own_address(&self, provider: &str) -> bool {
        self.providers.get(provider).is_some_and(|set| set.url.is_some())
    }

    /// For one of [`PROGRAMS`], which a repository's tiers cannot bring in.
    pub fn is_named_by_user(&self, provider: &str) -> bool {
        let mut in_tiers = self.tiers.iter().flatten().filter_map(|name| split_model(name));
        self.providers.contains_key(provider) || in_tiers.any(|(named, _)| named == provider)
    }

    /// Lays the environment, and then `--model`, over the files' tiers. Gives each that it sets, and by what.
    pub(super) fn override_tiers(&mut self, env: &Env, option: Option<&str>) -> Vec<(String, String)> {
        let lay = |(tier, models): (&&str, &mut Vec<String>)| {
            let own = format!("MOOT_MODEL_{}", tier.to_uppercase());
            let (place, list) = option.map(|list| ("--model", list)).or(env.first(&[&own, "MOOT_MODEL"]))?;
            *models = list.split(',').map(|model| model.trim().to_owned()).collect();
            Some((format!("tier {tier}"), place.to_owned()))
        };
        TIERS.iter().zip(&mut self.tiers).filter_map(lay).collect()
    }

    pub(super) fn read_tier(&mut self, reader: &mut Reader, origin: Origin) {
        let tier = reader.name("a tier");
        let entries = reader.argument("a model").into_iter().chain(reader.remaining_arguments());
        let mut names = Vec::new();
        for entry in entries {
            let name = reader.text_of(entry).filter(|name| is_qualified(name, reader));
            let allowed = |name: &Name| match split_model(&name.text) {
                _ if is_path(&name.text) => origin.may("name a path", &name.span, reader.diagnostics),
                Some((provider, _)) if PROGRAMS.contains(&provider) && !self.providers.contains_key(provider) => {
                    origin.may("name a program", &name.span, reader.diagnostics)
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
            ["window", "answer"].map(|key| reader.property(key).and_then(|entry| file::positive(reader, entry)));
        let rates = read_rates(reader, origin);
        let tools_with_schema = reader.boolean("tools-with-schema");
        let Some(name) = name else { return };
        let below = self.models.entry(name.text).or_default();
        *below = ModelSetting {
            window: window.or(below.window),
            answer: answer.or(below.answer),
            rates: rates.or(below.rates),
            tools_with_schema: tools_with_schema.or(below.tools_with_schema),
        };
    }

    pub(super) fn read_provider(&mut self, reader: &mut Reader, origin: Origin) {
        origin.may("declare a provider, which names a host and a key", &reader.node.name.span, reader.diagnostics);
        let name = reader.name("a name");
        let kind = reader.choice("kind", APIS);
        let url = reader.text("url");
        let key_env = super::file::variable(reader, "key-env", "key");
        let is_http = |url: &str| url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        let mut check = |given: &Option<Name>, valid: &dyn Fn(&str) -> bool, message: &str, hint: &str| {
            if let Some(given) = given.as_ref().filter(|given| !valid(&given.text)) {
                reader.diagnostics.error(&given.span, message).hint(hint);
            }
        };
        check(&name, &|name| !name.contains('/') && name != "local", "a provider cannot have this name", "rename it");
        check(&url, &is_http, "this is not an HTTP URL", "write it like `http://HOST:PORT/v1`");
        if let Some(name) = name {
            let url = url.map(|url| url.text);
            let key_env = key_env.map(|variable| variable.text);
            self.providers.insert(name.text, ProviderSetting { kind, url, key_env });
        }
    }
}

fn is_qualified(name: &Name, reader: &mut Reader) -> bool {
    let qualified = split_model(&name.text).is_some();
    if !qualified {
        let message = format!("the model `{}` names no provider", name.text);
        reader.diagnostics.error(&name.span, message).hint("write `\"provider/name\"`, or `local`");
    }
    qualified
}

/// A local model that is not `OWNER/REPO` or `OWNER/REPO:FILE` on the hub.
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
    origin.may("set prices", &first.span, reader.diagnostics).then_some(())?;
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
