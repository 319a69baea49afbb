//! Finds an import of which nothing is used.

use std::collections::HashSet;
use std::sync::Arc;

use crate::language::compiler;
use crate::language::expr::Role;
use crate::language::syntax::{Diagnostics, Fix, Node, Source, Span};
use crate::tools::lint::rule::{Check, Rule};
use crate::tools::lint::subject::Subject;

pub const RULE: Rule = Rule {
    name: "unused-import",
    about: "An import of which nothing is used.",
    why: "What it brings in through its own imports counts too. A library may import for the sake of others, and is\n\
          left alone. `--fix` removes an import that has its line to itself.",
    example: r#"
-import "moot:std/checks.kdl"
-
 workflow greet { print "Hello." }
"#,
    check: Check::Warning(check),
};

fn check(subject: &Subject, found: &mut Diagnostics) {
    let nodes = subject.cache.parse(&subject.root).unwrap_or_default();
    // An import may be needed only because an override names one of its declarations.
    if subject.analysis.linked.workflow.is_none() || has_override(&nodes) {
        return;
    }
    for (node, path, source) in imports(subject, &nodes) {
        if reached_from(subject, source).is_some_and(|files| !is_needed(subject, &files)) {
            let diagnostic = found.error(&path, format!("nothing from {} is used", path.text()));
            diagnostic.hint("remove the import");
            diagnostic.fix = own_line(node).map(|line| Fix::replacing(line, "", "remove the import"));
        }
    }
}

fn has_override(nodes: &[Node]) -> bool {
    nodes.iter().any(|node| node.name.text == "override")
}

fn imports<'n>(subject: &Subject, nodes: &'n [Node]) -> Vec<(&'n Node, Span, Arc<Source>)> {
    let import = |node: &'n Node| {
        let path = node.arguments.first()?;
        let source = subject.files.read(&compiler::resolve(&path.span.source.name, path.value.as_string()?)).ok()?;
        Some((node, path.span.clone(), source))
    };
    nodes.iter().filter(|node| node.name.text == "import").filter_map(import).collect()
}

/// The names of the file and of all that it imports. `None` if one of them has an `override` or extends a workflow.
fn reached_from(subject: &Subject, source: Arc<Source>) -> Option<HashSet<Arc<str>>> {
    let mut open = vec![source];
    let mut reached = HashSet::new();
    while let Some(source) = open.pop() {
        if reached.insert(source.name.clone()) {
            let nodes = subject.cache.parse(&source).ok().filter(|nodes| !has_override(nodes))?;
            let extends =
                |node: &Node| node.name.text == "workflow" && node.properties.iter().any(|it| it.0.text == "extends");
            if nodes.iter().any(extends) {
                return None;
            }
            open.extend(imports(subject, &nodes).into_iter().map(|(.., source)| source));
        }
    }
    Some(reached)
}

fn is_needed(subject: &Subject, files: &HashSet<Arc<str>>) -> bool {
    let linked = &subject.analysis.linked;
    // A scale always counts as used, because filters find it by the names of its levels.
    linked.scales.iter().any(|scale| files.contains(&scale.name.span.source.name))
        || subject.uses.between_files.iter().any(|(user, used)| files.contains(used) && !files.contains(user))
        || [Role::Persona, Role::Lane].into_iter().any(|role| {
            let mut names = linked.reviewers(role).iter().map(|declared| &declared.name);
            names.any(|name| files.contains(&name.span.source.name) && subject.uses.has_member(role, &name.text))
        })
}

/// The node's line with its line end, if no comment and no other node shares it.
fn own_line(node: &Node) -> Option<Span> {
    let start = &node.name.span;
    let line = node.name.span.line();
    let entries = node.arguments.iter().chain(node.properties.iter().map(|(_, entry)| entry));
    let end = entries.map(|entry| entry.span.range.end).max()?;
    let text = &start.source.text;
    let is_alone = text[line.start..start.range.start].trim().is_empty()
        && text.get(end..line.end)?.trim().is_empty()
        && !text[start.range.start..end].contains("/*");
    is_alone.then(|| start.source.span(line.start..line.end + 1))
}
