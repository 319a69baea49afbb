//! moot runs multi-agent code reviews that are written as KDL files.
#![allow(dead_code, unused_imports, unused_macros)]

mod agent;
mod config;
mod digest;
mod exec;
mod expr;
mod lang;
mod model;
mod net;
mod review;
mod suggest;
mod syntax;
