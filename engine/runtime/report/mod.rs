//! The report of a run and its output formats, made from the executor's events.

mod annotation;
mod builder;
mod escape;
pub mod fates;
pub mod github;
pub mod gitlab;
pub mod html;
mod outcome;
mod question;
pub mod sarif;
pub mod trace;
mod usage;

pub use annotation::Annotation;
pub use builder::{ReportBuilder, Tally};
pub use escape::{for_terminal, inert_json};
pub use outcome::{Cause, OpenTask, Problem, QuestionKind, Report, Status, Waiting};
pub use question::answer_commands;
pub use usage::{Usage, dollars, short_count};
