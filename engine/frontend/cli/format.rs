//! The values of `--format` that several commands share.

use clap::ValueEnum;

/// The formats of a run's report.
#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum ReportFormat {
    /// The report, as Markdown
    #[default]
    Text,
    /// One object with the report, its findings and its cost
    Json,
    /// One page with the findings on the diff, the votes, and every step
    Html,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// The report, annotations and the job summary, for GitHub Actions
    Github,
    /// A Code Quality report, for GitLab CI
    Gitlab,
}

impl ReportFormat {
    /// Whether the output starts with the report's text, which a run prints as it goes.
    pub fn has_text(self) -> bool {
        matches!(self, Self::Text | Self::Github)
    }

    /// The same format for output that is not a report, if there is one.
    pub fn as_plain(self) -> Option<Format> {
        match self {
            Self::Text => Some(Format::Text),
            Self::Json => Some(Format::Json),
            _ => None,
        }
    }
}

/// The formats of a listing, a plan or an evaluation.
#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}
