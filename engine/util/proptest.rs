//! The settings that all property tests share.

use proptest::test_runner::{Config, RngSeed};

/// Runs `cases` cases from a fixed seed, and writes no file when one fails.
pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}
