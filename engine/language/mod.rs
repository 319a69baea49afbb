//! The workflow language: from KDL text to a checked program.

pub mod compiler;
pub mod expr;
pub mod format;
pub mod model_name;
pub mod syntax;
