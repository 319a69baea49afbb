//! Fetches a failed CI job's log, and extracts the part that explains the failure.

use super::api::Api;
use crate::review::{Secrets, text};
use crate::util::pattern::Pattern;

const LINES: usize = 60;
/// How many lines are kept after the last error line.
const TRAILING: usize = 3;
const LINE_BYTES: usize = 400;

/// Matches colour codes, GitLab's section markers and the runners' timestamps.
static NOISE: Pattern =
    Pattern::new(r"\x1b\[[0-9;?]*[A-Za-z]|section_(start|end):\d+:\S+|^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?");

/// Returns `None` if the log has expired or the token may not read it. The check is still reported.
pub async fn fetch(api: &Api, route: &str) -> Option<String> {
    let log = api.download(route, "*/*").await.ok()?;
    Some(excerpt(&String::from_utf8_lossy(&log.body), &api.secrets))
}

/// The lines up to the last error. The very end of the log is often only the runner's cleanup.
fn excerpt(log: &str, secrets: &Secrets) -> String {
    // Remove colours before redacting, because a colour code may separate a secret from its name.
    let clean = |line: &str| {
        NOISE.replace_all(line, "").rsplit('\r').find(|part| !part.is_empty()).unwrap_or_default().to_owned()
    };
    let log = log.lines().map(clean).collect::<Vec<_>>().join("\n");
    let log = secrets.redact(&log);
    let lines: Vec<_> = log.split('\n').collect();
    let failure = lines.iter().rposition(|line| line.contains("##[error]") || line.contains("ERROR: Job failed"));
    let end = failure.map_or(lines.len(), |at| lines.len().min(at + 1 + TRAILING));
    lines[end.saturating_sub(LINES)..end].iter().map(|line| text::clip(line, LINE_BYTES)).collect::<Vec<_>>().join("\n")
}
