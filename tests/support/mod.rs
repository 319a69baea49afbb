mod model;
mod sandbox;
mod server;

pub use model::{Asked, Model, answer};
pub use sandbox::{Ran, Sandbox};
pub use server::{Request, Response, Server};
