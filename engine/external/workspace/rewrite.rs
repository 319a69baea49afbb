//! Replaces files of the project, all of them or none.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use super::{Project, Result, WorkspaceError, disk};
use crate::util::digest::Digest;
use crate::util::platform::LastWill;

/// Should moot be killed: before it said `go`, take the staged files away; after, move the rest into place.
const FINISH: &str = r#"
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
    /// `None` gives a new file the usual ones.
    pub permissions: Option<Permissions>,
}

/// One file's step from what it is to what it shall be. `None` is no file.
pub struct Rewrite {
    /// As [`Project::writable`] gives it.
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
        read().map_err(|error| WorkspaceError::unreadable(file, &error))
    }

    /// Other bytes for the file that `earlier` is, if there is one.
    pub fn replacing(earlier: Option<&Self>, bytes: Vec<u8>) -> Self {
        Self { bytes, permissions: earlier.and_then(|earlier| earlier.permissions.clone()) }
    }

    pub fn digest(&self) -> String {
        Digest::of([&self.bytes])
    }

    /// Makes a new file. One that has its name is removed first, so that no link is followed.
    fn create(&self, file: &Path) -> io::Result<()> {
        file.parent().map(fs::create_dir_all).transpose()?;
        let _ = fs::remove_file(file);
        let mut file = File::create_new(file)?;
        self.permissions.clone().map(|permissions| file.set_permissions(permissions)).transpose()?;
        file.write_all(&self.bytes)?;
        file.sync_all()
    }
}

impl Project {
    /// The project's name for the file that `path` leads to, which need not exist.
    pub fn writable(&self, path: &str) -> Result<String> {
        let refused = |why: &str| WorkspaceError::failed(format!("cannot write {path:?}: {why}"));
        if path.contains(char::is_control) {
            return Err(refused("its name has a control character"));
        }
        let joined = self.root.join(path);
        let there = joined.ancestors().find(|start| start.symlink_metadata().is_ok()).unwrap_or(&joined);
        let rest = joined.strip_prefix(there).unwrap_or(&joined);
        let is_plain = rest.components().all(|part| matches!(part, Component::Normal(_)));
        let real = there.canonicalize().map_err(|_| refused("a link on its way leads nowhere"))?;
        let name = self.name(&real.join(rest)).filter(|name| is_plain && !name.is_empty());
        name.ok_or_else(|| refused(&format!("it is in `.git`, or outside the files of `{}`", self.root.display())))
    }

    /// What is overwritten is first copied into `folder`, where [`backup`] finds it.
    pub fn rewrite(&self, rewrites: &[Rewrite], folder: &Path) -> Result<()> {
        let rewrites: Vec<_> = rewrites.iter().filter(|rewrite| rewrite.before != rewrite.after).collect();
        if rewrites.is_empty() {
            return Ok(());
        }
        let plan = keep(&rewrites, folder).map_err(|error| {
            WorkspaceError::failed(format!("cannot make backups in `{}`: {error}", folder.display()))
                .hint("no file was changed; set MOOT_HOME to a folder with free space")
        })?;
        let mut will = LastWill::make(FINISH, &[plan.as_os_str()], &self.root);
        for rewrite in &rewrites {
            self.stage(&rewrite.path, rewrite.after.as_ref())
                .map_err(|error| self.undo(&rewrites, 0, &rewrite.path, &error, folder))?;
        }
        will.tell("go");
        for (done, rewrite) in rewrites.iter().enumerate() {
            self.swap(&rewrite.path, rewrite.after.is_some())
                .map_err(|error| self.undo(&rewrites, done, &rewrite.path, &error, folder))?;
        }
        rewrites.iter().filter(|rewrite| rewrite.after.is_none()).for_each(|rewrite| self.prune(&rewrite.path));
        Ok(())
    }

    fn stage(&self, path: &str, content: Option<&Content>) -> io::Result<()> {
        content.map_or(Ok(()), |content| content.create(&self.root.join(staged(path))))
    }

    fn swap(&self, path: &str, is_staged: bool) -> io::Result<()> {
        let file = self.root.join(path);
        if is_staged { fs::rename(self.root.join(staged(path)), file) } else { fs::remove_file(file) }
    }

    /// Takes back the first `done` rewrites, since the one of `path` has failed.
    fn undo(&self, all: &[&Rewrite], done: usize, path: &str, cause: &io::Error, folder: &Path) -> WorkspaceError {
        let mut is_undone = true;
        for (index, Rewrite { path, before, .. }) in all.iter().copied().enumerate() {
            if index < done {
                is_undone &= self.stage(path, before.as_ref()).and_then(|()| self.swap(path, before.is_some())).is_ok();
            }
            let _ = fs::remove_file(self.root.join(staged(path)));
            self.prune(path);
        }
        WorkspaceError::failed(format!("cannot write `{path}`: {cause}")).hint(match is_undone {
            true => "no file was changed".into(),
            false => format!("not every file could be put back; the originals are in `{}`", folder.display()),
        })
    }

    /// Removes the folders above `path` that are left empty, as git does.
    fn prune(&self, path: &str) {
        let _ = path.rmatch_indices('/').try_for_each(|(end, _)| fs::remove_dir(self.root.join(&path[..end])));
    }
}

pub fn backup(folder: &Path, path: &str) -> PathBuf {
    folder.join("before").join(path)
}

/// Saves the backups, and the list that [`FINISH`] reads.
fn keep(rewrites: &[&Rewrite], folder: &Path) -> io::Result<PathBuf> {
    let mut list = String::new();
    for Rewrite { path, before, after } in rewrites {
        before.as_ref().map(|before| before.create(&backup(folder, path))).transpose()?;
        list += &format!("{}\n{path}\n", after.as_ref().map(|_| staged(path)).unwrap_or_default());
    }
    let plan = std::path::absolute(folder.join("plan"))?;
    Content::replacing(None, list.into_bytes()).create(&plan)?;
    Ok(plan)
}

/// Beside the file, since only a rename within one file system is atomic.
fn staged(path: &str) -> String {
    let folder = path.rfind('/').map_or("", |end| &path[..=end]);
    format!("{folder}.moot-{}", &Digest::of([path])[..16])
}
