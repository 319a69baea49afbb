//! `moot list`.

use std::collections::HashSet;
use std::path::Path;

use serde::Serialize;

use super::create::{current_dir, shown};
use super::runs::Format;
use super::{Exit, console};
use crate::external::config::Env;
use crate::language::compiler::{self, Disk, Files};
use crate::runtime::actions;
use crate::runtime::app::{self, Error, Repository};
use crate::runtime::report::{for_terminal, inert_json};

#[derive(clap::Args)]
pub struct List {
    /// What to print on stdout
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Listed {
    /// What `moot run` takes.
    name: String,
    file: String,
    built_in: bool,
    about: Option<String>,
    /// Why it cannot run.
    error: Option<String>,
}

impl List {
    pub fn run(self) -> Result<Exit, Error> {
        let dir = current_dir()?;
        let repository = Repository::local(&dir, &Env::current(), console::warn)?;
        let workflows = workflows(&dir, repository.files());
        match self.format {
            Format::Json => console::data(&inert_json(&workflows)),
            Format::Text => console::data(&for_terminal(&text(&workflows))),
        }
        Ok(Exit::Finished)
    }
}

/// In the order in which `moot run` looks for a name. One whose name is taken goes by its file.
fn workflows(dir: &Path, files: &dyn Files) -> Vec<Listed> {
    let named = app::own_files(dir, files);
    // What only this branch has goes by its path.
    let added = app::own_files(dir, &Disk).into_iter().filter(|own| !named.contains(own));
    let added = added.map(|(_, file)| (shown(&file, dir), shown(&file, dir), false));
    let own = named.iter().map(|(name, file)| (name.clone(), shown(file, dir), false)).chain(added);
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
            Ok(Err(_)) => (None, Some(format!("it has mistakes; see `moot lint {file}`"))),
            Err(error) => (None, Some(format!("it cannot be read: {error}"))),
        };
        Some(Listed { name, file, built_in, about, error })
    };
    own.chain(built_in).filter_map(listed).collect()
}

fn text(workflows: &[Listed]) -> String {
    let width = workflows.iter().map(|it| it.name.chars().count()).max().unwrap_or(0);
    let row = |Listed { name, about, error, .. }: &Listed| {
        let said = error.as_ref().map(|error| format!("({error})")).or(about.clone()).unwrap_or_default();
        format!("\n  {name:width$}  {}", said.lines().next().unwrap_or_default()).trim_end().to_owned()
    };
    let groups = workflows.chunk_by(|one, next| one.built_in == next.built_in).map(|group| {
        let heading = if group.iter().any(|it| it.built_in) { "Built in:" } else { "In .moot/:" };
        heading.to_owned() + &group.iter().map(row).collect::<String>()
    });
    groups.collect::<Vec<_>>().join("\n\n")
}
