//! `--model host`: agents as tasks for the assistant that started moot.
//!
//! A run defers each agent of the host's, and lists it as a task. Other processes add the host's turns to the store.
//! The next `moot resume` plays those back as the agent's conversation.

mod brief;
mod page;
mod task;

pub use self::brief::{Brief, Directions};
pub use self::page::paginate;
pub use self::task::Task;
