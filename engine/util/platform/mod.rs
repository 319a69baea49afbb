//! What differs between operating systems. No other module asks which one this is.

mod confine;
mod files;
#[cfg(feature = "local")]
mod memory;
mod process;

pub use confine::{Confined, Mechanism, Walls, serve_as_helper};
pub use files::{
    changed_at, create_private_folder, data_folder, find_program, is_program, keep_private, link, link_file,
    path_from_bytes, private_file, repository_root, set_executable,
};
#[cfg(feature = "local")]
pub use memory::memory;
pub use process::{Group, LastWill, interrupt, open, set_apart};

pub const NULL_DEVICE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

/// Whether `Path` and `PATH` name one environment variable.
pub const VARIABLES_IGNORE_CASE: bool = cfg!(windows);
