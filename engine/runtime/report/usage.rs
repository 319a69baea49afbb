//! Counts and formats the calls, tokens and cost of a run.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::external::model::{self, Notice};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Usage {
    /// Turns that reached a model.
    pub calls: u64,
    /// Turns answered from the store.
    pub cached_calls: u64,
    pub input_tokens: u64,
    /// The part of the input that providers read from their caches.
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// Dollars, or `None` once a model of unknown price was called.
    pub cost: Option<f64>,
    pub models: BTreeSet<String>,
    /// Some tokens are estimates, because the host reports none.
    #[serde(default)]
    pub estimated: bool,
}

impl Default for Usage {
    fn default() -> Self {
        Self {
            calls: 0,
            cached_calls: 0,
            input_tokens: 0,
            cached_tokens: 0,
            output_tokens: 0,
            cost: Some(0.0),
            models: BTreeSet::new(),
            estimated: false,
        }
    }
}

impl Usage {
    /// Counts what a notice says about a model's answer. Other notices change nothing.
    pub(super) fn count(&mut self, notice: &Notice) {
        match notice {
            Notice::Spent { model, usage, cost } => {
                let model::Usage { input_tokens, cached_tokens, output_tokens, .. } = *usage;
                *self += Self { calls: 1, input_tokens, cached_tokens, output_tokens, cost: *cost, ..Self::default() };
                self.models.insert(model.clone());
            }
            Notice::Cached { model, .. } => {
                self.cached_calls += 1;
                self.models.insert(model.clone());
            }
            Notice::Estimated => self.estimated = true,
            _ => {}
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        for (sum, count) in [
            (&mut self.calls, more.calls),
            (&mut self.cached_calls, more.cached_calls),
            (&mut self.input_tokens, more.input_tokens),
            (&mut self.cached_tokens, more.cached_tokens),
            (&mut self.output_tokens, more.output_tokens),
        ] {
            *sum = sum.saturating_add(count);
        }
        self.cost = self.cost.zip(more.cost).map(|(so_far, cost)| so_far + cost);
        self.models.extend(more.models);
        self.estimated = self.estimated || more.estimated;
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} call{}", self.calls, if self.calls == 1 { "" } else { "s" })?;
        if self.cached_calls > 0 {
            write!(f, " and {} cached", self.cached_calls)?;
        }
        write!(f, " · {} tokens in, {} out", short_count(self.input_tokens), short_count(self.output_tokens))?;
        if self.estimated {
            write!(f, " (estimated)")?;
        }
        self.cost.filter(|cost| *cost > 0.0).iter().try_for_each(|cost| write!(f, " · ${cost:.4}"))
    }
}

/// An amount with two decimals, or with four if it is below ten cents.
pub fn dollars(amount: f64) -> String {
    let digits = if amount == 0.0 || amount >= 0.1 { 2 } else { 4 };
    format!("${amount:.digits$}")
}

/// A count of tokens in brief, such as `12.3k`.
pub fn short_count(count: u64) -> String {
    match count {
        ..1_000 => count.to_string(),
        1_000..1_000_000 => format!("{:.1}k", count as f64 / 1e3),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}
