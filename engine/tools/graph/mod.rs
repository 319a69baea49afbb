//! `moot graph`: the steps of a command, and what each waits for.

mod dot;
mod label;
mod mermaid;
mod text;

use std::collections::{BTreeSet, HashSet};

pub use dot::dot;
pub use mermaid::mermaid;
use petgraph::Direction;
use petgraph::graph::node_index;
pub use text::text;

use crate::language::compiler::Effect;
use crate::language::compiler::program::{Block, Command, Ending, Step, StepKind};

/// A command, a step or a voter.
pub struct Node {
    /// Unique in its drawing.
    id: usize,
    name: String,
    /// What it is: `agent`, `action change.load`.
    what: String,
    /// Its conditions, or its cases.
    notes: Vec<String>,
    look: Look,
    /// The places, among its siblings, of those that it waits for. Any that another implies is left out.
    after: Vec<usize>,
    children: Vec<Node>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Look {
    Plain,
    Model,
    Decision,
    Question,
    Effect,
}

/// A node for each command. Unless it is `whole`, steps that only compute are left out.
pub fn draw(workflow: &str, commands: &[&Command], whole: bool) -> Vec<Node> {
    let mut drawer = Drawer { whole, nodes: 0, drawn: HashSet::new(), called: HashSet::new(), earlier: HashSet::new() };
    let draw = |command: &&Command| {
        drawer.earlier.extend(drawer.called.drain());
        let name = command.name.as_ref().map_or(workflow.into(), |name| format!("{workflow} {name}"));
        Node { children: drawer.block(&command.body), ..drawer.node(&name, String::new(), Look::Plain) }
    };
    commands.iter().map(draw).collect()
}

struct Drawer {
    whole: bool,
    nodes: usize,
    /// A formation is opened once, so that calls within calls cannot multiply.
    drawn: HashSet<*const Block>,
    /// The formations that this command calls, and that the commands before it do.
    called: HashSet<String>,
    earlier: HashSet<String>,
}

impl Drawer {
    fn node(&mut self, name: &str, what: String, look: Look) -> Node {
        self.nodes += 1;
        Node {
            id: self.nodes,
            name: name.into(),
            what,
            notes: Vec::new(),
            look,
            after: Vec::new(),
            children: Vec::new(),
        }
    }

    fn block(&mut self, block: &Block) -> Vec<Node> {
        // For each step, the nodes that stand for it: its own, or else those that it waits for.
        let mut nodes = Vec::new();
        let mut stand_ins = Vec::<Vec<usize>>::new();
        for (index, step) in block.steps().enumerate() {
            let above = block.graph.neighbors_directed(node_index(index), Direction::Incoming);
            let after = nearest(above.flat_map(|above| &stand_ins[above.index()]).copied().collect(), &nodes);
            match self.step(block, step) {
                Some(node) => {
                    stand_ins.push(vec![nodes.len()]);
                    nodes.push(Node { after, ..node });
                }
                None => stand_ins.push(after),
            }
        }
        nodes
    }

    fn is_new(&mut self, step: &Step, body: &Block) -> bool {
        let StepKind::Call(call) = &step.kind else { return true };
        // Two files may each have a formation of one name.
        let place = body.steps().next().map(|first| first.span.to_string()).unwrap_or_default();
        let formation = format!("{} {place}", call.formation);
        self.called.insert(formation.clone());
        !self.earlier.contains(&formation) && self.drawn.insert(body)
    }

    fn step(&mut self, block: &Block, step: &Step) -> Option<Node> {
        let mut notes = label::notes(block, step);
        let children = match (&step.kind, step.body()) {
            (StepKind::Vote(vote), _) => {
                vote.voters.iter().map(|voter| self.node(&voter.name, label::voter(voter), Look::Model)).collect()
            }
            (_, Some(body)) if self.is_new(step, body) => self.block(body),
            (_, Some(_)) => {
                notes.push("drawn above".into());
                Vec::new()
            }
            (_, None) => Vec::new(),
        };
        let (look, is_minor) = match &step.kind {
            StepKind::Agent(_) | StepKind::Vote(_) => (Look::Model, false),
            StepKind::Confirm(_) => (Look::Question, false),
            StepKind::Gate { .. } => (Look::Decision, false),
            StepKind::Each(_) | StepKind::Repeat(_) => (Look::Plain, children.is_empty()),
            StepKind::Let(_) | StepKind::Text(_) | StepKind::Result(_) | StepKind::When(_) => (Look::Plain, true),
            StepKind::End(Ending::Reject, _) => (Look::Plain, true),
            _ if step.effect > Effect::Read => (Look::Effect, false),
            _ => (Look::Plain, false),
        };
        (self.whole || !is_minor).then(|| Node { notes, children, ..self.node(&step.name, label::what(step), look) })
    }
}

/// Those of these nodes that none of the others waits for, directly or not.
fn nearest(mut wanted: BTreeSet<usize>, nodes: &[Node]) -> Vec<usize> {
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

impl Node {
    fn title(&self) -> String {
        match self.what.split_once(' ') {
            _ if self.what.is_empty() => self.name.clone(),
            _ if self.what == self.name => self.what.clone(),
            Some((keyword, _)) if keyword == self.name => self.what.clone(),
            _ => format!("{}: {}", self.name, self.what),
        }
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        [self.title()].into_iter().chain(self.notes.iter().cloned())
    }
}

impl Look {
    fn fill(self) -> &'static str {
        match self {
            Self::Plain => "#f4f4f5",
            Self::Model => "#dbeafe",
            Self::Decision => "#dcfce7",
            Self::Question => "#fef9c3",
            Self::Effect => "#fee2e2",
        }
    }
}
