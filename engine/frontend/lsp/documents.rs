//! The editor's open buffers, which take precedence over the disk. Converts names and spans to URIs and positions.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{Location, Position, Range, TextEdit, Uri};
use tempfile::TempDir;
use url::Url;

use crate::language::compiler::{self, BUILT_IN, Disk, Files};
use crate::language::syntax::{self, Source, SourceError, Span};
use crate::tools::testing;

#[derive(Default)]
pub struct Documents {
    /// By the compiler's name for the file.
    open: BTreeMap<String, Buffer>,
    /// A folder for copies of built-in files, because editors can open only real files.
    copies: OnceCell<Option<TempDir>>,
}

struct Buffer {
    uri: Uri,
    version: i32,
    text: String,
}

/// Any other file is a prompt or a template.
pub fn is_kdl(name: &str) -> bool {
    name.ends_with(".kdl") || name.starts_with("untitled:")
}

/// Whether the file is a workflow or a library. Tests and configuration are KDL too, but have other nodes.
pub fn is_workflow(name: &str) -> bool {
    is_kdl(name) && !name.ends_with(testing::SUFFIX) && !Path::new(name).ends_with("config.kdl")
}

pub fn path(uri: &Uri) -> Option<PathBuf> {
    Url::parse(uri.as_str()).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

impl Files for Documents {
    fn read(&self, name: &str) -> Result<Arc<Source>, SourceError> {
        self.open.get(name).map_or_else(|| Disk.read(name), |buffer| Source::decode(name, buffer.text.as_bytes()))
    }

    fn siblings(&self, name: &str) -> Vec<String> {
        Disk.siblings(name)
    }
}

impl Documents {
    /// Opens or updates a buffer, and returns the file's name.
    pub fn set(&mut self, uri: Uri, version: i32, text: String) -> String {
        let name = self.name(&uri);
        self.open.insert(name.clone(), Buffer { uri, version, text });
        name
    }

    pub fn close(&mut self, uri: &Uri) -> String {
        let name = self.name(uri);
        self.open.remove(&name);
        name
    }

    pub fn open_names(&self) -> impl Iterator<Item = &String> {
        self.open.keys()
    }

    pub fn version(&self, name: &str) -> Option<i32> {
        self.open.get(name).map(|buffer| buffer.version)
    }

    pub fn name(&self, uri: &Uri) -> String {
        let Some(path) = path(uri) else { return uri.as_str().into() };
        let copies = self.copies.get().and_then(Option::as_ref);
        match copies.and_then(|copies| path.strip_prefix(copies.path()).ok()) {
            Some(inner) => format!("{BUILT_IN}{}", inner.to_string_lossy().replace('\\', "/")),
            None => compiler::resolve("", &path.to_string_lossy()),
        }
    }

    pub fn uri(&self, name: &str) -> Option<Uri> {
        if let Some(buffer) = self.open.get(name) {
            return Some(buffer.uri.clone());
        }
        let path = name.strip_prefix(BUILT_IN).map_or(Some(name.into()), |inner| self.copy(name, inner))?;
        // `url` does not escape these characters, but the protocol's stricter grammar requires it.
        let escape = |text: String, sign: char| text.replace(sign, &format!("%{:02X}", u32::from(sign)));
        "[]|^".chars().fold(Url::from_file_path(path).ok()?.into(), escape).parse().ok()
    }

    fn copy(&self, name: &str, inner: &str) -> Option<PathBuf> {
        let source = Disk.read(name).ok()?;
        let folder = self.copies.get_or_init(|| TempDir::with_prefix("moot-built-in-").ok()).as_ref()?;
        let path = folder.path().join(Path::new(inner));
        if !path.exists() {
            fs::create_dir_all(path.parent()?).and_then(|()| fs::write(&path, &*source.text)).ok()?;
            let mut permissions = path.metadata().ok()?.permissions();
            permissions.set_readonly(true);
            fs::set_permissions(&path, permissions).ok()?;
        }
        Some(path)
    }

    pub fn location(&self, span: &Span) -> Option<Location> {
        Some(Location::new(self.uri(&span.source.name)?, self.range(span)))
    }

    /// An edit that replaces `span` with `text`, using the buffer's line ends.
    pub fn edit(&self, span: &Span, text: &str) -> TextEdit {
        let original = self.open.get(&*span.source.name).map_or("", |buffer| &buffer.text);
        TextEdit::new(self.range(span), syntax::with_line_ends_of(original, text))
    }

    /// Columns count UTF-16 units.
    pub fn range(&self, Span { source, range }: &Span) -> Range {
        let position = |offset: usize| {
            let before = &source.text[..offset];
            let line = memchr::memchr_iter(b'\n', before.as_bytes()).count() as u32;
            let column = before.rsplit('\n').next().unwrap_or_default().encode_utf16().count() as u32;
            Position::new(line, column + self.hidden_columns(source, line))
        };
        Range::new(position(range.start), position(range.end))
    }

    /// The byte offset of a position, clamped to the end of its line and of the text.
    pub fn offset(&self, source: &Source, Position { line, character }: Position) -> usize {
        let start: usize = source.text.split_inclusive('\n').take(line as usize).map(str::len).sum();
        let mut units = self.hidden_columns(source, line);
        let is_before = |next: &char| {
            units += next.len_utf16() as u32;
            *next != '\n' && units <= character
        };
        start + source.text[start..].chars().take_while(is_before).map(char::len_utf8).sum::<usize>()
    }

    /// The editor counts a byte order mark as a column, but a [`Source`] does not contain it.
    fn hidden_columns(&self, source: &Source, line: u32) -> u32 {
        (line == 0 && self.open.get(&*source.name).is_some_and(|buffer| buffer.text.starts_with('\u{feff}'))).into()
    }
}
