//! Runs a block's DAG. `each`, `repeat` and `call` come back here for theirs.

use futures_util::future::BoxFuture;
use petgraph::Direction;
use petgraph::graph::node_index;

use super::evaluate::At;
use super::frame::Frame;
use super::ordered::Ordered;
use super::site::Site;
use super::{Halt, Run};
use crate::language::compiler::program::{Block, StepKind};

/// How a block that did not halt ended.
pub struct Ended<'b> {
    /// The index of the first step that it did not get to.
    pub end: usize,
    pub break_reason: Option<&'b str>,
}

impl<'a> Run<'a> {
    pub(super) async fn block(&'a self, block: &'a Block, frame: &Frame<'_>, site: &Site) -> Result<Ended<'a>, Halt> {
        self.block_until_halt(block, frame, site).await.map_err(|(_, halt)| halt)
    }

    pub(super) fn block_until_halt<'f>(
        &'a self,
        block: &'a Block,
        frame: &'f Frame<'f>,
        site: &'f Site,
    ) -> BoxFuture<'f, Result<Ended<'a>, (usize, Halt)>>
    where
        'a: 'f,
    {
        Box::pin(async move {
            let graph = &block.graph;
            let mut waits_for: Vec<usize> =
                graph.node_indices().map(|node| graph.neighbors_directed(node, Direction::Incoming).count()).collect();
            let mut ready: Vec<usize> = (0..waits_for.len()).filter(|index| waits_for[*index] == 0).collect();
            let mut steps = Ordered::new(site);
            let mut ended = Ended { end: waits_for.len(), break_reason: None };
            loop {
                ready.sort_unstable();
                for index in ready.drain(..) {
                    steps.start(index, site.step(&block.step(index).name), move |site| async move {
                        At { run: self, frame, site: &site }.step(block, index).await
                    });
                }
                let Some((index, has_run)) = steps.next().await else { break };
                if let (true, StepKind::Break { reason }) = (has_run, &block.step(index).kind) {
                    // Every step below waits for this one, and now never starts.
                    ended = Ended { end: index, break_reason: Some(reason) };
                    continue;
                }
                for next in graph.neighbors(node_index(index)).map(|node| node.index()) {
                    waits_for[next] -= 1;
                    ready.extend((waits_for[next] == 0).then_some(next));
                }
            }
            steps.finish().map(|()| ended)
        })
    }
}
