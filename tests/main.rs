//! Tests through the real binary. They share one executable, so that the project links once.
#![allow(clippy::unwrap_used)]
#![allow(dead_code, unused_imports)]

mod agents;
mod changes;
mod expressions;
mod forge;
mod grounding;
#[cfg(feature = "local")]
mod local;
mod secrets;
mod config;
mod providers;
mod support;
