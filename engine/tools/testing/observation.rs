//! One thing that a test's run did, which scripts and expectations are matched against.

use serde_json::Value as Json;

use super::known_steps::Kind;
use super::pattern::Pattern;
use crate::util::step_path::StepPath;

/// An agent's call, an action, a question or a commit. For a commit, `step` holds the first line of its message.
#[derive(Clone, Default)]
pub struct Observation {
    pub kind: Option<Kind>,
    pub step: StepPath,
    /// The name of the action or the question, which a pattern may match in place of the path.
    pub name: Option<String>,
    pub by: Option<String>,
    /// The prompt, the inputs or the question.
    pub text: String,
    /// An action's inputs, or an agent's settings.
    pub fields: Json,
    pub is_effect: bool,
    pub is_push: bool,
    /// An agent with a `test-answer` matches only patterns that end in a name, so that tests need not know of it.
    pub has_test_answer: bool,
}

impl Observation {
    pub fn matches(&self, pattern: &Pattern) -> bool {
        (!self.has_test_answer || pattern.ends_in_a_name())
            && (pattern.matches(&self.step) || self.name.as_deref().is_some_and(|name| pattern.matches(&name.into())))
    }

    pub fn title(&self) -> String {
        let detail = self.by.as_ref().or(self.name.as_ref()).filter(|detail| self.step.name() != *detail);
        detail.map_or(self.step.to_string(), |detail| format!("{} ({detail})", self.step))
    }
}
