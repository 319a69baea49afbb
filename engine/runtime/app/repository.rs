//! Reads a run's `.moot/` from a pull request's base, or else from the default branch plus uncommitted edits. Otherwise
//! a change could write its own review.

use std::cell::RefCell;
use std::io;
use std::path::{self, Component, Path, PathBuf};
use std::sync::Arc;

use tokio::runtime::Runtime;

use super::checkout_files::CheckoutFiles;
use super::{Error, runtime, workflow};
use crate::external::config::{self, Config, Env, Overrides, REPOSITORY_FILE};
use crate::external::forge::{Base, ForgeErrorKind, Forges};
use crate::external::model::{Notice, Notify};
use crate::external::workspace::{self, Origin, TRUST_SETTING};
use crate::language::compiler::{self, Disk, Effect, Files, Program};
use crate::language::syntax::{Source, SourceError};

/// Names a file that takes the place of the repository's configuration.
const CONFIG_VARIABLE: &str = "MOOT_CONFIG";

/// The variables that name the folder of a CI job's own checkout.
const JOB_FOLDERS: [&str; 2] = ["GITHUB_WORKSPACE", "CI_PROJECT_DIR"];

pub type Warn = fn(&str);

/// The repository that a run starts in, as far as it may be trusted.
pub struct Repository {
    dir: PathBuf,
    request: Option<Request>,
    own: CheckoutFiles,
    given_config: Option<PathBuf>,
    warn: Warn,
}

struct Request {
    base: Base,
    /// The canonical path of the repository's root.
    root: PathBuf,
    runtime: Runtime,
    unread: RefCell<Vec<String>>,
}

impl Repository {
    /// Opens the repository for a command that has no target, and so asks no forge.
    pub fn local(dir: &Path, env: &Env, warn: Warn) -> Result<Self, Error> {
        Self::against(None, dir, env, warn)
    }

    fn against(base: Option<&str>, dir: &Path, env: &Env, warn: Warn) -> Result<Self, Error> {
        let given_config = env.path(CONFIG_VARIABLE);
        Ok(Self { dir: dir.into(), request: None, own: CheckoutFiles::of(dir, base)?, given_config, warn })
    }

    /// `words` are the arguments after `run`. Only the workflow can interpret them, but the choice of workflow depends
    /// on whether they name a pull request. So any word that names one counts.
    pub fn open(dir: &Path, words: &[String], env: Env, warn: Warn) -> Result<Self, Error> {
        let user = Config::with_repository_file(env, None, &Overrides::default())?;
        let forges = Forges::standalone(&user);
        let notify: Notify = Arc::new(move |notice| {
            if let Notice::Note(note) = notice {
                warn(&note);
            }
        });
        let runtime = runtime::on_this_thread()?;
        let base = runtime.block_on(Base::find(&forges, dir, &possible_targets(words), &notify));
        let dir = dir.canonicalize().ok().filter(|_| base.is_some()).unwrap_or_else(|| dir.into());
        let request =
            base.map(|base| Request { base, root: workflow::root(&dir).into(), runtime, unread: RefCell::default() });
        Ok(Self { request, ..Self::against(named_base(words), &dir, &user.env, warn)? })
    }

    /// The files in which workflow names are looked up.
    pub fn files(&self) -> &dyn Files {
        &self.own
    }

    pub fn workflow(&self, called: &str) -> Result<Program, Error> {
        let on_disk = || workflow::find(called, &self.dir, &Disk);
        let Some(request) = &self.request else { return self.of_checkout(called) };
        // A workflow from a repository that is not checked out runs only if no local workflow has that name.
        if !request.base.is_checked_out && on_disk().is_ok() {
            return self.of_checkout(called);
        }
        let trusted = Trusted { request, is_all_from_base: false };
        let found = workflow::look_up(called, &self.dir, &trusted);
        if let Ok(own) = on_disk()
            && !matches!(&found, Ok(Some(found)) if found.text == own.text)
        {
            let name = self.shown(&own.name);
            let why = format!(
                "for a request, .moot/ is read from its base. \
                 To try that file, check the request out and give no target: `moot run {name}`"
            );
            if matches!(found, Ok(None)) {
                return Err(workflow::not_found(called, format!("{name} is not merged yet, and {why}")));
            }
            (self.warn)(&format!("ignoring {name}: {why}"));
        }
        let found = found?
            .ok_or_else(|| workflow::not_found(called, workflow::hint_for_missing(called, &self.dir, &trusted)))?;
        let is_all_from_base = request.path_of(&found.name).is_some_and(|path| is_in_moot(&path));
        self.compile(called, found, &Trusted { request, is_all_from_base })
    }

    /// Why the user may not have meant to run this program with their rights. Naming a repository's own workflow is a
    /// deliberate choice, as with a target of `make`. It is not if the name is also that of a built-in workflow, or if
    /// any branch may be standing in for the default branch.
    pub fn distrust_reason(&self, called: &str, program: &Program, env: &Env) -> Result<Option<String>, Error> {
        let has_effects = program.commands.iter().any(|command| command.body.effect() > Effect::Read);
        let source = program.sources.first().filter(|source| !source.name.starts_with("moot:"));
        let Some(source) = source.filter(|_| has_effects && workflow::is_name(called)) else { return Ok(None) };
        let file = self.shown(&source.name);
        let base = self.request.as_ref().map(|request| &request.base);
        if base.is_some_and(|base| !base.is_checked_out) && workflow::find(called, &self.dir, &Disk).is_err() {
            return Ok(Some(format!("{file} is from the request's repository, of which you have no clone.")));
        }
        let base = base.filter(|base| base.is_checked_out);
        let root = workflow::root(&self.dir).canonicalize().ok();
        let is_jobs_own =
            JOB_FOLDERS.iter().filter_map(|name| env.path(name)?.canonicalize().ok()).any(|it| Some(it) == root);
        if is_jobs_own || base.is_some_and(|base| base.is_of_job) {
            return Ok(None);
        }
        let reason = match Origin::of(&self.dir)? {
            Origin::Trusted => return Ok(None),
            _ if base.is_none() && workspace::is_untracked(&self.dir, Path::new(&*source.name))? => {
                return Ok(None);
            }
            Origin::Local if base.is_none() => return Ok(None),
            _ if is_built_in(called) => {
                format!("{file} came with this repository; `moot run moot:{called}` runs the built-in one.")
            }
            Origin::LoneBranch if base.is_none() => {
                format!("{file} came with this clone's only branch, which may be anybody's.")
            }
            _ => return Ok(None),
        };
        Ok(Some(format!("{reason} `git config {TRUST_SETTING} true` trusts this clone's workflows for good.")))
    }

    /// Compiles a workflow of the checkout. One that is given by its path is read from disk as it is.
    fn of_checkout(&self, called: &str) -> Result<Program, Error> {
        let files: &dyn Files = if workflow::is_name(called) { &self.own } else { &Disk };
        let program = workflow::find(called, &self.dir, files).and_then(|found| self.compile(called, found, files));
        if let Some(ignored) = self.own.take_ignored() {
            let theirs = workflow::find(called, &self.dir, &Disk);
            let theirs =
                theirs.map(|found| format!(". To try the branch's version: `moot run {}`", self.shown(&found.name)));
            (self.warn)(&(ignored + &theirs.unwrap_or_default()));
        }
        program
    }

    /// A path as the user would type it in a shell.
    fn shown(&self, name: &str) -> String {
        let current = std::env::current_dir().unwrap_or_default();
        let path = Path::new(name).strip_prefix(current).map_or(name.into(), Path::to_string_lossy);
        shlex::try_quote(&path).map_or(path.to_string(), String::from)
    }

    fn compile(&self, called: &str, found: Arc<Source>, files: &dyn Files) -> Result<Program, Error> {
        if found.name.starts_with("moot:") && !called.starts_with("moot:") && !workflow::is_name(called) {
            (self.warn)(&format!("there is no file {called}, so the built-in {} is used", found.name));
        }
        if !found.name.starts_with("moot:") && is_built_in(called) {
            (self.warn)(&format!("running {}; the built-in workflow of that name is `moot:{called}`", found.name));
        }
        workflow::compile(found, files)
    }

    /// The repository's `.moot/config.kdl`.
    pub fn config_file(&self) -> Result<Option<Arc<Source>>, Error> {
        if let Some(path) = &self.given_config {
            let unreadable = |error| format!("cannot read {}: {error}", path.display());
            let hint = format!("{CONFIG_VARIABLE} names it");
            return Source::read(path).map(Some).map_err(|error| Error::usage(unreadable(error), hint));
        }
        let Some(request) = &self.request else { return self.config_of_checkout() };
        match request.read(REPOSITORY_FILE, REPOSITORY_FILE) {
            // A workflow that loads no change can do without the file. Any other workflow reports a gap.
            Err(SourceError::Io(error)) => {
                (self.warn)(&format!("going on without {REPOSITORY_FILE}: {error}"));
                Ok(None)
            }
            read => optional_config(read),
        }
    }

    fn config_of_checkout(&self) -> Result<Option<Arc<Source>>, Error> {
        let dir = self.dir.canonicalize().unwrap_or_else(|_| self.dir.clone());
        let path = workflow::root(&dir).join(REPOSITORY_FILE).to_string_lossy().into_owned();
        let Some(read) = self.own.in_place_of(&path) else { return Ok(config::repository_file(&dir)?) };
        if let Some(ignored) = self.own.take_ignored() {
            let theirs = if Path::new(&path).is_file() { self.shown(&path) } else { "/dev/null".into() };
            (self.warn)(&format!("{ignored}. To try the branch's version, set {CONFIG_VARIABLE}={theirs}"));
        }
        optional_config(read)
    }

    /// A message for each file of the base that was needed, may exist, and could not be read.
    pub fn unread(&self) -> Vec<String> {
        self.request.as_ref().map(|request| request.unread.take()).unwrap_or_default()
    }
}

fn is_built_in(called: &str) -> bool {
    compiler::built_in_workflows().any(|name| name == called)
}

fn optional_config(read: Result<Arc<Source>, SourceError>) -> Result<Option<Arc<Source>>, Error> {
    match read {
        Ok(source) => Ok(Some(source)),
        Err(SourceError::Missing) => Ok(None),
        Err(error) => Err(Error::usage(format!("cannot read the base's {REPOSITORY_FILE}: {error}"), None)),
    }
}

/// The value of `--base`, or the start of a range that ends at the checkout.
fn named_base<'w>(words: &'w [String]) -> Option<&'w str> {
    let after_flag = words.windows(2).find(|pair| pair[0] == "--base").map(|pair| pair[1].as_str());
    let within = |word: &'w String| {
        let range = word.split_once("...").or_else(|| word.split_once(".."));
        let range = range.filter(|(start, end)| !start.is_empty() && ["", "HEAD"].contains(end));
        range.map(|(start, _)| start).or_else(|| word.strip_prefix("--base="))
    };
    after_flag.or_else(|| words.iter().find_map(within))
}

/// The words that may name a pull request. Values of flags come last, as they are least likely to be the target.
fn possible_targets(words: &[String]) -> Vec<&str> {
    let previous = [""].into_iter().chain(words.iter().map(String::as_str));
    let mut values: Vec<_> = (words.iter().zip(previous))
        .map(|(word, previous)| match word.strip_prefix("--").and_then(|flag| flag.split_once('=')) {
            Some((_, value)) => (true, value),
            None => (previous.starts_with("--") && !previous.contains('='), word.as_str()),
        })
        .collect();
    values.sort_by_key(|(is_of_flag, _)| *is_of_flag);
    values.into_iter().map(|(_, value)| value).collect()
}

impl Request {
    /// A file's path from the repository's root, or `None` for a built-in file or a file outside the repository.
    fn path_of(&self, name: &str) -> Option<String> {
        let name = Some(Path::new(name)).filter(|_| !name.starts_with("moot:"))?;
        let written = lexical(name);
        // The pull request controls the checkout's links, so links are followed only on the way to the root.
        let root = written.ancestors().filter(|it| it.canonicalize().is_ok_and(|real| real == self.root)).last()?;
        let segments: Vec<_> = written.strip_prefix(root).ok()?.iter().map(|it| it.to_string_lossy()).collect();
        Some(segments.join("/"))
    }

    fn read(&self, name: &str, path: &str) -> Result<Arc<Source>, SourceError> {
        let bytes = self.runtime.block_on(self.base.file(path)).map_err(|error| {
            let hint = error.hint.as_ref().map(|hint| format!(" ({hint})")).unwrap_or_default();
            // A word that only looks like a pull request has no base. That matters only if the checkout has the file.
            if error.is_outage() || error.kind == ForgeErrorKind::Refused || self.root.join(path).exists() {
                self.unread.borrow_mut().push(format!("cannot read the base's {path}: {error}{hint}"));
            }
            io::Error::other(format!("the request's base cannot be read: {error}{hint}"))
        })?;
        Source::decode(name, &bytes.ok_or(SourceError::Missing)?)
    }
}

/// The disk, with the base's files in place of the checkout's.
struct Trusted<'a> {
    request: &'a Request,
    /// True for a workflow under `.moot/`, which may name any file of its repository. A workflow kept elsewhere is read
    /// from disk, except for the files that it takes from `.moot/`.
    is_all_from_base: bool,
}

impl Files for Trusted<'_> {
    fn read(&self, name: &str) -> Result<Arc<Source>, SourceError> {
        let path = self.request.path_of(name).filter(|path| self.is_all_from_base || is_in_moot(path));
        match path.map(|path| self.request.read(name, &path)) {
            None => Disk.read(name),
            // If nothing suggests that the file exists, a built-in workflow of that name can still run.
            Some(Err(SourceError::Io(_))) if !self.is_all_from_base && !Path::new(name).exists() => {
                Err(SourceError::Missing)
            }
            Some(read) => read,
        }
    }
}

fn is_in_moot(path: &str) -> bool {
    path.split('/').any(|segment| segment.eq_ignore_ascii_case(".moot"))
}

/// Makes a path absolute and removes `..`, without resolving links.
fn lexical(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path::absolute(path).as_deref().unwrap_or(path).components() {
        match component {
            Component::ParentDir => _ = plain.pop(),
            _ => plain.push(component),
        }
    }
    plain
}
