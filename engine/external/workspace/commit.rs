//! Commits the named files, and nothing else that is staged or edited.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::Path;
use std::process::Command;

use super::disk::path_and_parents;
use super::git::{self, Git, Status};
use super::{Result, temporary_failed, usage};
use crate::external::config::Env;
use crate::review::{Change, ChangeKind, Revision};

/// How git runs when it writes: with the user's own environment and configuration.
pub struct Writer {
    pub env: Env,
    pub runs_hooks: bool,
}

pub(super) fn write_command(git: &Git, writer: &Writer) -> Command {
    let mut command = Command::new("git");
    command.current_dir(&git.root).env_clear().envs(writer.env.iter()).env("GIT_TERMINAL_PROMPT", "0");
    command.args(if writer.runs_hooks { &[][..] } else { &["-c", "core.hooksPath=/dev/null"] });
    command
}

/// The uncommitted files among `paths`, which may name files or folders.
pub fn uncommitted(git: &Git, paths: &[String]) -> Result<BTreeMap<String, Status>> {
    let named: HashSet<&str> = paths.iter().map(String::as_str).collect();
    let mut files = git.status()?;
    files.retain(|path, _| path_and_parents(path).any(|parent| named.contains(parent)));
    Ok(files)
}

/// Whether the last commit has the content of the file `copy` at `path`. For `None`, whether it has no such file.
pub fn has_committed(git: &Git, path: &str, copy: Option<&Path>) -> Result<bool> {
    let hash = |copy: &Path| git.ask(&["hash-object", "--path", path, "--", &copy.to_string_lossy()]);
    let committed = git.ask(&["rev-parse", "--verify", "--quiet", &format!("HEAD:{path}")])?;
    Ok(committed == copy.map(hash).transpose()?.flatten())
}

pub fn commit_only(git: &Git, files: &BTreeMap<String, Status>, message: &str, writer: &Writer) -> Result<()> {
    let on = |paths: Vec<&String>, arguments: &[&str]| {
        if paths.is_empty() {
            return Ok(());
        }
        let list: String = paths.into_iter().map(|path| format!(":(literal){path}\0")).collect();
        let mut command = write_command(git, writer);
        command.args(arguments).args(["--pathspec-from-file=-", "--pathspec-file-nul"]);
        git::stdout(arguments[0], command.stdin(git::input(list.as_bytes())?).output()).map(drop)
    };
    let new = || files.iter().filter(|(_, status)| status.is_untracked()).map(|(path, _)| path).collect();
    let mut file = tempfile::NamedTempFile::new().map_err(temporary_failed)?;
    file.write_all(message.as_bytes()).map_err(temporary_failed)?;

    on(new(), &["add", "--intent-to-add"])?;
    let commit = ["commit", "--quiet", "--only", "--cleanup=whitespace", "--file", &file.path().to_string_lossy()];
    on(files.keys().collect(), &commit).map_err(|error| {
        let _ = on(new(), &["rm", "--quiet", "--cached", "--force"]);
        error.hint("nothing was committed, and the edits are still in the working tree")
    })
}

/// Stages these files as they are in the working tree.
pub fn stage(git: &Git, paths: &[String], writer: &Writer) -> Result<()> {
    let list: String = paths.iter().map(|path| format!("{path}\0")).collect();
    let mut command = write_command(git, writer);
    command.args(["update-index", "--add", "--remove", "-z", "--stdin"]).stdin(git::input(list.as_bytes())?);
    let staged = git::stdout("update-index", command.output());
    staged.map(drop).map_err(|error| error.hint("the edits are in the working tree; stage them with `git add`"))
}

/// The commit that is checked out, and its message.
pub fn last_commit(git: &Git) -> Result<Option<(String, String)>> {
    let Some(sha) = git.commit("HEAD")? else { return Ok(None) };
    let message = git.ask(&["log", "-1", "--no-show-signature", "--format=%B", &sha, "--"])?;
    Ok(Some((sha, message.unwrap_or_default())))
}

/// Fails unless the change is still checked out. The user may have switched branches while the run was waiting.
pub fn require_checkout_of(git: &Git, change: &Change) -> Result<()> {
    let change = change.unsplit();
    let Revision { name, sha } = &change.info.head;
    let is_on_branch =
        matches!(change.info.kind, ChangeKind::Branch | ChangeKind::Local | ChangeKind::Staged) && name != "HEAD";
    let is_in_history = sha.as_ref().map_or(Ok(true), |sha| git.is_ancestor(sha, "HEAD"))?;
    let has_moved = is_on_branch && git.branch()? != *name || !is_in_history;
    if change.info.checked_out && has_moved {
        return Err(usage(format!("`{name}` is no longer checked out, so nothing was committed or pushed"))
            .hint("check it out again, and go on with `moot resume`"));
    }
    Ok(())
}
