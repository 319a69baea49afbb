//! Models behind an HTTP API. A [`Dialect`] translates; the rest is the same for all.

mod anthropic;
mod chat;
mod client;
mod dialect;
mod draft;
mod events;
mod exchange;
mod gemini;
mod ollama;
mod quirks;
mod refusal;
mod responses;
mod schema;

pub use client::Remote;
