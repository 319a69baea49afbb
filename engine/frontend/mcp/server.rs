//! The settings of an MCP server, which every request reads.

use std::path::PathBuf;

use super::tool::Tool;
use crate::external::config::Env;

pub struct Server {
    /// Lists the tools. It is called for each request, so that an edited workflow needs no restart.
    pub tools: Box<dyn Fn() -> Vec<Tool> + Send + Sync>,
    pub dir: PathBuf,
    /// Options of `moot run` that apply to every call.
    pub options: Vec<String>,
    /// Whether the assistant is the model of some tier, and so needs the tools for tasks.
    pub has_host: bool,
    pub env: Env,
}
