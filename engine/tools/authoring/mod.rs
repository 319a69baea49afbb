//! Starting a workflow of one's own, from a scaffold or from a copy of a built-in; and making it a skill.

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
