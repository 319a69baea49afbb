//! A commit status, which branch protection can require.

use std::fmt;
use std::sync::Arc;

use super::draft::Signer;
use super::{CheckState, ForgeError, Forges, Traits};
use crate::external::model::Notify;
use crate::review::{Change, Gap, Pull, Secrets, text};

/// GitHub's limit on a description, which is the lowest.
const MOST_BYTES: usize = 140;

/// Its `Display` is the preview.
pub struct Status {
    pull: Arc<Pull>,
    pub name: String,
    pub state: CheckState,
    pub description: String,
}

impl Status {
    /// A partial run never passes.
    pub fn new(
        change: &Change,
        secrets: &Arc<Secrets>,
        name: &str,
        state: CheckState,
        description: &str,
        gaps: &[Gap],
    ) -> Result<Self, ForgeError> {
        let pull = super::pull_of(change)?.clone();
        let signer = Signer::new(pull.project.forge, secrets, &pull.reviewed, None)?;
        // GitHub refuses a character of four bytes here.
        let line = |words: &str| {
            let words = signer.redact(words).replace(|c: char| c.len_utf8() > 3 || text::is_active(c), "");
            text::clip(&text::one_line(&words), MOST_BYTES - '…'.len_utf8()).into_owned()
        };
        let (state, description) = match state {
            CheckState::Passed if !gaps.is_empty() => (CheckState::Failed, format!("Partial review. {description}")),
            _ => (state, description.into()),
        };
        let status = Self { pull, name: line(name), state, description: line(&description) };
        if status.name.is_empty() {
            return Err(ForgeError::usage("a status needs a name, and `name` is empty"));
        }
        Ok(status)
    }

    pub(super) fn is(&self, name: &str, state: CheckState, description: &str) -> bool {
        self.name == name && self.state == state && self.description == description
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { pull, name, state, description } = self;
        let state = match state {
            CheckState::Passed => "passed",
            CheckState::Failed => "failed",
            CheckState::Pending => "pending",
        };
        writeln!(f, "--- Status `{name}` of commit {}, in {} ---\n{state}: {description}", pull.reviewed, pull.url)
    }
}

impl Forges {
    pub async fn set_status(&self, status: &Status, notify: &Notify) -> Result<(), ForgeError> {
        let project = &status.pull.project;
        self.need_token(project).await?;
        let set = self.connect(project, notify).await.set_status(&status.pull, status).await;
        let advice = format!("to set one, a token needs {}", Traits::of(project.forge).status_permission);
        set.map_err(|error| if error.is_outage() { error } else { error.hint(advice) })
    }
}
