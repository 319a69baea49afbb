//! Runs a checked program.

mod operation;

pub use operation::{
    ActionCall, Context, Conversation, Evidence, Failure, FailureKind, Operation, Outcome, Preview, Tools,
};
