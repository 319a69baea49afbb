//! `moot run --record`: a run, written as a test.

mod quote;
mod repository;
mod scripts;
mod words;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use serde_json::Value as Json;

use self::quote::quoted;
use self::words::Words;
use super::SUFFIX;
use crate::external::workspace;
use crate::language::compiler::Needs;
use crate::language::expr::value;
use crate::review::Secrets;
use crate::runtime::app::{Error, Session, Tape};
use crate::runtime::report::Report;

/// All that is settled before the run, so that a wrong path costs nothing.
pub struct Recording {
    pub path: PathBuf,
    /// The file's name without its suffix.
    name: String,
    workflow: String,
    words: Words,
}

impl Recording {
    pub fn new(path: &Path, session: &Session) -> Result<Self, Error> {
        let shown = path.display();
        let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(SUFFIX)).ok_or_else(|| {
            Error::usage(
                format!("`moot test` would not read `{shown}`"),
                format!("give --record a name that ends in {SUFFIX}"),
            )
        })?;
        let path = session.dir.join(path);
        if path.symlink_metadata().is_ok() {
            return Err(Error::usage(
                format!("`{shown}` exists already"),
                "record under another name, or remove it".to_owned(),
            ));
        }
        let folder = path.with_file_name("");
        let folder = fs::create_dir_all(&folder)
            .and_then(|()| tempfile::tempfile_in(&folder))
            .and_then(|_| folder.canonicalize());
        let folder = folder.map_err(|error| Error::usage(format!("cannot write `{shown}`: {error}"), None))?;
        let source = session.program.sources.first().map_or("", |source| &source.name);
        let workflow = if source.starts_with("moot:") { source.into() } else { relative(Path::new(source), &folder) };
        Ok(Self { path, name: name.into(), workflow, words: Words::of(session) })
    }

    /// Replaces no file.
    pub fn write(&self, tape: &Tape, report: &Report, exit: u8) -> io::Result<()> {
        let takes = tape.takes();
        let change = takes.actions.iter().find_map(|take| value::as_change(&take.outcome.as_ref().ok()?.value));
        let mut writer = Writer {
            secrets: &tape.secrets,
            root: change.as_deref().and_then(workspace::root_of),
            folder: format!("{}.files", self.name),
            body: String::new(),
            inline: 0,
            beside: Vec::new(),
        };
        let words: Vec<_> = self.words.words.iter().map(|word| shell_word(&tape.secrets.redact(word))).collect();
        writer.line(format!("run {}", quoted(&words.join(" "))));
        if !tape.can_ask {
            writer.line("unattended".into());
        }
        let splits = takes.actions.iter().filter(|take| take.request.signature.facts.needs == Needs::ModelSize);
        let sizes =
            splits.filter_map(|take| tape.models.part_bytes(value::field(&take.request.inputs, "model").as_str()));
        sizes.min().into_iter().for_each(|bytes| writer.line(format!("part-bytes {bytes}")));
        self.words.files.iter().for_each(|(path, text)| writer.file("base", path, text, false));
        let others = takes.agents.iter().flat_map(scripts::touched).collect();
        let load = change.as_ref().map(|change| writer.repository(change, &others)).unwrap_or_default();

        writer.body.push('\n');
        takes.actions.iter().for_each(|take| writer.action(take, &load));
        takes.agents.iter().for_each(|take| writer.agent(take));
        takes.answers.iter().for_each(|(question, answer)| writer.answer(question, answer));
        writer.body.push('\n');
        writer.expectations(report, exit);

        let workflow = quoted(&self.workflow);
        let name = quoted(&self.name);
        let test =
            format!("// Written by `moot run --record`.\nworkflow {workflow}\n\ntest {name} {{\n{}}}\n", writer.body);
        for (name, text) in writer.beside.iter().chain([&(format!("{}{SUFFIX}", self.name), test)]) {
            let path = self.path.with_file_name("").join(name);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            File::create_new(path)?.write_all(text.as_bytes())?;
        }
        Ok(())
    }
}

/// The nodes of the test. Every text goes through [`Self::text`] or [`Self::json`], which hide its secrets.
struct Writer<'a> {
    secrets: &'a Secrets,
    /// The checkout that the change came from.
    root: Option<&'a Path>,
    /// For the files that are kept beside the test.
    folder: String,
    body: String,
    /// How many bytes of files are in the test itself.
    inline: usize,
    beside: Vec<(String, String)>,
}

impl Writer<'_> {
    fn line(&mut self, node: String) {
        self.body += &format!("    {node}\n");
    }

    fn text(&self, text: &str) -> String {
        quoted(&self.secrets.redact(text))
    }

    fn json(&self, mut json: Json) -> String {
        self.secrets.redact_json(&mut json);
        quoted(&format!("{json:#}"))
    }

    fn properties(&self, properties: &[(&str, &str)]) -> String {
        properties.iter().map(|(key, text)| format!(" {key}={}", self.text(text))).collect()
    }

    fn expectations(&mut self, report: &Report, exit: u8) {
        let verdict = match &report.verdict {
            Json::String(verdict) => Some(self.text(verdict)),
            Json::Number(number) => Some(number.to_string()),
            keyword @ (Json::Null | Json::Bool(_)) => Some(format!("#{keyword}")),
            _ => None,
        };
        self.line(format!("exit {exit}"));
        self.line(format!("status {}", serde_json::json!(report.status).as_str().unwrap_or_default()));
        verdict.into_iter().for_each(|verdict| self.line(format!("verdict {verdict}")));
        self.line(format!("expect \"findings | length == {}\"", report.findings.len()));
        for finding in &report.findings {
            let known = ["path", "line", "severity"].into_iter().filter(|key| !finding[key].is_null());
            let fields: Vec<_> = known.map(|key| format!("{key}={}", literal(&finding[key]))).collect();
            if !fields.is_empty() {
                self.line(format!("expect {}", self.text(&format!("findings | where({})", fields.join(", ")))));
            }
        }
    }
}

/// As an expression spells it, in the quotes that need no escape in KDL where those will do.
fn literal(json: &Json) -> String {
    json.as_str()
        .filter(|text| !text.contains(['\'', '\\']))
        .map_or_else(|| json.to_string(), |text| format!("'{text}'"))
}

fn shell_word(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|sign| sign.is_alphanumeric() || "-_=/.,:#!".contains(sign));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// The way from a canonical folder to a file.
fn relative(file: &Path, folder: &Path) -> String {
    let file = file.canonicalize().or_else(|_| path::absolute(file)).unwrap_or_else(|_| file.into());
    let way = folder.ancestors().enumerate().find_map(|(up, above)| Some((up, file.strip_prefix(above).ok()?)));
    way.map_or(file.display().to_string(), |(up, rest)| format!("{}{}", "../".repeat(up), rest.display()))
}
