//! What one review of a branch or request stores for the next: what it read, and what became of its findings.
//!
//! `recall` compares the stored `State` with the current change. Models then judge what is new or in doubt, and
//! `Session::finish` builds the next `State` from their answers.

mod anchor;
mod code;
mod dismissal;
mod finish;
mod reading;
mod recall;
mod state;
mod tracked;

pub use dismissal::Dismissals;
pub use finish::Outcome;
pub use recall::{Options, Session, Status, recall};
pub use state::State;
