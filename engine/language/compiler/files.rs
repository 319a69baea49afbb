//! The compiler's one door to the outside.

use std::cell::RefCell;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use indexmap::IndexMap;

use crate::language::expr::Memo;
use crate::language::syntax::{self, Diagnostics, Node, Source, SourceError};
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

    /// The names of the files beside `name`, for hints.
    fn siblings(&self, _name: &str) -> Vec<String> {
        Vec::new()
    }

    /// An implementation that serves several compilations may remember the answer.
    fn parse(&self, source: &Arc<Source>) -> Result<Arc<[Node]>, Diagnostics> {
        syntax::parse(source).map(Arc::from)
    }

    /// Where such an implementation keeps the checks of expressions.
    fn memo(&self) -> Option<&Memo> {
        None
    }

    /// Whether there are only the files that the workflow uses, and not those of formations that it never calls.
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

fn built_in(name: &str) -> Option<(&'static Dir<'static>, &str)> {
    let path = name.strip_prefix(BUILT_IN)?;
    FOLDERS.iter().find_map(|(prefix, folder)| Some((*folder, path.strip_prefix(prefix)?)))
}

/// The names that `moot run` knows without a file.
pub fn built_in_workflows() -> impl Iterator<Item = &'static str> {
    WORKFLOWS.files().filter_map(|file| file.path().to_str()?.strip_suffix(".kdl")).filter(|name| !name.contains('.'))
}

/// Every built-in file under `workflows/`, by its name.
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

/// The name of the file that `from` calls `path`.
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

/// The files of one compilation, each read once.
pub(super) struct Library<'a> {
    pub files: &'a dyn Files,
    sources: RefCell<IndexMap<Arc<str>, Arc<Source>>>,
}

/// Why a named file cannot be had.
pub(super) struct Unreadable {
    pub message: String,
    pub hint: String,
}

impl<'a> Library<'a> {
    pub fn new(files: &'a dyn Files, root: &Arc<Source>) -> Self {
        let sources = [(resolve(&root.name, &file_name(&root.name)).into(), root.clone())];
        Self { files, sources: RefCell::new(sources.into()) }
    }

    /// The file that `from` calls `path`.
    pub fn load(&self, from: &str, path: &str) -> Result<Arc<Source>, Unreadable> {
        let name = resolve(from, path);
        if let Some(source) = self.get(&name) {
            return Ok(source);
        }
        let source = self.files.read(&name).map_err(|error| Unreadable {
            message: format!("cannot read `{name}`: {error}"),
            hint: (self.has(from, &format!("{path}.kdl")).then(|| file_name(&name) + ".kdl"))
                .or_else(|| suggest::closest(&file_name(&name), self.files.siblings(&name)))
                .filter(|_| matches!(error, SourceError::Missing))
                .map_or("a path is relative to the file that names it".into(), |close| {
                    format!("did you mean `{close}`?")
                }),
        })?;
        self.sources.borrow_mut().insert(name.into(), source.clone());
        Ok(source)
    }

    pub fn has(&self, from: &str, path: &str) -> bool {
        let name = resolve(from, path);
        self.files.siblings(&name).contains(&file_name(&name))
    }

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
