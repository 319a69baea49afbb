//! Builds the results of tool calls, and the error of a call that has no report.

use std::io;

use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::runtime::app::Error;

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    #[error("cannot start moot: {0}")]
    Spawn(#[from] io::Error),
    /// moot refused the call. The text says why, and is often the end of the child's stderr.
    #[error("{0}")]
    Refused(String),
    #[error("{}", .0.message)]
    Protocol(#[from] ErrorData),
}

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        Self::Refused(match error {
            Error::Usage { message, hint: Some(hint) } => format!("{message}\n{hint}"),
            error => error.to_string(),
        })
    }
}

pub fn text_result(text: String, is_error: bool) -> CallToolResult {
    let content = vec![ContentBlock::text(text)];
    if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }
}

/// Converts JSON to a type of the SDK. Messages that hold a JSON Schema are easier to write as JSON.
pub fn from_json<T: DeserializeOwned>(json: Json) -> Result<T, ErrorData> {
    serde_json::from_value(json).map_err(|error| ErrorData::internal_error(error.to_string(), None))
}
