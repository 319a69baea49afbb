//! `moot eval`: how well workflows review changes whose defects are known.
//!
//! There are three stages. Each case of a suite is reviewed, and the review is saved as a record. The findings of each
//! record are matched with the case's defects. The scores are a pure function of the matched records.

mod benchmarks;
mod bootstrap;
mod evaluation;
mod files;
#[cfg(test)]
mod fuzz;
mod headline;
mod load;
mod matching;
mod mine;
mod observer;
mod page;
mod pending;
mod record;
mod runner;
mod score;
mod shard;
mod suite;
mod tables;

pub use evaluation::Evaluation;
pub use files::save;
pub use load::read_suite;
pub use matching::{Judge, Matcher};
pub use mine::{MiningOptions, mine};
pub use page::page;
pub use record::Review;
pub use runner::{Halt, Runner};
pub use score::{Method, Results};
pub use shard::ShardResults;
pub use suite::Suite;
pub use tables::markdown;
