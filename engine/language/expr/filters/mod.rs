//! Filters, tests and functions. Each has one entry in a table, with its signature, its typing rule, its text for the
//! manual and, unless MiniJinja provides it, its implementation.

mod builtin;
mod call;
mod findings;
mod grading;
mod input;
mod lists;
mod path;
mod predicates;
mod reference;
mod registry;
mod sameness;
mod signature;
mod table;
mod text;

pub use call::Arguments;
pub use input::provide_scales;
pub use path::is_index;
pub use predicates::{FUNCTIONS, TESTS, VOTE_FUNCTIONS};
pub use reference::reference;
pub use registry::{FILTERS, install, site};
pub use table::{Filter, Table};
pub use text::code_block;
