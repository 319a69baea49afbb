//! `moot mcp`: chooses the workflows and the options to serve, and starts the MCP server.

use std::path::{Path, PathBuf};

use super::options::dollars;
use super::paths::{name_and_file, working_dir};
use super::{Exit, console};
use crate::external::config::{Config, Env, Overrides};
use crate::external::model;
use crate::frontend::mcp::{self, Server, Tool};
use crate::language::model_name::HOST;
use crate::runtime::app::{self, Error, Repository, runtime};

#[derive(clap::Args)]
pub struct Mcp {
    /// The workflows to serve [default: the built-in ones, and those under .moot/]
    workflows: Vec<String>,
    /// The model for every tier, as provider/name, `local` or `host` [default: as for `moot run`, or else `host`]
    #[arg(long)]
    model: Option<String>,
    /// The most that one run may spend, in dollars
    #[arg(long, value_name = "USD", value_parser = dollars)]
    budget: Option<f64>,
    /// The most model calls that one run may make
    #[arg(long, value_name = "N")]
    max_calls: Option<u64>,
    /// Serve the project in this folder
    #[arg(short = 'C', value_name = "DIR")]
    dir: Option<PathBuf>,
}

impl Mcp {
    pub fn run(self) -> Result<Exit, Error> {
        let Self { workflows, model, budget, max_calls, dir } = self;
        let dir = working_dir(dir.as_deref())?;
        let env = Env::current();
        let repository = Repository::local(&dir, &env, console::warn)?;
        for name_or_path in &workflows {
            tool(name_or_path, &repository)?;
        }
        // A configuration with errors is reported by each call.
        let config = repository.config_file().ok().and_then(|file| {
            Config::with_repository_file(env.clone(), file, &Overrides { model: model.clone(), jobs: None }).ok()
        });
        let is_unset = config.as_ref().is_some_and(|config| model::choices(config).is_err());
        let has_host = is_unset || config.is_some_and(|config| config.models.has_host());
        let model = if is_unset { Some(HOST.into()) } else { model };
        let options = [
            model.map(|model| format!("--model={model}")),
            budget.map(|budget| format!("--budget={budget}")),
            max_calls.map(|calls| format!("--max-calls={calls}")),
        ];
        let options = options.into_iter().flatten().collect();
        let project = dir.clone();
        let tools = Box::new(move || tools(&workflows, &project));
        let runtime = runtime::on_this_thread()?;
        runtime.block_on(mcp::serve(Server { tools, dir, options, has_host, env }));
        Ok(Exit::Finished)
    }
}

/// A workflow that does not compile is left out. Its errors go to stderr, which the client logs.
fn tools(named: &[String], dir: &Path) -> Vec<Tool> {
    let Ok(repository) = Repository::local(dir, &Env::current(), console::warn).map_err(console::report_error) else {
        return Vec::new();
    };
    let names = if named.is_empty() { app::names(dir, repository.files()) } else { named.to_vec() };
    names
        .iter()
        .filter_map(|name_or_path| tool(name_or_path, &repository).map_err(console::report_error).ok())
        .collect()
}

fn tool(name_or_path: &str, repository: &Repository) -> Result<Tool, Error> {
    let program = repository.workflow(name_or_path)?;
    let (name, file) = name_and_file(name_or_path, &program);
    let name_or_path = file.map_or(name_or_path.into(), |file| file.to_string_lossy().into_owned());
    Ok(Tool { name, name_or_path, program })
}
