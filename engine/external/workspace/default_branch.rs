//! Finds a repository's default branch.

use std::collections::HashMap;

use super::{Git, Result};

/// The names to try if the remote does not name its default branch, as in a clone made for CI.
pub(super) const USUAL_NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];

/// What a branch is compared with.
pub struct Base {
    pub name: String,
    /// The branch's commit, and then its upstream's, because a local `main` may be far behind.
    pub(super) tips: Vec<String>,
    /// In a fork, the branch's commit on the remote `upstream`, which may be further ahead.
    pub(super) forked_from: Option<String>,
}

/// A branch's name without `refs/heads/` or the remote's name.
pub(super) fn short_name(full: &str) -> Option<&str> {
    let remote = || Some(full.strip_prefix("refs/remotes/")?.split_once('/')?.1);
    full.strip_prefix("refs/heads/").or_else(remote)
}

/// The commit, the symbolic target and the upstream of each relevant ref.
struct Refs(HashMap<String, [String; 3]>);

impl Refs {
    fn tip(&self, full: &str) -> Option<String> {
        self.0.get(full).map(|[tip, ..]| tip.clone())
    }

    /// The branch that `origin/HEAD` names.
    fn remote_head(&self) -> Option<&str> {
        self.0.get("refs/remotes/origin/HEAD").and_then(|[_, target, _]| short_name(target))
    }
}

/// The branch that `origin` names as its default, or else the first with a usual name. Its workflows are trusted,
/// so no other branch is ever guessed.
pub(super) fn default_base(git: &Git) -> Result<Option<Base>> {
    let refs = list_refs(git, &USUAL_NAMES)?;
    let Some(name) = refs.remote_head() else { return usual_base(git, &refs) };
    if USUAL_NAMES.contains(&name) {
        return named_base(git, &refs, name);
    }
    // In a single-branch clone, `origin/HEAD` is that branch, which need not be the default.
    let is_alone = git.branch()? == name && git.is_shallow()?;
    if is_alone && let Some(usual) = usual_base(git, &refs)? {
        return Ok(Some(usual));
    }
    branch_base(git, name)
}

pub(super) fn branch_base(git: &Git, name: &str) -> Result<Option<Base>> {
    named_base(git, &list_refs(git, &[name])?, name)
}

fn usual_base(git: &Git, refs: &Refs) -> Result<Option<Base>> {
    // A name that `origin` has goes first: a local `main` may be a fork's branch.
    let mut names = USUAL_NAMES;
    if ["main", "master"].iter().any(|name| refs.tip(&format!("refs/remotes/origin/{name}")).is_some()) {
        names.sort_by_key(|name| refs.tip(&format!("refs/remotes/origin/{name}")).is_none());
    }
    let mut found = names.iter().filter_map(|name| named_base(git, refs, name).transpose());
    let first = found.next().transpose()?;
    let second = found.next().transpose()?;
    // If both `main` and `master` exist, the one that is behind is left over from a rename.
    if let (Some(main), Some(master)) = (&first, second.filter(|second| second.name == "master"))
        && let (Some(ours), Some(theirs)) = (main.tips.last(), master.tips.last())
        && ours != theirs
        && git.is_ancestor(ours, theirs)?
    {
        return Ok(Some(master));
    }
    Ok(first)
}

/// The local branch of that name with its upstream, or else the remote's.
fn named_base(git: &Git, refs: &Refs, name: &str) -> Result<Option<Base>> {
    let on_remote = refs.tip(&format!("refs/remotes/origin/{name}"));
    let tips: Vec<String> = match refs.0.get(&format!("refs/heads/{name}")) {
        Some([tip, _, upstream]) => {
            let upstream = match refs.tip(upstream) {
                None if !upstream.is_empty() => git.commit(upstream)?,
                tip => tip,
            };
            [tip.clone()].into_iter().chain(upstream.or(on_remote)).collect()
        }
        None => on_remote.into_iter().collect(),
    };
    let forked_from = refs.tip(&format!("refs/remotes/upstream/{name}"));
    Ok((!tips.is_empty()).then(|| Base { name: name.into(), tips, forked_from }))
}

fn list_refs(git: &Git, names: &[&str]) -> Result<Refs> {
    let places = ["refs/heads", "refs/remotes/origin", "refs/remotes/upstream"];
    let patterns: Vec<String> = names.iter().flat_map(|name| places.map(|place| format!("{place}/{name}"))).collect();
    let mut query = vec!["for-each-ref", "--format=%(refname) %(objectname) %(symref) %(upstream)"];
    query.extend(patterns.iter().map(String::as_str).chain(["refs/remotes/origin/HEAD"]));
    let line = |line: &str| {
        let mut fields = line.split(' ').map(String::from);
        Some((fields.next()?, [(); 3].map(|()| fields.next().unwrap_or_default())))
    };
    Ok(Refs(git.ask(&query)?.unwrap_or_default().lines().filter_map(line).collect()))
}
