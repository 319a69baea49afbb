//! What moot asks of a sandbox: the command, and what it may access.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The first argument with which moot starts itself as a command's supervisor.
pub const SUPERVISE: &str = "--sandbox-supervise";

/// Everything that a sandboxed command may access.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct AccessRules {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub network: bool,
}

#[derive(Serialize, Deserialize)]
pub struct SandboxedCommand {
    pub argv: Vec<String>,
    pub dir: PathBuf,
    #[serde(rename = "walls")]
    pub access: AccessRules,
    /// An empty folder that the command cannot access, for the sandbox's own use.
    pub scratch: PathBuf,
    pub memory_bytes: u64,
    /// Appended to the output of a command that exceeds `memory_bytes`.
    pub memory_note: String,
}

/// The helper's argument, as JSON. The helper may be another version of moot, so the field names are fixed.
#[derive(Serialize, Deserialize)]
pub struct HelperRequest {
    #[serde(rename = "confined")]
    pub sandboxed: SandboxedCommand,
    pub bubblewrap: Option<PathBuf>,
}
