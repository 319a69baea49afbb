//! The exit codes, and which of them a run's report leads to.

use super::threshold::Threshold;
use crate::runtime::report::{Cause, Report, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Finished = 0,
    /// `--fail-on` was met, or a check found something.
    Found = 1,
    Usage = 2,
    Suspended = 3,
    Failed = 4,
    /// What a shell expects after Ctrl-C.
    Interrupted = 130,
}

impl Exit {
    pub fn of(report: &Report, fail_on: Option<&Threshold>) -> Self {
        let is_met = fail_on.map(|threshold| threshold.is_met(report));
        match (report.error.as_ref().map(|error| error.cause), report.status, is_met) {
            (Some(Cause::Usage), ..) => Self::Usage,
            (Some(Cause::Interrupted), ..) => Self::Interrupted,
            (Some(Cause::Failed | Cause::Limit), ..) => Self::Failed,
            (_, Status::Suspended, _) => Self::Suspended,
            (_, _, Some(true)) => Self::Found,
            (_, Status::Partial, Some(false)) => Self::Failed,
            _ => Self::Finished,
        }
    }
}
