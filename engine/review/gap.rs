//! What a review did not cover.

use serde::{Deserialize, Serialize};

/// Something that should have been reviewed and was not. Any gap makes a run `partial`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    /// The path of the step that left it.
    pub step: String,
    pub kind: GapKind,
    pub message: String,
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

/// The Markdown that stands above a report with these gaps; nothing when there are none.
pub fn gap_notice(gaps: &[Gap]) -> String {
    if gaps.is_empty() {
        return String::new();
    }
    let mut notice = format!("{PARTIAL} It has these gaps:\n\n");
    for Gap { step, message, .. } in gaps {
        notice += &format!("- `{step}`: {}\n", message.split_whitespace().collect::<Vec<_>>().join(" "));
    }
    notice + "\n"
}
