//! The throwaway folder: the files, a home and a place for temporary files, and the walls around them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use super::dependencies::{self, Linked};
use super::environment::{self, Places};
use super::{NotRun, Sandbox, toolchains};
use crate::external::config::Env;
use crate::external::workspace::copy::{Contents, whole_checkout};
use crate::util::platform::{self, LastWill, Walls};

/// Tools leave folders that cannot be written, and a command that was cancelled may take a moment to end.
const REMOVE: &str = r#"read -r never; for try in 1 2 3; do chmod -R u+rwX "$1"; rm -rf "$1" && break; sleep 1; done"#;

/// It is removed when it is dropped, or when this process is killed.
pub struct Copy {
    /// The top of the copied files.
    pub root: PathBuf,
    pub(super) checkout: PathBuf,
    pub(super) walls: Walls,
    pub(super) env: Env,
    folder: Folder,
}

struct Folder {
    path: PathBuf,
    will: LastWill,
}

impl Sandbox {
    /// May block.
    pub fn copy(&self, contents: &Contents) -> Result<Copy, NotRun> {
        let is_confined = self.mechanism()?.is_some();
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

        let paths = contents.write_to(&root).map_err(|error| NotRun::Unable(error.message))?;
        let Linked { folders, environments } = dependencies::link(checkout, &root, &paths).map_err(failed)?;
        let mut read = toolchains::readable(&self.config.env, checkout, &environments);
        read.extend(folders);
        if is_confined {
            toolchains::furnish(&home, &self.config.env, &self.secrets).map_err(failed)?;
        }
        let settings = &self.config.sandbox;
        read.extend(settings.read.iter().chain(&settings.write).cloned());
        dependencies::link_opened(checkout, &root, settings.read.iter().chain(&settings.write));

        let imports = dependencies::editable_installs(checkout, &read);
        let home = is_confined.then_some(&*home);
        let places = Places { checkout, root: &root, home, temporary: &temporary, environments, imports };
        let env = environment::of(&self.config, &self.secrets, &places);
        let write = settings.write.iter().filter_map(|path| path.canonicalize().ok()).chain([inside]).collect();
        let walls = Walls { read, write, network: settings.network };
        Ok(Copy { root, checkout: checkout.into(), walls, env, folder })
    }
}

impl Copy {
    /// Go takes long to compile its standard library. Its cache goes by content, so it suits any copy.
    ///
    /// A command has written that folder, so no link in it is followed. May block.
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
        let will = LastWill::make(REMOVE, &[outer.as_os_str()], Path::new("/"));
        platform::keep_private(&outer)?;
        Ok(Self { path: outer.canonicalize()?, will })
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if fs::remove_dir_all(&self.path).is_err() {
            self.will.carry_out();
        }
    }
}
