//! Writes a drawing in Graphviz's DOT language.

use super::node::{Node, STYLES};

const HEADER: &str = r##"digraph {
    graph [compound=true, fontname=Helvetica, fontsize=12, labeljust=l, style=rounded, color="#a1a1aa", ranksep=0.45];
    node [shape=box, style="rounded,filled", fontname=Helvetica, fontsize=11, color="#71717a"];
    edge [color="#52525b", arrowsize=0.7];"##;

pub fn dot(commands: &[Node]) -> String {
    let mut lines = vec![HEADER.to_owned()];
    write(commands, "    ", &mut lines);
    lines.join("\n") + "\n}"
}

fn write(nodes: &[Node], indent: &str, lines: &mut Vec<String>) {
    for node in nodes {
        let id = node.id;
        let label = node.lines().map(|line| escaped(&line)).collect::<Vec<_>>().join("\\n");
        if node.children.is_empty() {
            let (_, fill) = STYLES[node.category as usize];
            lines.push(format!("{indent}n{id} [label=\"{label}\", fillcolor=\"{fill}\"];"));
        } else {
            lines.extend([format!("{indent}subgraph cluster_{id} {{"), format!("{indent}    label=\"{label}\";")]);
            write(&node.children, &format!("{indent}    "), lines);
            lines.push(format!("{indent}}}"));
        }
        // DOT has no edges between clusters. An edge joins two nodes inside them, and is clipped at the borders.
        for above in node.after.iter().map(|above| &nodes[*above]) {
            let ends = [("ltail", above), ("lhead", node)].into_iter().filter(|(_, end)| !end.children.is_empty());
            let mut attributes: Vec<_> = ends.map(|(side, end)| format!("{side}=cluster_{}", end.id)).collect();
            attributes.extend((!node.children.is_empty()).then(|| "minlen=2".into()));
            let attributes =
                if attributes.is_empty() { String::new() } else { format!(" [{}]", attributes.join(", ")) };
            lines.push(format!(
                "{indent}n{} -> n{}{attributes};",
                leaf(above, <[Node]>::last),
                leaf(node, <[Node]>::first)
            ));
        }
    }
}

fn leaf(node: &Node, end: fn(&[Node]) -> Option<&Node>) -> usize {
    end(&node.children).map_or(node.id, |child| leaf(child, end))
}

/// Graphviz reads entities even in a plain label.
fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
