//! Writes a run as a test, for `moot run --record`.

mod command_line;
mod quote;
mod repository;
mod scripts;
mod writer;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use self::command_line::CommandLine;
use self::quote::quoted;
use self::writer::Writer;
use super::SUFFIX;
use crate::external::workspace;
use crate::language::compiler::Needs;
use crate::language::expr::value;
use crate::runtime::app::{Error, Recording, Session};
use crate::runtime::report::Report;
use crate::util::mutex::MutexExt;

/// The test file to write. It is checked before the run starts, so that a wrong path costs nothing.
pub struct TestFile {
    pub path: PathBuf,
    /// The file's name without its suffix.
    name: String,
    workflow: String,
    words: CommandLine,
}

impl TestFile {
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
        Ok(Self { path, name: name.into(), workflow, words: CommandLine::of(session) })
    }

    /// Writes the test and its extra files. No existing file is replaced.
    pub fn write(&self, recording: &Recording, report: &Report, exit: u8) -> io::Result<()> {
        let recorded = recording.recorded.lock_unpoisoned();
        let change = recorded.actions.iter().find_map(|call| value::as_change(&call.outcome.as_ref().ok()?.value));
        let mut writer = Writer {
            secrets: &recording.secrets,
            root: change.as_deref().and_then(workspace::root_of),
            folder: format!("{}.files", self.name),
            body: String::new(),
            inline: 0,
            beside: Vec::new(),
        };
        let words: Vec<_> = self.words.words.iter().map(|word| shell_word(&recording.secrets.redact(word))).collect();
        writer.line(format!("run {}", quoted(&words.join(" "))));
        if !recording.can_ask {
            writer.line("unattended".into());
        }
        let splits = recorded.actions.iter().filter(|call| call.request.signature.facts.needs == Needs::ModelSize);
        let sizes =
            splits.filter_map(|call| recording.models.part_bytes(value::field(&call.request.inputs, "model").as_str()));
        sizes.min().into_iter().for_each(|bytes| writer.line(format!("part-bytes {bytes}")));
        self.words.files.iter().for_each(|(path, text)| writer.file("base", path, text, false));
        let others = recorded.agents.iter().flat_map(scripts::touched).collect();
        let load = change.as_ref().map(|change| repository::write(&mut writer, change, &others)).unwrap_or_default();

        writer.body.push('\n');
        recorded.actions.iter().for_each(|call| scripts::action(&mut writer, call, &load));
        recorded.agents.iter().for_each(|call| scripts::agent(&mut writer, call));
        recorded.answers.iter().for_each(|(question, answer)| scripts::answer(&mut writer, question, answer));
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

fn shell_word(word: &str) -> String {
    let is_plain = !word.is_empty()
        && word.chars().all(|character| character.is_alphanumeric() || "-_=/.,:#!".contains(character));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// The relative path from a canonical folder to a file.
fn relative(file: &Path, folder: &Path) -> String {
    let file = file.canonicalize().or_else(|_| path::absolute(file)).unwrap_or_else(|_| file.into());
    let way = folder.ancestors().enumerate().find_map(|(up, above)| Some((up, file.strip_prefix(above).ok()?)));
    way.map_or(file.display().to_string(), |(up, rest)| format!("{}{}", "../".repeat(up), rest.display()))
}
