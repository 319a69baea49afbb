//! The manifest of a run: what it started from, saved so that it resumes in the same way whatever has changed since.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use minijinja::value::Serde;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Error, Invocation, RunOptions, Session};
use crate::external::config::{Config, Env, ModelSettings, NamedCheck, Overrides};
use crate::external::model;
use crate::external::store::{Note, StoreError};
use crate::language::compiler::{Disk, Files};
use crate::language::expr::{Value, value};
use crate::language::syntax::{Source, SourceError};
use crate::review::Secrets;
use crate::util::digest::Digest;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// The workflow's files, with the root file first.
    sources: Vec<SavedSource>,
    command: Option<String>,
    args: Json,
    typed: BTreeSet<String>,
    dir: PathBuf,
    models: ModelSettings,
    jobs: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    checks: Option<Vec<NamedCheck>>,
    #[serde(rename = "terms")]
    options: RunOptions,
    can_ask: bool,
}

#[derive(Serialize, Deserialize)]
struct SavedSource {
    name: String,
    text: String,
    /// If `text` had a secret redacted: the file's absolute path, and a hash of its original text.
    original: Option<(PathBuf, String)>,
}

impl Note for Manifest {
    const NAME: &str = "pins";
}

impl Manifest {
    pub fn of(session: &Session) -> Self {
        let Session { program, invocation, config, dir, options, can_ask } = session;
        let secrets = &config.secrets();
        let mut options = options.clone();
        options.answers.values.iter_mut().for_each(|(_, text)| *text = secrets.redact(text).into_owned());
        Self {
            sources: program.sources.iter().map(|source| SavedSource::of(source, secrets)).collect(),
            command: session.command().name.clone(),
            args: secrets.redacted_json(value::to_json(&invocation.args)),
            typed: invocation.typed.clone(),
            dir: dir.clone(),
            models: model::settings_to_save(config),
            jobs: config.jobs,
            checks: config.checks.as_ref().map(|checks| checks.iter().map(|it| it.redacted(secrets)).collect()),
            options,
            can_ask: *can_ask,
        }
    }

    /// Takes over the options that a `resume` has changed.
    pub fn amend(&mut self, session: &Session) {
        self.jobs = session.config.jobs;
        self.options = session.options.clone();
    }

    /// Prepares the manifest for another machine, whose own configuration must supply the providers and their keys.
    pub fn moved_to(mut self, dir: &Path) -> Self {
        self.models.providers.clear();
        Self { dir: dir.into(), ..self }
    }

    /// Names the first difference that could make the two runs behave differently.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let [texts, others] = [self, other].map(|manifest| manifest.sources.iter().map(|source| &source.text));
        let differences = [
            (!texts.eq(others), "workflow"),
            ((&self.command, &self.args) != (&other.command, &other.args), "command line"),
            (self.models.tiers != other.models.tiers, "model"),
            (self.options.unread.is_empty() != other.options.unread.is_empty(), "reading of the base's .moot/"),
        ];
        differences.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }

    /// Rebuilds the session. Credentials, and the hosts trusted with them, come from the current `env` and settings.
    pub fn session(&self, env: Env) -> Result<Session, Error> {
        let root = self.sources.first().ok_or_else(|| StoreError::damaged("it has no workflow"))?;
        let program = Arc::new(super::compile(root.restore(), self)?);
        let command = program.commands.iter().position(|command| command.name == self.command);
        let command = command.ok_or_else(|| StoreError::damaged("its workflow lacks its command"))?;
        let args = program.commands[command].parameters.iter().map(|parameter| {
            let saved = Value::from(Serde(&self.args[&parameter.key]));
            (&parameter.key, parameter.ty.conform(saved.clone()).unwrap_or(saved))
        });
        let invocation = Invocation { command, args: value::record(args), typed: self.typed.clone() };

        let mut config = Config::with_repository_file(env, None, &Overrides::default())?;
        model::restore_settings(self.models.clone(), &mut config.models);
        config.jobs = self.jobs;
        config.checks = self.checks.clone();
        let options = self.options.clone();
        Ok(Session { program, invocation, config, dir: self.dir.clone(), options, can_ask: self.can_ask })
    }
}

impl Files for Manifest {
    fn read(&self, name: &str) -> Result<Arc<Source>, SourceError> {
        self.sources.iter().find(|source| source.name == name).map(SavedSource::restore).ok_or(SourceError::Missing)
    }

    fn has_only_used_files(&self) -> bool {
        true
    }
}

impl SavedSource {
    fn of(source: &Source, secrets: &Secrets) -> Self {
        let text = secrets.redact(&source.text).into_owned();
        let path = std::path::absolute(&*source.name).ok().filter(|_| text != *source.text);
        Self { name: source.name.to_string(), text, original: path.map(|path| (path, Digest::of([&*source.text]))) }
    }

    fn restore(&self) -> Arc<Source> {
        let original = self.original.as_ref().and_then(|(path, hash)| {
            Source::read(path).or_else(|_| Disk.read(&self.name)).ok().filter(|now| Digest::of([&*now.text]) == *hash)
        });
        Source::new(&self.name, original.as_ref().map_or(self.text.as_str(), |original| &original.text))
    }
}
