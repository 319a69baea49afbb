//! Prepares, previews and sets a commit status.

use std::fmt;
use std::sync::Arc;

use super::compose::CommentFormatter;
use super::{CheckState, Features, ForgeError, Forges, Status, pull_of};
use crate::external::model::Notify;
use crate::language::expr::{Typed, record};
use crate::review::{Change, Gap, Secrets, text};

/// GitHub's limit on a description, which is the lowest of any forge.
const MAX_BYTES: usize = 140;

record! {
    /// The inputs of `forge.status`.
    pub struct StatusOptions {
        /// A pull or merge request.
        change: Arc<Change>,
        /// The name that branch protection uses.
        name: String,
        /// The result. A partial run fails instead of passing.
        state: CheckState,
        /// One line, of which about 140 characters are kept.
        description: Option<String>,
    }
}

impl Status {
    /// Turns `Passed` into `Failed` if the run has gaps.
    pub fn new(options: StatusOptions, secrets: &Arc<Secrets>, gaps: &[Gap]) -> Result<Self, ForgeError> {
        let pull = pull_of(&options.change)?.clone();
        let formatter = CommentFormatter::new(pull.project.forge, secrets, &pull.reviewed, None)?;
        // GitHub rejects four-byte characters in a status.
        let line = |words: &str| {
            let words = formatter.redact(words).replace(|c: char| c.len_utf8() > 3 || text::is_active(c), "");
            text::clip(&text::one_line(&words), MAX_BYTES - '…'.len_utf8()).into_owned()
        };
        let description = options.description.unwrap_or_default();
        let (state, description) = match options.state {
            CheckState::Passed if !gaps.is_empty() => (CheckState::Failed, format!("Partial review. {description}")),
            state => (state, description),
        };
        let status = Self { pull, name: line(&options.name), state, description: line(&description) };
        if status.name.is_empty() {
            return Err(ForgeError::usage("a status needs a name, and `name` is empty"));
        }
        Ok(status)
    }

    pub async fn set(&self, forges: &Forges, notify: &Notify) -> Result<(), ForgeError> {
        let forge = forges.connect(&self.pull.project, notify).await;
        forge.require_token()?;
        let advice = format!("to set one, a token needs {}", Features::of(forge.kind()).status_permission);
        forge.set_status(self).await.map_err(|error| if error.is_outage() { error } else { error.hint(advice) })
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { pull, name, state, description } = self;
        let state = state.into_value();
        writeln!(f, "--- Status `{name}` of commit {}, in {} ---\n{state}: {description}", pull.reviewed, pull.url)
    }
}
