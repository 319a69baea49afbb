//! Tests through the real binary. They share one executable, so that the project links once.
#![allow(clippy::unwrap_used)]

mod agents;
mod architecture;
mod authoring;
mod changes;
mod config;
mod defaults;
mod diffwarden;
mod docs;
mod durable;
mod eval;
mod expressions;
#[cfg(unix)]
mod faults;
mod fmt;
mod forge;
mod formats;
mod grounding;
mod host;
mod html;
mod language;
mod limits;
mod lint;
#[cfg(feature = "local")]
mod local;
mod lotc;
mod lsp;
mod machines;
mod mcp;
mod messages;
mod mithrandir;
mod mx_team_review;
mod planning;
mod promises;
#[cfg(target_os = "linux")]
mod proof;
mod providers;
mod released;
mod reports;
mod review;
mod review_council;
#[cfg(target_os = "linux")]
mod sandbox;
mod saved;
mod secrets;
mod steering;
mod support;
mod testing;
mod writing;
