//! The workflow's DAG, cut down to the steps that did something in a run.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use petgraph::Direction;
use petgraph::graph::node_index;
use serde::Serialize;

use crate::language::compiler::program::{Block, StepKind};

/// By path, without turns.
pub type Outline = BTreeMap<String, Node>;

#[derive(Serialize)]
pub struct Node {
    pub kind: &'static str,
    action: Option<&'static str>,
    /// Its place in its block.
    order: usize,
    /// The nearest steps of its block that it waits for.
    after: Vec<String>,
}

pub fn outline<'a>(body: &Block, steps: impl Iterator<Item = &'a str>) -> Outline {
    let mut shown = HashSet::new();
    for path in steps.map(without_turns) {
        shown.extend(path.match_indices('/').map(|(end, _)| path[..end].to_owned()));
        shown.insert(path);
    }
    let mut outline = Outline::new();
    add(body, "", &shown, &mut outline);
    outline
}

/// `jury[2]/first` becomes `jury/first`.
pub fn without_turns(path: &str) -> String {
    path.split('/').filter_map(|name| name.split('[').next()).collect::<Vec<_>>().join("/")
}

fn add(block: &Block, outer: &str, shown: &HashSet<String>, outline: &mut Outline) {
    let paths: Vec<String> = block.steps().map(|step| format!("{outer}{}", step.name)).collect();
    // For each step, the shown steps that it reaches through no other shown one. Edges point down, so one pass does.
    let mut nearest: Vec<BTreeSet<usize>> = Vec::new();
    for (order, (step, path)) in block.steps().zip(&paths).enumerate() {
        let mut reached = BTreeSet::new();
        for before in block.graph.neighbors_directed(node_index(order), Direction::Incoming).map(|node| node.index()) {
            if shown.contains(&paths[before]) {
                reached.insert(before);
            } else {
                reached.extend(nearest.get(before).into_iter().flatten());
            }
        }
        if shown.contains(path) {
            let implied: HashSet<_> = reached.iter().filter_map(|before| nearest.get(*before)).flatten().collect();
            let after = reached.iter().filter(|before| !implied.contains(before));
            let after = after.map(|before| block.step(*before).name.clone()).collect();
            let (kind, action) = describe(&step.kind);
            outline.entry(path.clone()).or_insert(Node { kind, action, order, after });
            step.body().into_iter().for_each(|body| add(body, &format!("{path}/"), shown, outline));
            if let StepKind::Vote(vote) = &step.kind {
                let voter = |order| Node { kind: "voter", action: None, order, after: Vec::new() };
                for (order, it) in vote.voters.iter().enumerate() {
                    let seats = it.seats.iter().map(|seats| format!("{path}/{}", seats.item));
                    outline.extend(seats.map(|seats| (seats, Node { kind: "each", ..voter(order) })));
                    outline.insert(format!("{path}/{}", it.path()), voter(order));
                }
            }
        }
        nearest.push(reached);
    }
}

fn describe(step: &StepKind) -> (&'static str, Option<&'static str>) {
    let kind = match step {
        StepKind::Action(action) => return ("action", Some(action.signature.name)),
        StepKind::Agent(_) => "agent",
        StepKind::Vote(_) => "vote",
        StepKind::Confirm(_) => "confirm",
        StepKind::Call(_) => "call",
        StepKind::Each(_) => "each",
        StepKind::Repeat(_) => "repeat",
        _ => "step",
    };
    (kind, None)
}
