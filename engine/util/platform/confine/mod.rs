//! Starts a program behind the walls that the operating system offers.

mod bubblewrap;
#[cfg(target_os = "linux")]
mod helper;
#[cfg(target_os = "linux")]
mod restrict;
mod seatbelt;

use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fmt, io};

use serde::{Deserialize, Serialize};

use super::find_program;

/// The first argument with which moot starts itself to watch over a command.
const SUPERVISE: &str = "--sandbox-supervise";

/// Whether this program answers to that argument. One that only calls the library's `run` does not.
static IS_HELPER: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mechanism {
    Bubblewrap,
    Landlock,
    Seatbelt,
}

/// All that a command may reach.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Walls {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub network: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Confined {
    pub argv: Vec<String>,
    pub dir: PathBuf,
    pub walls: Walls,
    /// An empty folder outside the walls, for what the mechanism needs.
    pub scratch: PathBuf,
    pub memory_bytes: u64,
    /// Ends the output of a command that took more.
    pub memory_note: String,
}

/// What the helper is told.
#[derive(Serialize, Deserialize)]
struct Orders {
    confined: Confined,
    bubblewrap: Option<PathBuf>,
}

impl Mechanism {
    /// Those of this system, the best first.
    pub fn offered() -> &'static [Self] {
        match env::consts::OS {
            "linux" => &[Self::Bubblewrap, Self::Landlock],
            "macos" => &[Self::Seatbelt],
            _ => &[],
        }
    }

    /// Whether its process ends the command, and all that it started, when its own input is closed.
    pub fn supervises(self) -> bool {
        self != Self::Seatbelt
    }

    /// The caller sets the environment. `path` is the user's `PATH`.
    pub fn command(self, confined: Confined, path: Option<PathBuf>) -> io::Result<Command> {
        let missing = |what: &str| io::Error::other(format!("{what} is not on the PATH"));
        let bubblewrap = match self {
            _ if !Self::offered().contains(&self) => return Err(io::Error::other("this system does not have it")),
            Self::Seatbelt => return Ok(seatbelt::command(&confined)),
            Self::Bubblewrap => Some(find_program("bwrap", path.clone()).ok_or_else(|| missing("`bwrap`"))?),
            Self::Landlock => None,
        };
        let helper = match IS_HELPER.load(Ordering::Relaxed) {
            // This name holds even if the file is replaced meanwhile.
            true => format!("/proc/{}/exe", process::id()).into(),
            false => find_program("moot", path).ok_or_else(|| missing("`moot`, which starts it,"))?,
        };
        let mut command = Command::new(helper);
        command.arg(SUPERVISE).arg(serde_json::to_string(&Orders { confined, bubblewrap })?);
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

/// Does the helper's work, if these words of the command line ask for it.
pub fn serve_as_helper(words: &[String]) -> Option<ExitCode> {
    IS_HELPER.store(true, Ordering::Relaxed);
    match words {
        #[cfg(target_os = "linux")]
        [_, stage, orders] => helper::serve(stage, orders),
        _ => None,
    }
}
