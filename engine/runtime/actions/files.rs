//! The actions `files.list`, `files.read` and `files.write`.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::action::{Action, Services, Step, failed, usage};
use super::activity::Written;
use super::backups::Backups;
use crate::external::workspace::Project;
use crate::external::workspace::rewrite::{self, Content, Rewrite};
use crate::language::compiler::{Effect, Facts, Length, Untrusted};
use crate::language::expr::{choice, record};
use crate::review::{Change, Globs, Secrets, Side, encoding};
use crate::runtime::exec::Failure;
use crate::util::blocking::blocking;

choice!(Side { Old = "old", New = "new" });

record! {
    pub struct List {
        /// Globs from the repository's root. The default is all files.
        paths: Option<Vec<String>>,
        /// List this change's snapshot instead of the disk.
        change: Option<Arc<Change>>,
        /// Work in this folder.
        dir: Option<String>,
        /// List ignored files too.
        ignored: Option<bool>,
        /// List at most this many.
        limit: Option<usize>,
    }

    pub struct Listed {
        /// The path from the repository's root.
        path: String,
        /// The file's folder, or `.` for the root.
        dir: String,
        /// The last part of the path.
        name: String,
    }

    pub struct Read {
        /// The path from the repository's root.
        path: String,
        /// Read from this change's snapshot instead of the disk.
        change: Option<Arc<Change>>,
        /// With `change`, read the `old` or the `new` (default) version.
        side: Option<Side>,
    }

    pub struct Write {
        /// The path from the repository's root, or inside `run.dir`.
        path: String,
        /// The file's whole content.
        text: String,
        /// Work in this folder.
        dir: Option<String>,
    }

    pub struct WriteOutput {
        /// The path as it was given.
        path: String,
        /// False if the file already had this text.
        changed: bool,
        /// A copy of the overwritten file.
        backup: Option<String>,
        /// The write.
        file: Written,
    }
}

impl Action for List {
    const NAME: &str = "files.list";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { length: Length::LimitedBy("limit"), ..Facts::TRUSTED };
    const ABOUT: &str = "Lists the matching files, sorted by path.";
    type Output = Vec<Listed>;

    async fn run(self, step: &mut Step<'_>) -> Result<Vec<Listed>, Failure> {
        let globs = self.paths.map(Globs::new).transpose()?;
        let dir = step.dir(self.dir);
        blocking(move || {
            let keep = |path: &str| globs.as_ref().is_none_or(|globs| globs.matches(path));
            let paths = match (self.change, self.ignored.unwrap_or(false)) {
                (Some(_), true) => {
                    return Err(usage("files.list: a change holds no ignored files; leave out `change`"));
                }
                (Some(change), false) => change.snapshot.paths()?.iter().filter(|path| keep(path)).cloned().collect(),
                (None, ignored) => Project::at(&dir)?.list(ignored, keep)?,
            };
            Ok(paths.into_iter().take(self.limit.unwrap_or(usize::MAX)).map(Listed::new).collect())
        })
        .await
    }
}

impl Listed {
    fn new(path: String) -> Self {
        let (dir, name) = path.rsplit_once('/').unwrap_or((".", &path));
        Self { dir: dir.into(), name: name.into(), path }
    }
}

impl Action for Read {
    const NAME: &str = "files.read";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { untrusted: Untrusted::NewSide, ..Facts::DEFAULT };
    const ABOUT: &str =
        "Reads a file's text, or gives `none` if it does not exist. It never reads outside the repository.";
    type Output = Option<String>;

    async fn run(self, step: &mut Step<'_>) -> Result<Option<String>, Failure> {
        let Self { path, change, side } = self;
        let dir = step.dir(None);
        blocking(move || {
            let bytes = match (change, side.unwrap_or(Side::New)) {
                (Some(change), side) => {
                    let path = path.trim_start_matches("./");
                    let renamed = change.file(path).filter(|_| side == Side::Old);
                    change.snapshot.read(renamed.map_or(path, |file| file.path_on(side)), side)?
                }
                (None, Side::New) => Project::at(&dir)?.read(&path)?.map(Arc::from),
                (None, Side::Old) => return Err(usage("files.read: `side=old` needs a `change`")),
            };
            let binary = || failed(format!("`{path}` is a binary file"));
            bytes.map(|bytes| encoding::decode_unless_binary(&bytes).map(String::from).ok_or_else(binary)).transpose()
        })
        .await
    }
}

impl Action for Write {
    const NAME: &str = "files.write";
    const EFFECT: Effect = Effect::Edit;
    const FACTS: Facts = Facts::TRUSTED;
    const ABOUT: &str = "Writes a file atomically, and keeps a copy of the file that it replaces.";
    type Output = WriteOutput;

    async fn run(self, step: &mut Step<'_>) -> Result<WriteOutput, Failure> {
        let Self { path, text, dir } = self;
        let dir = step.dir(dir);
        let run_dir = step.services.run_dir.clone();
        let backups = Backups::of(step);
        let secrets = step.services.secrets().clone();
        blocking(move || {
            let (project, within) = match Path::new(&path).strip_prefix(&run_dir) {
                Ok(within) => (folder(&run_dir)?, within.to_string_lossy().into_owned()),
                Err(_) => (Project::at(&dir)?, path.clone()),
            };
            let name = rewrite::writable(&project, &within)?;
            let now = Content::read(&project.root.join(&name))?;
            if let Some(now) = &now {
                refuse_loss(&name, &now.bytes, &text, &secrets)?;
            }
            let is_done = now.as_ref().is_some_and(|now| now.bytes == text.as_bytes());
            let before = backups.original(&name, now.as_ref(), is_done)?;
            let after = Some(Content::replacing(now.as_ref(), text.into_bytes()));
            let file = backups.write(&project, vec![Rewrite { path: name, before, after }])?.swap_remove(0);
            Ok(WriteOutput { path, changed: file.before != file.after, backup: file.backup.clone(), file })
        })
        .await
    }

    fn note(output: WriteOutput, services: &Services) {
        services.activity().edited(&output.file, true);
    }
}

/// Fails if `new` seems to be made from the `old` content as a model saw it, and would so lose a part of the original.
fn refuse_loss(name: &str, old: &[u8], new: &str, secrets: &Secrets) -> Result<(), Failure> {
    let decoded = encoding::decode(old);
    let hidden = secrets.redact(&decoded);
    let [had, hiding] = [&decoded, &hidden].map(|text| Secrets::placeholders(text).collect::<HashSet<_>>());
    if Secrets::placeholders(new).any(|found| hiding.contains(found) && !had.contains(found)) {
        return Err(failed(format!("cannot write `{name}`: a placeholder would replace a secret that it holds"))
            .hint("edit it through an agent with `tools=edit`, which leaves such lines alone"));
    }
    if [new, &decoded].iter().all(|text| text.contains(char::REPLACEMENT_CHARACTER)) && str::from_utf8(old).is_err() {
        return Err(failed(format!("cannot write `{name}`: U+FFFD would replace its bytes that are not UTF-8"))
            .hint("convert the file to UTF-8 first"));
    }
    Ok(())
}

fn folder(dir: &Path) -> Result<Project, Failure> {
    let root = fs::create_dir_all(dir).and_then(|()| dir.canonicalize());
    Ok(Project { root: root.map_err(|error| failed(format!("cannot make `{}`: {error}", dir.display())))?, git: None })
}
