//! The commands with which a project checks itself. None of them rewrites a source file.

mod definitions;
mod languages;
mod python;
mod scripts;

use std::collections::BTreeSet;

pub use self::definitions::defines_a_check;
pub use crate::external::config::CheckKind as Kind;
use crate::external::config::NamedCheck;
use crate::review::folders_of;

/// What lies in these is not the project's own, or is there to be tested.
const FOREIGN: [&str; 8] =
    ["node_modules", "vendor", "third_party", "fixtures", "__fixtures__", "testdata", "examples", "templates"];
/// A folder with one of these may be a project.
const MANIFESTS: &str = "Makefile makefile GNUmakefile justfile Justfile Cargo.toml package.json composer.json go.mod \
    pyproject.toml setup.py setup.cfg tox.ini pytest.ini requirements.txt manage.py pom.xml build.gradle \
    build.gradle.kts settings.gradle settings.gradle.kts Gemfile pubspec.yaml mix.exs Package.swift";
/// How many folders are tried where the change is in no project.
const MOST_FOLDERS: usize = 8;

pub struct Check {
    pub kind: Kind,
    /// As one would type it at the root.
    pub name: String,
    pub argv: Vec<String>,
    pub is_installed: bool,
}

/// What is known of a repository.
pub struct Survey<'a> {
    /// Its files, sorted, where they can be listed.
    pub paths: Option<&'a [String]>,
    pub read: &'a dyn Fn(&str) -> Option<String>,
    /// How to call a program in a folder, if it is installed.
    pub find: &'a dyn Fn(&str, &str) -> Option<String>,
}

/// One project. Its `path` is empty, or ends in a slash.
struct Folder<'a> {
    survey: &'a Survey<'a>,
    path: &'a str,
}

/// A check, as it is typed in its folder.
struct Found {
    kind: Kind,
    argv: Vec<String>,
    is_installed: bool,
    reach: Reach,
}

/// Which checks of its kind in the folders below it a check stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    All,
    SameProgram,
    None,
}

impl Survey<'_> {
    /// Those of the root, and of the projects that hold a changed file; failing that, of the others. Quickest kind first.
    pub fn checks(&self, changed: &[String]) -> Vec<Check> {
        let projects = self.projects();
        let holders: BTreeSet<&str> = changed.iter().flat_map(|path| folders_of(path)).collect();
        let mut checks = self.of([""].into_iter().chain(projects.intersection(&holders).copied()));
        if checks.is_empty() {
            let mut outermost = Vec::from_iter(projects);
            outermost.sort_by_key(|folder| folder.matches('/').count());
            checks = self.of(outermost.into_iter().take(MOST_FOLDERS));
        }
        checks.sort_by_key(|check| check.kind);
        checks
    }

    fn projects(&self) -> BTreeSet<&str> {
        let is_manifest = |name: &str| MANIFESTS.split_whitespace().any(|it| it == name) || languages::is_dotnet(name);
        let is_own = |folder: &&str| !folder.split('/').any(|name| FOREIGN.contains(&name) || name.starts_with('.'));
        let files = self.paths.unwrap_or_default().iter().filter_map(|path| Some(path.split_at(path.rfind('/')? + 1)));
        files.filter(|(_, name)| is_manifest(name)).map(|(folder, _)| folder).filter(is_own).collect()
    }

    /// Each folder comes after those that hold it.
    fn of<'f>(&self, folders: impl Iterator<Item = &'f str>) -> Vec<Check> {
        let mut all: Vec<(&str, Found)> = Vec::new();
        for path in folders {
            let mut found = Folder { survey: self, path }.checks();
            found.retain(|inner| !all.iter().any(|(folder, outer)| path.starts_with(folder) && outer.covers(inner)));
            all.extend(found.into_iter().map(|found| (path, found)));
        }
        all.into_iter().filter_map(|(folder, found)| found.typed_at_root(folder)).collect()
    }
}

impl Found {
    fn covers(&self, inner: &Self) -> bool {
        // Only the top of a Java build has the wrapper script.
        let program = |found: &Self| match found.argv[0].rsplit('/').next() {
            Some("gradlew") => Some("gradle".into()),
            Some("mvnw") => Some("mvn".into()),
            name => name.map(String::from),
        };
        self.kind == inner.kind
            && match self.reach {
                Reach::All => self.is_installed,
                Reach::SameProgram => program(self) == program(inner),
                Reach::None => false,
            }
    }

    fn typed_at_root(self, folder: &str) -> Option<Check> {
        let Self { kind, argv, is_installed, .. } = self;
        let line = shlex::try_join(argv.iter().map(String::as_str)).ok()?;
        let Some(folder) = folder.strip_suffix('/') else {
            return Some(Check { kind, name: argv.join(" "), argv, is_installed });
        };
        let folder = if folder.starts_with('-') { format!("./{folder}") } else { folder.into() };
        let name = format!("cd {} && {line}", shlex::try_quote(&folder).ok()?);
        Some(Check { kind, argv: in_shell(&name), name, is_installed })
    }
}

impl From<&NamedCheck> for Check {
    fn from(NamedCheck { kind, command }: &NamedCheck) -> Self {
        Self { kind: *kind, name: command.clone(), argv: in_shell(command), is_installed: true }
    }
}

fn in_shell(line: &str) -> Vec<String> {
    ["sh", "-c", line].map(String::from).into()
}

impl Folder<'_> {
    /// A recipe of the project's own stands for all other checks of its kind.
    fn checks(&self) -> Vec<Found> {
        let tools = [
            self.cargo(),
            self.node(),
            self.composer(),
            self.python(),
            self.go(),
            self.maven(),
            self.gradle(),
            self.dotnet(),
            self.ruby(),
            self.dart(),
            self.others(),
        ];
        let mut checks: Vec<Found> = Vec::new();
        for mut found in [self.just(), self.make(), tools.into_iter().flatten().collect(), self.make_check()] {
            found.retain(|later| !checks.iter().any(|it| it.kind == later.kind && it.is_installed));
            checks.retain(|it| !found.iter().any(|later| later.kind == it.kind && later.is_installed));
            checks.extend(found);
        }
        checks
    }

    fn read(&self, file: &str) -> Option<String> {
        let path = format!("{}{file}", self.path);
        let may_exist = self.survey.paths.is_none_or(|paths| paths.binary_search(&path).is_ok());
        may_exist.then(|| (self.survey.read)(&path)).flatten()
    }

    /// The texts of those that exist.
    fn read_all(&self, files: &[&str]) -> String {
        files.iter().filter_map(|file| self.read(file)).collect::<Vec<_>>().join("\n")
    }

    fn has(&self, files: &[&str]) -> bool {
        files.iter().any(|file| self.read(file).is_some())
    }

    /// All files under it, by their paths from here.
    fn files(&self) -> impl Iterator<Item = &str> {
        let paths = self.survey.paths.unwrap_or_default();
        paths[paths.partition_point(|path| path.as_str() < self.path)..]
            .iter()
            .map_while(|it| it.strip_prefix(self.path))
    }

    fn has_under(&self, folder: &str, ending: &str) -> bool {
        self.files().any(|file| file.starts_with(folder) && file.ends_with(ending))
    }

    fn is_installed(&self, program: &str) -> bool {
        (self.survey.find)(self.path, program).is_some()
    }

    fn offered(&self, offered: &[(bool, Kind, &str)]) -> Vec<Found> {
        offered.iter().filter(|(applies, ..)| *applies).map(|(_, kind, line)| self.check(*kind, line)).collect()
    }

    fn check(&self, kind: Kind, line: &str) -> Found {
        let mut argv: Vec<String> = line.split(' ').map(String::from).collect();
        let is_own_script = argv[0].starts_with("./");
        let program = if is_own_script { Some(argv[0].clone()) } else { (self.survey.find)(self.path, &argv[0]) };
        let is_installed = program.map(|program| argv[0] = program).is_some();
        Found { kind, argv, is_installed, reach: Reach::SameProgram }
    }
}

fn reaching(reach: Reach, checks: Vec<Found>) -> Vec<Found> {
    checks.into_iter().map(|check| Found { reach, ..check }).collect()
}
