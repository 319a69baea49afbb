//! Builds the bubblewrap command: namespaces with only the allowed paths and a private loopback interface.
#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use super::request::SandboxedCommand;

pub fn command(
    program: &Path,
    SandboxedCommand { argv, dir, access, scratch, .. }: &SandboxedCommand,
) -> io::Result<Command> {
    let mut command = Command::new(program);
    command.args(["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]);
    command.args(access.network.then_some("--share-net")).args(["--proc", "/proc", "--dev", "/dev"]);
    // These are on disk, because a tmpfs would use memory that no limit counts.
    for (name, place) in [("tmp", "/tmp"), ("shm", "/dev/shm")] {
        fs::create_dir(scratch.join(name))?;
        command.arg("--bind").arg(scratch.join(name)).arg(place);
    }
    for path in outermost(&access.read) {
        match path.canonicalize() {
            Ok(target) if path.is_symlink() => command.arg("--symlink").arg(target).arg(path),
            _ => command.arg("--ro-bind-try").arg(&path).arg(&path),
        };
    }
    for path in &access.write {
        command.arg("--bind-try").arg(path).arg(path);
    }
    command.args(["--remount-ro", "/dev", "--remount-ro", "/", "--chdir"]).arg(dir).arg("--").args(argv);
    Ok(command)
}

/// The paths and their link targets, without those that are inside another one.
fn outermost(paths: &[PathBuf]) -> Vec<PathBuf> {
    let both = |path: &PathBuf| Some([path.canonicalize().ok()?, path.clone()]);
    let mut all: Vec<_> = paths.iter().filter_map(both).flatten().collect();
    all.sort();
    all.dedup_by(|inner, outer| inner.starts_with(outer));
    all
}
