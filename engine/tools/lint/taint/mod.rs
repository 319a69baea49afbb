//! Taint analysis: follows untrusted text from where it enters a run to the prompts and commands that it reaches.

mod tracer;
mod value;

pub use tracer::{Leak, Sink, leaks};
