//! `moot graph`: draws the steps of a command, and what each of them waits for.

mod dot;
mod draw;
mod label;
mod mermaid;
mod node;
mod text;

pub use dot::dot;
pub use draw::draw;
pub use mermaid::mermaid;
pub use text::text;
