//! File paths, permissions and links.

use std::path::{Path, PathBuf};
use std::{env, io};

/// The nearest folder at or above `dir` that has a `.git`. This works without git installed.
pub fn repository_root(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|folder| folder.join(".git").exists())
}

/// Converts a path from a program's output.
#[cfg(unix)]
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    use std::os::unix::ffi::OsStrExt;
    std::ffi::OsStr::from_bytes(bytes).into()
}

/// Converts a path from a program's output.
#[cfg(not(unix))]
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

#[cfg(unix)]
pub fn is_program(file: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    file.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
pub fn is_program(file: &Path) -> bool {
    file.with_extension("exe").is_file()
}

/// Searches the folders of a `PATH` value. Relative folders are skipped: they would be in the reviewed repository.
pub fn find_program(name: &str, path: Option<PathBuf>) -> Option<PathBuf> {
    let folders = path.iter().flat_map(env::split_paths).filter(|folder| folder.is_absolute());
    let mut files = folders.map(|folder| folder.join(name));
    if cfg!(windows) {
        return files.flat_map(|file| ["exe", "cmd"].map(|it| file.with_extension(it))).find(|file| file.is_file());
    }
    files.find(|file| is_program(file))
}

/// Creates a folder, and any missing parents, that only the owner can enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Options for writing a file. If they create the file, only the owner can read it.
pub fn private_file() -> std::fs::OpenOptions {
    let mut options = std::fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

#[cfg(unix)]
pub fn set_executable(path: &Path, is_executable: bool) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    std::fs::set_permissions(path, PermissionsExt::from_mode(if is_executable { 0o755 } else { 0o644 }))
}

/// Files have no executable bit on this system.
#[cfg(not(unix))]
pub fn set_executable(_: &Path, _: bool) -> io::Result<()> {
    Ok(())
}

/// When a file last changed, in nanoseconds. Unlike the modification time, no program can set this back.
#[cfg(unix)]
pub fn changed_at(metadata: &std::fs::Metadata) -> i128 {
    use std::os::unix::fs::MetadataExt;
    i128::from(metadata.ctime()) * 1_000_000_000 + i128::from(metadata.ctime_nsec())
}

#[cfg(not(unix))]
pub fn changed_at(metadata: &std::fs::Metadata) -> i128 {
    let since = metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    since.map_or(0, |since| since.as_nanos() as i128)
}

/// Where programs keep a user's data. `variable` reads a path from the environment.
pub fn data_folder(variable: impl Fn(&str) -> Option<PathBuf>) -> Option<PathBuf> {
    match env::consts::OS {
        "windows" => variable("APPDATA"),
        "macos" => Some(variable("HOME")?.join("Library/Application Support")),
        _ => variable("XDG_DATA_HOME").or_else(|| Some(variable("HOME")?.join(".local/share"))),
    }
}

/// Links two files, so that writes to `link` reach `target`.
pub fn link_file(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    // On Windows, a symbolic link needs a privilege.
    #[cfg(not(unix))]
    return std::fs::hard_link(target, link);
}

/// Creates a symbolic link to a file or a folder.
pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    return match target.is_dir() {
        true => std::os::windows::fs::symlink_dir(target, link),
        false => std::os::windows::fs::symlink_file(target, link),
    };
}

/// Restricts an existing folder to its owner.
#[cfg(unix)]
pub fn make_private(folder: &Path) -> io::Result<()> {
    std::fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))
}

/// A user's temporary folder is already private on this system.
#[cfg(not(unix))]
pub fn make_private(_: &Path) -> io::Result<()> {
    Ok(())
}
