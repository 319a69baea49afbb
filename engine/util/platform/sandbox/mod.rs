//! Starts a program in one of the operating system's sandboxes.

mod bubblewrap;
#[cfg(target_os = "linux")]
mod helper;
mod request;
#[cfg(target_os = "linux")]
mod restrict;
mod seatbelt;

use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fmt, io};

pub use self::request::{AccessRules, SandboxedCommand};
use self::request::{HelperRequest, SUPERVISE};
use super::find_program;

/// Whether this executable can act as the helper. A program that only calls the library's `run` cannot.
static IS_HELPER: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mechanism {
    Bubblewrap,
    Landlock,
    Seatbelt,
}

impl Mechanism {
    /// The mechanisms of this operating system, best first.
    pub fn supported() -> &'static [Self] {
        match env::consts::OS {
            "linux" => &[Self::Bubblewrap, Self::Landlock],
            "macos" => &[Self::Seatbelt],
            _ => &[],
        }
    }

    /// Whether it starts a supervisor, which kills the command and its descendants when its standard input closes.
    pub fn supervises(self) -> bool {
        self != Self::Seatbelt
    }

    /// The caller sets the environment. `path` is the user's `PATH`.
    pub fn command(self, sandboxed: SandboxedCommand, path: Option<PathBuf>) -> io::Result<Command> {
        let missing = |what: &str| io::Error::other(format!("{what} is not on the PATH"));
        let bubblewrap = match self {
            _ if !Self::supported().contains(&self) => return Err(io::Error::other("this system does not have it")),
            Self::Seatbelt => return Ok(seatbelt::command(&sandboxed)),
            Self::Bubblewrap => Some(find_program("bwrap", path.clone()).ok_or_else(|| missing("`bwrap`"))?),
            Self::Landlock => None,
        };
        let helper = match IS_HELPER.load(Ordering::Relaxed) {
            // This path stays valid even if the executable is replaced while moot runs.
            true => format!("/proc/{}/exe", process::id()).into(),
            false => find_program("moot", path).ok_or_else(|| missing("`moot`, which starts it,"))?,
        };
        let mut command = Command::new(helper);
        command.arg(SUPERVISE).arg(serde_json::to_string(&HelperRequest { sandboxed, bubblewrap })?);
        command.current_dir(Path::new("/"));
        Ok(command)
    }
}

impl fmt::Display for Mechanism {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bubblewrap => "bubblewrap",
            Self::Landlock => "landlock",
            Self::Seatbelt => "seatbelt",
        })
    }
}

/// Runs the sandbox helper, if the command line asks for it.
pub fn serve_as_helper(words: &[String]) -> Option<ExitCode> {
    IS_HELPER.store(true, Ordering::Relaxed);
    match words {
        #[cfg(target_os = "linux")]
        [_, stage, request] => helper::serve(stage, request),
        _ => None,
    }
}
