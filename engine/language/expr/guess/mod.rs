//! Abstract evaluation for `moot plan`: expressions over values that are only partly known.

mod count;
mod evaluate;
mod lists;
mod render;
pub mod typical;
mod value;

pub use count::Count;
pub use evaluate::Evaluator;
pub use render::Placeholders;
pub use value::{Guess, Segment};
