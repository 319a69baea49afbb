//! The temporary folder that a command runs in: a copy of the project, a home, a `tmp`, and the access rules.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use super::dependencies::{self, Linked};
use super::environment::{self, Paths};
use super::error::NotRun;
use super::toolchains;
use crate::external::config::{Config, Env};
use crate::external::workspace::copy::{Contents, whole_checkout};
use crate::review::Secrets;
use crate::util::platform::{self, AccessRules, CleanupScript};

/// The script that removes the folder. Tools leave read-only folders, and a cancelled command may take a moment to end.
const REMOVE: &str = r#"read -r never; for try in 1 2 3; do chmod -R u+rwX "$1"; rm -rf "$1" && break; sleep 1; done"#;

/// A temporary copy of the project. It is removed when this value is dropped, or when moot is killed.
pub struct ProjectCopy {
    /// The root of the copied files.
    pub root: PathBuf,
    pub(super) checkout: PathBuf,
    pub(super) access: AccessRules,
    pub(super) env: Env,
    folder: Folder,
}

struct Folder {
    path: PathBuf,
    cleanup: CleanupScript,
}

impl ProjectCopy {
    pub(super) fn new(
        contents: &Contents,
        config: &Config,
        secrets: &Secrets,
        is_sandboxed: bool,
    ) -> Result<Self, NotRun> {
        let checkout = whole_checkout(contents.change);
        let checkout =
            checkout.ok_or_else(|| NotRun::Unable("not all files of the change are on this machine".into()))?;
        let failed =
            |error: io::Error| NotRun::Unable(format!("cannot copy the project to a temporary folder: {error}"));
        let folder = Folder::new().map_err(failed)?;
        let inside = folder.path.join("sandbox");
        // Some tools name a package after its folder.
        let root = inside.join("work").join(checkout.file_name().unwrap_or("project".as_ref()));
        let home = inside.join("home");
        let temporary = inside.join("tmp");
        [&root, &home, &temporary].into_iter().try_for_each(fs::create_dir_all).map_err(failed)?;

        let files = contents.write_to(&root).map_err(|error| NotRun::Unable(error.message))?;
        let Linked { folders, environments } = dependencies::link(checkout, &root, &files).map_err(failed)?;
        let mut read = toolchains::readable(&config.env, checkout, &environments);
        read.extend(folders);
        if is_sandboxed {
            toolchains::populate_home(&home, &config.env, secrets).map_err(failed)?;
        }
        let settings = &config.sandbox;
        read.extend(settings.read.iter().chain(&settings.write).cloned());
        dependencies::link_allowed(checkout, &root, settings.read.iter().chain(&settings.write));

        let imports = dependencies::editable_installs(checkout, &read);
        let home = is_sandboxed.then_some(&*home);
        let paths = Paths { checkout, root: &root, home, temporary: &temporary, environments, imports };
        let env = environment::of(config, secrets, &paths);
        let write = settings.write.iter().filter_map(|path| path.canonicalize().ok()).chain([inside]).collect();
        let access = AccessRules { read, write, network: settings.network };
        Ok(Self { root, checkout: checkout.into(), access, env, folder })
    }

    /// Copies Go's build cache, because Go is slow to compile its standard library. The cache is keyed by content, so
    /// it suits any copy.
    ///
    /// A command has written the cache, so links in it are not followed. May block.
    pub fn copy_build_cache(&self, from: &Self) -> io::Result<()> {
        let [cache, own] = [from, self].map(|copy| copy.folder.path.join("sandbox/home/.cache/go-build"));
        for entry in toolchains::entries(&cache).flat_map(|folder| toolchains::entries(&folder)) {
            let Ok(name) = entry.strip_prefix(&cache) else { continue };
            let is_entry = name.to_str().is_some_and(|name| name.ends_with("-a") || name.ends_with("-d"));
            if is_entry && entry.is_file() && entry.canonicalize()? == entry {
                fs::create_dir_all(own.join(name).parent().unwrap_or(&own))?;
                fs::copy(&entry, own.join(name))?;
            }
        }
        Ok(())
    }

    /// An empty folder that no command has had access to.
    pub(super) fn scratch(&self) -> io::Result<TempDir> {
        TempDir::new_in(&self.folder.path)
    }
}

impl Folder {
    fn new() -> io::Result<Self> {
        let outer = TempDir::with_prefix("moot-")?.keep();
        let cleanup = CleanupScript::start(REMOVE, &[outer.as_os_str()], Path::new("/"));
        platform::make_private(&outer)?;
        Ok(Self { path: outer.canonicalize()?, cleanup })
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if fs::remove_dir_all(&self.path).is_err() {
            self.cleanup.run_now();
        }
    }
}
