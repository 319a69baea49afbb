//! Finds and reads workflows, prompts and templates. All of the compiler's file access goes through here.

use std::cell::RefCell;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use indexmap::IndexMap;

use super::Cache;
use crate::language::syntax::{Source, SourceError};
use crate::util::suggest;

pub const BUILT_IN: &str = "moot:";
static WORKFLOWS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/workflows");
static FOLDERS: [(&str, &Dir<'_>); 3] = [
    ("workflows/", &WORKFLOWS),
    ("prompts/", &include_dir!("$CARGO_MANIFEST_DIR/prompts")),
    ("templates/", &include_dir!("$CARGO_MANIFEST_DIR/templates")),
];

/// Where workflows, prompts and templates come from. A built-in file's name is `moot:FOLDER/PATH`.
pub trait Files {
    fn read(&self, name: &str) -> Result<Arc<Source>, SourceError>;

    /// The names of the files in the same folder as `name`, for hints.
    fn siblings(&self, _name: &str) -> Vec<String> {
        Vec::new()
    }

    /// Whether the templates of uncalled formations may be missing, as in a stored run. Those are then not checked.
    fn has_only_used_files(&self) -> bool {
        false
    }
}

/// The file system, and the built-in files.
pub struct Disk;

impl Files for Disk {
    fn read(&self, name: &str) -> Result<Arc<Source>, SourceError> {
        if !name.starts_with(BUILT_IN) {
            return Source::read(Path::new(name));
        }
        let name = resolve("", name);
        let file = built_in(&name).and_then(|(folder, path)| folder.get_file(path));
        Source::decode(&name, file.ok_or(SourceError::Missing)?.contents())
    }

    fn siblings(&self, name: &str) -> Vec<String> {
        let file_name = |path: &Path| Some(path.file_name()?.to_string_lossy().into_owned());
        if let Some((folder, path)) = built_in(name) {
            let folder = path.rsplit_once('/').map_or(Some(folder), |(parent, _)| folder.get_dir(parent));
            return folder.into_iter().flat_map(Dir::files).filter_map(|file| file_name(file.path())).collect();
        }
        let entries = Path::new(".").join(name).parent().and_then(|parent| parent.read_dir().ok());
        entries.into_iter().flatten().flatten().filter_map(|entry| file_name(&entry.path())).collect()
    }
}

pub fn is_built_in(source: &Source) -> bool {
    source.name.starts_with(BUILT_IN)
}

fn built_in(name: &str) -> Option<(&'static Dir<'static>, &str)> {
    let path = name.strip_prefix(BUILT_IN)?;
    FOLDERS.iter().find_map(|(prefix, folder)| Some((*folder, path.strip_prefix(prefix)?)))
}

/// The names that `moot run` knows without a file.
pub fn built_in_workflows() -> impl Iterator<Item = &'static str> {
    WORKFLOWS.files().filter_map(|file| file.path().to_str()?.strip_suffix(".kdl")).filter(|name| !name.contains('.'))
}

/// The name of every built-in file under `workflows/`.
pub fn built_in_workflow_files() -> Vec<String> {
    let mut folders = vec![&WORKFLOWS];
    let mut names = Vec::new();
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        names.extend(folder.files().map(|file| format!("{BUILT_IN}workflows/{}", file.path().display())));
    }
    names
}

/// The file of the standard library that declares a formation.
pub(super) fn standard_file_with(formation: &str) -> Option<String> {
    let declaration = format!("\nformation {formation} ");
    let declares = |file: &&include_dir::File| file.contents_utf8().is_some_and(|text| text.contains(&declaration));
    let file = WORKFLOWS.get_dir("std")?.files().find(declares)?;
    Some(format!("{BUILT_IN}std/{}", file.path().file_name()?.to_str()?))
}

/// The full name of `path`, which is written in the file `from`.
pub fn resolve(from: &str, path: &str) -> String {
    let beside = |from: &str| normalize(&Path::new(from).with_file_name("").join(path.replace('\\', "/")));
    match (path.strip_prefix(BUILT_IN), from.strip_prefix(BUILT_IN)) {
        (Some(_), _) if built_in(path).is_some() => path.into(),
        (Some(path), _) => format!("{BUILT_IN}workflows/{path}"),
        (None, Some(from)) => format!("{BUILT_IN}{}", beside(from).replace('\\', "/")),
        (None, None) => beside(from),
    }
}

fn normalize(path: &Path) -> String {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() && !normal.is_symlink() => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal.to_string_lossy().into_owned()
}

/// Reads the files of one compilation, each once.
pub(super) struct Loader<'a> {
    pub root: Arc<Source>,
    pub files: &'a dyn Files,
    pub cache: &'a Cache,
    sources: RefCell<IndexMap<Arc<str>, Arc<Source>>>,
}

pub(super) struct LoadError {
    pub message: String,
    pub hint: String,
}

impl<'a> Loader<'a> {
    pub fn new(root: Arc<Source>, files: &'a dyn Files, cache: &'a Cache) -> Self {
        let sources = [(resolve(&root.name, &file_name(&root.name)).into(), root.clone())];
        Self { root, files, cache, sources: RefCell::new(sources.into()) }
    }

    /// Reads `path`, which is written in the file `from`.
    pub fn load(&self, from: &str, path: &str) -> Result<Arc<Source>, LoadError> {
        let name = resolve(from, path);
        if let Some(source) = self.get(&name) {
            return Ok(source);
        }
        let source = self.files.read(&name).map_err(|error| {
            let with_extension = self.exists(from, &format!("{path}.kdl")).then(|| file_name(&name) + ".kdl");
            let similar = with_extension.or_else(|| suggest::closest(&file_name(&name), self.files.siblings(&name)));
            let hint = match (similar, &error) {
                (Some(similar), SourceError::Missing) => format!("did you mean `{similar}`?"),
                _ => "a path is relative to the file that names it".into(),
            };
            LoadError { message: format!("cannot read `{name}`: {error}"), hint }
        })?;
        self.sources.borrow_mut().insert(name.into(), source.clone());
        Ok(source)
    }

    pub fn exists(&self, from: &str, path: &str) -> bool {
        let name = resolve(from, path);
        self.files.siblings(&name).contains(&file_name(&name))
    }

    /// A file that has been read, by its full name.
    pub fn get(&self, name: &str) -> Option<Arc<Source>> {
        self.sources.borrow().get(name).cloned()
    }

    /// Every file read so far, the root first.
    pub fn sources(&self) -> Vec<Arc<Source>> {
        self.sources.borrow().values().cloned().collect()
    }
}

fn file_name(name: &str) -> String {
    Path::new(name).file_name().unwrap_or_default().to_string_lossy().into_owned()
}
