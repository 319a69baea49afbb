//! `moot runs`: lists the stored runs.

use super::format::Format;
use super::paths::current_dir;
use super::{Exit, console};
use crate::external::config::Env;
use crate::external::store::RunHandle;
use crate::runtime::app::{self, Error, Summary};
use crate::runtime::report::dollars;

#[derive(clap::Args)]
pub struct Runs {
    /// The format of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Runs {
    pub fn run(self) -> Result<Exit, Error> {
        let runs = app::runs(&Env::current())?;
        match self.format {
            Format::Json => console::json(&runs),
            Format::Text if runs.is_empty() => console::note("there are no runs yet"),
            Format::Text => console::text(&table(&runs)),
        }
        Ok(Exit::Finished)
    }
}

fn table(runs: &[Summary]) -> String {
    let rows = runs.iter().map(|Summary { info, cost }| {
        let cost = cost.map_or("unknown".into(), dollars);
        [info.run.clone(), info.status.name().into(), info.workflow.clone(), cost, info.dir.clone()]
    });
    let rows: Vec<_> =
        [["RUN", "STATUS", "WORKFLOW", "COST", "FOLDER"].map(String::from)].into_iter().chain(rows).collect();
    let [a, b, c, d] = [0, 1, 2, 3].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let lines = rows
        .iter()
        .map(|[run, status, workflow, cost, dir]| format!("{run:a$}  {status:b$}  {workflow:c$}  {cost:>d$}  {dir}"));
    lines.collect::<Vec<_>>().join("\n")
}

/// The run that a command is about. Without a name, it is never a run of another repository.
pub fn named_or_newest(name: Option<String>) -> Result<RunHandle, Error> {
    match name {
        Some(name) => app::find_run(&Env::current(), &name),
        None => app::newest_run_in(&Env::current(), &current_dir()?),
    }
}
