//! What a run started from, saved so that it goes on in the same way whatever has changed since.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use minijinja::value::Serde;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Answers, Error, Invocation, Session};
use crate::external::config::{Config, Env, ModelSettings, NamedCheck, Overrides};
use crate::external::model::{self, Limits};
use crate::external::store::{Note, StoreError};
use crate::language::compiler::{Disk, Files};
use crate::language::expr::{Value, value};
use crate::language::syntax::{Source, SourceError};
use crate::review::Secrets;
use crate::util::digest::Digest;

/// The options that hold for the whole of a run, until a `resume` changes them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Terms {
    pub fail_on: Option<String>,
    pub limits: Limits,
    pub answers: Answers,
    pub no_cache: bool,
    /// In an evaluation, which sample the run is. It shares answers only with its like, and is confined to its folder.
    #[serde(default)]
    pub trial: Option<u32>,
    /// Why files of the base's `.moot/` could not be read, so that the run may lack its settings or its workflow.
    #[serde(default)]
    pub unread: Vec<String>,
    /// Why the workflow may be a stranger's, so that it has to ask before it acts with the user's rights.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unvetted: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Pins {
    /// The root first.
    sources: Vec<PinnedSource>,
    command: Option<String>,
    args: Json,
    typed: BTreeSet<String>,
    dir: PathBuf,
    models: ModelSettings,
    jobs: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    checks: Option<Vec<NamedCheck>>,
    terms: Terms,
    pub can_ask: bool,
}

#[derive(Serialize, Deserialize)]
struct PinnedSource {
    name: String,
    text: String,
    /// Where `text` hides a secret: the file's absolute path, and a hash of what it said.
    original: Option<(PathBuf, String)>,
}

impl Note for Pins {
    const NAME: &str = "pins";
}

impl Pins {
    pub fn of(session: &Session, can_ask: bool, secrets: &Secrets) -> Self {
        let Session { program, invocation, config, dir, terms } = session;
        let mut args = value::to_json(&invocation.args);
        let mut terms = terms.clone();
        secrets.redact_json(&mut args);
        terms.answers.values.iter_mut().for_each(|(_, text)| *text = secrets.redact(text).into_owned());
        Self {
            sources: program.sources.iter().map(|source| PinnedSource::of(source, secrets)).collect(),
            command: session.command().name.clone(),
            args,
            typed: invocation.typed.clone(),
            dir: dir.clone(),
            models: model::settings_to_save(config),
            jobs: config.jobs,
            checks: config.checks.as_ref().map(|checks| checks.iter().map(|it| it.redacted(secrets)).collect()),
            terms,
            can_ask,
        }
    }

    /// Keeps what a `resume` has changed. The rest stays as it was first pinned.
    pub fn amend(&mut self, session: &Session) {
        (self.jobs, self.terms) = (session.config.jobs, session.terms.clone());
    }

    /// For another machine, whose own configuration says where the providers are and which keys they get.
    pub fn moved_to(mut self, dir: &Path) -> Self {
        self.models.providers.clear();
        Self { dir: dir.into(), ..self }
    }

    /// What would make the two runs go different ways.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let [texts, others] = [self, other].map(|pins| pins.sources.iter().map(|source| &source.text));
        let differences = [
            (!texts.eq(others), "workflow"),
            ((&self.command, &self.args) != (&other.command, &other.args), "command line"),
            (self.models.tiers != other.models.tiers, "model"),
            (self.terms.unread.is_empty() != other.terms.unread.is_empty(), "reading of the base's .moot/"),
        ];
        differences.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }

    /// Credentials, and the hosts that are trusted with them, come from `env` and the user's configuration of today.
    pub fn session(&self, env: Env) -> Result<Session, Error> {
        let root = self.sources.first().ok_or_else(|| StoreError::damaged("it has no workflow"))?;
        let program = super::compile(root.restore(), self)?;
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
        Ok(Session { program, invocation, config, dir: self.dir.clone(), terms: self.terms.clone() })
    }
}

impl Files for Pins {
    fn read(&self, name: &str) -> Result<Arc<Source>, SourceError> {
        self.sources.iter().find(|source| source.name == name).map(PinnedSource::restore).ok_or(SourceError::Missing)
    }

    fn has_only_used_files(&self) -> bool {
        true
    }
}

impl PinnedSource {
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
