//! The files that moot writes for authors: a new workflow, a copy of a built-in one, CI files and skills.

mod ci;
mod eject;
mod folder;
mod install;
mod scaffold;
mod skill;

pub use ci::Ci;
pub use eject::eject;
pub use folder::Written;
pub use install::{Installed, install};
pub use scaffold::scaffold;
pub use skill::Skill;
