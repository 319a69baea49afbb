//! Collects the KDL nodes of a recorded test.

use std::path::Path;

use serde_json::Value as Json;

use super::quote::quoted;
use crate::review::Secrets;
use crate::runtime::report::Report;

/// File contents beyond this total go into separate files, since a KDL file has a size limit.
const MAX_INLINE_BYTES: usize = 256 << 10;

/// The nodes of the test. Every text goes through [`Self::text`] or [`Self::json`], which hide its secrets.
pub struct Writer<'a> {
    pub secrets: &'a Secrets,
    /// The checkout that the change came from.
    pub root: Option<&'a Path>,
    /// The folder for the files that are kept beside the test.
    pub folder: String,
    pub body: String,
    /// How many bytes of files are in the test itself.
    pub inline: usize,
    pub beside: Vec<(String, String)>,
}

impl Writer<'_> {
    pub fn line(&mut self, node: String) {
        self.body += &format!("    {node}\n");
    }

    pub fn text(&self, text: &str) -> String {
        quoted(&self.secrets.redact(text))
    }

    pub fn json(&self, mut json: Json) -> String {
        self.secrets.redact_json(&mut json);
        quoted(&format!("{json:#}"))
    }

    /// A KDL value. A list or a record is written as JSON.
    pub fn value(&self, json: Json) -> String {
        match json {
            Json::String(text) => self.text(&text),
            Json::Null | Json::Bool(_) => format!("#{json}"),
            Json::Number(number) => number.to_string(),
            nested => self.json(nested),
        }
    }

    pub fn properties(&self, properties: &[(&str, &str)]) -> String {
        properties.iter().map(|(key, text)| format!(" {key}={}", self.text(text))).collect()
    }

    pub fn expectations(&mut self, report: &Report, exit: u8) {
        self.line(format!("exit {exit}"));
        self.line(format!("status {}", serde_json::json!(report.status).as_str().unwrap_or_default()));
        if !report.verdict.is_array() && !report.verdict.is_object() {
            self.line(format!("verdict {}", self.value(report.verdict.clone())));
        }
        self.line(format!("expect \"findings | length == {}\"", report.findings.len()));
        for finding in &report.findings {
            let known = ["path", "line", "severity"].into_iter().filter(|key| !finding[key].is_null());
            let fields: Vec<_> = known.map(|key| format!("{key}={}", literal(&finding[key]))).collect();
            if !fields.is_empty() {
                self.line(format!("expect {}", self.text(&format!("findings | where({})", fields.join(", ")))));
            }
        }
    }

    pub fn file(&mut self, layer: &str, path: &str, text: &str, is_executable: bool) {
        let path = self.text(path);
        let mode = if is_executable { " executable=#true" } else { "" };
        if self.inline + text.len() <= MAX_INLINE_BYTES {
            self.inline += text.len();
            return self.line(format!("{layer} {path}{mode} {}", self.text(text)));
        }
        let name = format!("{}/{}.txt", self.folder, self.beside.len() + 1);
        self.line(format!("{layer} {path}{mode} from={}", self.text(&name)));
        self.beside.push((name, self.secrets.redact(text).into()));
    }
}

/// A value as an expression literal. Single quotes are used if possible, since they need no escape in KDL.
fn literal(json: &Json) -> String {
    json.as_str()
        .filter(|text| !text.contains(['\'', '\\']))
        .map_or_else(|| json.to_string(), |text| format!("'{text}'"))
}
