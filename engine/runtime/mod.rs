//! Runs a checked program, and makes its report.

pub mod actions;
pub mod agent;
pub mod app;
pub mod exec;
pub mod plan;
pub mod proof;
pub mod report;
