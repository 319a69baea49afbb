//! Bubblewrap: namespaces in which only the allowed paths exist, with a loopback of their own.
#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use super::Confined;

pub fn command(program: &Path, Confined { argv, dir, walls, scratch, .. }: &Confined) -> io::Result<Command> {
    let mut command = Command::new(program);
    command.args(["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]);
    command.args(walls.network.then_some("--share-net")).args(["--proc", "/proc", "--dev", "/dev"]);
    // On disk, since a tmpfs would be memory that no limit counts.
    for (name, place) in [("tmp", "/tmp"), ("shm", "/dev/shm")] {
        fs::create_dir(scratch.join(name))?;
        command.arg("--bind").arg(scratch.join(name)).arg(place);
    }
    for path in outermost(&walls.read) {
        match path.canonicalize() {
            Ok(target) if path.is_symlink() => command.arg("--symlink").arg(target).arg(path),
            _ => command.arg("--ro-bind-try").arg(&path).arg(&path),
        };
    }
    for path in &walls.write {
        command.arg("--bind-try").arg(path).arg(path);
    }
    command.args(["--remount-ro", "/dev", "--remount-ro", "/", "--chdir"]).arg(dir).arg("--").args(argv);
    Ok(command)
}

/// The paths and the places that they lead to, without any that lies in another.
fn outermost(paths: &[PathBuf]) -> Vec<PathBuf> {
    let both = |path: &PathBuf| Some([path.canonicalize().ok()?, path.clone()]);
    let mut all: Vec<_> = paths.iter().filter_map(both).flatten().collect();
    all.sort();
    all.dedup_by(|inner, outer| inner.starts_with(outer));
    all
}
