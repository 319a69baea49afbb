//! Replaces files of the project atomically: all of them or none.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use super::{Project, Result, cannot_read, disk, failed};
use crate::util::digest::Digest;
use crate::util::platform::CleanupScript;

/// The script that runs if moot is killed. Before `go`, it removes the staged files. After `go`, it moves the rest into
/// place.
const RECOVERY_SCRIPT: &str = r#"
read -r go; read -r never
while IFS= read -r staged && IFS= read -r path; do
    if [ -z "$go" ]; then rm -f "./$staged"
    elif [ -z "$staged" ]; then rm -f "./$path"
    elif [ -e "./$staged" ]; then mv -f "./$staged" "./$path"
    fi
done < "$1""#;

#[derive(Clone, PartialEq, Eq)]
pub struct Content {
    pub bytes: Vec<u8>,
    /// `None` gives a new file the default permissions.
    pub permissions: Option<Permissions>,
}

/// One file's content before and after. `None` means that the file does not exist.
pub struct Rewrite {
    /// As [`writable`] returns it.
    pub path: String,
    pub before: Option<Content>,
    pub after: Option<Content>,
}

impl Content {
    pub fn read(file: &Path) -> Result<Option<Self>> {
        let read = || match fs::metadata(file) {
            Ok(found) if found.is_file() => {
                Ok(Some(Self { bytes: disk::read_file(file)?, permissions: Some(found.permissions()) }))
            }
            Ok(_) => Err(io::Error::other("it is not a file")),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        };
        read().map_err(|error| cannot_read(file, &error))
    }

    /// New content with the permissions of `earlier`, if that exists.
    pub fn replacing(earlier: Option<&Self>, bytes: Vec<u8>) -> Self {
        Self { bytes, permissions: earlier.and_then(|earlier| earlier.permissions.clone()) }
    }

    /// Creates the file. An existing file is removed first, so that no link is followed.
    fn create(&self, file: &Path) -> io::Result<()> {
        file.parent().map(fs::create_dir_all).transpose()?;
        let _ = fs::remove_file(file);
        let mut file = File::create_new(file)?;
        self.permissions.clone().map(|permissions| file.set_permissions(permissions)).transpose()?;
        file.write_all(&self.bytes)?;
        file.sync_all()
    }
}

/// A hash of a file's bytes. `None` if the file does not exist.
pub fn digest(content: &Option<Content>) -> Option<String> {
    content.as_ref().map(|content| Digest::of([&content.bytes]))
}

/// Resolves `path`, which need not exist, to a path from the project's root. Fails if moot may not write there.
pub fn writable(project: &Project, path: &str) -> Result<String> {
    let refused = |why: &str| failed(format!("cannot write {path:?}: {why}"));
    if path.contains(char::is_control) {
        return Err(refused("its name has a control character"));
    }
    let joined = project.root.join(path);
    let there = joined.ancestors().find(|start| start.symlink_metadata().is_ok()).unwrap_or(&joined);
    let rest = joined.strip_prefix(there).unwrap_or(&joined);
    let is_plain = rest.components().all(|part| matches!(part, Component::Normal(_)));
    let real = there.canonicalize().map_err(|_| refused("a link on its way leads nowhere"))?;
    let name = project.name(&real.join(rest)).filter(|name| is_plain && !name.is_empty());
    name.ok_or_else(|| refused(&format!("it is in `.git`, or outside the files of `{}`", project.root.display())))
}

/// Applies the rewrites. Each overwritten file is first copied into `folder`, where [`backup`] finds it.
pub fn apply(project: &Project, rewrites: &[Rewrite], folder: &Path) -> Result<()> {
    let rewrites: Vec<_> = rewrites.iter().filter(|rewrite| rewrite.before != rewrite.after).collect();
    if rewrites.is_empty() {
        return Ok(());
    }
    let plan = save_backups(&rewrites, folder).map_err(|error| {
        failed(format!("cannot make backups in `{}`: {error}", folder.display()))
            .hint("no file was changed; set MOOT_HOME to a folder with free space")
    })?;
    let mut cleanup = CleanupScript::start(RECOVERY_SCRIPT, &[plan.as_os_str()], &project.root);
    let undone = |done: usize, path: &str, cause: io::Error| {
        failed(format!("cannot write `{path}`: {cause}")).hint(match undo(project, &rewrites, done) {
            true => "no file was changed".into(),
            false => format!("not every file could be put back; the originals are in `{}`", folder.display()),
        })
    };
    for Rewrite { path, after, .. } in &rewrites {
        stage(project, path, after.as_ref()).map_err(|error| undone(0, path, error))?;
    }
    cleanup.send("go");
    for (done, Rewrite { path, after, .. }) in rewrites.iter().enumerate() {
        swap(project, path, after.is_some()).map_err(|error| undone(done, path, error))?;
    }
    rewrites.iter().filter(|rewrite| rewrite.after.is_none()).for_each(|rewrite| prune(project, &rewrite.path));
    Ok(())
}

fn stage(project: &Project, path: &str, content: Option<&Content>) -> io::Result<()> {
    content.map_or(Ok(()), |content| content.create(&project.root.join(staged(path))))
}

fn swap(project: &Project, path: &str, is_staged: bool) -> io::Result<()> {
    let file = project.root.join(path);
    if is_staged { fs::rename(project.root.join(staged(path)), file) } else { fs::remove_file(file) }
}

/// Undoes the first `done` rewrites, and removes all staged files. Returns whether every file was put back.
fn undo(project: &Project, all: &[&Rewrite], done: usize) -> bool {
    let mut is_undone = true;
    for (index, Rewrite { path, before, .. }) in all.iter().copied().enumerate() {
        if index < done {
            is_undone &=
                stage(project, path, before.as_ref()).and_then(|()| swap(project, path, before.is_some())).is_ok();
        }
        let _ = fs::remove_file(project.root.join(staged(path)));
        prune(project, path);
    }
    is_undone
}

/// Removes the folders above `path` that are left empty, as git does.
fn prune(project: &Project, path: &str) {
    let _ = path.rmatch_indices('/').try_for_each(|(end, _)| fs::remove_dir(project.root.join(&path[..end])));
}

pub fn backup(folder: &Path, path: &str) -> PathBuf {
    folder.join("before").join(path)
}

/// Saves the backups, and the list that [`RECOVERY_SCRIPT`] reads.
fn save_backups(rewrites: &[&Rewrite], folder: &Path) -> io::Result<PathBuf> {
    let mut list = String::new();
    for Rewrite { path, before, after } in rewrites {
        before.as_ref().map(|before| before.create(&backup(folder, path))).transpose()?;
        list += &format!("{}\n{path}\n", after.as_ref().map(|_| staged(path)).unwrap_or_default());
    }
    let plan = std::path::absolute(folder.join("plan"))?;
    Content::replacing(None, list.into_bytes()).create(&plan)?;
    Ok(plan)
}

/// The temporary name for a file's new content. It is in the same folder, as a rename is atomic only within one file
/// system.
fn staged(path: &str) -> String {
    let folder = path.rfind('/').map_or("", |end| &path[..=end]);
    format!("{folder}.moot-{}", &Digest::of([path])[..16])
}
