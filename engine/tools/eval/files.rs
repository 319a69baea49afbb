//! Reads and writes the files of an evaluation.

use std::fs;
use std::io::Write;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::external::workspace::WorkspaceError;
use crate::review::text;
use crate::runtime::app::Error;

pub fn read_json<T: DeserializeOwned>(file: &Path) -> Result<T, Error> {
    let unreadable = |error: String| Error::usage(format!("cannot read `{}`: {error}", file.display()), None);
    let bytes = fs::read(file).map_err(|error| unreadable(error.to_string()))?;
    serde_json::from_str(&text::decode_any(&bytes)).map_err(|error| unreadable(error.to_string()))
}

/// Writes the file atomically, so that a killed process leaves no partial file.
pub fn save(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let partial = folder.join(format!(".{:08x}.partial", fastrand::u32(..)));
        fs::File::create_new(&partial)?.write_all(bytes)?;
        fs::rename(&partial, path)
    };
    write().map_err(|error| Error::usage(format!("cannot write `{}`: {error}", path.display()), None))
}

impl From<WorkspaceError> for Error {
    fn from(WorkspaceError { message, hint, .. }: WorkspaceError) -> Self {
        Self::Usage { message, hint }
    }
}
