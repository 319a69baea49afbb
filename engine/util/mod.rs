//! Small helpers that know nothing about reviews.

pub mod digest;
#[cfg(test)]
pub mod fuzz;
pub mod limits;
pub mod locked;
pub mod platform;
pub mod step_path;
pub mod suggest;
