//! The values of workflows, which are MiniJinja's values with a few kinds of object added.

mod change;
mod member;
mod roster;
mod size;
pub mod value;

pub use change::Excerpt;
pub use member::{Member, Role};
pub use roster::Roster;
pub use size::SizeBudget;
