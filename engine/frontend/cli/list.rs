//! `moot list`: lists the repository's workflows and the built-in ones.

use std::collections::HashSet;
use std::path::Path;

use serde::Serialize;

use super::format::Format;
use super::paths::{current_dir, relative};
use super::{Exit, console};
use crate::external::config::Env;
use crate::language::compiler::{self, Disk, Files};
use crate::runtime::actions;
use crate::runtime::app::{self, Error, Repository};

#[derive(clap::Args)]
pub struct List {
    /// The format of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Listed {
    /// The word that names the workflow to `moot run`.
    name: String,
    file: String,
    built_in: bool,
    about: Option<String>,
    /// Why the workflow cannot run.
    error: Option<String>,
}

impl List {
    pub fn run(self) -> Result<Exit, Error> {
        let dir = current_dir()?;
        let repository = Repository::local(&dir, &Env::current(), console::warn)?;
        let workflows = workflows(&dir, repository.files());
        match self.format {
            Format::Json => console::json(&workflows),
            Format::Text => console::text(&text(&workflows)),
        }
        Ok(Exit::Finished)
    }
}

/// The workflows in the order in which `moot run` looks a name up. A shadowed workflow is listed by its path.
fn workflows(dir: &Path, files: &dyn Files) -> Vec<Listed> {
    let named = app::own_files(dir, files);
    // A workflow that exists only on this branch can be run only by its path.
    let added = app::own_files(dir, &Disk).into_iter().filter(|own| !named.contains(own));
    let added = added.map(|(_, file)| (relative(&file, dir), relative(&file, dir), false));
    let own = named.iter().map(|(name, file)| (name.clone(), relative(file, dir), false)).chain(added);
    let built_in = compiler::built_in_workflows().map(|name| (name.to_owned(), format!("moot:{name}.kdl"), true));
    let catalog = actions::catalog();
    let mut taken = HashSet::new();
    let listed = |(name, file, built_in): (String, String, bool)| {
        let name = match (taken.insert(name.clone()), built_in) {
            (true, _) => name,
            (false, true) => format!("moot:{name}"),
            (false, false) => file.clone(),
        };
        let files = if name == file { &Disk } else { files };
        let (about, error) = match files.read(&file).map(|source| compiler::compile(source, files, &catalog)) {
            Ok(Ok(program)) => (program?.about, None),
            Ok(Err(_)) => (None, Some(format!("it has errors; see `moot lint {file}`"))),
            Err(error) => (None, Some(format!("it cannot be read: {error}"))),
        };
        Some(Listed { name, file, built_in, about, error })
    };
    own.chain(built_in).filter_map(listed).collect()
}

fn text(workflows: &[Listed]) -> String {
    let width = workflows.iter().map(|it| it.name.chars().count()).max().unwrap_or(0);
    let row = |Listed { name, about, error, .. }: &Listed| {
        let description = error.as_ref().map(|error| format!("({error})")).or(about.clone()).unwrap_or_default();
        format!("\n  {name:width$}  {}", description.lines().next().unwrap_or_default()).trim_end().to_owned()
    };
    let groups = workflows.chunk_by(|one, next| one.built_in == next.built_in).map(|group| {
        let heading = if group.iter().any(|it| it.built_in) { "Built in:" } else { "In .moot/:" };
        heading.to_owned() + &group.iter().map(row).collect::<String>()
    });
    groups.collect::<Vec<_>>().join("\n\n")
}
