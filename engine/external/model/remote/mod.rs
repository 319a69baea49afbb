//! Models behind an HTTP API. A [`Dialect`] translates; the rest is the same for all.

mod anthropic;
mod bedrock;
mod chat;
mod client;
mod dialect;
mod draft;
mod events;
mod exchange;
mod frames;
#[cfg(test)]
mod fuzz;
mod gemini;
mod ollama;
mod quirks;
mod refusal;
mod responses;
mod schema;
mod vertex;

pub use client::Remote;
pub use dialect::Lenient;
pub use refusal::{one_line, speaks_of_overflow};
