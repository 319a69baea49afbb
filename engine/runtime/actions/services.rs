//! What all actions of a run share: its folders, configuration and forges.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use super::activity::Activity;
use crate::external::config::{Config, Env};
use crate::external::forge::Forges;
use crate::external::workspace::{self, Writer};
use crate::review::{Change, Secrets};
use crate::util::mutex::MutexExt;

/// Returns how many bytes of diff fit a model or tier, if that is known.
pub type PartBytes = dyn Fn(Option<&str>) -> Option<usize> + Send + Sync;

pub struct Services {
    /// The folder that the run was started in.
    pub dir: PathBuf,
    pub part_bytes: Arc<PartBytes>,
    pub forges: Forges,
    pub config: Config,
    /// The run's own folder, which may not exist yet.
    pub run_dir: PathBuf,
    /// What could not be read when the run started. Every change that the run loads gets these messages as gaps.
    pub unread: Vec<String>,
    pub activity: Arc<Mutex<Activity>>,
    /// A hash of the run's models and workflow files. A test has none, and so matches every earlier run.
    pub setup: Option<String>,
}

impl Services {
    pub fn secrets(&self) -> &Arc<Secrets> {
        &self.forges.secrets
    }

    pub fn activity(&self) -> MutexGuard<'_, Activity> {
        self.activity.lock_unpoisoned()
    }

    /// The folder to work in: `dir`, relative to the root of the change's checkout or else to the starting folder.
    pub fn checkout(&self, change: Option<&Change>, dir: Option<String>) -> PathBuf {
        let start = change.and_then(workspace::root_of).unwrap_or(&self.dir);
        dir.map_or_else(|| start.into(), |dir| start.join(dir))
    }

    /// The environment for a program that the project controls. Credentials are removed, by name and by value.
    pub fn child_env(&self) -> Env {
        let is_safe = |(name, value): &(&OsStr, &OsStr)| {
            let name = name.to_string_lossy();
            let value = value.to_string_lossy();
            let holds_secret = !matches!(&*name, "PATH" | "HOME") && self.secrets().redact(&value) != value;
            !(holds_secret || self.config.is_credential(&name) || workspace::GIT_LOCATION.contains(&&*name))
        };
        self.config.env.iter().filter(is_safe).collect()
    }

    /// The settings for git's writes. Hooks may be files of the change, so they run only if it is trusted.
    pub fn git_writer(&self) -> Writer {
        Writer { env: self.child_env(), runs_hooks: !self.activity().has_untrusted_change }
    }
}
