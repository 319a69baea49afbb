//! Links the dependencies that are installed in the checkout into the copy, where a command can only read them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::toolchains::entries;
use crate::external::workspace::copy::prepare_path;
use crate::review::folders_of;
use crate::util::platform;

const NODE_MODULES: &str = "node_modules";
const FOLDERS: [&str; 6] = [NODE_MODULES, "vendor", "deps", ".yarn/cache", ".yarn/unplugged", "bower_components"];
/// Python virtual environments. A folder counts only if it has a `pyvenv.cfg`.
const ENVIRONMENTS: [&str; 4] = [".venv", "venv", "env", ".env"];
/// Tools write to these folders in `node_modules`, so the copy starts without them.
const NODE_CACHES: [&str; 4] = [".cache", ".tmp", ".vite", ".vite-temp"];

#[derive(Default)]
pub struct Linked {
    /// The linked folders, as paths in the checkout.
    pub folders: Vec<PathBuf>,
    /// The linked folders that are Python virtual environments.
    pub environments: Vec<PathBuf>,
}

/// `paths` are the files that the copy has.
pub fn link(checkout: &Path, copy: &Path, paths: &[String]) -> io::Result<Linked> {
    let parents: BTreeSet<&str> = paths.iter().flat_map(|path| folders_of(path)).chain([""]).collect();
    let within = |names: &[&str]| -> Vec<String> {
        parents.iter().flat_map(|parent| names.iter().map(move |name| format!("{parent}{name}"))).collect()
    };
    let is_environment = |path: &String| checkout.join(path).join("pyvenv.cfg").is_file();
    let environments: Vec<_> = within(&ENVIRONMENTS).into_iter().filter(is_environment).collect();

    let mut linked = Linked::default();
    let mut excluded = String::new();
    for path in within(&FOLDERS).iter().chain(&environments).chain(&submodules(checkout, copy)) {
        let folder = checkout.join(path);
        // A link in the checkout may come from the change, and lead anywhere.
        let is_real = folder.is_dir() && folder.canonicalize().is_ok_and(|real| real == folder);
        if !is_real || copy.join(path).symlink_metadata().is_ok() {
            continue;
        }
        let Ok(place) = prepare_path(copy, path) else { continue };
        if folder.ends_with(NODE_MODULES) {
            link_packages(&folder, &place, checkout, copy)?;
        } else if platform::link(&folder, &place).is_err() {
            continue;
        }
        excluded += &format!("/{path}\n");
        linked.environments.extend(environments.contains(path).then(|| folder.clone()));
        linked.folders.push(folder);
    }
    if copy.join(".git").is_dir() {
        fs::create_dir_all(copy.join(".git/info"))?;
        fs::write(copy.join(".git/info/exclude"), excluded)?;
    }
    Ok(linked)
}

/// Links the checkout's paths that the user has allowed, such as generated code that git ignores, into the copy.
pub fn link_allowed<'a>(checkout: &Path, copy: &Path, allowed: impl Iterator<Item = &'a PathBuf>) {
    for path in allowed.filter(|path| path.exists()) {
        let place = path.strip_prefix(checkout).ok().and_then(|inner| prepare_path(copy, inner.to_str()?).ok());
        // If the change has this path, the link fails and the change's version stays.
        let _ = place.map(|place| platform::link(path, &place));
    }
}

fn submodules(checkout: &Path, copy: &Path) -> Vec<String> {
    let file = Some(copy.join(".gitmodules")).filter(|file| !file.is_symlink());
    let text = file.and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
    let settings = text.lines().filter_map(|line| line.split_once('=')).filter(|(key, _)| key.trim() == "path");
    let paths = settings.map(|(_, path)| path.trim().to_owned());
    paths.filter(|path| checkout.join(path).join(".git").is_file()).collect()
}

/// Links each package separately, because a workspace's own packages must come from the copy.
fn link_packages(folder: &Path, place: &Path, checkout: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir(place)?;
    for entry in entries(folder) {
        let name = entry.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if !entry.is_symlink() && entry.is_dir() && (name.starts_with('@') || name == ".bin") {
            link_packages(&entry, &place.join(name), checkout, copy)?;
        } else if !NODE_CACHES.contains(&name.as_str()) {
            let real = entry.canonicalize().unwrap_or(entry);
            let own = real.strip_prefix(checkout).ok().filter(|path| path.iter().all(|part| part != NODE_MODULES));
            platform::link(&own.map_or_else(|| real.clone(), |path| copy.join(path)), &place.join(name))?;
        }
    }
    Ok(())
}

/// The checkout's folders that are editable installs of any Python among the `readable` paths.
pub fn editable_installs(checkout: &Path, readable: &[PathBuf]) -> Vec<PathBuf> {
    let prefixes = readable.iter().flat_map(|path| entries(&path.join("versions")).chain([path.clone()]));
    let libraries = prefixes.map(|path| if path.ends_with("lib") { path } else { path.join("lib") });
    let is_python = |path: &PathBuf| path.file_name().is_some_and(|it| it.to_string_lossy().starts_with("python"));
    let pythons = libraries.flat_map(|library| entries(&library)).filter(is_python);
    let sites = pythons.flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.join(name)));
    let mut folders = BTreeSet::new();
    for file in sites.flat_map(|site| entries(&site)) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let text = || fs::read_to_string(&file).unwrap_or_default();
        if name.ends_with(".pth") {
            folders.extend(text().lines().map(|line| PathBuf::from(line.trim())));
        } else if name.starts_with("__editable__") && name.ends_with(".py") {
            // Setuptools maps each package to its folder.
            let text = text();
            let packages = text.lines().filter(|line| line.starts_with("MAPPING")).flat_map(|line| line.split('\''));
            folders.extend(packages.filter_map(|package| Some(Path::new(package).parent()?.to_owned())));
        }
    }
    folders.into_iter().filter(|folder| folder.starts_with(checkout)).collect()
}
