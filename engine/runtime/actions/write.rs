//! `files.write`, and what all actions that write files share.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::action::{Action, Services, Step, blocking, failed};
use crate::external::workspace::Project;
use crate::external::workspace::rewrite::{self, Content, Rewrite};
use crate::language::compiler::{Effect, Facts};
use crate::language::expr::record;
use crate::review::{Secrets, text};
use crate::runtime::exec::Failure;
use crate::util::digest::Digest;

pub struct Write;

record! {
    pub struct Input {
        /// From the repository's root, or inside `run.dir`.
        path: String,
        /// All that the file will hold.
        text: String,
        /// Another checkout than the one that the run started in.
        dir: Option<String>,
    }

    pub struct Output {
        /// As it was given.
        path: String,
        /// False when the file had this text already.
        changed: bool,
        /// A copy of the file that was overwritten.
        backup: Option<String>,
        /// What was written.
        file: Written,
    }

    /// One file that an action wrote or deleted.
    pub struct Written {
        /// The root that `path` starts from.
        pub dir: String,
        /// The file.
        pub path: String,
        /// A hash of what it held.
        pub before: Option<String>,
        /// A hash of what was written.
        pub after: Option<String>,
        /// A copy of what it held.
        pub backup: Option<String>,
    }
}

impl Written {
    pub fn file(&self) -> PathBuf {
        Path::new(&self.dir).join(&self.path)
    }
}

/// Where one step keeps what it overwrites.
pub struct Backups {
    folder: PathBuf,
    was_interrupted: bool,
}

impl Backups {
    pub fn of(step: &Step) -> Self {
        let folder = step.services.run_dir.join("backups").join(&Digest::of([step.context.step.as_str()])[..12]);
        Self { folder, was_interrupted: step.context.was_interrupted }
    }

    /// The file as this step first found it: an interrupted attempt may have got as far as making it `is_done`.
    pub fn original(&self, path: &str, now: Option<&Content>, is_done: bool) -> Result<Option<Content>, Failure> {
        if !(self.was_interrupted && is_done) {
            return Ok(now.cloned());
        }
        Ok(Content::read(&rewrite::backup(&self.folder, path))?)
    }

    /// Each rewrite starts from [`Self::original`]. Those that are done already are left alone.
    pub fn write(&self, project: &Project, rewrites: Vec<Rewrite>) -> Result<Vec<Written>, Failure> {
        let written = |Rewrite { path, before, after }: &Rewrite| Written {
            dir: project.root.to_string_lossy().into_owned(),
            path: path.clone(),
            before: before.as_ref().map(Content::digest),
            after: after.as_ref().map(Content::digest),
            backup: (before.is_some() && before != after)
                .then(|| rewrite::backup(&self.folder, path).to_string_lossy().into_owned()),
        };
        let written: Vec<_> = rewrites.iter().map(written).collect();
        let is_done = |file: &Written| {
            self.was_interrupted
                && Content::read(&file.file()).is_ok_and(|now| now.as_ref().map(Content::digest) == file.after)
        };
        let due = rewrites.into_iter().zip(&written).filter(|(_, file)| !is_done(file));
        project.rewrite(&due.map(|(rewrite, _)| rewrite).collect::<Vec<_>>(), &self.folder)?;
        Ok(written)
    }
}

impl Action for Write {
    const NAME: &str = "files.write";
    const EFFECT: Effect = Effect::Edit;
    const FACTS: Facts = Facts::TRUSTED;
    const ABOUT: &str = "Writes a file at one stroke, and keeps a copy of the one that it replaces.";
    type Input = Input;
    type Output = Output;

    async fn run(Input { path, text, dir }: Input, step: &mut Step<'_>) -> Result<Output, Failure> {
        let dir = step.dir(dir);
        let run_dir = step.services.run_dir.clone();
        let backups = Backups::of(step);
        let secrets = step.services.forges.secrets.clone();
        blocking(move || {
            let (project, within) = match Path::new(&path).strip_prefix(&run_dir) {
                Ok(within) => (folder(&run_dir)?, within.to_string_lossy().into_owned()),
                Err(_) => (Project::at(&dir)?, path.clone()),
            };
            let name = project.writable(&within)?;
            let now = Content::read(&project.root.join(&name))?;
            if now.as_ref().is_some_and(|now| overwrites_secret(&now.bytes, &text, &secrets)) {
                return Err(failed(format!(
                    "cannot write `{name}`: a placeholder would replace a secret that it holds"
                ))
                .hint("edit it through an agent with `tools=edit`, which leaves such lines alone"));
            }
            let is_done = now.as_ref().is_some_and(|now| now.bytes == text.as_bytes());
            let before = backups.original(&name, now.as_ref(), is_done)?;
            let after = Some(Content::replacing(now.as_ref(), text.into_bytes()));
            let file = backups.write(&project, vec![Rewrite { path: name, before, after }])?.swap_remove(0);
            Ok(Output { path, changed: file.before != file.after, backup: file.backup.clone(), file })
        })
        .await
    }

    fn note(output: Output, services: &Services) {
        services.trail.marks().edited(&output.file, true);
    }
}

fn overwrites_secret(old: &[u8], new: &str, secrets: &Secrets) -> bool {
    let old = text::decode_any(old);
    let hidden = secrets.redact(&old);
    let [had, hiding] = [&old, &hidden].map(|text| Secrets::placeholders(text).collect::<HashSet<_>>());
    Secrets::placeholders(new).any(|found| hiding.contains(found) && !had.contains(found))
}

fn folder(dir: &Path) -> Result<Project, Failure> {
    let root = fs::create_dir_all(dir).and_then(|()| dir.canonicalize());
    Ok(Project { root: root.map_err(|error| failed(format!("cannot make `{}`: {error}", dir.display())))?, git: None })
}
