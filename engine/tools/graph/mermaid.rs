//! Writes a drawing as a Mermaid flowchart.

use super::node::{Node, STYLES};

pub fn mermaid(commands: &[Node]) -> String {
    let mut lines = vec!["flowchart TD".to_owned()];
    write(commands, "    ", &mut lines);
    lines.extend(STYLES.map(|(class, fill)| format!("    classDef {class} fill:{fill},stroke:#71717a,color:#000")));
    lines.join("\n")
}

fn write(nodes: &[Node], indent: &str, lines: &mut Vec<String>) {
    for node in nodes {
        let id = node.id;
        let label = node.lines().map(|line| escaped(&line)).collect::<Vec<_>>();
        if node.children.is_empty() {
            let (class, _) = STYLES[node.category as usize];
            lines.push(format!("{indent}n{id}(\"{}\"):::{class}", label.join("<br>")));
        } else {
            // A subgraph's title has room for one line.
            lines.extend([
                format!("{indent}subgraph n{id} [\"{}\"]", label.join(", ")),
                format!("{indent}    direction TB"),
            ]);
            write(&node.children, &format!("{indent}    "), lines);
            lines.push(format!("{indent}end"));
        }
        lines.extend(node.after.iter().map(|above| format!("{indent}n{} --> n{id}", nodes[*above].id)));
    }
}

/// A label may be read as HTML, Markdown or a directive, so all but harmless characters become entities.
fn escaped(text: &str) -> String {
    let is_harmless = |character: char| !character.is_ascii_punctuation() || ".,-/'|=()?".contains(character);
    let text = text
        .chars()
        .map(|character| if is_harmless(character) { character.into() } else { format!("#{};", u32::from(character)) });
    // Mermaid finds its `direction` statement even within quotes.
    text.collect::<String>().replace("#58; ", ": ").replace("direction ", "direction#32;")
}
