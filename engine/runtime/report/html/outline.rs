//! The workflow's DAG, reduced to the steps that did something in a run.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use petgraph::Direction;
use petgraph::graph::node_index;
use serde::Serialize;

use crate::language::compiler::program::{Block, StepKind};
use crate::util::step_path::StepPath;

/// The nodes by their path without indexes.
pub type Outline = BTreeMap<StepPath, Node>;

#[derive(Serialize)]
pub struct Node {
    pub kind: &'static str,
    action: Option<&'static str>,
    /// The step's position in its block.
    order: usize,
    /// The steps of the same block that this step waits for directly.
    after: Vec<String>,
}

pub fn outline<'a>(body: &Block, steps: impl Iterator<Item = &'a StepPath>) -> Outline {
    let mut shown = HashSet::new();
    for mut path in steps.map(StepPath::without_indexes) {
        while !path.is_root() && shown.insert(path.clone()) {
            path = path.parent();
        }
    }
    let mut outline = Outline::new();
    add(body, &StepPath::default(), &shown, &mut outline);
    outline
}

fn add(block: &Block, outer: &StepPath, shown: &HashSet<StepPath>, outline: &mut Outline) {
    let paths: Vec<StepPath> = block.steps().map(|step| outer.child(&step.name)).collect();
    // For each step, the shown steps that it waits for with no other shown step between. Edges only point down, so one
    // pass is enough.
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
            step.body().into_iter().for_each(|body| add(body, path, shown, outline));
            if let StepKind::Vote(vote) = &step.kind {
                let voter = |order| Node { kind: "voter", action: None, order, after: Vec::new() };
                for (order, it) in vote.voters.iter().enumerate() {
                    let seats = it.seats.iter().map(|seats| path.child(&seats.item));
                    outline.extend(seats.map(|seats| (seats, Node { kind: "each", ..voter(order) })));
                    outline.insert(it.path_in(path), voter(order));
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
