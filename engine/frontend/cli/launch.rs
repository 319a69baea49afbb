//! From the words after `run` to what is to be run. Every command that takes those words reads them here.

use std::path::{Path, PathBuf};

use clap::{CommandFactory, Parser};

use super::options::{self, Options};
use super::threshold::Threshold;
use crate::external::config::{Config, Env, Overrides};
use crate::external::model::Limits;
use crate::language::compiler::{Disk, Program};
use crate::review::Secrets;
use crate::runtime::app::{self, Error, Invocation, Repository, Session, Terms, Warn};

/// A session that is checked and ready to start.
pub struct Launch {
    pub session: Session,
    pub options: Options,
    pub threshold: Option<Threshold>,
}

/// What the words mean to a workflow that is already compiled.
pub struct Reading {
    pub options: Options,
    pub config: Config,
    pub invocation: Invocation,
    pub threshold: Option<Threshold>,
}

impl Launch {
    pub fn new(typed: &[String], env: Env, warn: Warn) -> Result<Self, Error> {
        Secrets::prepare();
        let words = &options::with_workflow(typed);
        let (called, dir) = workflow_and_dir(words)?;
        if words != typed
            && let Some(name) = workflow_among_arguments(words, &dir)
        {
            warn(&format!("`{name}` is not read as the workflow here; to run it, start with `moot run {name}`"));
        }
        let repository = Repository::open(&dir, words, env.clone(), warn)?;
        let program = repository.workflow(&called)?;
        let unvetted = repository.doubt(&called, &program, &env)?;
        let Reading { options, config, invocation, threshold } = Reading::new(words, &program, |overrides| {
            Ok(Config::with_repository_file(env, repository.config_file()?, overrides)?)
        })?;
        let terms = Terms {
            answers: options.answers(),
            fail_on: options.fail_on.clone(),
            limits: Limits { max_calls: options.max_calls, max_tokens: options.max_tokens, budget: options.budget },
            no_cache: options.no_cache,
            trial: None,
            unread: repository.unread(),
            unvetted,
        };
        Ok(Self { session: Session { program, invocation, config, dir, terms }, options, threshold })
    }
}

impl Reading {
    pub fn new(
        words: &[String],
        program: &Program,
        configure: impl FnOnce(&Overrides) -> Result<Config, Error>,
    ) -> Result<Self, Error> {
        let (own, theirs) = options::divide(words, Some(program));
        let options = Options::try_parse_from(own)?;
        let jobs = options.jobs.map(|jobs| jobs as usize);
        let config = configure(&Overrides { model: options.model.clone(), jobs })?;
        let invocation = Invocation::parse(program, &options.workflow, theirs, &config)?;
        let command = &program.commands[invocation.command];
        let threshold = options.fail_on.as_ref().map(|word| Threshold::new(word, command)).transpose()?;
        options.answers().check(command)?;
        Ok(Self { options, config, invocation, threshold })
    }
}

/// What is needed to compile the workflow, which says what the other words mean.
fn workflow_and_dir(words: &[String]) -> Result<(String, PathBuf), Error> {
    let (own, _) = options::divide(words, None);
    let lenient = Options::command().mut_args(|option| match option.get_id().as_str() {
        "workflow" | "dir" => option,
        _ if option.get_action().takes_values() => option.value_parser(clap::value_parser!(String)).num_args(0..=1),
        _ => option,
    });
    let found = lenient.try_get_matches_from(&own).or_else(|error| Options::try_parse_from(&own).and(Err(error)))?;
    let dir = folder(found.get_one::<PathBuf>("dir").map(PathBuf::as_path))?;
    Ok((found.get_one::<String>("workflow").cloned().unwrap_or_default(), dir))
}

/// As in `moot run --flag NAME`. It is no error, since a branch or a flag's value may have such a name.
fn workflow_among_arguments(words: &[String], dir: &Path) -> Option<String> {
    let (_, arguments) = options::divide(words, None);
    let mut plain = arguments.into_iter().filter(|word| !word.starts_with('-'));
    plain.find(|word| app::names(dir, &Disk).contains(word))
}

/// What `-C` names, as an absolute path.
pub fn folder(dir: Option<&Path>) -> Result<PathBuf, Error> {
    let dir = dir.unwrap_or(Path::new("."));
    let problem = |problem: String| Error::usage(format!("cannot run in `{}`: {problem}", dir.display()), None);
    let dir = std::path::absolute(dir).map_err(|error| problem(error.to_string()))?;
    if !dir.is_dir() {
        return Err(problem("there is no such folder".into()));
    }
    Ok(dir)
}
