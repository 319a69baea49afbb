//! Language models: one request type, the providers that answer it, and the limits on a run's spending.

mod account;
mod cache;
mod choice;
mod endpoint;
mod error;
mod info;
mod known;
mod ledger;
mod limiter;
#[cfg(feature = "local")]
mod local;
mod login;
mod models;
mod price;
mod programs;
mod remote;
mod request;
mod routes;
mod saved;
mod services;
mod size;
mod spec;
mod tiers;
mod token_history;
mod token_limit;
mod turn;
mod warming;

pub use cache::Cache;
pub use choice::{Access, Choice, access, check_option, choices};
pub use error::{ModelError, ModelErrorKind};
pub use info::ModelInfo;
pub use ledger::Limits;
pub use models::Models;
pub use request::{
    Bill, Citable, Effort, Message, Notice, Notify, Provider, ProviderCall, Reply, Request, Schema, ToolCall,
    ToolResult, ToolSpec, Usage,
};
pub use saved::{restore_settings, settings_to_save};
pub use token_limit::TokenLimit;
