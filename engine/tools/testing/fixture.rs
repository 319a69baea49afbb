//! Builds and inspects the repository that a test runs in.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use crate::external::forge::{Address, Forges};
use crate::external::workspace::Identity;
use crate::review::PullState;
use crate::review::failure::Failure;
use crate::util::platform;

/// The date is fixed, so that a fixture's commits have the same ids in every run.
const AUTHOR: Identity = Identity { name: "Test", email: "test@example.test", date: "2026-01-01T00:00:00Z" };
/// These settings override the user's own git configuration.
const SETTINGS: &str = "
[user]
name = Test
email = test@example.test
[commit]
gpgSign = false
[core]
autocrlf = false
hooksPath = .git/hooks
excludesFile =
attributesFile =
[gc]
auto = 0
[maintenance]
auto = false
";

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
    /// The address of the fixture's pull request.
    pub address: Option<Address>,
}

impl Default for Fixture {
    fn default() -> Self {
        let base = "main".into();
        let branch = "feature".into();
        let message = "Add the feature".into();
        Self { files: BTreeMap::new(), has_git: true, base, branch, message, remote: None, request: None }
    }
}

impl Default for Request {
    fn default() -> Self {
        Self {
            url: "https://github.com/acme/app/pull/7".into(),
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
    /// Builds the fixture in a new folder under `root`.
    pub fn build(&self, root: &Path, forges: &Forges) -> Result<Checkout, Box<dyn Error>> {
        let address = match &self.request {
            Some(Request { url, .. }) => Some(forges.locate(root, url)?.ok_or(format!("`{url}` is no request's URL"))?),
            None => None,
        };
        let dir = root.join("project");
        fs::create_dir_all(&dir)?;
        if !self.has_git {
            self.files.iter().try_for_each(|((_, path), file)| write(&dir.join(path), file.as_ref()))?;
            return Ok(Checkout { dir, address, ..Checkout::default() });
        }
        let git = |args: &[&str]| AUTHOR.run(&dir, args, "");
        git(&["init", "-q", "--template=", "--object-format=sha1", "-b", &self.base])?;
        let config = dir.join(".git/config");
        fs::write(&config, fs::read_to_string(&config)? + SETTINGS)?;

        self.write_layer(Layer::Base, &dir)?;
        let base = commit(&dir, "Start")?;
        if self.branch != self.base {
            git(&["checkout", "-q", "-b", &self.branch])?;
        }
        let head = if self.write_layer(Layer::Head, &dir)? { commit(&dir, &self.message)? } else { base.clone() };
        if self.request.as_ref().is_some_and(|request| !request.is_checked_out) {
            git(&["checkout", "-q", "--force", &self.base, "--"])?;
        }
        if let Some(url) = self.remote.clone().or(address.as_ref().map(|address| address.project.url() + ".git")) {
            git(&["remote", "add", "-m", &self.base, "--", "origin", &url])?;
            git(&["update-ref", &format!("refs/remotes/origin/{}", self.base), &base])?;
        }
        self.write_layer(Layer::Staged, &dir)?;
        self.write_layer(Layer::Local, &dir)?;
        Ok(Checkout { dir, base, head, address })
    }

    /// Writes a layer's files, stages them unless they are local, and says whether there were any.
    fn write_layer(&self, layer: Layer, dir: &Path) -> Result<bool, Box<dyn Error>> {
        let files: Vec<_> = self.files.iter().filter(|((own, _), _)| *own == layer).collect();
        for ((_, path), file) in &files {
            write(&dir.join(path), file.as_ref()).map_err(|error| format!("`{path}`: {error}"))?;
        }
        if layer != Layer::Local && !files.is_empty() {
            let paths: String = files.iter().map(|((_, path), _)| format!("{path}\0")).collect();
            AUTHOR.run(dir, &["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &paths)?;
        }
        Ok(!files.is_empty())
    }
}

fn write(path: &Path, file: Option<&File>) -> io::Result<()> {
    let Some(file) = file else { return if path.exists() { fs::remove_file(path) } else { Ok(()) } };
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, &file.content)?;
    platform::set_executable(path, file.is_executable)
}

/// Commits the index, and returns the commit's id.
fn commit(dir: &Path, message: &str) -> Result<String, Failure> {
    let args = ["commit", "-q", "--allow-empty", "--allow-empty-message", "--cleanup=verbatim", "-F", "-"];
    AUTHOR.run(dir, &args, message)?;
    AUTHOR.run(dir, &["rev-parse", "HEAD"], "")
}

impl Checkout {
    /// The commits that the run made, oldest first, each as its message followed by its paths.
    pub fn commits(&self) -> Result<Vec<String>, Failure> {
        if self.head.is_empty() {
            return Ok(Vec::new());
        }
        let git = |args: &[&str]| AUTHOR.run(&self.dir, args, "");
        let describe = |id: &str| {
            let message = git(&["log", "-1", "--format=%B", id])?;
            let paths = git(&["diff-tree", "-r", "-z", "--name-only", &format!("{id}^"), id])?;
            Ok(paths.split_terminator('\0').fold(message, |text, path| text + "\n" + path))
        };
        let ids = git(&["rev-list", "--topo-order", "--reverse", &format!("{}..HEAD", self.head)])?;
        ids.lines().map(describe).collect()
    }

    /// The paths with uncommitted changes, sorted.
    pub fn dirty(&self) -> Result<Vec<String>, Failure> {
        let status = AUTHOR.run(&self.dir, &["status", "--porcelain", "-z", "-uall", "--no-renames"], "")?;
        let mut paths: Vec<String> = status.split('\0').filter_map(|record| Some(record.get(3..)?.into())).collect();
        paths.sort();
        paths.dedup();
        Ok(paths)
    }
}
