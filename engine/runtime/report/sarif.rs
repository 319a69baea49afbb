//! Formats a report as SARIF 2.1.0, in the form that GitHub's code scanning reads.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};

use super::annotation::Annotation;
use super::escape::without_links;
use super::{Report, for_terminal};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn log(report: &Report) -> Json {
    let name = &report.workflow;
    // The rule is part of an alert's identity, so it must not be something that a model chooses.
    let about = message(&format!("A finding of the {name} review"));
    let rule = json!({ "id": name, "shortDescription": about, "fullDescription": about, "help": about });
    let caveats = report.caveats().map(|it| json!({ "level": it.level, "message": message(&it.message) }));
    // Files that were excluded or summarized get a note, and are no caveat.
    let warnings = report.warnings.iter().cloned().chain(report.coverage.iter().flat_map(|it| it.other_lines()));
    let warnings = warnings.map(|it| json!({ "level": "note", "message": message(&for_terminal(&it)) }));
    of_run(json!({
            "tool": tool(vec![rule]),
            "automationDetails": { "id": format!("moot/{name}/") },
            "invocations": [{
                "executionSuccessful": report.caveats().next().is_none(),
                "toolExecutionNotifications": caveats.chain(warnings).collect::<Json>(),
            }],
            "results": report.annotations().iter().map(|annotation| result(annotation, name)).collect::<Json>(),
            "properties": {
                "run": report.run, "status": report.status, "verdict": report.verdict, "coverage": report.coverage,
            },
    }))
}

pub fn of_run(run: Json) -> Json {
    json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] })
}

pub fn tool(rules: Vec<Json>) -> Json {
    json!({ "driver": { "name": "moot", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules } })
}

pub fn result(annotation: &Annotation, rule: &str) -> Json {
    // A result without a location is not shown, so a result about no file is placed at the root.
    let uri = utf8_percent_encode(annotation.path.as_deref().unwrap_or("."), RESERVED).to_string();
    let mut location = json!({ "artifactLocation": { "uri": uri } });
    if let Some((first, last)) = annotation.lines {
        location["region"] = json!({ "startLine": first, "endLine": last });
    }
    json!({
        "ruleId": rule,
        "level": annotation.level,
        "message": message(&annotation.message),
        "locations": [{ "physicalLocation": location }],
        // GitHub reads only the first key, and its upload action may overwrite it with a hash of its own.
        "partialFingerprints": {
            "primaryLocationLineHash": annotation.fingerprint,
            "mootFinding/v1": annotation.fingerprint,
        },
    })
}

/// Even in plain text, SARIF reads `{0}` as a placeholder and `[a](b)` as a link.
pub fn message(text: &str) -> Json {
    json!({ "text": without_links(text).replace('{', "{{").replace('}', "}}") })
}
