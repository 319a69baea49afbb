//! The type checker. [`Checker`] walks a template's statements, and starts an `ExprChecker` for each expression.

mod access;
mod calls;
mod expressions;
mod names;
mod offers;
mod operators;
mod templates;

pub use templates::Checker;
