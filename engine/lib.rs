//! moot runs multi-agent code reviews that are written as KDL files.
#![allow(dead_code, unused_imports, unused_macros)]

mod actions;
mod agent;
mod config;
mod digest;
mod exec;
mod expr;
mod forge;
mod lang;
mod model;
mod net;
mod platform;
mod review;
mod suggest;
mod syntax;
mod workspace;
