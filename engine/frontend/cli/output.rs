//! A report on stdout, in each format.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;

use clap::ValueEnum;

use super::{console, task};
use crate::external::config::Env;
use crate::runtime::app;
use crate::runtime::report::{Report, for_terminal, github, gitlab, inert_json, sarif};

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// The report, as Markdown
    #[default]
    Text,
    /// One object with the report, its findings and what it cost
    Json,
    /// One page with the findings on the diff, the votes, and every step
    Html,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// For GitHub Actions: the report, annotations and the job summary
    Github,
    /// For GitLab CI: a Code Quality report
    Gitlab,
}

impl Format {
    /// Whether it starts with the report's text, which a run prints as it comes.
    pub fn has_text(self) -> bool {
        matches!(self, Self::Text | Self::Github)
    }
}

/// The whole of a report.
pub fn write(report: &Report, format: Format) {
    if format.has_text() {
        console::markdown(&report.output);
    }
    conclude(report, format);
}

/// All that follows the report's text, and on stderr why the run did not finish.
pub fn conclude(report: &Report, format: Format) {
    match format {
        Format::Text => {}
        Format::Json => console::data(&inert_json(report)),
        Format::Html => console::data(&app::page(Env::current(), report)),
        Format::Sarif => console::data(&inert_json(&sarif::log(report))),
        Format::Gitlab => console::data(&inert_json(&gitlab::code_quality(report))),
        Format::Github => {
            github::annotations(report).iter().for_each(|command| console::data(command));
            if let Some(path) = Env::current().path("GITHUB_STEP_SUMMARY") {
                let what = format!("the job summary to {}", path.display());
                console::check_written(&what, append_summary(report, &path));
            }
        }
    }
    console::explain(report);
    if !report.tasks.is_empty() {
        let tasks = report.tasks.iter().map(|task| (report.run.as_str(), task));
        let mut listing = task::listing(tasks, &format!("moot resume {}", report.run));
        if !report.output.is_empty() {
            listing.insert_str(0, "\n---\nThe report is not finished.\n");
        }
        if format == Format::Text { console::data(&for_terminal(&listing)) } else { console::note(&listing) }
    }
}

fn append_summary(report: &Report, path: &Path) -> io::Result<()> {
    let mut file = OpenOptions::new().create(true).append(true).open(path)?;
    let summary = github::summary(report, file.metadata()?.len().try_into().unwrap_or(usize::MAX));
    file.write_all(summary.ok_or_else(|| io::Error::other("it has reached GitHub's limit of 1 MiB"))?.as_bytes())
}
