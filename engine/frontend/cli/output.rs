//! Prints a run's report in each format.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;

use super::format::ReportFormat;
use super::{console, task};
use crate::external::config::Env;
use crate::runtime::app;
use crate::runtime::report::{Report, github, gitlab, sarif};

/// Prints a whole report.
pub fn write(report: &Report, format: ReportFormat) {
    if format.has_text() {
        console::markdown(&report.output);
    }
    print_rest(report, format);
}

/// Prints everything but the report's text, which a live run has printed already.
pub fn print_rest(report: &Report, format: ReportFormat) {
    match format {
        ReportFormat::Text => {}
        ReportFormat::Json => console::json(report),
        ReportFormat::Html => console::raw(&app::page(Env::current(), report)),
        ReportFormat::Sarif => console::json(&sarif::log(report)),
        ReportFormat::Gitlab => console::json(&gitlab::code_quality(report)),
        ReportFormat::Github => {
            github::annotations(report).iter().for_each(|command| console::raw(command));
            if let Some(path) = Env::current().path("GITHUB_STEP_SUMMARY") {
                let what = format!("the job summary to {}", path.display());
                console::check_written(&what, append_summary(report, &path));
            }
        }
    }
    console::explain_ending(report);
    if !report.tasks.is_empty() {
        let tasks = report.tasks.iter().map(|task| (report.run.as_str(), task));
        let mut listing = task::listing(tasks, &format!("moot resume {}", report.run));
        if !report.output.is_empty() {
            listing.insert_str(0, "\n---\nThe report is not finished.\n");
        }
        if format == ReportFormat::Text { console::text(&listing) } else { console::note(&listing) }
    }
}

fn append_summary(report: &Report, path: &Path) -> io::Result<()> {
    let mut file = OpenOptions::new().create(true).append(true).open(path)?;
    let summary = github::summary(report, file.metadata()?.len().try_into().unwrap_or(usize::MAX));
    file.write_all(summary.ok_or_else(|| io::Error::other("it has reached GitHub's limit of 1 MiB"))?.as_bytes())
}
