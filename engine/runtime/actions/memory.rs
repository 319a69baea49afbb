//! The actions `memory.read` and `memory.write`, which keep values between runs, in one file per key.

use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use minijinja::value::Serde;
use serde_json::Value as Json;

use super::action::{Action, Step, failed, usage};
use crate::external::config;
use crate::external::model::Notice;
use crate::external::workspace;
use crate::language::compiler::{Effect, Facts};
use crate::language::expr::{Value, record, value};
use crate::runtime::exec::Failure;
use crate::util::blocking::blocking;
use crate::util::digest::Digest;
use crate::util::platform;

record! {
    pub struct Read {
        /// The value's name in this repository. All workflows share the names, so prefix yours.
        key: String,
    }

    pub struct Write {
        /// The value's name in this repository. All workflows share the names, so prefix yours.
        key: String,
        /// Plain data: texts, numbers, lists and records. Leave it out to forget the key.
        value: Value,
    }
}

impl Action for Read {
    const NAME: &str = "memory.read";
    const EFFECT: Effect = Effect::Read;
    const ABOUT: &str = "Reads what `memory.write` last kept under a key for this repository and machine, or `none`.";
    type Output = Value;

    async fn run(self, step: &mut Step<'_>) -> Result<Value, Failure> {
        let folder = folder(step)?;
        let dir = step.dir(None);
        let notify = step.context.notify.clone();
        blocking(move || {
            let file = folder.join(file_name(&dir, &self.key)?);
            let json = match fs::read(&file) {
                Ok(bytes) => serde_json::from_slice(&bytes).unwrap_or_else(|error| {
                    notify(Notice::Warning(format!("going on without {}, which is damaged: {error}", file.display())));
                    Json::Null
                }),
                Err(error) if error.kind() == io::ErrorKind::NotFound => Json::Null,
                Err(error) => return Err(failed(format!("cannot read {}: {error}", file.display()))),
            };
            Ok(Serde(&json).into())
        })
        .await
    }
}

impl Action for Write {
    const NAME: &str = "memory.write";
    const EFFECT: Effect = Effect::Edit;
    const FACTS: Facts = Facts { is_internal: true, ..Facts::TRUSTED };
    const ABOUT: &str = "Keeps a value for later runs in this repository. It writes only in MOOT_HOME.";
    type Output = bool;

    async fn run(self, step: &mut Step<'_>) -> Result<bool, Failure> {
        let folder = folder(step)?;
        let dir = step.dir(None);
        let mut json = value::to_json(&self.value);
        step.services.secrets().redact_json(&mut json);
        blocking(move || {
            let file = folder.join(file_name(&dir, &self.key)?);
            // Replace the file atomically, so that a concurrent reader gets the old value or the new one.
            let replace = || -> io::Result<()> {
                platform::create_private_folder(&folder)?;
                let mut new = tempfile::NamedTempFile::new_in(&folder)?;
                new.write_all(json.to_string().as_bytes())?;
                Ok(new.persist(&file).map(drop)?)
            };
            replace().map(|()| true).map_err(|error| failed(format!("cannot write {}: {error}", file.display())))
        })
        .await
    }
}

fn folder(step: &Step) -> Result<PathBuf, Failure> {
    let home = config::home(&step.services.config.env);
    Ok(home.ok_or_else(|| usage("there is no folder to remember things in: set MOOT_HOME"))?.join("memory"))
}

/// The file name for a key. All folders and worktrees of a repository share the same files.
fn file_name(dir: &Path, key: &str) -> Result<String, Failure> {
    let git = workspace::Git::with_worktree(dir)?;
    let root = git.as_ref().map_or(dir, workspace::Git::main_root);
    Ok(format!("{}.json", Digest::of([root.as_os_str().as_encoded_bytes(), key.as_bytes()])))
}
