//! Filters, tests and functions. Each has one entry in a table, with its parameters, its typing rule, its text for the
//! manual and, unless MiniJinja provides it, its implementation.

mod builtin;
mod call;
mod findings;
mod grading;
mod input;
mod lists;
mod parameter;
mod path;
mod predicates;
mod reference;
mod sameness;
mod table;
mod text;

pub use builtin::FILTERS;
pub use call::{Arguments, Call};
pub use input::provide_scales;
pub use path::is_index;
pub use predicates::{FUNCTIONS, TESTS, VOTE_FUNCTIONS};
pub use reference::reference;
pub use table::Table;
pub use text::code_block;
