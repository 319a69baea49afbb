//! Gaps: the parts of a review that did not happen.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::Secrets;
use super::text::one_line;
use crate::util::step_path::StepPath;

/// Something that should have been reviewed and was not. Any gap makes a run `partial`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    /// The path of the step that left the gap.
    pub step: StepPath,
    /// The step's label, if it differs from its path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub kind: GapKind,
    pub message: String,
    /// What to do about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Gap {
    /// What a person reads instead of the step's path.
    pub fn step_label(&self) -> &str {
        self.label.as_deref().unwrap_or(self.step.name())
    }

    pub fn redacted(&self, secrets: &Secrets) -> Self {
        let redacted = |text: &String| secrets.redact(text).into_owned();
        Self { message: redacted(&self.message), hint: self.hint.as_ref().map(redacted), ..self.clone() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GapKind {
    /// A step failed under `on-fail=continue`.
    Failed,
    /// A voter gave no valid choice.
    Abstained,
    /// Material could not be read.
    Unread,
    /// An error-level finding quoted text that is not there.
    Ungrounded,
}

pub const PARTIAL: &str = "**This review is partial.**";

/// Pairs each gap with its hint, omitting repeated hints: one wrong key fails every call in the same way.
pub fn with_new_hints(gaps: &[Gap]) -> impl Iterator<Item = (&Gap, Option<&str>)> {
    let mut said = HashSet::new();
    gaps.iter().map(move |gap| (gap, gap.hint.as_deref().filter(|hint| said.insert(*hint))))
}

/// The Markdown for the top of a report, listing the gaps after the first `listed`. Empty if there are none.
pub fn gap_notice(gaps: &[Gap], listed: usize) -> String {
    if gaps.len() <= listed {
        return String::new();
    }
    let mut notice = format!("{PARTIAL} It has these gaps:\n\n");
    let mut hints = String::new();
    for (gap @ Gap { kind, message, .. }, hint) in with_new_hints(gaps).skip(listed) {
        // An abstention's message names the voter and the item, which says more than the step's path.
        let step = if *kind == GapKind::Abstained { String::new() } else { format!("`{}`: ", gap.step_label()) };
        notice += &format!("- {step}{}\n", one_line(message));
        hints.extend(hint.map(|hint| format!("\nWhat to do: {}\n", one_line(hint))));
    }
    notice + &hints + "\n"
}
