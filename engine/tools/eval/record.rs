//! The record of one workflow's review of one case. It is saved before matching, so it does not depend on the labels.

use std::collections::HashSet;

use petgraph::algo::maximum_matching;
use petgraph::graph::UnGraph;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::suite::Place;
use crate::review::{Level, Side};
use crate::runtime::report::Annotation;

#[derive(Clone, Serialize, Deserialize)]
pub struct Review {
    pub workflow: String,
    pub case: String,
    /// Repeats count from 1.
    pub repeat: u32,
    /// The run's id, for `moot show`.
    pub run: String,
    pub models: Vec<String>,
    /// Why the review failed. A failed review has no findings and no parts.
    pub failure: Option<String>,
    pub is_partial: bool,
    pub price: Price,
    /// Whether the tokens are estimates. The host does not report any.
    #[serde(default)]
    pub is_estimated: bool,
    pub findings: Vec<Finding>,
    pub parts: Vec<Part>,
    /// How many defects the case has. Set by matching.
    pub defects: usize,
}

/// What a review costs without a cache.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Price {
    pub calls: u64,
    pub tokens: u64,
    /// Dollars, if every model's price is known.
    pub cost: Option<f64>,
    pub seconds: f64,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub message: String,
    pub level: Level,
    pub quote: Option<String>,
    pub place: Option<Place>,
    /// The indexes of the case's defects that the finding matches. Set by matching.
    pub matches: Vec<usize>,
}

impl Finding {
    pub fn new(json: &Json) -> Self {
        let Annotation { level, message, path, .. } = Annotation::new(json);
        let number = |key: &str| {
            json[key].as_u64().or_else(|| json[key].as_str()?.parse().ok()).and_then(|line| u32::try_from(line).ok())
        };
        let side = (json["side"] == "old").then_some(Side::Old);
        let place = path.zip(number("line")).map(|(path, line)| Place {
            path,
            line,
            end_line: number("end_line").filter(|end| *end > line),
            side,
        });
        Self { message, level, quote: json["quote"].as_str().map(String::from), place, matches: Vec::new() }
    }
}

/// The name of a pseudo-round for all steps outside loops. It keeps real rounds from being credited with their findings.
pub const NO_ROUND: &str = "";

/// A lane, a round, or a voter with one of its choices.
#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    pub kind: PartKind,
    pub name: String,
    pub tokens: u64,
    /// The findings that the part raised or voted on are in `kept` or in `dropped`, by what became of them.
    pub kept: Vec<Finding>,
    pub dropped: Vec<Finding>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PartKind {
    Lane,
    Round,
    Voter,
}

impl Review {
    /// The reported findings, then those of each part.
    pub fn lists(&mut self) -> impl Iterator<Item = &mut Vec<Finding>> {
        let of_parts = self.parts.iter_mut().flat_map(|part| [&mut part.kept, &mut part.dropped]);
        [&mut self.findings].into_iter().chain(of_parts)
    }

    pub fn is_complete(&self) -> bool {
        self.failure.is_none() && !self.is_partial
    }

    /// The defects that were found, when a finding finds at most one and a defect is found at most once.
    pub fn found(&self) -> HashSet<usize> {
        let findings = self.findings.iter().enumerate();
        let edges = findings.flat_map(|(at, it)| it.matches.iter().map(move |defect| (*defect, self.defects + at)));
        let graph = UnGraph::<(), (), usize>::from_edges(edges);
        maximum_matching(&graph).nodes().map(|node| node.index()).filter(|node| *node < self.defects).collect()
    }
}
