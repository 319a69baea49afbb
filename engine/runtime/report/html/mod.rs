//! `--format html`: one self-contained page. The run is embedded as JSON (see `page/types.d.ts`), which the script
//! renders as text nodes. The content security policy allows only that script and the style sheet.

mod fates;
mod markdown;
mod outline;
mod record;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

pub use self::outline::outline;
pub use self::record::{Journaled, Record};
use super::escape::embedded_json;
use super::{Report, answer_commands};
use crate::review::{ChangedFile, LineKind};

const STYLE: &str = include_str!("page/style.css");
/// The script's modules, each after those that it needs at load time. They are concatenated without their imports, so
/// no two may define the same name, and an `import` must fit on one line.
const MODULES: [&str; 10] = [
    include_str!("page/dom.js"),
    include_str!("page/data.js"),
    include_str!("page/highlight.js"),
    include_str!("page/card.js"),
    include_str!("page/diff.js"),
    include_str!("page/findings.js"),
    include_str!("page/tree.js"),
    include_str!("page/step.js"),
    include_str!("page/timeline.js"),
    include_str!("page/main.js"),
];

pub fn page(report: &Report, record: &Record) -> String {
    let style = concatenate(&[STYLE]);
    let script = concatenate(&MODULES);
    let [style_hash, script_hash] = [&style, &script].map(|text| STANDARD.encode(Sha256::digest(text.as_bytes())));
    let policy = format!(
        "default-src 'none'; script-src 'sha256-{script_hash}'; style-src 'sha256-{style_hash}'; base-uri 'none'; \
         form-action 'none'; require-trusted-types-for 'script'"
    );
    let data = embedded_json(&data(report, record));
    format!(include_str!("page/page.html"), policy = policy, style = style, data = data, script = script)
}

/// Concatenates the files with LF line ends, as a browser normalizes them before it checks the policy's hash.
fn concatenate(files: &[&str]) -> String {
    let lines = files.iter().flat_map(|file| file.lines()).filter(|line| !line.starts_with("import "));
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn data(report: &Report, record: &Record) -> Json {
    let change = record.journal.about.as_ref().map(|about| {
        json!({ "title": about.title, "kind": about.kind, "author": about.author, "base": about.base, "head": about.head })
    });
    json!({
        "run": report.run,
        "workflow": report.workflow,
        "status": report.status,
        "started": record.started,
        "verdict": report.verdict,
        "gaps": report.gaps,
        "coverage": report.coverage,
        "warnings": report.warnings,
        "error": report.error,
        "question": report.question,
        "answer_commands": report.question.as_ref().map(|it| answer_commands(&report.run, it)).unwrap_or_default(),
        "tasks": report.tasks,
        "usage": report.usage,
        "missing": record.missing(report),
        "output": markdown::tree(&report.output),
        "findings": fates::entries_of(report, record),
        "change": change,
        "files": Json::from_iter(record.journal.files.iter().map(file)),
        "outline": record.outline,
        "endings": record.endings(),
        "attempts": record.trace.attempts,
        "texts": record.texts,
    })
}

fn file(file: &ChangedFile) -> Json {
    let hunks = file.hunks.iter().map(|hunk| {
        let lines = hunk.lines.iter().map(|line| match line.kind {
            LineKind::Added => format!("+{}", line.text),
            LineKind::Removed => format!("-{}", line.text),
            _ => format!(" {}", line.text),
        });
        let old = hunk.lines.iter().find_map(|line| line.old);
        let new = hunk.lines.iter().find_map(|line| line.new);
        json!({ "old": old.unwrap_or(0), "new": new.unwrap_or(0), "heading": hunk.heading, "lines": Json::from_iter(lines) })
    });
    let ChangedFile { path, old_path, status, additions, deletions, language, binary, unread, .. } = file;
    json!({
        "path": path, "old_path": old_path, "status": status, "additions": additions, "deletions": deletions,
        "language": language, "binary": binary, "unread": unread, "hunks": Json::from_iter(hunks),
    })
}
