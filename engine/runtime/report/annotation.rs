//! Extracts what every CI format shows of a report: its findings with their places, and the caveats of the run.

use std::collections::HashMap;

use serde_json::Value as Json;

use super::{Report, Status, for_terminal};
use crate::review::{Level, finding_id, with_new_hints};

/// A finding as CI formats show it. A workflow may build its own records, so any field may be missing.
pub struct Annotation {
    pub level: Level,
    /// Plain text, without control characters.
    pub message: String,
    /// The path within the repository.
    pub path: Option<String>,
    /// The first and the last line, in the new version of the file.
    pub lines: Option<(u32, u32)>,
    /// Unique in its report, and the same in the next run whatever the wording or the line.
    pub fingerprint: String,
}

/// A reason why a report without findings is still not a clean review.
pub struct Caveat {
    /// `failed`, `suspended`, `partial` or `unread`.
    pub name: &'static str,
    pub level: Level,
    pub message: String,
}

impl Report {
    pub fn annotations(&self) -> Vec<Annotation> {
        let mut annotations: Vec<_> = self.findings.iter().map(Annotation::new).collect();
        // Findings on equal lines share an id, so they are numbered from the top of the file, whatever their rank.
        let mut from_the_top: Vec<_> = annotations.iter_mut().collect();
        from_the_top.sort_by_key(|annotation| annotation.lines);
        let mut counts = HashMap::new();
        for Annotation { fingerprint, .. } in from_the_top {
            let count = counts.entry(fingerprint.clone()).and_modify(|count| *count += 1).or_insert(1_usize);
            *fingerprint += &format!(":{count}");
        }
        annotations
    }

    /// Why the run did not reach its end.
    pub(super) fn why_unfinished(&self) -> Option<Caveat> {
        let (name, level, message) = match (&self.error, &self.question) {
            (Some(problem), _) => {
                let step = problem.step_label().map(|step| format!(" at {step}")).unwrap_or_default();
                let hint = problem.hint.as_ref().map(|hint| format!(" ({hint})")).unwrap_or_default();
                ("failed", Level::Error, format!("The review failed{step}: {}{hint}", problem.message))
            }
            (_, Some(question)) if self.status == Status::Suspended => {
                let message = format!("The review is not finished. It waits at {}: {}", question.name, question.ask);
                ("suspended", Level::Warning, message)
            }
            _ if !self.tasks.is_empty() => {
                ("suspended", Level::Warning, "The review is not finished. It waits for an assistant's answers.".into())
            }
            _ => return None,
        };
        Some(Caveat { name, level, message: for_terminal(&message).into() })
    }

    /// Why the run did not finish, then each gap, then the files that nobody read.
    pub(super) fn caveats(&self) -> impl Iterator<Item = Caveat> {
        let unread = self.coverage.as_ref().filter(|_| self.why_unfinished().is_none()).and_then(|it| it.unread_line());
        let unread = unread.map(|message| Caveat { name: "unread", level: Level::Warning, message });
        let gaps = with_new_hints(&self.gaps).map(|(gap, hint)| {
            let hint = hint.map(|hint| format!(" ({hint})")).unwrap_or_default();
            let message = format!("The review is partial. {}: {}{hint}", gap.step_label(), gap.message);
            Caveat { name: "partial", level: Level::Warning, message: for_terminal(&message).into() }
        });
        self.why_unfinished().into_iter().chain(gaps).chain(unread)
    }
}

impl Annotation {
    pub fn new(finding: &Json) -> Self {
        let text = |key: &str| finding[key].as_str().filter(|text| !text.trim().is_empty());
        let number = |key: &str| {
            let number = finding[key].as_i64().or_else(|| text(key)?.parse().ok())?;
            i32::try_from(number).ok()?.try_into().ok().filter(|&line: &u32| line > 0)
        };
        let said = ["message", "body", "title", "summary"].into_iter().find_map(text).or(finding.as_str());
        let said = said.filter(|said| !said.trim().is_empty()).map_or_else(|| finding.to_string(), String::from);
        let path = text("path").and_then(in_repository);
        let is_removed = text("side") == Some("old");
        let line = number("line");
        let lines = line.filter(|_| path.is_some() && !is_removed);

        // If the annotation cannot point at the code, its message describes the place.
        let mut paragraphs = vec![said.trim().to_owned()];
        paragraphs.extend(text("path").filter(|_| path.is_none()).map(|path| format!("In {path}")));
        paragraphs.extend(match (line.filter(|_| is_removed), text("quote").filter(|_| lines.is_none())) {
            (Some(line), Some(quote)) => Some(format!("Removed from line {line}: {}", quote.trim())),
            (Some(line), None) => Some(format!("About the removed line {line}.")),
            (None, quote) => quote.map(|quote| format!("About: {}", quote.trim())),
        });
        paragraphs.extend(text("fix").map(|fix| format!("Fix: {}", fix.trim())));

        let own_id = || finding_id(text("path"), text("quote").unwrap_or(&said));
        let level = ["level", "severity"].into_iter().find_map(|key| Level::named(&text(key)?.to_lowercase()));
        Self {
            level: level.unwrap_or(Level::Warning),
            message: for_terminal(&paragraphs.join("\n\n")).into(),
            path,
            lines: lines.map(|first| (first, number("end_line").unwrap_or(first).max(first))),
            fingerprint: text("id").map_or_else(own_id, String::from),
        }
    }
}

/// Normalizes a path as git spells it. Returns `None` for a path outside the repository.
fn in_repository(path: &str) -> Option<String> {
    let segments: Vec<&str> = path.split('/').filter(|segment| !matches!(*segment, "" | ".")).collect();
    (!path.starts_with('/') && !segments.is_empty() && !segments.contains(&"..")).then(|| segments.join("/"))
}
