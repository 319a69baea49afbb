//! Commits named files, and nothing else of what is staged or edited.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::Path;
use std::process::Command;

use super::git::{self, Git};
use super::{Result, WorkspaceError};
use crate::external::config::Env;
use crate::review::{Change, ChangeKind, Revision, text};

/// How git runs when it writes: as the user has set it up.
pub struct Writer {
    pub env: Env,
    pub runs_hooks: bool,
}

/// Git's two letters for a file that differs from the last commit: in the index, and in the working tree.
#[derive(Clone, Copy)]
pub struct Status([u8; 2]);

impl Status {
    pub fn is_untracked(self) -> bool {
        self.0 == *b"??"
    }

    /// Whether the index holds a version that is neither the last commit's nor the one on disk.
    pub fn is_partly_staged(self) -> bool {
        !self.is_untracked() && !self.0.contains(&b' ')
    }
}

impl Git {
    pub(super) fn writing(&self, writer: &Writer) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.root).env_clear().envs(writer.env.iter()).env("GIT_TERMINAL_PROMPT", "0");
        command.args(if writer.runs_hooks { &[][..] } else { &["-c", "core.hooksPath=/dev/null"] });
        command
    }

    /// The uncommitted files among these, and in these folders.
    pub fn uncommitted(&self, paths: &[String]) -> Result<BTreeMap<String, Status>> {
        let named: HashSet<&str> = paths.iter().map(String::as_str).collect();
        let status =
            self.run(&["status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=dirty"])?;
        let entry = |record: &[u8]| Some((text::path(record.get(3..)?), Status(*record.first_chunk()?)));
        let is_named = |(path, _): &(String, _)| super::paths::holders(path).any(|holder| named.contains(holder));
        Ok(git::records(&status).filter_map(entry).filter(is_named).collect())
    }

    /// Whether the last commit has `copy` at `path`; for `None`, whether it has nothing there.
    pub fn has_committed(&self, path: &str, copy: Option<&Path>) -> Result<bool> {
        let hash = |copy: &Path| self.ask(&["hash-object", "--path", path, "--", &copy.to_string_lossy()]);
        let committed = self.ask(&["rev-parse", "--verify", "--quiet", &format!("HEAD:{path}")])?;
        Ok(committed == copy.map(hash).transpose()?.flatten())
    }

    pub fn commit_only(&self, files: &BTreeMap<String, Status>, message: &str, writer: &Writer) -> Result<()> {
        let on = |paths: Vec<&String>, arguments: &[&str]| {
            if paths.is_empty() {
                return Ok(());
            }
            let list: String = paths.into_iter().map(|path| format!(":(literal){path}\0")).collect();
            let mut command = self.writing(writer);
            command.args(arguments).args(["--pathspec-from-file=-", "--pathspec-file-nul"]);
            git::stdout(arguments[0], command.stdin(git::input(list.as_bytes())?).output()).map(drop)
        };
        let new = || files.iter().filter(|(_, status)| status.is_untracked()).map(|(path, _)| path).collect();
        let mut file = tempfile::NamedTempFile::new().map_err(WorkspaceError::temporary)?;
        file.write_all(message.as_bytes()).map_err(WorkspaceError::temporary)?;

        on(new(), &["add", "--intent-to-add"])?;
        let commit = ["commit", "--quiet", "--only", "--cleanup=whitespace", "--file", &file.path().to_string_lossy()];
        on(files.keys().collect(), &commit).map_err(|error| {
            let _ = on(new(), &["rm", "--quiet", "--cached", "--force"]);
            error.hint("nothing was committed, and the edits are still in the working tree")
        })
    }

    /// Makes the index hold these files as the working tree does.
    pub fn stage(&self, paths: &[String], writer: &Writer) -> Result<()> {
        let list: String = paths.iter().map(|path| format!("{path}\0")).collect();
        let mut command = self.writing(writer);
        command.args(["update-index", "--add", "--remove", "-z", "--stdin"]).stdin(git::input(list.as_bytes())?);
        let staged = git::stdout("update-index", command.output());
        staged.map(drop).map_err(|error| error.hint("the edits are in the working tree; stage them with `git add`"))
    }

    /// The commit that is checked out, and its message.
    pub fn last_commit(&self) -> Result<Option<(String, String)>> {
        let Some(sha) = self.commit("HEAD")? else { return Ok(None) };
        let message = self.ask(&["log", "-1", "--no-show-signature", "--format=%B", &sha, "--"])?;
        Ok(Some((sha, message.unwrap_or_default())))
    }
}

impl Git {
    /// A run may wait a long time for an answer, and the user may have gone to other work meanwhile.
    pub fn require_checkout_of(&self, change: &Change) -> Result<()> {
        let change = change.whole.as_deref().unwrap_or(change);
        let Revision { name, sha } = &change.head;
        let is_on_branch =
            matches!(change.kind, ChangeKind::Branch | ChangeKind::Local | ChangeKind::Staged) && name != "HEAD";
        let is_lost = |sha: &String| self.run(&["merge-base", "--is-ancestor", sha, "HEAD"]).is_err();
        let has_moved = is_on_branch && self.branch()? != *name || sha.as_ref().is_some_and(is_lost);
        if change.checked_out && has_moved {
            return Err(WorkspaceError::usage(format!(
                "`{name}` is no longer checked out, so nothing was committed or pushed"
            ))
            .hint("check it out again, and go on with `moot resume`"));
        }
        Ok(())
    }
}
