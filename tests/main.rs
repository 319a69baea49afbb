//! Tests through the real binary. They share one executable, so that the project links once.
#![allow(clippy::unwrap_used)]
#![allow(dead_code, unused_imports)]

mod expressions;
mod agents;
mod grounding;
mod secrets;
mod changes;
mod expressions;
mod support;
