//! `moot fmt`: formats KDL files in place, or checks that they are formatted.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::paths::files_under;
use super::{Exit, console};
use crate::language::format::format;
use crate::language::syntax::{self, Source, SourceError};
use crate::review::text::counted;
use crate::runtime::app::Error;

const STDIN: &str = "-";

#[derive(clap::Args)]
pub struct Fmt {
    /// KDL files, or folders of them; `-` formats stdin to stdout [default: .moot/ and workflows/]
    paths: Vec<PathBuf>,
    /// Change nothing; list the files that are not formatted, and exit with 1 if there are any
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub fn run(self) -> Result<Exit, Error> {
        let files = files_under(self.paths, |name| name.ends_with(".kdl"));
        if files.is_empty() {
            let hint = "name a .kdl file, or a folder that has some";
            return Err(Error::usage("there is no file to format", hint.to_owned()));
        }
        let mut changed = 0;
        let mut failed = 0;
        for file in &files {
            match format_file(file, self.check) {
                Ok(is_changed) => changed += usize::from(is_changed),
                Err(error) => {
                    console::report_error(error);
                    failed += 1;
                }
            }
        }
        if !files.contains(Path::new(STDIN)) {
            let done = if self.check { "would change" } else { "changed" };
            let left = if failed > 0 { format!(", {failed} could not be formatted") } else { String::new() };
            console::note(&format!("{changed} of {} {done}{left}", counted(files.len(), "file")));
        }
        Ok(match (failed, changed) {
            (1.., _) => Exit::Usage,
            (_, 1..) if self.check => Exit::Found,
            _ => Exit::Finished,
        })
    }
}

/// Returns whether formatting changes the file.
fn format_file(path: &Path, is_check: bool) -> Result<bool, Error> {
    let is_stdin = path == Path::new(STDIN);
    let name = if is_stdin { "<stdin>".into() } else { path.to_string_lossy() };
    let cannot = |error: SourceError| Error::usage(format!("cannot format `{name}`: {error}"), None);
    let read = if is_stdin { Source::bytes(Ok(io::stdin())) } else { Source::bytes(File::open(path)) };
    let before = read.map_err(cannot)?;
    let text = format(&Source::decode(&name, &before).map_err(cannot)?)?;
    let after = syntax::recode(&before, |saved| syntax::with_line_ends_of(saved, &text));
    let after = after.map_err(|error| cannot(error.into()))?;
    let is_changed = after != before;
    let written = match (is_check, is_stdin) {
        (false, true) => io::stdout().write_all(&after).and_then(|()| io::stdout().flush()),
        (false, false) if is_changed => syntax::replace(path, &after),
        _ => Ok(()),
    };
    written.map_err(|error| cannot(error.into()))?;
    if is_changed && (is_check || !is_stdin) {
        console::text(&name);
    }
    Ok(is_changed)
}
