//! The nodes of a drawing, which every output format reads.

/// A command, a step or a voter.
#[derive(Default)]
pub struct Node {
    /// The id is unique within the drawing.
    pub(super) id: usize,
    pub(super) name: String,
    /// The kind of step, such as `agent` or `change.load`.
    pub(super) description: String,
    /// The step's conditions, or a gate's cases.
    pub(super) notes: Vec<String>,
    pub(super) category: Category,
    /// The indexes of the siblings that this node waits for. Transitive dependencies are left out.
    pub(super) after: Vec<usize>,
    pub(super) children: Vec<Node>,
}

/// The category decides a node's colour.
#[derive(Clone, Copy, Default)]
pub enum Category {
    #[default]
    Plain,
    Model,
    Decision,
    Question,
    Effect,
}

/// The class name and the fill of each [`Category`], in its order.
pub const STYLES: [(&str, &str); 5] = [
    ("plain", "#f4f4f5"),
    ("model", "#dbeafe"),
    ("decision", "#dcfce7"),
    ("question", "#fef9c3"),
    ("effect", "#fee2e2"),
];

impl Node {
    pub(super) fn title(&self) -> String {
        match self.description.split_once(' ') {
            _ if self.description.is_empty() => self.name.clone(),
            _ if self.description == self.name => self.description.clone(),
            Some((keyword, _)) if keyword == self.name => self.description.clone(),
            _ => format!("{}: {}", self.name, self.description),
        }
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = String> {
        [self.title()].into_iter().chain(self.notes.iter().cloned())
    }
}
