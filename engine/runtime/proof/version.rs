//! One version of the project in a copy of its own, where the test may change nothing of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::{fs, iter};

use regex::Regex;

use super::outcome::{self, Run};
use super::{Rejection, Test, Trial, pattern, placement, stem};
use crate::external::sandbox::{Copy, NotRun, Ran};
use crate::external::workspace::copy::{Contents, Edits};
use crate::external::workspace::process::{self, End};
use crate::review::{Change, Side, SnapshotError, folders_of, language, text};
use crate::util::platform;

static DEPENDENCIES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (^|/) (package(-lock)?\.json | yarn\.lock | pnpm-lock\.yaml | requirements.*\.(txt|in) | pyproject\.toml
        | setup\.(py|cfg) | (uv|poetry)\.lock | (Pip|Gem)file(\.lock)? | composer\.(json|lock)) $",
    )
});

pub struct Version {
    pub side: Side,
    pub edits: Edits,
}

pub struct Project {
    /// The files of either side.
    pub paths: BTreeSet<String>,
    /// What an import can name: every folder, and every file without its ending.
    pub modules: BTreeSet<String>,
    pub changed: BTreeMap<String, Changed>,
}

pub struct Changed {
    pub old: Option<Arc<[u8]>>,
    pub new: Option<Arc<[u8]>>,
}

pub struct Opened<'a> {
    trial: &'a Trial,
    project: &'a Project,
    copy: Arc<Copy>,
    before: Stamps,
}

/// Everything in the project's folders, and for the files that are watched, when they last changed.
type Stamps = BTreeMap<String, Option<i128>>;

impl Project {
    fn of(change: &Change) -> Result<Self, SnapshotError> {
        let named = change.files.iter().flat_map(|file| iter::once(&file.path).chain(&file.old_path));
        let mut changed = BTreeMap::new();
        for path in named.chain(change.omitted.iter().map(|omitted| &omitted.path)) {
            let read = |side| change.snapshot.read(path, side).ok().flatten();
            changed.insert(path.clone(), Changed { old: read(Side::Old), new: read(Side::New) });
        }
        let paths: BTreeSet<_> = change.snapshot.paths()?.iter().chain(changed.keys()).cloned().collect();
        let modules = paths.iter().flat_map(|path| path.split('/')).map(|name| stem(name).to_owned()).collect();
        Ok(Self { paths, modules, changed })
    }

    /// The base, with the tests of the change. Otherwise an edited test would pass for a difference in the code.
    pub fn base(&self) -> Version {
        let tests = self.changed.iter().filter(|(path, _)| placement::is_separate_test(path));
        let edits = tests.map(|(path, file)| (path.clone(), file.new.as_deref().map(<[u8]>::to_vec))).collect();
        Version { side: Side::Old, edits }
    }

    /// Those of Go and Rust, which the base cannot be given.
    pub fn edits_compiled_tests(&self) -> bool {
        let has_tests = |file: &Changed| file.new.as_ref().is_some_and(|it| text::decode_any(it).contains("test]"));
        self.changed.iter().any(|(path, file)| path.ends_with("_test.go") || path.ends_with(".rs") && has_tests(file))
    }

    /// Both versions get the packages that are installed, which may not be those that the change asks for.
    pub fn edits_dependencies(&self) -> bool {
        self.changed.keys().any(|path| DEPENDENCIES.is_match(path))
    }

    pub fn has_folder(&self, folder: &str) -> bool {
        let start = format!("{folder}/");
        self.paths.range(start.clone()..).next().is_some_and(|path| path.starts_with(&start))
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, NotRun> {
    tokio::task::spawn_blocking(work).await.map_err(|error| NotRun::Unable(error.to_string()))
}

impl Trial {
    pub(super) async fn project(&self) -> Result<Project, Rejection> {
        let change = self.change.clone();
        Ok(blocking(move || Project::of(&change)).await??)
    }

    pub(super) async fn open<'a>(
        &'a self,
        project: &'a Project,
        version: &Version,
        hides_secrets: bool,
    ) -> Result<Opened<'a>, Rejection> {
        let side = version.side;
        let mut edits = version.edits.clone();
        edits.extend(self.test.files.iter().map(|file| (file.path.clone(), Some(file.content.clone().into_bytes()))));
        let sandbox = self.sandbox.clone();
        let change = self.change.clone();
        let hidden = hides_secrets.then(|| self.secrets.clone());
        let copy = blocking(move || match sandbox.obstacle(&change) {
            Some(obstacle) => Err(NotRun::Unable(obstacle)),
            None => sandbox.copy(&Contents { change: &change, side, edits: &edits, hidden: hidden.as_deref() }),
        });
        let copy = copy.await??;
        for script in self.test.files.iter().filter(|file| file.content.starts_with("#!")) {
            let made = platform::set_executable(&copy.root.join(&script.path), true);
            made.map_err(|error| NotRun::Unable(error.to_string()))?;
        }
        Ok(Opened { trial: self, project, before: stamps(&copy.root, project, &self.test), copy: Arc::new(copy) })
    }
}

impl Opened<'_> {
    /// Another version, which need not build again what no version changes.
    pub async fn beside(&self, version: &Version, hides_secrets: bool) -> Result<Self, Rejection> {
        let other = self.trial.open(self.project, version, hides_secrets).await?;
        let from = self.copy.clone();
        let to = other.copy.clone();
        let copied = blocking(move || to.copy_build_cache(&from)).await?;
        copied.map_err(|error| NotRun::Unable(format!("cannot copy the build cache: {error}")))?;
        Ok(other)
    }

    pub async fn run(&self) -> Result<Run, Rejection> {
        let Trial { sandbox, test, .. } = self.trial;
        // Go would answer from its cache, in place of running a test again.
        let command = format!("export GOFLAGS=\"$GOFLAGS -count=1\"; {}", test.command);
        let limit = process::usual_limit();
        let Ran { end, output, blocked } =
            sandbox.run(&self.copy, &["sh".into(), "-c".into(), command], Path::new(""), limit).await?;
        let stopped = |reason: String| Rejection { reason, output: outcome::excerpt(&output), has_run: true };
        let code = match end {
            End::Exited(code) => code,
            End::TimedOut => return Err(stopped(format!("it was killed after {} s", limit.as_secs()))),
            End::Flooded => return Err(stopped("it was killed for too much output".into())),
        };
        // A check with a failed assertion has failed whatever else it met. A proof must not rest on a wall.
        let wall = blocked.or_else(|| sandbox.wall_met(&self.copy, &output).filter(|_| code != Some(0)));
        if let Some(wall) = wall.or_else(|| outcome::missing_program(&output).filter(|_| code != Some(0))) {
            return Err(Rejection { has_run: false, ..stopped(wall) });
        }
        let run = Run::read(code, &output, test, self.project);
        match self.tampering() {
            Some(path) => {
                Err(run.rejected(format!("it wrote to `{path}`, and a test must leave the project as it is")))
            }
            None => Ok(run),
        }
    }

    fn tampering(&self) -> Option<String> {
        let now = stamps(&self.copy.root, self.project, &self.trial.test);
        let edited = self.before.iter().find(|(path, stamp)| stamp.is_some() && now.get(*path) != Some(stamp));
        let added = || {
            let mut added = now.keys().filter(|path| !self.before.contains_key(*path));
            added.find(|path| placement::could_stand_in(path, self.copy.root.join(path).is_dir(), self.project))
        };
        edited.map(|(path, _)| path).or_else(added).cloned()
    }
}

fn stamps(root: &Path, project: &Project, test: &Test) -> Stamps {
    let own = || test.files.iter().map(|file| &file.path);
    let folders: BTreeSet<&str> = project.paths.iter().chain(own()).flat_map(|path| folders_of(path)).collect();
    let mut stamps = Stamps::new();
    for folder in folders {
        for entry in fs::read_dir(root.join(folder)).into_iter().flatten().flatten() {
            let path = format!("{folder}{}", entry.file_name().to_string_lossy());
            // Build tools rewrite lock files, which have no language.
            let is_code = project.paths.contains(&path) && language::of(&path).is_some();
            let is_watched = is_code || project.changed.contains_key(&path) && !path.ends_with(".lock");
            let metadata = entry.metadata().ok().filter(|metadata| is_watched && !metadata.is_dir());
            stamps.insert(path, metadata.map(|metadata| platform::changed_at(&metadata)));
        }
    }
    stamps
}
