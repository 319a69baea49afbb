//! Formats a report as GitLab's Code Quality report.

use serde_json::{Value as Json, json};

use super::annotation::Caveat;
use super::escape::without_links;
use super::{Annotation, Report};
use crate::review::Level;
use crate::util::digest::Digest;

/// The format has nothing but entries, so the run's caveats are listed as its first entries.
pub fn code_quality(report: &Report) -> Json {
    let caveats = report.caveats().enumerate().map(|(index, caveat)| {
        let Caveat { name, level, message } = caveat;
        // A merge request hides entries that its target branch also has, so a caveat's identity differs in every run.
        let fingerprint = format!("{} {index}", report.run);
        let annotation = Annotation { level, message, path: None, lines: None, fingerprint };
        let severity = if level == Level::Error { "blocker" } else { "critical" };
        entry_with_severity(annotation, format!("moot/{}/{name}", report.workflow), severity)
    });
    let findings = report.annotations().into_iter().map(|it| entry(it, format!("moot/{}", report.workflow)));
    caveats.chain(findings).collect()
}

pub fn entry(annotation: Annotation, check: String) -> Json {
    let severity = match annotation.level {
        Level::Error => "major",
        Level::Warning => "minor",
        Level::Note => "info",
    };
    entry_with_severity(annotation, check, severity)
}

fn entry_with_severity(annotation: Annotation, check: String, severity: &str) -> Json {
    // GitLab requires a path and a line.
    let (begin, end) = annotation.lines.unwrap_or((1, 1));
    json!({
        "description": without_links(&annotation.message),
        "check_name": check,
        "fingerprint": Digest::of([&check, &annotation.fingerprint]),
        "severity": severity,
        "location": { "path": annotation.path.as_deref().unwrap_or("."), "lines": { "begin": begin, "end": end } },
    })
}
