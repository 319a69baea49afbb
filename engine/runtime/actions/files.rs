//! `files.list` and `files.read`.

use std::sync::Arc;

use super::action::{Action, Step, blocking, usage};
use crate::external::workspace::Project;
use crate::language::compiler::{Effect, Facts, Length, Untrusted};
use crate::language::expr::{choice, record};
use crate::review::{Change, Globs, Side, text};
use crate::runtime::exec::{Failure, FailureKind};

pub struct List;
pub struct Read;

choice!(Side { Old = "old", New = "new" });

record! {
    pub struct ListInput {
        /// Globs, from the repository's root. All files when left out.
        paths: Option<Vec<String>>,
        /// List this change's snapshot, and not the disk.
        change: Option<Arc<Change>>,
        /// Another checkout than the one that the run started in.
        dir: Option<String>,
        /// List ignored files too.
        ignored: Option<bool>,
        /// List only this many.
        limit: Option<usize>,
    }

    pub struct Listed {
        /// From the repository's root.
        path: String,
        /// The folder that it is in; `.` for the root.
        dir: String,
        /// The last part of the path.
        name: String,
    }

    pub struct ReadInput {
        /// From the repository's root.
        path: String,
        /// Read from this change's snapshot, and not the disk.
        change: Option<Arc<Change>>,
        /// With `change`: the file before it (`old`) or after it (`new`, the default).
        side: Option<Side>,
    }
}

impl Action for List {
    const NAME: &str = "files.list";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { length: Length::LimitedBy("limit"), ..Facts::TRUSTED };
    const ABOUT: &str = "The files that match, sorted by path.";
    type Input = ListInput;
    type Output = Vec<Listed>;

    async fn run(input: ListInput, step: &mut Step<'_>) -> Result<Vec<Listed>, Failure> {
        let globs = input.paths.map(Globs::new).transpose().map_err(usage)?;
        let dir = step.dir(input.dir);
        blocking(move || {
            let keep = |path: &str| globs.as_ref().is_none_or(|globs| globs.matches(path));
            let paths = match (input.change, input.ignored.unwrap_or(false)) {
                (Some(_), true) => {
                    return Err(usage("files.list: a change holds no ignored files; leave out `change`"));
                }
                (Some(change), false) => change.snapshot.paths()?.iter().filter(|path| keep(path)).cloned().collect(),
                (None, ignored) => Project::at(&dir)?.list(ignored, keep)?,
            };
            Ok(paths.into_iter().take(input.limit.unwrap_or(usize::MAX)).map(Listed::new).collect())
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
    const ABOUT: &str = "A file's text, or none where there is no such file. It never reads outside the repository.";
    type Input = ReadInput;
    type Output = Option<String>;

    async fn run(ReadInput { path, change, side }: ReadInput, step: &mut Step<'_>) -> Result<Option<String>, Failure> {
        let dir = step.dir(None);
        blocking(move || {
            let bytes = match (change, side.unwrap_or(Side::New)) {
                (Some(change), side) => {
                    let path = path.trim_start_matches("./");
                    change.snapshot.read(
                        change.file(path).filter(|_| side == Side::Old).map_or(path, |file| file.path_on(side)),
                        side,
                    )?
                }
                (None, Side::New) => Project::at(&dir)?.read(&path)?.map(Arc::from),
                (None, Side::Old) => return Err(usage("files.read: `side=old` needs a `change`")),
            };
            let binary = || Failure::new(FailureKind::Failed, format!("`{path}` is a binary file"));
            bytes.map(|bytes| text::decode(&bytes).map(String::from).ok_or_else(binary)).transpose()
        })
        .await
    }
}
