//! Small helpers that know nothing about reviews.

pub mod blocking;
pub mod digest;
pub mod error;
#[cfg(test)]
pub mod fuzz;
pub mod limits;
pub mod mutex;
pub mod parallel;
pub mod pattern;
pub mod platform;
#[cfg(test)]
pub mod proptest;
pub mod step_path;
pub mod suggest;
