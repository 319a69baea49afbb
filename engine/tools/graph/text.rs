//! A graph as a tree, in written order.

use super::Node;

pub fn text(commands: &[Node]) -> String {
    let tree = |command: &Node| {
        let mut lines = vec![command.title()];
        branch(&command.children, "", &mut lines);
        lines.join("\n")
    };
    commands.iter().map(tree).collect::<Vec<_>>().join("\n\n")
}

fn branch(nodes: &[Node], stem: &str, lines: &mut Vec<String>) {
    for (place, node) in nodes.iter().enumerate() {
        let (twig, below) = if place + 1 == nodes.len() { ("└─", "   ") } else { ("├─", "│  ") };
        let after: Vec<_> = node.after.iter().map(|above| nodes[*above].name.as_str()).collect();
        let after = if after.is_empty() { String::new() } else { format!("  ← {}", after.join(", ")) };
        let notes = if node.notes.is_empty() { String::new() } else { format!(" ({})", node.notes.join("; ")) };
        lines.push(format!("{stem}{twig} {}{notes}{after}", node.title()));
        branch(&node.children, &format!("{stem}{below}"), lines);
    }
}
