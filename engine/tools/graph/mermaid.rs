//! A graph as a Mermaid flowchart.

use super::{Look, Node};

const CLASSES: [(Look, &str); 5] = [
    (Look::Plain, "plain"),
    (Look::Model, "model"),
    (Look::Decision, "decision"),
    (Look::Question, "question"),
    (Look::Effect, "effect"),
];

pub fn mermaid(commands: &[Node]) -> String {
    let mut lines = vec!["flowchart TD".to_owned()];
    write(commands, "    ", &mut lines);
    lines.extend(
        CLASSES.map(|(look, name)| format!("    classDef {name} fill:{},stroke:#71717a,color:#000", look.fill())),
    );
    lines.join("\n")
}

fn write(nodes: &[Node], indent: &str, lines: &mut Vec<String>) {
    for node in nodes {
        let id = node.id;
        let label = node.lines().map(|line| escaped(&line)).collect::<Vec<_>>();
        if node.children.is_empty() {
            let class = CLASSES.iter().find(|(look, _)| *look == node.look).map_or("plain", |(_, name)| name);
            lines.push(format!("{indent}n{id}(\"{}\"):::{class}", label.join("<br>")));
        } else {
            // A subgraph has room for one line.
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

/// A label may be read as HTML, Markdown or a directive, so all but harmless signs become entities.
fn escaped(text: &str) -> String {
    let is_harmless = |sign: char| !sign.is_ascii_punctuation() || ".,-/'|=()?".contains(sign);
    let text = text.chars().map(|sign| if is_harmless(sign) { sign.into() } else { format!("#{};", u32::from(sign)) });
    // Mermaid finds its `direction` statement even within quotes.
    text.collect::<String>().replace("#58; ", ": ").replace("direction ", "direction#32;")
}
