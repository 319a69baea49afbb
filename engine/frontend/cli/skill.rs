//! `moot skill install`: writes a skill for each workflow, for coding assistants.

use std::path::{Path, PathBuf};

use clap::Subcommand;

use super::paths::{current_dir, name_and_file, relative};
use super::{Exit, console};
use crate::external::config::Env;
use crate::language::compiler::{self, Files};
use crate::runtime::app::{self, Error, Repository};
use crate::tools::authoring::{self, Installed, Skill};
use crate::util::platform;

#[derive(Subcommand)]
pub enum Command {
    /// Write a SKILL.md for each workflow to .claude/skills/ and .agents/skills/, or update it
    Install(Install),
}

#[derive(clap::Args)]
pub struct Install {
    /// The names or paths of workflows [default: the built-in workflows, and without --user those in .moot/]
    #[arg(value_name = "WORKFLOW")]
    workflows: Vec<String>,
    /// Write to your home folder, for all projects, and not to this project
    #[arg(long)]
    user: bool,
}

impl Install {
    pub fn run(self) -> Result<Exit, Error> {
        let dir = current_dir()?;
        let root = self.root(&dir)?;
        let skills = self.skills(&dir, &root)?;
        for skill in &skills {
            for (path, installed) in authoring::install(skill, &root)? {
                let path = if self.user { path.display().to_string() } else { relative(&path, &dir) };
                match installed {
                    Installed::Created => console::text(&format!("Created {path}")),
                    Installed::Updated => console::text(&format!("Updated {path}")),
                    Installed::Unchanged => console::text(&format!("Unchanged {path}")),
                    Installed::Kept => console::warn(&format!(
                        "{path} was edited, or is not moot's, so it stays as it is; to replace it, move it away and \
                         install again"
                    )),
                }
            }
        }
        let commands: Vec<String> = skills.iter().map(|skill| format!("/{}", skill.name)).collect();
        console::raw(&format!("\nIn a new session of your assistant, type one of: {}", commands.join(" ")));
        Ok(Exit::Finished)
    }

    fn root(&self, dir: &Path) -> Result<PathBuf, Error> {
        match self.user {
            true => std::env::home_dir().ok_or_else(|| Error::usage("there is no home folder", "set HOME".to_owned())),
            false => Ok(platform::repository_root(dir).unwrap_or(dir).into()),
        }
    }

    /// Builds all skills before any is written, so that an error leaves nothing half installed.
    fn skills(&self, dir: &Path, root: &Path) -> Result<Vec<Skill>, Error> {
        let repository = Repository::local(dir, &Env::current(), console::warn)?;
        let is_all = self.workflows.is_empty();
        let words = match (is_all, self.user) {
            (false, _) => self.workflows.clone(),
            (true, true) => compiler::built_in_workflows().map(String::from).collect(),
            (true, false) => app::names(dir, repository.files()),
        };
        let mut skills: Vec<Skill> = Vec::new();
        for word in &words {
            let skill = match self.skill(word, &repository, root) {
                Ok(skill) => skill,
                // A file that is only imported has no workflow.
                Err(Error::Usage { .. }) if is_all && is_library(word, dir, repository.files()) => continue,
                Err(error) if is_all => {
                    console::report_error(error);
                    console::warn(&format!("`{word}` gets no skill"));
                    continue;
                }
                Err(error) => return Err(error),
            };
            match skills.iter().find(|other| other.name == skill.name) {
                None => skills.push(skill),
                Some(other) if other.text == skill.text => {}
                Some(_) => {
                    let message = format!("two workflows would be the skill `{}`", skill.name);
                    return Err(Error::usage(message, format!("rename `{word}`, or name the workflows to install")));
                }
            }
        }
        Ok(skills)
    }

    /// A name is not resolved to a path, so that the skill never runs the `.moot/` of a branch that is checked out later.
    fn skill(&self, word: &str, repository: &Repository, root: &Path) -> Result<Skill, Error> {
        // A skill for all projects is not described by this project's copy of a built-in workflow.
        let is_built_in = self.user && compiler::built_in_workflows().any(|name| name == word);
        let program = repository.workflow(&if is_built_in { format!("moot:{word}") } else { word.into() })?;
        let (name, file) = name_and_file(word, &program);
        let Some(path) = file else { return Skill::new(&name, word, &program) };
        // The assistant works in the project's root, or with --user in any project.
        let within = path.strip_prefix(root).ok().filter(|_| !self.user);
        Skill::new(&name, &within.unwrap_or(&path).to_string_lossy(), &program)
    }
}

fn is_library(word: &str, dir: &Path, files: &dyn Files) -> bool {
    let compiled =
        app::find(word, dir, files).map(|it| compiler::compile(it, files, &crate::runtime::actions::catalog()));
    matches!(compiled, Ok(Ok(None)))
}
