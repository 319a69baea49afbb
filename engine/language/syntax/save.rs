//! Writes a file's new text in the way that its old text was saved.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// `text`, as a [`Source`](super::Source) holds it, with the encoding, byte order mark and first line end of `original`.
pub fn encode_like(original: &[u8], text: &str) -> io::Result<Vec<u8>> {
    recode(original, |original| spell_like(original, text))
}

/// What `change` makes of the text as it was saved, in the encoding of `original`.
pub fn recode(original: &[u8], change: impl Fn(&str) -> String) -> io::Result<Vec<u8>> {
    let utf16 = |read: fn([u8; 2]) -> u16, write: fn(u16) -> [u8; 2]| {
        let (pairs, odd) = original.as_chunks();
        let units: Vec<u16> = pairs.iter().copied().map(read).collect();
        let original = String::from_utf16(&units).ok().filter(|_| odd.is_empty());
        let original = original.ok_or_else(|| io::Error::other("it is not valid UTF-16; save the file as UTF-8"))?;
        Ok(change(&original).encode_utf16().flat_map(write).collect())
    };
    match original {
        [0xff, 0xfe, ..] => utf16(u16::from_le_bytes, u16::to_le_bytes),
        [0xfe, 0xff, ..] => utf16(u16::from_be_bytes, u16::to_be_bytes),
        _ => Ok(change(&String::from_utf8_lossy(original)).into_bytes()),
    }
}

/// `text` with the byte order mark and the first line end of `original`.
pub fn spell_like(original: &str, text: &str) -> String {
    let mark = if original.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let has_crlf = original.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
    format!("{mark}{}", text.replace('\n', if has_crlf { "\r\n" } else { "\n" }))
}

/// Replaces a file's content all at once or not at all. It keeps its mode, and a link to it stays a link.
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
