//! Schedules the steps of one block: each starts as soon as the steps that it depends on have ended.

use futures_util::future::BoxFuture;
use petgraph::Direction;
use petgraph::graph::node_index;

use super::ordered::{ExitAt, Ordered};
use super::{Location, Result, StepContext};
use crate::language::compiler::program::{Block, StepKind};

/// Runs a block in the frame of the context. Loops are given this function to run their bodies with.
pub type RunBlock = for<'f> fn(StepContext<'f>, &'f Block) -> BoxFuture<'f, Result<BlockEnd, ExitAt>>;

/// Where a block ended: after its last step, or at a `break`.
pub struct BlockEnd {
    /// The index of the first step that was not reached.
    pub end: usize,
    pub break_reason: Option<String>,
}

/// `run_step` takes the index of a step, and returns false if the step was skipped.
pub async fn schedule<F>(
    block: &Block,
    location: &Location,
    run_step: impl Fn(usize, Location) -> F,
) -> Result<BlockEnd, ExitAt>
where
    F: Future<Output = Result<bool>> + Send,
{
    let graph = &block.graph;
    let mut waits_for: Vec<usize> =
        graph.node_indices().map(|node| graph.neighbors_directed(node, Direction::Incoming).count()).collect();
    let mut ready: Vec<usize> = (0..waits_for.len()).filter(|index| waits_for[*index] == 0).collect();
    let mut steps = Ordered::new(location);
    let mut ended = BlockEnd { end: waits_for.len(), break_reason: None };
    loop {
        ready.sort_unstable();
        for index in ready.drain(..) {
            steps.start(index, location.step(&block.step(index).name), |location| run_step(index, location));
        }
        let Some((index, has_run)) = steps.next().await else { break };
        if let (true, StepKind::Break { reason }) = (has_run, &block.step(index).kind) {
            // Every step below waits for the `break`, and now never starts.
            ended = BlockEnd { end: index, break_reason: Some(reason.to_string()) };
            continue;
        }
        for next in graph.neighbors(node_index(index)).map(|node| node.index()) {
            waits_for[next] -= 1;
            ready.extend((waits_for[next] == 0).then_some(next));
        }
    }
    steps.finish().map(|()| ended)
}
