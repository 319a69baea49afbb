//! Finds the base of a change, and describes a change from its commits.

use super::default_branch::{Base, branch_base, default_base, short_name};
use super::delta::{self, Comparison};
use super::git::{self, UNSHALLOW};
use super::{Failure, Git, Result, failed, usage};
use crate::review::{ChangeInfo, ChangeKind, Revision};
use crate::util::suggest;

const VAGUE_SUBJECTS: [&str; 12] =
    ["", "wip", "tmp", "temp", "fix", "fixes", "fixup", "update", "updates", "changes", "stuff", "test"];
/// Beyond this size, the messages of older commits are left out.
const MAX_MESSAGE_BYTES: usize = 8 << 10;

/// The short name of the local or remote branch that `word` refers to.
pub(super) fn branch_named(git: &Git, word: &str) -> Result<Option<String>> {
    let full = git.ask(&["rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", word])?;
    Ok(full.as_deref().and_then(short_name).map(String::from))
}

/// The first of `words` that is a revision here, to use instead of the default branch.
pub(super) fn first_base(git: &Git, words: &[String]) -> Result<Base> {
    let found = words.iter().find_map(|word| base_at(git, word).transpose()).transpose()?;
    found.ok_or_else(|| {
        failed(format!("cannot find a base: there is none of {}", suggest::listing(words)))
            .hint("fetch it, as in `git fetch origin main:main`")
    })
}

fn no_base(git: &Git) -> Result<Failure> {
    let query = ["for-each-ref", "--sort=-committerdate", "--format=%(refname)", "refs/heads", "refs/remotes"];
    let others = git.ask(&query)?.unwrap_or_default();
    let own = git.branch()?;
    let hint = match others.lines().filter_map(short_name).find(|name| *name != own && *name != "HEAD") {
        Some(other) => format!("name it, as in `--base {other}`, which is `base=` in a workflow"),
        None => "fetch it, as in `git fetch origin main:main`; or review `HEAD`, `local` or `workspace`".into(),
    };
    let missing = "cannot find a base: there is no `origin/HEAD`, `main`, `master`, `trunk` or `develop`";
    Ok(failed(missing).hint(hint))
}

/// The base that the user gave, or else the default one.
pub(super) fn find_base(git: &Git, given: Option<&str>) -> Result<Base> {
    let Some(word) = given else { return default_base(git)?.map_or_else(|| Err(no_base(git)?), Ok) };
    let base = base_at(git, word)?.map_or_else(|| base_at(git, &format!("origin/{word}")), |base| Ok(Some(base)))?;
    let base = base
        .ok_or_else(|| usage(format!("the base `{word}` is no revision here")).hint("check its name, or fetch it"))?;
    // On `main`, a base of `origin/main` asks for the commits that are not pushed.
    Ok(if base.name == git.branch()? { Base { name: word.into(), ..base } } else { base })
}

fn base_at(git: &Git, word: &str) -> Result<Option<Base>> {
    let (tip, branch) = git::both(|| git.commit(word), || branch_named(git, word));
    let Some(tip) = tip? else { return Ok(None) };
    let branch = branch?;
    if let Some(local) = branch.as_deref().filter(|name| *name == word.trim_start_matches("refs/heads/")) {
        return branch_base(git, local);
    }
    Ok(Some(Base { name: branch.unwrap_or(word.into()), tips: vec![tip], forked_from: None }))
}

/// The commit at which `head` branched off the base.
pub(super) fn fork_point(git: &Git, base: &Base, head: &str) -> Result<String> {
    git.merge_base(&base.name, head, &Vec::from_iter(base.tips.iter().chain(&base.forked_from).cloned()))
}

/// A commit's first parent; `None` for a root commit.
pub(super) fn parent(git: &Git, commit: &str) -> Result<Option<String>> {
    let parent = git.commit(&format!("{commit}^"))?;
    // At the edge of a shallow clone, only the commit's own text tells that it has a parent.
    let text = git.run(&["cat-file", "commit", commit])?;
    if parent.is_none() && text.split(|&byte| byte == b'\n').nth(1).is_some_and(|line| line.starts_with(b"parent ")) {
        return Err(failed(format!("this shallow clone lacks the parent of {commit}")).hint(UNSHALLOW));
    }
    Ok(parent)
}

/// A change of which only the base and the head are known.
pub(super) fn ends(kind: ChangeKind, base: Revision, head: Revision) -> ChangeInfo {
    ChangeInfo { base, head, ..ChangeInfo::new(kind) }
}

/// Describes and compares a change between two commits.
pub(super) fn committed(git: &Git, ends: &ChangeInfo) -> Result<(ChangeInfo, Comparison)> {
    let (info, comparison) = git::both(|| describe(git, ends), || delta::between(git, ends));
    Ok((info?, comparison?))
}

/// Adds a title, an author and a description, which come from the change's commits.
fn describe(git: &Git, ends: &ChangeInfo) -> Result<ChangeInfo> {
    let ChangeInfo { kind, base, head, .. } = ends;
    let without_base = base.sha.as_ref().map(|sha| format!("^{sha}"));
    let mut args = vec!["rev-list", "--encoding=UTF-8", "--format=%x00%P%x00%an%x00%s%x00%b%x00"];
    args.extend(head.sha.iter().chain(&without_base).map(String::as_str).chain(["--"]));
    let log = git.run(&args)?;
    let log = String::from_utf8_lossy(&log);
    let fields: Vec<&str> = log.split('\0').collect();
    let mut commits: Vec<[&str; 5]> = fields.as_chunks().0.to_vec();
    // A merge commit does not describe the branch, so it counts only if it is the target itself.
    let is_merge = |[_, parents, ..]: &[&str; 5]| parents.contains(' ');
    if *kind != ChangeKind::Revision && !commits.iter().all(is_merge) {
        commits.retain(|commit| !is_merge(commit));
    }

    let [_, _, author, subject, body] = commits.first().copied().unwrap_or_default();
    let (description, messages) = match &commits[..] {
        [_] => (body.trim().into(), String::new()),
        all => (all.iter().map(|[.., subject, _]| *subject).collect::<Vec<_>>().join("\n"), with_bodies(all)),
    };
    let is_vague = VAGUE_SUBJECTS.contains(&&*subject.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase());
    let title = if is_vague && *kind == ChangeKind::Branch && head.name != "HEAD" { &head.name } else { subject };
    Ok(ChangeInfo { title: title.into(), description, messages, author: author.into(), ..ends.clone() })
}

/// The full messages of the newest commits that have a body.
fn with_bodies(commits: &[[&str; 5]]) -> String {
    let long = commits.iter().filter(|[.., body]| !body.trim().is_empty());
    let mut bytes = 0;
    let messages = long.map(|[.., subject, body]| format!("{subject}\n\n{}", body.trim())).take_while(|message| {
        bytes += message.len();
        bytes <= MAX_MESSAGE_BYTES
    });
    messages.collect::<Vec<_>>().join("\n\n")
}

/// The metadata of a change from `base`, or else `HEAD`, to the index or the working tree.
pub(super) fn uncommitted(git: &Git, kind: ChangeKind, title: &str, base: Option<&str>) -> Result<ChangeInfo> {
    let base = match (base, git.commit("HEAD")?) {
        (Some(_), Some(head)) => {
            let base = find_base(git, base)?;
            Revision::commit(&base.name, fork_point(git, &base, &head)?)
        }
        (_, sha) => Revision { name: "HEAD".into(), sha },
    };
    let author = git.ask(&["config", "user.name"])?.unwrap_or_default();
    Ok(ChangeInfo { title: title.into(), author, ..ends(kind, base, Revision::named(git.branch()?)) })
}
