//! What a run has to show for itself, made from the executor's events.

mod annotation;
mod escape;
pub mod fates;
pub mod github;
pub mod gitlab;
pub mod html;
mod outcome;
mod recorder;
pub mod sarif;
pub mod trace;
mod usage;

pub use annotation::Annotation;
pub use escape::{for_terminal, inert_json};
pub use outcome::{Cause, OpenTask, Problem, Report, Status, Waiting};
pub use recorder::{Recorder, Tally};
pub use usage::{Dollars, Short, Usage};
