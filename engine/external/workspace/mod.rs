//! The local checkout: git, the working tree, and the changes that are loaded from them.
//!
//! The git program reads the repository, because only it handles every kind of repository.

mod assemble;
mod base_files;
pub mod checks;
pub mod commit;
mod compare;
pub mod copy;
mod default_branch;
mod delta;
mod disk;
mod edit;
mod error;
mod freeze;
#[cfg(test)]
mod fuzz;
mod git;
mod git_diff;
mod history;
mod info;
mod limits;
mod load;
pub mod log;
mod objects;
mod origin;
mod patch;
mod paths;
mod pathspec;
pub mod process;
pub mod push;
pub mod remotes;
pub mod rewrite;
mod snapshot;
pub mod splice;
mod stage;
mod target;
mod tree;
mod worktree;

pub use assemble::Loaded;
pub use base_files::{BaseFiles, Differing, with_edits};
pub use commit::Writer;
pub use compare::{diff_of, in_parallel, with_diff};
pub use disk::Project;
pub use edit::{edit, is_edited};
use error::{cannot_read, temporary_failed};
pub use freeze::{Frozen, freeze, thaw};
pub use git::{Git, Identity, LOCATION as GIT_LOCATION, Status, is_branch_name};
pub use info::Info;
pub use limits::check_files;
pub use load::{Request, between, load, reload};
pub use log::{Blame, Commit};
pub use origin::{Origin, TRUST_SETTING, is_untracked};
pub use push::Push;
pub use snapshot::{descends_from, root_of};
pub use stage::{STAGED_PREFIX, STAGED_RANGE, Version, mirror, stage};
pub use target::Reading;

use crate::review::failure::{Failure, failed, usage};

type Result<T, E = Failure> = std::result::Result<T, E>;
