//! `moot doctor`: reports the configuration, models, forges and sandbox that a run in this folder would use, and why.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;

use super::format::Format;
use super::paths::current_dir;
use super::{Exit, console};
use crate::external::config::{self, Config, Env, Overrides, REPOSITORY_FILE};
use crate::external::forge::Forges;
use crate::external::model::{self, Access, Choice, ModelError};
use crate::external::sandbox::{self, Sandbox};
use crate::external::store::{self, StoreError};
use crate::language::syntax::{Diagnostic, Diagnostics};
use crate::runtime::app::{self, Error, Repository, runtime};
use crate::tools::lint::{self, Levels};
use crate::util::error::indent_hint;
use crate::util::platform;

#[derive(clap::Args)]
pub struct Doctor {
    /// The format of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Check this model for every tier, as `moot run --model` would use it
    #[arg(long)]
    model: Option<String>,
}

#[derive(Default, Serialize)]
struct Diagnosis {
    configuration: Vec<Fact>,
    models: Vec<Fact>,
    providers: Vec<Fact>,
    forges: Vec<Fact>,
    sandbox: Vec<Fact>,
    /// Problems keep every review from running.
    problems: Vec<Issue>,
    /// Warnings affect only some runs.
    warnings: Vec<Issue>,
}

#[derive(Serialize)]
struct Fact {
    name: String,
    value: String,
    why: String,
}

#[derive(PartialEq, Serialize)]
struct Issue {
    message: String,
    hint: Option<String>,
}

impl Doctor {
    pub fn run(self) -> Result<Exit, Error> {
        let env = Env::current();
        let dir = current_dir()?;
        let mut diagnosis = Diagnosis::default();
        let overrides = Overrides { model: self.model, jobs: None };
        let loaded = Repository::local(&dir, &env, console::warn).and_then(|repository| {
            Ok((Config::with_repository_file(env.clone(), repository.config_file()?, &overrides)?, repository))
        });
        let config = loaded.as_ref().map(|(config, _)| config.clone()).unwrap_or(Config { env, ..Config::default() });
        let secrets = Arc::new(config.secrets());
        diagnosis.files(&config, &dir);
        match loaded {
            Ok((_, repository)) => {
                diagnosis.workflows(&config, &dir, &repository);
                diagnosis.models(&config);
                diagnosis.forges(&Forges::new(&config, secrets.clone()), &dir)?;
                diagnosis.sandbox(&config, &Sandbox::new(&config, secrets.clone()));
            }
            Err(Error::Diagnostics(found)) => diagnosis.add_errors(&found),
            Err(Error::Usage { message, hint }) => diagnosis.problems.push(Issue { message, hint }),
            Err(error) => return Err(error),
        }
        match self.format {
            Format::Text => console::text(&secrets.redact(&diagnosis.text())),
            Format::Json => console::json(&secrets.redacted_json(serde_json::json!(diagnosis))),
        }
        Ok(if diagnosis.problems.is_empty() { Exit::Finished } else { Exit::Found })
    }
}

impl Fact {
    fn new(name: impl Into<String>, value: impl Into<String>, why: impl Into<String>) -> Self {
        Self { name: name.into(), value: value.into(), why: why.into() }
    }
}

impl Issue {
    fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { message: message.into(), hint: Some(hint.into()) }
    }
}

impl Diagnosis {
    /// Leaves out the lines of source, since a line of the configuration may hold a password.
    fn add_errors(&mut self, found: &Diagnostics) {
        let issue = |it: &Diagnostic| Issue { message: format!("{}: {}", it.span, it.message), hint: it.hint.clone() };
        self.problems.extend(found.iter().map(issue));
    }

    /// Checks the defaults for workflows and the levels of lint rules, which loading the configuration cannot check.
    fn workflows(&mut self, config: &Config, dir: &Path, repository: &Repository) {
        let levels = Levels::load(&config.env, dir).and_then(|levels| lint::check_levels(&levels));
        let mut errors = app::errors_in_defaults(config, dir, repository.files());
        errors.extend(levels.err().map(Error::from));
        for error in errors {
            if let Error::Diagnostics(found) = error {
                self.add_errors(&found);
            }
        }
    }

    fn files(&mut self, config: &Config, dir: &Path) {
        let file = |name, path: &Path, origin: &str| {
            let state = if path.exists() { "" } else { "; there is no such file" };
            Fact::new(name, path.to_string_lossy(), format!("{origin}{state}"))
        };
        match config::home(&config.env) {
            Some(home) => {
                let origin = config.env.path("MOOT_HOME").map_or("the usual place", |_| "in MOOT_HOME");
                self.configuration.push(file("user", &home.join("config.kdl"), origin));
                let damage = store::check(&home).err();
                self.problems.extend(damage.map(|StoreError { message, hint, .. }| Issue { message, hint }));
            }
            None => self.problems.push(Issue::new("there is no home folder to keep runs in", "set MOOT_HOME")),
        }
        let root = platform::repository_root(dir);
        let origin = root.map_or("outside git, in the current folder", |_| "at the repository's root");
        self.configuration.push(file("repository", &root.unwrap_or(dir).join(REPOSITORY_FILE), origin));

        let mut places: IndexMap<&str, Vec<&str>> = IndexMap::new();
        config.locations.iter().for_each(|(setting, place)| places.entry(setting).or_default().insert(0, place));
        for (setting, places) in places {
            let Some((place, earlier)) = places.split_first() else { continue };
            let why = if earlier.is_empty() { String::new() } else { format!("over {}", earlier.join(", ")) };
            self.configuration.push(Fact::new(setting, *place, why));
        }
    }

    fn models(&mut self, config: &Config) {
        let choices = model::choices(config).map_err(|error| self.model_problem(error)).unwrap_or_default();
        for Choice { tier, models, why } in choices {
            self.models.push(Fact::new(tier, models.join(", then "), why));
            for name in &models {
                let provider = name.split('/').next().unwrap_or(name);
                match model::access(config, name) {
                    Ok(_) if self.providers.iter().any(|known| known.name == provider) => {}
                    Ok(Access { address, why }) => {
                        self.providers.push(Fact::new(provider, address.unwrap_or("in this process".into()), why));
                    }
                    Err(error) => self.model_problem(error),
                }
            }
        }
    }

    fn model_problem(&mut self, ModelError { message, hint, .. }: ModelError) {
        let problem = Issue { message, hint };
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    fn forges(&mut self, forges: &Forges, dir: &Path) -> Result<(), Error> {
        let runtime = runtime::for_runs()?;
        let remotes = forges.all_remotes(dir).unwrap_or_else(|error| {
            self.problems.push(Issue { message: error.to_string(), hint: error.hint });
            Vec::new()
        });
        for (name, project) in remotes {
            let Some(project) = project else {
                let hint = "if it is on a forge, name its host with GH_HOST, GITLAB_HOST, GITEA_HOST or `forge` in your configuration";
                self.warnings.push(Issue::new(format!("the remote `{name}` is on no known forge"), hint));
                continue;
            };
            let token = runtime.block_on(forges.token_source(&project));
            let token_source = token.as_ref().map_or("no token".into(), |source| format!("token from {source}"));
            let why = format!("{}, known from {}; {token_source}", project.forge.name(), forges.named_by(&project));
            self.forges.push(Fact::new(name, project.url(), why));
            let message =
                format!("without a token, {} can be read only if it is public, and not written to", project.url());
            self.warnings.extend(token.err().map(|hint| Issue::new(message, hint)));
        }
        Ok(())
    }

    fn sandbox(&mut self, config: &Config, sandbox: &Sandbox) {
        let choice = sandbox.choice();
        let settings = &config.sandbox;
        let Some(mechanism) = choice.mechanism else {
            let why = if choice.is_opted_out { "commands run with your rights" } else { "no check can run" };
            self.sandbox.push(Fact::new("kind", "none", why));
            self.warnings.extend((!choice.is_opted_out).then(|| Issue::new(choice.lack(), sandbox::INSTALL_HINT)));
            return;
        };
        self.sandbox.push(Fact::new("kind", mechanism.to_string(), choice.refusals.join("; ")));
        let network = match mechanism {
            _ if settings.network => "open",
            platform::Mechanism::Bubblewrap => "a loopback of its own",
            _ => "closed, loopback too",
        };
        self.sandbox.push(Fact::new("network", network, ""));
        for (name, paths) in [("read", &settings.read), ("write", &settings.write)] {
            let why = |path: &Path| if path.exists() { "" } else { "there is no such path" };
            self.sandbox.extend(paths.iter().map(|path| Fact::new(name, path.to_string_lossy(), why(path))));
        }
        self.sandbox.extend(settings.env.iter().map(|name| Fact::new("env", name, "")));
    }

    fn text(&self) -> String {
        let sections = [
            ("Configuration", &self.configuration),
            ("Models", &self.models),
            ("Providers", &self.providers),
            ("Forges", &self.forges),
            ("Sandbox", &self.sandbox),
        ];
        let width = sections.iter().flat_map(|(_, facts)| *facts).map(|it| it.name.chars().count()).max().unwrap_or(0);
        let row = |Fact { name, value, why }: &Fact| match why.as_str() {
            "" => format!("\n  {name:width$}  {value}"),
            why => format!("\n  {name:width$}  {value}  ({why})"),
        };
        let sections = sections.iter().filter(|(_, facts)| !facts.is_empty());
        let sections = sections.map(|(title, facts)| format!("{title}{}", facts.iter().map(row).collect::<String>()));

        let issues = [("warning", &self.warnings), ("problem", &self.problems)].into_iter().flat_map(|(kind, all)| {
            all.iter().map(move |Issue { message, hint }| match hint {
                Some(hint) => format!("{kind}: {message}\n  help: {}", indent_hint(hint)),
                None => format!("{kind}: {message}"),
            })
        });
        let all_clear = self.problems.is_empty().then(|| "No problems found. No model was asked.".to_owned());
        sections.chain(issues).chain(all_clear).collect::<Vec<_>>().join("\n\n")
    }
}
