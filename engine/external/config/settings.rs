//! [`Config`], which merges the two files, the environment and the command line.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::defaults::Defaults;
use super::search::BRAVE_KEYS;
use super::{
    Env, ForgeHost, LintLevels, ModelSettings, NamedCheck, Origin, SandboxSettings, SearchService, file, values,
};
use crate::language::syntax::{self, Diagnostics, Node, Reader, Source};
use crate::review::Secrets;

const NODES: &[&str] = &[
    "tier",
    "model",
    "provider",
    "forge",
    "search",
    "sandbox",
    "checks",
    "jobs",
    "cache-mib",
    "max-tokens",
    "lint",
    "workflow",
];

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub env: Env,
    /// The folder that paths in a workflow's `file=` flags are relative to. Empty for the current folder.
    pub files_from: PathBuf,
    pub jobs: Option<usize>,
    /// The maximum size of the store, in MiB.
    pub cache_mib: Option<u64>,
    /// How many tokens a run may use before it asks the user.
    pub max_tokens: Option<u64>,
    pub models: ModelSettings,
    pub forges: Vec<ForgeHost>,
    pub search: Option<SearchService>,
    pub sandbox: SandboxSettings,
    /// If set, these checks replace the discovered ones.
    pub checks: Option<Vec<NamedCheck>>,
    pub defaults: Defaults,
    /// Each setting, such as `tier large`, with the file and line or variable that sets it. The last pair wins.
    pub locations: Vec<(String, String)>,
}

/// The settings that the command line can override.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub model: Option<String>,
    pub jobs: Option<usize>,
}

impl Config {
    /// Loads the configuration, reading the repository's file from the working tree that contains `dir`.
    pub fn load(env: Env, dir: &Path, overrides: &Overrides) -> Result<Self, Diagnostics> {
        Self::with_repository_file(env, file::repository_file(dir)?, overrides)
    }

    /// Loads the configuration with a given repository file, such as the one in a pull request's base revision.
    pub fn with_repository_file(
        env: Env,
        repository: Option<Arc<Source>>,
        overrides: &Overrides,
    ) -> Result<Self, Diagnostics> {
        let files = [(file::user_file(&env)?, Origin::User), (repository, Origin::Repository)];
        let mut config = Self { env, ..Self::default() };
        let mut diagnostics = Diagnostics::default();
        for (source, origin) in files {
            match source.as_ref().map(syntax::parse) {
                Some(Ok(nodes)) => config.read(&nodes, origin, &mut diagnostics),
                Some(Err(errors)) => diagnostics.append(errors),
                None => {}
            }
        }
        config.locations.extend(config.models.override_tiers(&config.env, overrides.model.as_deref()));
        config.jobs = overrides.jobs.or(config.jobs);
        diagnostics.or_ok(config)
    }

    pub fn location_of(&self, setting: &str) -> Option<&str> {
        self.locations.iter().rfind(|(name, _)| name == setting).map(|(_, place)| place.as_str())
    }

    pub fn search_service(&self) -> Option<SearchService> {
        SearchService::choose(&self.env, self.search.clone())
    }

    pub fn brave_key(&self) -> Option<&str> {
        self.env.first(&BRAVE_KEYS).map(|(_, key)| key)
    }

    /// Whether an environment variable holds a credential, judging by its name or by a provider's `key-env`.
    pub fn is_credential(&self, variable: &str) -> bool {
        let name = variable.to_uppercase();
        let words: Vec<&str> = name.split('_').collect();
        let secret_words = ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "APIKEY", "CREDENTIALS"];
        let has_secret_word = words.iter().any(|word| secret_words.contains(word));
        let is_location = matches!(words.last(), Some(&("FILE" | "PATH" | "URL" | "DIR")));
        (has_secret_word && !is_location)
            || matches!(words.as_slice(), [_, .., "KEY" | "PAT"])
            || Secrets::is_name(variable)
            || self.models.providers.values().any(|provider| provider.key_env.as_deref() == Some(variable))
    }

    /// A redactor that knows the value of every credential in the environment.
    pub fn secrets(&self) -> Secrets {
        let variables = self.env.iter().filter_map(|(name, value)| name.to_str().zip(value.to_str()));
        Secrets::new(variables.filter(|(name, _)| self.is_credential(name)).map(|(_, value)| value))
    }

    fn read(&mut self, nodes: &[Node], origin: Origin, diagnostics: &mut Diagnostics) {
        let mut seen = HashSet::new();
        for node in nodes {
            let kind = node.name.text.as_str();
            let span = &node.name.span;
            if !NODES.contains(&kind) {
                diagnostics.error(span, format!("there is no setting `{kind}`")).suggest(kind, NODES);
                continue;
            }
            let name = node
                .arguments
                .first()
                .and_then(|entry| entry.value.as_string())
                .filter(|_| !matches!(kind, "sandbox" | "checks"));
            // Forges are not listed: a URL may hold a password, and one forge never overrides another.
            if kind != "forge" {
                self.locations.push((name.map_or(kind.into(), |name| format!("{kind} {name}")), span.to_string()));
            }
            if !seen.insert((kind, name)) {
                diagnostics.error(span, format!("this `{kind}` is set twice")).hint("remove one, or merge them");
            }
            let reader = &mut Reader::new(node, diagnostics);
            match kind {
                "tier" => self.models.read_tier(reader, origin),
                "model" => self.models.read_model(reader, origin),
                "provider" => self.models.read_provider(reader, origin),
                "forge" => self.forges.extend(ForgeHost::read(reader, origin)),
                "search" => self.search = SearchService::read(reader, origin),
                "sandbox" => self.sandbox = SandboxSettings::read(reader, origin, &self.env),
                "checks" => self.checks = Some(NamedCheck::read(reader)),
                "jobs" => self.jobs = reader.argument("a number").and_then(|entry| values::positive(reader, entry)),
                "cache-mib" => {
                    origin.allows("set the size of the store", span, reader.diagnostics);
                    self.cache_mib = reader.argument("a number").and_then(|entry| values::positive(reader, entry));
                }
                "max-tokens" => {
                    origin.allows("set the limit on tokens", span, reader.diagnostics);
                    self.max_tokens = reader.argument("a number").and_then(|entry| values::positive(reader, entry));
                }
                // Only checked here. The linter reads the levels itself.
                "lint" => LintLevels::default().read(reader),
                _ => self.defaults.read(reader, origin),
            }
        }
    }
}
