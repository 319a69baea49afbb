//! The providers behind an HTTP API. A `Dialect` translates for each API, and all other code is shared.

mod adapt;
mod anthropic;
mod api_error;
mod bedrock;
mod chat;
mod client;
mod dialect;
mod events;
mod exchange;
mod frames;
#[cfg(test)]
mod fuzz;
mod gemini;
mod json;
mod ollama;
mod partial;
mod responses;
mod schema;
mod vertex;
mod workarounds;

pub use api_error::{abridge, mentions_overflow};
pub use client::Remote;
