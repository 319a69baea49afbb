//! The layers, laid over each other.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::defaults::Defaults;
use super::{Env, ForgeHost, LintLevels, ModelSettings, NamedCheck, Origin, SandboxSettings, SearchService, file};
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
    /// Where the paths given to a workflow's `file=` flags start. Empty for the current folder.
    pub files_from: PathBuf,
    pub jobs: Option<usize>,
    /// The most that the store keeps, in MiB.
    pub cache_mib: Option<u64>,
    /// How many tokens a run may use before it asks.
    pub max_tokens: Option<u64>,
    pub models: ModelSettings,
    pub forges: Vec<ForgeHost>,
    pub search: Option<SearchService>,
    pub sandbox: SandboxSettings,
    /// In place of those that would be discovered.
    pub checks: Option<Vec<NamedCheck>>,
    pub defaults: Defaults,
    /// Each setting, as `tier large`, and the file and line or the variable that makes it. The later wins.
    pub places: Vec<(String, String)>,
}

/// What the command line says.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub model: Option<String>,
    pub jobs: Option<usize>,
}

impl Config {
    /// With the file in the working tree of the repository that holds `dir`.
    pub fn load(env: Env, dir: &Path, overrides: &Overrides) -> Result<Self, Diagnostics> {
        Self::with_repository_file(env, file::of_repository(dir)?, overrides)
    }

    /// With the repository's file as the caller has it: for a pull request, from the base revision.
    pub fn with_repository_file(
        env: Env,
        repository: Option<Arc<Source>>,
        overrides: &Overrides,
    ) -> Result<Self, Diagnostics> {
        let files = [(file::of_user(&env)?, Origin::User), (repository, Origin::Repository)];
        let mut config = Self { env, ..Self::default() };
        let mut diagnostics = Diagnostics::default();
        for (source, origin) in files {
            match source.as_ref().map(syntax::parse) {
                Some(Ok(nodes)) => config.read(&nodes, origin, &mut diagnostics),
                Some(Err(mistakes)) => diagnostics.append(mistakes),
                None => {}
            }
        }
        config.places.extend(config.models.override_tiers(&config.env, overrides.model.as_deref()));
        config.jobs = overrides.jobs.or(config.jobs);
        diagnostics.or_ok(config)
    }

    pub fn place_of(&self, setting: &str) -> Option<&str> {
        self.places.iter().rfind(|(name, _)| name == setting).map(|(_, place)| place.as_str())
    }

    /// Whether an environment variable holds a key, a token or a password: by its name, or because a provider says so.
    pub fn is_credential(&self, variable: &str) -> bool {
        let name = variable.to_uppercase();
        let words: Vec<&str> = name.split('_').collect();
        words.iter().any(|word| ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "APIKEY", "CREDENTIALS"].contains(word))
            && !matches!(words.last(), Some(&("FILE" | "PATH" | "URL" | "DIR")))
            || matches!(words.as_slice(), [_, .., "KEY" | "PAT"])
            || Secrets::is_name(variable)
            || self.models.providers.values().any(|provider| provider.key_env.as_deref() == Some(variable))
    }

    /// What knows the values of those variables.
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
            // A forge goes by its URL, which may hold a password, and each adds to the others.
            if kind != "forge" {
                self.places.push((name.map_or(kind.into(), |name| format!("{kind} {name}")), span.to_string()));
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
                "sandbox" => self.sandbox = SandboxSettings::read(reader, node, origin, &self.env),
                "checks" => self.checks = Some(NamedCheck::read(reader)),
                "jobs" => self.jobs = reader.argument("a number").and_then(|entry| file::positive(reader, entry)),
                "cache-mib" => {
                    origin.may("set the size of the store", span, reader.diagnostics);
                    self.cache_mib = reader.argument("a number").and_then(|entry| file::positive(reader, entry));
                }
                "max-tokens" => {
                    origin.may("set the limit on tokens", span, reader.diagnostics);
                    self.max_tokens = reader.argument("a number").and_then(|entry| file::positive(reader, entry));
                }
                // Only lint has a use for them, and reads them itself.
                "lint" => LintLevels::default().read(reader),
                _ => self.defaults.read(reader, origin),
            }
        }
    }
}
