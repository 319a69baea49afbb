//! Writes a drawing as a Mermaid flowchart.

use super::node::{Category, Node};

const CLASSES: [(Category, &str); 5] = [
    (Category::Plain, "plain"),
    (Category::Model, "model"),
    (Category::Decision, "decision"),
    (Category::Question, "question"),
    (Category::Effect, "effect"),
];

pub fn mermaid(commands: &[Node]) -> String {
    let mut lines = vec!["flowchart TD".to_owned()];
    write(commands, "    ", &mut lines);
    lines.extend(
        CLASSES
            .map(|(category, name)| format!("    classDef {name} fill:{},stroke:#71717a,color:#000", category.fill())),
    );
    lines.join("\n")
}

fn write(nodes: &[Node], indent: &str, lines: &mut Vec<String>) {
    for node in nodes {
        let id = node.id;
        let label = node.lines().map(|line| escaped(&line)).collect::<Vec<_>>();
        if node.children.is_empty() {
            let class =
                CLASSES.iter().find(|(category, _)| *category == node.category).map_or("plain", |(_, name)| name);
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
