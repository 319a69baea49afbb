//! What `moot plan` assumes about a typical run. No bound depends on these figures. The manual has the same table.

/// Items in a list that a model answers with, such as one reviewer's findings.
pub const ITEMS: f64 = 2.0;
/// Items in any other list that is not known yet, such as the parts of a change after an edit.
pub const OTHER_ITEMS: f64 = 1.0;
/// The share of a list's items that a filter or a vote keeps.
pub const KEPT: f64 = 0.9;
/// The share of a list's items that a loop's `where=` picks by an answer, such as the findings that are in doubt.
pub const PICKED: f64 = 0.25;
/// How often any other condition on an answer holds, and how often a loop goes on for another round.
pub const CHANCE: f64 = 0.5;
/// Pairs that `overlaps` yields, for each finding.
pub const OVERLAPS: f64 = 0.2;
/// Turns in which an agent that has tools calls them.
pub const TOOL_TURNS: u64 = 2;
/// Tokens that such a turn writes.
pub const TOOL_CALL_TOKENS: u64 = 100;
/// Tokens that the tools return in such a turn.
pub const TOOL_RESULT_TOKENS: u64 = 1_200;
/// Tokens of an answer, reasoning included.
pub const ANSWER_TOKENS: u64 = 600;
/// Tokens of a prompt's passages that depend on answers, such as a finding and the code around it.
pub const UNKNOWN_PASSAGE_TOKENS: u64 = 1_000;
