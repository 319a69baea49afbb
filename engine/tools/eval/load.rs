//! Loads a suite, in moot's own format or in that of a public benchmark.

use std::path::Path;

use super::benchmarks;
use super::files::read_json;
use super::suite::{FILE, Suite};
use crate::runtime::app::Error;

/// `given` is a file or a folder.
pub fn read_suite(given: &Path) -> Result<Suite, Error> {
    let path = given.canonicalize().map_err(|error| {
        let hint = format!("a suite is a folder with a {FILE}; `moot eval mine FOLDER` makes one");
        Error::usage(format!("cannot read the suite `{}`: {error}", given.display()), hint)
    })?;
    let file = Some(path.join(FILE)).filter(|file| file.is_file()).unwrap_or(path);
    let folder = if file.is_dir() { &file } else { file.parent().unwrap_or(&file) };
    let named = if file.ends_with(FILE) { folder } else { &file };
    let name = named.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let is_own =
        file.ends_with(FILE) || file.is_file() && read_json::<serde_json::Value>(&file)?.get("cases").is_some();
    let read = if is_own { read_json(&file)? } else { benchmarks::read(&file)? };
    let suite = Suite { name, folder: folder.into(), ..read };
    suite.check().map_err(|problem| Error::usage(format!("{}: {problem}", file.display()), None))?;
    Ok(suite)
}
