//! Language models, behind one request type.

mod error;
mod models;
mod name;
mod request;

pub use error::{ModelError, ModelErrorKind};
pub use models::{Limits, Models};
pub use name::check_name;
pub use request::{
    Citable, Effort, Message, Notice, Notify, Provider, Reply, Request, Schema, ToolCall, ToolResult, ToolSpec, Usage,
};
