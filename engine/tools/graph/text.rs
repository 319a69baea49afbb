//! Writes a drawing as a text tree, with the steps in written order.

use super::node::Node;

pub fn text(commands: &[Node]) -> String {
    let tree = |command: &Node| {
        let mut lines = vec![command.title()];
        write_children(&command.children, "", &mut lines);
        lines.join("\n")
    };
    commands.iter().map(tree).collect::<Vec<_>>().join("\n\n")
}

fn write_children(nodes: &[Node], prefix: &str, lines: &mut Vec<String>) {
    for (index, node) in nodes.iter().enumerate() {
        let (connector, below) = if index + 1 == nodes.len() { ("└─", "   ") } else { ("├─", "│  ") };
        let after: Vec<_> = node.after.iter().map(|above| nodes[*above].name.as_str()).collect();
        let after = if after.is_empty() { String::new() } else { format!("  ← {}", after.join(", ")) };
        let notes = if node.notes.is_empty() { String::new() } else { format!(" ({})", node.notes.join("; ")) };
        lines.push(format!("{prefix}{connector} {}{notes}{after}", node.title()));
        write_children(&node.children, &format!("{prefix}{below}"), lines);
    }
}
