//! Reads and writes the files of an evaluation.

use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::language::syntax::write_atomically;
use crate::review::encoding;
use crate::runtime::app::Error;

pub fn read_json<T: DeserializeOwned>(file: &Path) -> Result<T, Error> {
    let unreadable = |error: String| Error::usage(format!("cannot read `{}`: {error}", file.display()), None);
    let bytes = fs::read(file).map_err(|error| unreadable(error.to_string()))?;
    serde_json::from_str(&encoding::decode(&bytes)).map_err(|error| unreadable(error.to_string()))
}

pub fn save(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    write_atomically(path, bytes)
        .map_err(|error| Error::usage(format!("cannot write `{}`: {error}", path.display()), None))
}
