//! What the tests share: a sandbox for the binary, servers that stand in for models and forges, and outside tools.

mod forge;
mod gitea;
mod github;
pub mod github_spec;
mod gitlab;
mod model;
mod random_model;
mod sandbox;
mod server;
mod tools;
mod wait;

pub use forge::{Forge, Job, Mock, Note, TOKEN};
pub use gitea::{Gitea, gitea};
pub use github::github;
pub use gitlab::{JOB_TOKEN, gitlab};
pub use model::{Model, ModelRequest, answer};
pub use random_model::{random_model, with_usage};
pub use sandbox::{RunResult, Sandbox};
pub use server::{Request, Response, Server};
pub use tools::{has_program, skip, tool_path};
pub use wait::wait_until;
