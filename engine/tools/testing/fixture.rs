//! Builds and inspects the repository that a test runs in.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use git2::build::CheckoutBuilder;
use git2::{Commit, Oid, Repository, RepositoryInitOptions, Signature, StatusOptions, Time};

use crate::external::forge::Address;
use crate::review::PullState;
use crate::util::platform;

const AUTHOR: &str = "Test";
const EMAIL: &str = "test@example.test";
/// The start of 2026, so that a fixture's commits have the same ids in every run.
const TIME: i64 = 1_767_225_600;
/// These settings override the user's own git configuration.
const SETTINGS: [(&str, &str); 9] = [
    ("user.name", AUTHOR),
    ("user.email", EMAIL),
    ("commit.gpgSign", "false"),
    ("core.autocrlf", "false"),
    ("core.hooksPath", ".git/hooks"),
    ("core.excludesFile", ""),
    ("core.attributesFile", ""),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
];

#[derive(Clone)]
pub struct Fixture {
    /// `None` deletes a file.
    pub files: BTreeMap<(Layer, String), Option<File>>,
    pub has_git: bool,
    pub base: String,
    pub branch: String,
    pub message: String,
    pub remote: Option<String>,
    pub request: Option<Request>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    Base,
    Head,
    Staged,
    Local,
}

#[derive(Clone)]
pub struct File {
    pub content: Arc<[u8]>,
    pub is_executable: bool,
}

/// The pull request of the fixture's branch.
#[derive(Clone)]
pub struct Request {
    pub url: String,
    pub state: PullState,
    pub author: String,
    /// By default the message of the branch's commit.
    pub title: Option<String>,
    pub description: String,
    pub is_draft: bool,
    pub is_checked_out: bool,
    pub has_diff: bool,
}

/// A fixture on disk. Without git, the commit ids are empty.
#[derive(Clone, Default)]
pub struct Checkout {
    pub dir: PathBuf,
    pub base: String,
    pub head: String,
}

impl Default for Fixture {
    fn default() -> Self {
        let base = "main".into();
        let branch = "feature".into();
        let message = "Add the feature".into();
        Self { files: BTreeMap::new(), has_git: true, base, branch, message, remote: None, request: None }
    }
}

impl Request {
    pub fn at(url: &str) -> Self {
        Self {
            url: url.into(),
            state: PullState::Open,
            author: "author".into(),
            title: None,
            description: String::new(),
            is_draft: false,
            has_diff: true,
            is_checked_out: true,
        }
    }
}

impl Fixture {
    pub fn build(&self, dir: PathBuf, request: Option<&Address>) -> Result<Checkout, Box<dyn Error>> {
        fs::create_dir_all(&dir)?;
        if !self.has_git {
            self.files.iter().try_for_each(|((_, path), file)| write(&dir.join(path), file.as_ref()))?;
            return Ok(Checkout { dir, ..Checkout::default() });
        }
        let mut options = RepositoryInitOptions::new();
        let repository = Repository::init_opts(&dir, options.initial_head(&self.base).external_template(false))?;
        let mut config = git2::Config::open(&repository.path().join("config"))?;
        SETTINGS.iter().try_for_each(|(name, value)| config.set_str(name, value))?;

        self.write_layer(Layer::Base, &repository, &dir)?;
        let base = commit(&repository, "Start", &[])?;
        if self.branch != self.base {
            repository.branch(&self.branch, &base, false)?;
            repository.set_head(&format!("refs/heads/{}", self.branch))?;
        }
        let has_head = self.write_layer(Layer::Head, &repository, &dir)?;
        let head = if has_head { commit(&repository, &self.message, &[&base])?.id() } else { base.id() };
        if self.request.as_ref().is_some_and(|request| !request.is_checked_out) {
            repository.checkout_tree(base.as_object(), Some(CheckoutBuilder::new().force()))?;
            repository.set_head(&format!("refs/heads/{}", self.base))?;
        }
        if let Some(url) = self.remote.clone().or(request.map(|request| request.project.url() + ".git")) {
            repository.remote("origin", &url)?;
            let tracking = format!("refs/remotes/origin/{}", self.base);
            repository.reference(&tracking, base.id(), true, "")?;
            repository.reference_symbolic("refs/remotes/origin/HEAD", &tracking, true, "")?;
        }
        self.write_layer(Layer::Staged, &repository, &dir)?;
        self.write_layer(Layer::Local, &repository, &dir)?;
        Ok(Checkout { dir, base: base.id().to_string(), head: head.to_string() })
    }

    /// Writes a layer's files, stages them unless they are local, and says whether there were any.
    fn write_layer(&self, layer: Layer, repository: &Repository, dir: &Path) -> Result<bool, Box<dyn Error>> {
        let files: Vec<_> = self.files.iter().filter(|((own, _), _)| *own == layer).collect();
        let mut index = repository.index()?;
        for ((_, path), file) in &files {
            write(&dir.join(path), file.as_ref()).map_err(|error| format!("`{path}`: {error}"))?;
            match file {
                _ if layer == Layer::Local => {}
                Some(_) => index.add_path(Path::new(path))?,
                None => index.remove_path(Path::new(path))?,
            }
        }
        index.write()?;
        Ok(!files.is_empty())
    }
}

fn write(path: &Path, file: Option<&File>) -> io::Result<()> {
    let Some(file) = file else { return if path.exists() { fs::remove_file(path) } else { Ok(()) } };
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, &file.content)?;
    platform::set_executable(path, file.is_executable)
}

fn commit<'r>(repository: &'r Repository, message: &str, parents: &[&Commit]) -> Result<Commit<'r>, git2::Error> {
    let author = Signature::new(AUTHOR, EMAIL, &Time::new(TIME, 0))?;
    let tree = repository.find_tree(repository.index()?.write_tree()?)?;
    repository.find_commit(repository.commit(Some("HEAD"), &author, &author, message, &tree, parents)?)
}

impl Checkout {
    /// The commits that the run made, oldest first, each as its message followed by its paths.
    pub fn commits(&self) -> Result<Vec<String>, git2::Error> {
        if self.head.is_empty() {
            return Ok(Vec::new());
        }
        let repository = Repository::open(&self.dir)?;
        let mut walk = repository.revwalk()?;
        walk.set_sorting(git2::Sort::TOPOLOGICAL | git2::Sort::REVERSE)?;
        walk.push_head()?;
        walk.hide(self.head.parse::<Oid>()?)?;
        let describe = |id| {
            let commit = repository.find_commit(id?)?;
            let diff = repository.diff_tree_to_tree(Some(&commit.parent(0)?.tree()?), Some(&commit.tree()?), None)?;
            let paths = diff.deltas().filter_map(|delta| Some(format!("\n{}", delta.new_file().path()?.display())));
            Ok(String::from_utf8_lossy(commit.message_bytes()).trim_end().to_owned() + &paths.collect::<String>())
        };
        walk.map(describe).collect()
    }

    /// The paths with uncommitted changes, sorted.
    pub fn dirty(&self) -> Result<Vec<String>, git2::Error> {
        let repository = Repository::open(&self.dir)?;
        let statuses =
            repository.statuses(Some(StatusOptions::new().include_untracked(true).recurse_untracked_dirs(true)))?;
        let mut paths: Vec<String> =
            statuses.iter().map(|it| String::from_utf8_lossy(it.path_bytes()).into()).collect();
        paths.sort();
        Ok(paths)
    }
}
