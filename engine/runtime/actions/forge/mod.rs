//! The `forge.*` actions.

mod read;
mod write;

pub use read::{Checks, Comments, Current, Recent, Threads, Writers};
pub use write::{Comment, Reply, Resolve};

pub use crate::external::forge::{RequestOptions as Open, ReviewOptions as Review, StatusOptions as Status};
