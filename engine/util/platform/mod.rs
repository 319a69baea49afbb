//! Code that differs between operating systems. No other module checks which system it runs on.

mod files;
#[cfg(feature = "local")]
mod memory;
mod process;
mod sandbox;

pub use files::{
    changed_at, create_private_folder, data_folder, find_program, is_program, link, link_file, make_private,
    path_from_bytes, private_file, repository_root, set_executable,
};
#[cfg(feature = "local")]
pub use memory::memory;
pub use process::{CleanupScript, Group, interrupt, new_process_group, open};
pub use sandbox::{AccessRules, Mechanism, SandboxedCommand, serve_as_helper};

pub const NULL_DEVICE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

/// Whether `Path` and `PATH` name one environment variable.
pub const VARIABLES_IGNORE_CASE: bool = cfg!(windows);
