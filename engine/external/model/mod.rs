//! Language models, behind one request type.

mod billed;
mod choice;
mod cloud;
mod error;
mod facts;
mod host;
mod known;
mod ledger;
mod limiter;
#[cfg(feature = "local")]
mod local;
mod memory;
mod models;
mod pin;
mod prefix;
mod programs;
mod quote;
mod remote;
mod request;
mod routes;
mod services;
mod size;
mod tiers;
mod tokens;
mod turn;

pub use choice::{Access, Choice, access, check_option, choices};
pub use error::{ModelError, ModelErrorKind};
pub use host::has_host;
pub use ledger::Limits;
pub use memory::{Memory, Meter, Remembered, TurnKey};
pub use models::Models;
pub use pin::{pin, restore};
pub use quote::Quote;
pub use request::{
    Bill, Citable, Effort, Message, Notice, Notify, Provider, Reply, Request, Schema, ToolCall, ToolResult, ToolSpec,
    Usage,
};
pub use tokens::Overseer;
