//! Formats a report for GitHub Actions: annotations, and the job summary.

use super::annotation::Annotation;
use super::{Report, for_terminal};
use crate::external::forge::{code_block, split};
use crate::review::{Level, PARTIAL};

/// The most that one step may write. Beyond this size, GitHub shows no summary at all.
const SUMMARY_BYTES: usize = 1 << 20;
const MIN_SUMMARY_BYTES: usize = 1024;
const CUT: &str = "\n\n**The report is cut short here.** The job's log has all of it.";

/// The workflow commands that create the annotations, one per line.
pub fn annotations(report: &Report) -> Vec<String> {
    let title = format!("moot {}", report.workflow);
    // GitHub shows only ten annotations of each level, so the caveats come first, and share one annotation.
    let caveats: Vec<_> = report.caveats().collect();
    let missed = caveats.first().map(|worst| {
        let messages: Vec<&str> = caveats.iter().map(|caveat| caveat.message.as_str()).collect();
        command(worst.level, &[("title", format!("{title}: {}", worst.name))], &messages.join("\n"))
    });
    let findings = report.annotations().into_iter().map(|Annotation { level, message, path, lines, .. }| {
        let mut properties = Vec::from_iter(path.map(|path| ("file", path)));
        if let Some((first, last)) = lines {
            properties.extend([("line", first.to_string()), ("endLine", last.to_string())]);
        }
        properties.push(("title", title.clone()));
        command(level, &properties, &message)
    });
    missed.into_iter().chain(findings).collect()
}

pub fn command(level: Level, properties: &[(&str, String)], message: &str) -> String {
    let name = if level == Level::Note { "notice" } else { level.name() };
    let data = |text: &str| for_terminal(text).replace('%', "%25").replace('\n', "%0A");
    let property =
        |(key, value): &(&str, String)| format!("{key}={}", data(value).replace(':', "%3A").replace(',', "%2C"));
    format!("::{name} {}::{}", properties.iter().map(property).collect::<Vec<_>>().join(","), data(message))
}

/// What to append to a summary of `taken` bytes; `None` when it has no room left.
pub fn summary(report: &Report, taken: usize) -> Option<String> {
    let room = SUMMARY_BYTES.checked_sub(taken).filter(|&room| room >= MIN_SUMMARY_BYTES)? - CUT.len() - 2;
    // Gaps that came after the last `print` are at the end of the output, where truncation would lose them.
    let status = match (report.why_unfinished(), report.gaps.is_empty() || report.output.starts_with(PARTIAL)) {
        (Some(reason), _) => format!("**This review did not finish.**\n\n{}\n\n", code_block("text", &reason.message)),
        (None, false) => format!("{}\n\n", PARTIAL),
        (None, true) => String::new(),
    };
    let text = status + &for_terminal(&report.output);
    let kept = &text[..text.floor_char_boundary(room)];
    let parts = split(kept, room);
    let cut = if kept.len() < text.len() || parts.len() > 1 { CUT } else { "" };
    Some(format!("\n{}{cut}\n", parts.first().map_or("", String::as_str)))
}
