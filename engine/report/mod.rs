//! What a run has to show for itself, made from the executor's events.

mod escape;
mod outcome;
mod recorder;
mod usage;

pub use escape::for_terminal;
pub use outcome::{Cause, Problem, Report, Status, Waiting};
pub use recorder::Recorder;
pub use usage::Usage;
