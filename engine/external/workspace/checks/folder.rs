//! Reads one project's folder, for the functions that look for its checks.

use crate::external::config::CheckKind as Kind;

/// Access to the repository in which checks are looked for.
pub struct Repository<'a> {
    /// The sorted paths, if they can be listed.
    pub paths: Option<&'a [String]>,
    pub read: &'a dyn Fn(&str) -> Option<String>,
    /// Given a folder and a program, returns how to call the program there, if it is installed.
    pub find: &'a dyn Fn(&str, &str) -> Option<String>,
}

/// One project's folder. `path` is empty for the root, and otherwise ends in a slash.
pub struct Folder<'a> {
    pub repository: &'a Repository<'a>,
    pub path: &'a str,
}

/// A check, as typed in its own folder.
pub struct FolderCheck {
    pub kind: Kind,
    pub argv: Vec<String>,
    pub is_installed: bool,
    pub covers: Covers,
}

/// Which checks of the same kind in subfolders a check makes redundant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Covers {
    All,
    SameProgram,
    None,
}

impl Folder<'_> {
    pub fn read(&self, file: &str) -> Option<String> {
        let path = format!("{}{file}", self.path);
        let may_exist = self.repository.paths.is_none_or(|paths| paths.binary_search(&path).is_ok());
        may_exist.then(|| (self.repository.read)(&path)).flatten()
    }

    /// The joined text of those `files` that exist.
    pub fn read_all(&self, files: &[&str]) -> String {
        files.iter().filter_map(|file| self.read(file)).collect::<Vec<_>>().join("\n")
    }

    pub fn has(&self, files: &[&str]) -> bool {
        files.iter().any(|file| self.read(file).is_some())
    }

    /// All files under the folder, relative to it.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let paths = self.repository.paths.unwrap_or_default();
        paths[paths.partition_point(|path| path.as_str() < self.path)..]
            .iter()
            .map_while(|it| it.strip_prefix(self.path))
    }

    pub fn has_under(&self, folder: &str, ending: &str) -> bool {
        self.files().any(|file| file.starts_with(folder) && file.ends_with(ending))
    }

    pub fn is_installed(&self, program: &str) -> bool {
        (self.repository.find)(self.path, program).is_some()
    }

    pub fn applicable(&self, applicable: &[(bool, Kind, &str)]) -> Vec<FolderCheck> {
        applicable.iter().filter(|(applies, ..)| *applies).map(|(_, kind, line)| self.check(*kind, line)).collect()
    }

    pub fn check(&self, kind: Kind, line: &str) -> FolderCheck {
        let mut argv: Vec<String> = line.split(' ').map(String::from).collect();
        let is_own_script = argv[0].starts_with("./");
        let program = if is_own_script { Some(argv[0].clone()) } else { (self.repository.find)(self.path, &argv[0]) };
        let is_installed = program.map(|program| argv[0] = program).is_some();
        FolderCheck { kind, argv, is_installed, covers: Covers::SameProgram }
    }
}

pub fn covering(covers: Covers, checks: Vec<FolderCheck>) -> Vec<FolderCheck> {
    checks.into_iter().map(|check| FolderCheck { covers, ..check }).collect()
}
