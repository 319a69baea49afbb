//! Turns the arguments of `moot run` into a session. `plan`, `eval` and `test` take the same arguments, and use this too.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{CommandFactory, Parser};

use super::exit::Threshold;
use super::options::{self, Options};
use super::paths::working_dir;
use crate::external::config::{Config, Env, Overrides};
use crate::external::model::Limits;
use crate::language::compiler::{Disk, Program};
use crate::review::Secrets;
use crate::runtime::app::{self, Error, Invocation, Repository, RunOptions, Session, Warn};
use crate::util::limits;

/// A session that is checked and ready to start.
pub struct Launch {
    pub session: Session,
    pub options: Options,
    pub threshold: Option<Threshold>,
}

impl Launch {
    pub fn new(typed: &[String], env: Env, warn: Warn) -> Result<Self, Error> {
        Secrets::prepare();
        let words = &options::with_workflow(typed);
        let (name_or_path, dir) = workflow_and_dir(words)?;
        if words != typed
            && let Some(name) = workflow_among_arguments(words, &dir)
        {
            warn(&format!("`{name}` is not read as the workflow here; to run it, start with `moot run {name}`"));
        }
        let repository = Repository::open(&dir, words, env.clone(), warn)?;
        let program = repository.workflow(&name_or_path)?;
        let untrusted = repository.distrust_reason(&name_or_path, &program, &env)?;
        let mut launch = Self::of_program(Arc::new(program), words, dir, |overrides| {
            Ok(Config::with_repository_file(env, repository.config_file()?, overrides)?)
        })?;
        launch.session.options.unread = repository.unread();
        launch.session.options.untrusted = untrusted;
        Ok(launch)
    }

    /// Parses the arguments against a workflow that is compiled already.
    pub fn of_program(
        program: Arc<Program>,
        words: &[String],
        dir: PathBuf,
        configure: impl FnOnce(&Overrides) -> Result<Config, Error>,
    ) -> Result<Self, Error> {
        let (own, of_workflow) = options::divide(words, Some(&program));
        let options = Options::try_parse_from(own)?;
        let jobs = options.jobs.map(|jobs| jobs as usize);
        let config = configure(&Overrides { model: options.model.clone(), jobs })?;
        let invocation = Invocation::parse(&program, &options.workflow, of_workflow, &config)?;
        let run_options = RunOptions {
            answers: options.answers.clone(),
            fail_on: options.fail_on.clone(),
            limits: Limits { max_calls: options.max_calls, max_tokens: options.max_tokens, budget: options.budget },
            no_cache: options.no_cache,
            ..RunOptions::default()
        };
        let session = Session { program, invocation, config, dir, options: run_options, can_ask: false };
        let threshold = Threshold::of(&session)?;
        session.options.answers.check(session.command())?;
        Ok(Self { session, options, threshold })
    }
}

/// Reads only the workflow's name and `-C`. The other arguments can be parsed once the workflow is compiled.
fn workflow_and_dir(words: &[String]) -> Result<(String, PathBuf), Error> {
    let (own, _) = options::divide(words, None);
    let lenient = Options::command().mut_args(|option| match option.get_id().as_str() {
        "workflow" | "dir" => option,
        _ if option.get_action().takes_values() => option.value_parser(clap::value_parser!(String)).num_args(0..=1),
        _ => option,
    });
    let found = lenient.try_get_matches_from(&own).or_else(|error| Options::try_parse_from(&own).and(Err(error)))?;
    let dir = working_dir(found.get_one::<PathBuf>("dir").map(PathBuf::as_path))?;
    Ok((found.get_one::<String>("workflow").cloned().unwrap_or_default(), dir))
}

/// Finds a workflow's name in the wrong place, as in `moot run --flag NAME`. That gets a warning and not an error,
/// since a branch or a flag's value may have the same name.
fn workflow_among_arguments(words: &[String], dir: &Path) -> Option<String> {
    let (_, arguments) = options::divide(words, None);
    let mut plain = arguments.into_iter().filter(|word| !word.starts_with('-'));
    plain.find(|word| app::names(dir, &Disk).contains(word))
}

/// Refuses a misspelt `MOOT_LIMIT_*` variable.
pub fn check_limits() -> Result<(), Error> {
    limits::invalid_variable().map_or(Ok(()), |(message, hint)| Err(Error::usage(message, hint)))
}
