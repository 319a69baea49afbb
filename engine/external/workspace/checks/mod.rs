//! Finds the commands with which a project checks itself. None of them rewrites a source file.

mod definitions;
mod folder;
mod languages;
mod python;
mod scripts;

use std::collections::BTreeSet;

pub use self::definitions::defines_a_check;
pub use self::folder::Repository;
use self::folder::{Covers, Folder, FolderCheck};
pub use crate::external::config::CheckKind as Kind;
use crate::external::config::NamedCheck;
use crate::language::expr::{choice, record};
use crate::review::folders_of;

/// Folders that hold third-party code or test data.
const FOREIGN: [&str; 8] =
    ["node_modules", "vendor", "third_party", "fixtures", "__fixtures__", "testdata", "examples", "templates"];
/// A folder with one of these may be a project.
const MANIFESTS: &str = "Makefile makefile GNUmakefile justfile Justfile Cargo.toml package.json composer.json go.mod \
    pyproject.toml setup.py setup.cfg tox.ini pytest.ini requirements.txt manage.py pom.xml build.gradle \
    build.gradle.kts settings.gradle settings.gradle.kts Gemfile pubspec.yaml mix.exs Package.swift";
/// How many projects are tried if the change is in none of them.
const MAX_FOLDERS: usize = 8;

choice!(Kind { Format = "format", Lint = "lint", Types = "types", Build = "build", Test = "test" });

record! {
    pub struct Check {
        /// The command as a user would type it.
        name: String,
        /// What the command checks.
        pub kind: Kind,
        /// The `argv` for `command.run`, which runs it in the sandbox.
        pub argv: Vec<String>,
    }
}

/// The checks of the root and of the projects with a changed file, quickest kind first. If there are none, the
/// checks of the other projects. `with_missing` keeps the checks whose program is not installed.
pub fn find(repository: &Repository, with_missing: bool) -> Vec<Check> {
    let projects = projects(repository.paths.as_deref().unwrap_or_default());
    let changed = repository.change.paths();
    let changed_folders: BTreeSet<&str> = changed.iter().flat_map(|path| folders_of(path)).collect();
    let mut checks = in_folders(repository, [""].into_iter().chain(projects.intersection(&changed_folders).copied()));
    if checks.is_empty() {
        let mut outermost = Vec::from_iter(projects);
        outermost.sort_by_key(|folder| folder.matches('/').count());
        checks = in_folders(repository, outermost.into_iter().take(MAX_FOLDERS));
    }
    checks.retain(|(_, check)| check.is_installed || with_missing);
    checks.sort_by_key(|(_, check)| check.kind);
    checks.into_iter().filter_map(|(folder, check)| check.typed_at_root(folder)).collect()
}

fn projects(paths: &[String]) -> BTreeSet<&str> {
    let is_manifest = |name: &str| MANIFESTS.split_whitespace().any(|it| it == name) || languages::is_dotnet(name);
    let is_own = |folder: &&str| !folder.split('/').any(|name| FOREIGN.contains(&name) || name.starts_with('.'));
    let files = paths.iter().filter_map(|path| Some(path.split_at(path.rfind('/')? + 1)));
    files.filter(|(_, name)| is_manifest(name)).map(|(folder, _)| folder).filter(is_own).collect()
}

/// `folders` must list parents before their subfolders.
fn in_folders<'f>(repository: &Repository, folders: impl Iterator<Item = &'f str>) -> Vec<(&'f str, FolderCheck)> {
    let mut all: Vec<(&str, FolderCheck)> = Vec::new();
    for path in folders {
        let mut found = in_folder(&Folder { repository, path });
        found.retain(|inner| !all.iter().any(|(folder, outer)| path.starts_with(folder) && outer.covers(inner)));
        all.extend(found.into_iter().map(|found| (path, found)));
    }
    all
}

impl FolderCheck {
    fn covers(&self, inner: &Self) -> bool {
        // Only the root of a Java build has the wrapper script.
        let program = |found: &Self| match found.argv[0].rsplit('/').next() {
            Some("gradlew") => Some("gradle".into()),
            Some("mvnw") => Some("mvn".into()),
            name => name.map(String::from),
        };
        self.kind == inner.kind
            && match self.covers {
                Covers::All => self.is_installed,
                Covers::SameProgram => program(self) == program(inner),
                Covers::None => false,
            }
    }

    fn typed_at_root(self, folder: &str) -> Option<Check> {
        let Self { kind, argv, .. } = self;
        let line = shlex::try_join(argv.iter().map(String::as_str)).ok()?;
        let Some(folder) = folder.strip_suffix('/') else {
            return Some(Check { kind, name: argv.join(" "), argv });
        };
        let folder = if folder.starts_with('-') { format!("./{folder}") } else { folder.into() };
        let name = format!("cd {} && {line}", shlex::try_quote(&folder).ok()?);
        Some(Check { kind, argv: in_shell(&name), name })
    }
}

impl From<&NamedCheck> for Check {
    fn from(NamedCheck { kind, command }: &NamedCheck) -> Self {
        Self { kind: *kind, name: command.clone(), argv: in_shell(command) }
    }
}

fn in_shell(line: &str) -> Vec<String> {
    ["sh", "-c", line].map(String::from).into()
}

/// A project's own recipe replaces all other checks of its kind.
fn in_folder(folder: &Folder) -> Vec<FolderCheck> {
    let tools = [
        languages::cargo(folder),
        scripts::node(folder),
        scripts::composer(folder),
        python::python(folder),
        languages::go(folder),
        languages::maven(folder),
        languages::gradle(folder),
        languages::dotnet(folder),
        languages::ruby(folder),
        languages::dart(folder),
        languages::others(folder),
    ];
    let mut checks: Vec<FolderCheck> = Vec::new();
    for mut found in [
        scripts::just(folder),
        scripts::make(folder),
        tools.into_iter().flatten().collect(),
        scripts::make_check(folder),
    ] {
        found.retain(|later| !checks.iter().any(|it| it.kind == later.kind && it.is_installed));
        checks.retain(|it| !found.iter().any(|later| later.kind == it.kind && later.is_installed));
        checks.extend(found);
    }
    checks
}
