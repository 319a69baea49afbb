//! Writes files atomically, and gives a file's new text the encoding and line ends that the file had.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use tempfile::NamedTempFile;

/// Applies `edit` to the text of `original`. The result keeps the encoding and the byte order mark.
pub fn recode(original: &[u8], edit: impl Fn(&str) -> String) -> io::Result<Vec<u8>> {
    let (text, encoding, is_malformed) = UTF_8.decode(original);
    if is_malformed {
        return Err(io::Error::other(format!("it is not valid {}; save the file as UTF-8", encoding.name())));
    }
    let mark = if Encoding::for_bom(original).is_some() { "\u{feff}" } else { "" };
    let edited = format!("{mark}{}", edit(&text));
    // `encoding_rs` has no UTF-16 encoder.
    Ok(match encoding {
        _ if encoding == UTF_16LE => edited.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ if encoding == UTF_16BE => edited.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => edited.into_bytes(),
    })
}

/// `text` with `\r\n` for every `\n`, if the first line of `original` ends in `\r\n`.
pub fn with_line_ends_of(original: &str, text: &str) -> String {
    let has_crlf = original.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
    text.replace('\n', if has_crlf { "\r\n" } else { "\n" })
}

/// Replaces a file's content atomically. The file keeps its mode, and a symbolic link to it stays a link.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let path = fs::canonicalize(path)?;
    let permissions = fs::metadata(&path)?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(content)?;
    file.as_file().set_permissions(permissions)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}

/// Writes a file atomically, so that a killed process leaves no partial file. Missing folders are created.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let partial = path.with_file_name(format!(".{:08x}.partial", fastrand::u32(..)));
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let written = fs::File::create_new(&partial)?.write_all(content).and_then(|()| fs::rename(&partial, path));
    written.inspect_err(|_| drop(fs::remove_file(&partial)))
}
