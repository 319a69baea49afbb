//! Language models, behind one request type.

mod error;
mod request;

pub use error::{ModelError, ModelErrorKind};
pub use request::{
    Citable, Effort, Message, Notice, Notify, Provider, Reply, Request, Schema, ToolCall, ToolResult, ToolSpec, Usage,
};
