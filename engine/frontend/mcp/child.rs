//! Each run is a process of its own: it cannot touch the protocol's streams, and dropping it ends all that it started.

use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::Command;
use tokio::sync::mpsc::UnboundedSender;

use crate::runtime::app::Error;
use crate::runtime::report::Report;
use crate::util::platform::Group;

const LINES_OF_COMPLAINT: usize = 200;

#[derive(Debug, thiserror::Error)]
pub enum NoReport {
    #[error("cannot start moot: {0}")]
    Unstarted(#[from] io::Error),
    /// Such as the end of its stderr.
    #[error("{0}")]
    Refused(String),
    #[error("{}", .0.message)]
    Protocol(#[from] rmcp::ErrorData),
}

impl From<Error> for NoReport {
    fn from(error: Error) -> Self {
        Self::Refused(match error {
            Error::Usage { message, hint: Some(hint) } => format!("{message}\n{hint}"),
            error => error.to_string(),
        })
    }
}

/// Runs `moot SUBCOMMAND WORDS…`. `progress` hears each line of its stderr.
pub async fn report_of(
    subcommand: &str,
    words: &[String],
    dir: &Path,
    progress: UnboundedSender<String>,
) -> Result<Report, NoReport> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([subcommand, "--format=json"]).args(words).current_dir(dir).env("NO_COLOR", "1");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, _group) = Group::spawn(command)?;
    let (mut stdout, stderr) =
        child.stdout.take().zip(child.stderr.take()).ok_or(io::Error::other("it has no pipes"))?;

    let mut printed = Vec::new();
    let mut complaint = VecDeque::new();
    let listen = async {
        let mut lines = BufReader::new(stderr).lines();
        while let Some(line) = lines.next_line().await? {
            if !line.trim().is_empty() {
                let _ = progress.send(line.clone());
            }
            complaint.drain(..complaint.len().saturating_sub(LINES_OF_COMPLAINT));
            complaint.push_back(line);
        }
        Ok(())
    };
    let (.., status) = tokio::try_join!(stdout.read_to_end(&mut printed), listen, child.wait())?;
    serde_json::from_slice(&printed).map_err(|_| match status.code() {
        Some(_) => NoReport::Refused(Vec::from(complaint).join("\n")),
        None => NoReport::Refused(format!("the run was ended from outside ({status})")),
    })
}
