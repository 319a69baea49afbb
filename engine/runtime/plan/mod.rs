//! `moot plan`: what a run may ask, cost and do.

mod bounds;
mod planner;
mod report;
mod text;
mod typical;

pub use planner::Planner;
pub use report::Plan;
