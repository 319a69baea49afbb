//! The ways into moot: the command line, editors, coding assistants and Rust programs.

pub mod cli;
pub mod library;
pub mod lsp;
pub mod mcp;
