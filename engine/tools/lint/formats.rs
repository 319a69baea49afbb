//! Writes findings as JSON, SARIF, GitHub workflow commands or a GitLab report. In the last three, paths are
//! relative to `root`.

use std::collections::HashMap;
use std::path::{self, Path};

use serde_json::{Value as Json, json};

use super::finding::Finding;
use super::rules;
use crate::language::syntax::{Fix, Span};
use crate::runtime::report::{Annotation, for_terminal, github, gitlab, sarif};
use crate::util::digest::Digest;

pub fn json(findings: &[Finding], files: usize) -> Json {
    let place = |span: &Span| {
        let (line, column) = span.position();
        let (end_line, end_column) = end(span);
        json!({ "line": line, "column": column, "end_line": end_line, "end_column": end_column })
    };
    let finding = |Finding { rule, level, span, message, hint, fix }: &Finding| {
        let edit = |fix: &Fix| json!({ "range": place(&fix.span), "text": fix.text });
        let fix = fix.as_ref().map(|fix| json!({ "title": fix.title, "edits": [edit(fix)] }));
        json!({
            "rule": rule, "level": level, "path": span.source.name, "range": place(span),
            "message": message, "hint": hint, "fix": fix,
        })
    };
    json!({ "files": files, "findings": findings.iter().map(finding).collect::<Json>() })
}

pub fn sarif(findings: &[Finding], root: &Path) -> Json {
    let rules = rules::ALL.iter().map(|rule| {
        json!({
            "id": rule.name,
            "shortDescription": sarif::message(rule.about),
            "fullDescription": sarif::message(rule.why),
            "help": { "text": rule.why, "markdown": rule.page() },
            "defaultConfiguration": { "level": rule.default_level() },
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

/// One workflow command for each finding.
pub fn github(findings: &[Finding], root: &Path) -> Vec<String> {
    let command = |(finding, Annotation { level, message, path, lines, .. }): (&Finding, Annotation)| {
        let mut properties = Vec::from_iter(path.map(|path| ("file", path)));
        if let Some((first, last)) = lines {
            properties.extend([("line", first.to_string()), ("endLine", last.to_string())]);
            // GitHub accepts columns only if the range is within one line.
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
        let path = relative_path(root, &span.source.name);
        let elsewhere = path.is_none().then(|| format!("In {span}"));
        let paragraphs = [Some(message.clone()), hint.as_ref().map(|hint| format!("help: {hint}")), elsewhere];
        // The line number is left out, so that a finding keeps its fingerprint when lines are added above it.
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

/// The file's path from `root`, with `/` as in git. `None` if the file is built in, or outside `root`.
fn relative_path(root: &Path, name: &str) -> Option<String> {
    let file = path::absolute(name).ok()?;
    let file = file.parent()?.canonicalize().ok()?.join(file.file_name()?);
    let parts: Vec<_> = file.strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy()).collect();
    Some(parts.join("/"))
}

/// The line and column just past the span.
fn end(span: &Span) -> (usize, usize) {
    span.source.span(span.range.end..span.range.end).position()
}
