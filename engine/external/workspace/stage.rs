//! Builds a temporary repository with a single change: `main` before it, and the branch `change` after it.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::git::{self, Git, Identity};
use super::{Result, cannot_read, failed, temporary_failed, usage};

/// The target that names the change.
pub const STAGED_RANGE: &str = "main..change";
/// The prefix of the folder's name.
pub const STAGED_PREFIX: &str = "moot-case-";
const AUTHOR: Identity = Identity { name: "Author", email: "author@example.invalid", date: "2020-01-01T00:00Z" };

/// The files of a commit, overlaid with those of a folder. Either may be missing.
pub struct Version {
    pub commit: Option<String>,
    pub overlay: PathBuf,
}

/// Equal contents give equal commit ids, so that their reviews share the cache. The history of `source` is left out.
pub fn stage(source: Option<&Git>, before: &Version, after: &Version, title: &str, parent: &Path) -> Result<TempDir> {
    fs::create_dir_all(parent).map_err(temporary_failed)?;
    let folder = TempDir::with_prefix_in(STAGED_PREFIX, parent).map_err(temporary_failed)?;
    let root = folder.path();
    let run = |args: &[&str]| AUTHOR.run(root, args, "");
    let format = source.map(|source| source.ask(&["rev-parse", "--show-object-format"])).transpose()?.flatten();
    run(&["init", "-q", "--template=", "-b", "main", "--object-format", format.as_deref().unwrap_or("sha1")])?;
    if let Some(source) = source {
        let alternates = root.join(".git/objects/info/alternates");
        fs::write(alternates, source.objects.as_os_str().as_encoded_bytes()).map_err(temporary_failed)?;
    }
    let tree = |version: &Version| {
        run(&["read-tree", version.commit.as_deref().unwrap_or("--empty")])?;
        if version.overlay.is_dir() {
            let git_dir = format!("--git-dir={}", root.join(".git").display());
            AUTHOR.run(&version.overlay, &[&git_dir, "--work-tree=.", "add", "--force", "--no-all", "."], "")?;
        }
        run(&["write-tree"])
    };
    let old = tree(before)?;
    let new = tree(after)?;
    if old == new {
        return Err(usage("it changes nothing"));
    }
    let base = run(&["commit-tree", "-m", "Start", &old])?;
    let head = run(&["commit-tree", "-m", title, "-p", &base, &new])?;
    run(&["read-tree", "--empty"])?;
    run(&["checkout", "-q", "-b", "change", &head])?;
    run(&["branch", "main", &base])?;
    Ok(folder)
}

/// Opens or creates a bare repository in `folder`, and fetches any of `commits` that it lacks from `url`.
pub fn mirror(folder: &Path, url: &str, commits: &[&str]) -> Result<Git> {
    fs::create_dir_all(folder).map_err(|cause| cannot_read(folder, &cause))?;
    git::stdout("init", git::program(folder).args(["init", "-q", "--bare", "--template="]).output())?;
    let mirror = Git::find(folder)?.ok_or_else(|| failed("git made no repository"))?;
    for sha in commits {
        if mirror.commit(sha)?.is_none() {
            mirror.run(&["fetch", "-q", "--no-tags", "--", url, &format!("{sha}:refs/heads/at-{sha}")])?;
        }
    }
    Ok(mirror)
}
