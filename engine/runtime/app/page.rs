//! Builds the HTML report of a stored run.

use std::collections::btree_map::Entry;
use std::io::Write;
use std::path::PathBuf;

use super::manifest::Manifest;
use super::storage::{find_run, home};
use super::{Error, journal, tracer};
use crate::external::config::Env;
use crate::runtime::report::Report;
use crate::runtime::report::html::{self, Record};
use crate::util::platform;

/// If the store cannot be read, the page says so, and still shows the report.
pub fn page(env: Env, report: &Report) -> String {
    let mut record = Record::default();
    record.unreadable = fill(&mut record, env, &report.run).err().map(|error| error.to_string());
    html::page(report, &record)
}

/// Writes the page into moot's home folder, and returns its path.
pub fn save_page(env: Env, report: &Report) -> Result<PathBuf, Error> {
    let folder = home(&env)?.join("pages");
    let path = folder.join(format!("{}.html", report.run));
    let saved = platform::create_private_folder(&folder)
        .and_then(|()| platform::private_file().create(true).truncate(true).open(&path))
        .and_then(|mut file| file.write_all(page(env, report).as_bytes()));
    let hint = "`--format html` prints the page instead".to_owned();
    saved.map_err(|error| Error::usage(format!("cannot write {}: {error}", path.display()), hint))?;
    Ok(path)
}

fn fill(record: &mut Record, env: Env, run: &str) -> Result<(), Error> {
    let run = find_run(&env, run)?;
    let manifest: Manifest = run.required_note()?;
    let session = manifest.session(env).ok();
    let secrets = session.as_ref().map(|session| session.config.secrets()).unwrap_or_default();
    record.started = Some(run.info.started.clone());
    record.journal = journal::read(&run, &secrets)?;
    record.trace = tracer::read(&run)?;
    record.outline = session.map(|session| html::outline(&session.command().body, record.steps()));
    for (_, id) in record.trace.attempts.iter().flat_map(|attempt| &attempt.messages) {
        if let Entry::Vacant(place) = record.texts.entry(id.clone()) {
            place.insert(String::from_utf8_lossy(&run.blob(id)?).into_owned());
        }
    }
    Ok(())
}
