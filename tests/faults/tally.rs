//! Counts of what happened in the trials, which show that each path was really reached.

use std::collections::BTreeMap;
use std::fmt;

pub const TASKS_ANSWERED: &str = "host: tasks answered";
pub const TOOL_CALLS: &str = "host: tool calls";
pub const FINDINGS_PROVED: &str = "proofs: findings proved";
pub const FIXES_WRITTEN: &str = "fixes: written by `review --fix`";
pub const PROVED_FIXES_WRITTEN: &str = "fixes: of those, for a proved finding";
pub const SUMMARIES_EDITED: &str = "comments: summaries edited in place";
pub const THREAD_REPLIES: &str = "comments: replies under findings";
pub const THREADS_RESOLVED: &str = "comments: threads resolved";
pub const COMMANDS_ANSWERED: &str = "comments: `/moot` commands answered";

#[derive(Clone, Default)]
pub struct Tally(BTreeMap<String, usize>);

impl Tally {
    pub fn add(&mut self, name: &str, count: usize) {
        *self.0.entry(name.into()).or_default() += count;
    }

    pub fn merge(&mut self, other: Self) {
        other.0.iter().for_each(|(name, count)| self.add(name, *count));
    }

    pub fn get(&self, name: &str) -> usize {
        self.0.get(name).copied().unwrap_or(0)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(name, count)| writeln!(f, "{count:>7} {name}"))
    }
}
