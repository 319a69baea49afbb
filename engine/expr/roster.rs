//! Personas and lanes as values.

use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Persona,
    Lane,
}

/// A persona or a lane. It prints as its name.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub role: Role,
    /// As declared, behind its import's prefix: `uruk-hai`, `team.security`.
    pub name: String,
    pub model: Option<String>,
    /// A lane's persona.
    pub persona: Option<String>,
    /// A lane's globs; empty for every file.
    pub paths: Vec<String>,
    pub facts: IndexMap<String, Value>,
}

/// All personas, or all lanes, in written order.
#[derive(Debug, PartialEq)]
pub struct Roster {
    pub role: Role,
    /// By the name that the file using this roster knows them by.
    pub members: IndexMap<String, Arc<Member>>,
}
