//! Findings for programs to read.

use std::collections::HashMap;
use std::path::{self, Path};

use serde_json::{Value as Json, json};

use super::{Finding, rules};
use crate::language::syntax::Span;
use crate::runtime::report::{Annotation, for_terminal, github, gitlab, sarif};
use crate::util::digest::Digest;

pub fn json(findings: &[Finding], files: usize) -> Json {
    let place = |span: &Span| {
        let ((line, column), (end_line, end_column)) = (span.position(), end(span));
        json!({ "line": line, "column": column, "end_line": end_line, "end_column": end_column })
    };
    let finding = |Finding { rule, level, span, message, hint, fix }: &Finding| {
        let fix = fix.as_ref().map(|fix| {
            let edits = fix.edits.iter().map(|edit| json!({ "range": place(&edit.span), "text": edit.text }));
            json!({ "title": fix.title, "edits": edits.collect::<Json>() })
        });
        json!({
            "rule": rule, "level": level, "path": span.source.name, "range": place(span),
            "message": message, "hint": hint, "fix": fix,
        })
    };
    json!({ "files": files, "findings": findings.iter().map(finding).collect::<Json>() })
}

/// In this format and those below, paths start at `root`.
pub fn sarif(findings: &[Finding], root: &Path) -> Json {
    let rules = rules::ALL.iter().map(|rule| {
        json!({
            "id": rule.name,
            "shortDescription": sarif::message(rule.about),
            "fullDescription": sarif::message(rule.why),
            "help": { "text": rule.why, "markdown": rule.page() },
            "defaultConfiguration": { "level": rule.level() },
        })
    });
    let results = annotations(findings, root).map(|(finding, annotation)| {
        let mut result = sarif::result(&annotation, finding.rule);
        if annotation.lines.is_some() {
            let region = &mut result["locations"][0]["physicalLocation"]["region"];
            region["startColumn"] = finding.span.position().1.into();
            region["endColumn"] = end(&finding.span).1.into();
        }
        result
    });
    sarif::of_run(json!({
        "tool": sarif::tool(rules.collect()),
        "automationDetails": { "id": "moot/lint/" },
        "columnKind": "unicodeCodePoints",
        "results": results.collect::<Json>(),
    }))
}

/// Workflow commands, one to a line.
pub fn github(findings: &[Finding], root: &Path) -> Vec<String> {
    let command = |(finding, Annotation { level, message, path, lines, .. }): (&Finding, Annotation)| {
        let mut properties = Vec::from_iter(path.map(|path| ("file", path)));
        if let Some((first, last)) = lines {
            properties.extend([("line", first.to_string()), ("endLine", last.to_string())]);
            // GitHub takes columns only within one line.
            let columns = [("col", finding.span.position().1), ("endColumn", end(&finding.span).1)];
            properties.extend(columns.iter().filter(|_| first == last).map(|(key, at)| (*key, at.to_string())));
        }
        properties.push(("title", format!("moot lint: {}", finding.rule)));
        github::command(level, &properties, &message)
    };
    annotations(findings, root).map(command).collect()
}

pub fn gitlab(findings: &[Finding], root: &Path) -> Json {
    let entry = |(finding, annotation): (&Finding, _)| gitlab::entry(annotation, format!("moot/lint/{}", finding.rule));
    annotations(findings, root).map(entry).collect()
}

fn annotations<'f>(findings: &'f [Finding], root: &Path) -> impl Iterator<Item = (&'f Finding, Annotation)> {
    let mut counts = HashMap::new();
    findings.iter().map(move |finding| {
        let Finding { rule, level, span, message, hint, .. } = finding;
        let path = within(root, &span.source.name);
        let elsewhere = path.is_none().then(|| format!("In {span}"));
        let paragraphs = [Some(message.clone()), hint.as_ref().map(|hint| format!("help: {hint}")), elsewhere];
        // Without the line's number, so that it is the same finding when lines are added above it.
        let identity = Digest::of([*rule, path.as_deref().unwrap_or(&span.source.name), message.as_str()]);
        let count = counts.entry(identity.clone()).and_modify(|count| *count += 1).or_insert(1_usize);
        let number = |(line, _): (usize, usize)| u32::try_from(line).unwrap_or(u32::MAX);
        let annotation = Annotation {
            level: *level,
            message: for_terminal(&paragraphs.into_iter().flatten().collect::<Vec<_>>().join("\n")).into(),
            lines: path.is_some().then(|| (number(span.position()), number(end(span)))),
            path,
            fingerprint: format!("{identity}:{count}"),
        };
        (finding, annotation)
    })
}

/// As git spells it. `None` for a file that is built in, or outside.
fn within(root: &Path, name: &str) -> Option<String> {
    let file = path::absolute(name).ok()?;
    let file = file.parent()?.canonicalize().ok()?.join(file.file_name()?);
    let parts: Vec<_> = file.strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy()).collect();
    Some(parts.join("/"))
}

/// The line and column just past it.
fn end(span: &Span) -> (usize, usize) {
    span.source.span(span.range.end..span.range.end).position()
}
