//! Builds the nodes of a drawing from a compiled program.

use std::collections::{BTreeSet, HashSet};

use petgraph::Direction;
use petgraph::graph::node_index;

use super::label;
use super::node::{Category, Node};
use crate::language::compiler::Effect;
use crate::language::compiler::program::{Block, Command, Ending, Step, StepKind};

/// Returns a node for each command. Without `all_steps`, steps that only compute are left out.
pub fn draw(workflow: &str, commands: &[&Command], all_steps: bool) -> Vec<Node> {
    let mut drawer = Drawer { all_steps, ..Drawer::default() };
    let draw = |command: &&Command| {
        drawer.earlier.extend(drawer.called.drain());
        let name = command.name.as_ref().map_or(workflow.into(), |name| format!("{workflow} {name}"));
        Node { children: drawer.block(&command.body), ..drawer.node(&name, String::new(), Category::Plain) }
    };
    commands.iter().map(draw).collect()
}

#[derive(Default)]
struct Drawer {
    all_steps: bool,
    nodes: usize,
    /// The bodies that are drawn already. A formation is expanded only once, so that nested calls cannot multiply.
    drawn: HashSet<*const Block>,
    /// The formations that the current command calls.
    called: HashSet<String>,
    /// The formations that earlier commands call.
    earlier: HashSet<String>,
}

impl Drawer {
    fn node(&mut self, name: &str, description: String, category: Category) -> Node {
        self.nodes += 1;
        Node { id: self.nodes, name: name.into(), description, category, ..Node::default() }
    }

    fn block(&mut self, block: &Block) -> Vec<Node> {
        // A step is represented by its own node or, if it is left out, by the nodes that it waits for.
        let mut nodes = Vec::new();
        let mut representatives = Vec::<Vec<usize>>::new();
        for (index, step) in block.steps().enumerate() {
            let above = block.graph.neighbors_directed(node_index(index), Direction::Incoming);
            let after =
                direct_dependencies(above.flat_map(|above| &representatives[above.index()]).copied().collect(), &nodes);
            match self.step(block, step) {
                Some(node) => {
                    representatives.push(vec![nodes.len()]);
                    nodes.push(Node { after, ..node });
                }
                None => representatives.push(after),
            }
        }
        nodes
    }

    fn is_new(&mut self, step: &Step, body: &Block) -> bool {
        let StepKind::Call(call) = &step.kind else { return true };
        // Two files may each have a formation of the same name.
        let place = body.steps().next().map(|first| first.span.to_string()).unwrap_or_default();
        let formation = format!("{} {place}", call.formation);
        self.called.insert(formation.clone());
        !self.earlier.contains(&formation) && self.drawn.insert(body)
    }

    fn step(&mut self, block: &Block, step: &Step) -> Option<Node> {
        let mut notes = label::notes(block, step);
        let children = match (&step.kind, step.body()) {
            (StepKind::Vote(vote), _) => {
                vote.voters.iter().map(|voter| self.node(&voter.name, label::voter(voter), Category::Model)).collect()
            }
            (_, Some(body)) if self.is_new(step, body) => self.block(body),
            (_, Some(_)) => {
                notes.push("drawn above".into());
                Vec::new()
            }
            (_, None) => Vec::new(),
        };
        let (category, is_minor) = match &step.kind {
            StepKind::Agent(_) | StepKind::Vote(_) => (Category::Model, false),
            StepKind::Confirm(_) => (Category::Question, false),
            StepKind::Gate { .. } => (Category::Decision, false),
            StepKind::Each(_) | StepKind::Repeat(_) => (Category::Plain, children.is_empty()),
            StepKind::Let(_) | StepKind::Text(_) | StepKind::Result(_) | StepKind::When(_) => (Category::Plain, true),
            StepKind::End(Ending::Reject, _) => (Category::Plain, true),
            _ if step.effect > Effect::Read => (Category::Effect, false),
            _ => (Category::Plain, false),
        };
        (self.all_steps || !is_minor).then(|| Node {
            notes,
            children,
            ..self.node(&step.name, label::description(step), category)
        })
    }
}

/// The nodes in `wanted` that no other node in `wanted` waits for, directly or indirectly.
fn direct_dependencies(mut wanted: BTreeSet<usize>, nodes: &[Node]) -> Vec<usize> {
    let mut kept = Vec::new();
    let mut implied = BTreeSet::<usize>::new();
    while let Some(latest) = wanted.pop_last() {
        while let Some(later) = implied.last().copied().filter(|later| *later > latest) {
            implied.remove(&later);
            implied.extend(&nodes[later].after);
        }
        if implied.insert(latest) {
            kept.push(latest);
        }
    }
    kept.reverse();
    kept
}
