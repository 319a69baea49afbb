//! Formats a report as GitLab's Code Quality report.

use serde_json::{Value as Json, json};

use super::escape::without_links;
use super::{Annotation, Report};
use crate::review::Level;
use crate::util::digest::Digest;

/// The format has nothing but entries, so the run's caveats are listed as its first entries.
pub fn code_quality(report: &Report) -> Json {
    let caveats = report.caveats().enumerate().map(|(index, caveat)| Entry {
        description: caveat.message,
        check: format!("moot/{}/{}", report.workflow, caveat.name),
        // A merge request hides entries that its target branch also has, so a caveat's identity differs in every run.
        identity: format!("{} {index}", report.run),
        severity: if caveat.level == Level::Error { "blocker" } else { "critical" },
        path: None,
        lines: None,
    });
    let findings = report.annotations().into_iter().map(|it| entry(it, format!("moot/{}", report.workflow)));
    caveats.map(Entry::json).chain(findings).collect()
}

pub fn entry(annotation: Annotation, check: String) -> Json {
    let Annotation { level, message, path, lines, fingerprint } = annotation;
    let severity = match level {
        Level::Error => "major",
        Level::Warning => "minor",
        Level::Note => "info",
    };
    Entry { description: message, check, identity: fingerprint, severity, path, lines }.json()
}

struct Entry {
    description: String,
    check: String,
    identity: String,
    severity: &'static str,
    path: Option<String>,
    lines: Option<(u32, u32)>,
}

impl Entry {
    /// GitLab requires a path and a line.
    fn json(self) -> Json {
        let (begin, end) = self.lines.unwrap_or((1, 1));
        json!({
            "description": without_links(&self.description),
            "check_name": self.check,
            "fingerprint": Digest::of([&self.check, &self.identity]),
            "severity": self.severity,
            "location": { "path": self.path.as_deref().unwrap_or("."), "lines": { "begin": begin, "end": end } },
        })
    }
}
