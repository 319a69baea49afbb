//! Which branch is a repository's own default.

use std::collections::HashMap;

use super::history::{Base, short_name};
use super::{Git, Result};

/// For a repository whose remote does not say, as in a clone made for CI.
pub(super) const USUAL_NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];

/// The commit, the target and the upstream of each ref that may matter.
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

impl Git {
    /// The branch that `origin` calls its default, or else the first with a usual name. Its workflows are trusted, so it
    /// is never a guess among other branches.
    pub(super) fn default_base(&self) -> Result<Option<Base>> {
        let refs = self.refs(&USUAL_NAMES)?;
        if let Some(name) = refs.remote_head() {
            // A clone of one branch has that branch as its `origin/HEAD`.
            let is_alone = !USUAL_NAMES.contains(&name) && self.branch()? == name && self.is_shallow()?;
            let usual = is_alone.then(|| self.usual(&refs)).transpose()?.flatten();
            return match usual {
                None if USUAL_NAMES.contains(&name) => self.named(&refs, name),
                None => self.named(&self.refs(&[name])?, name),
                usual => Ok(usual),
            };
        }
        self.usual(&refs)
    }

    fn usual(&self, refs: &Refs) -> Result<Option<Base>> {
        // A name that `origin` has goes first: a local `main` may be a fork's branch.
        let mut names = USUAL_NAMES;
        if ["main", "master"].iter().any(|name| refs.tip(&format!("refs/remotes/origin/{name}")).is_some()) {
            names.sort_by_key(|name| refs.tip(&format!("refs/remotes/origin/{name}")).is_none());
        }
        let mut found = names.iter().filter_map(|name| self.named(refs, name).transpose());
        let first = found.next().transpose()?;
        let second = found.next().transpose()?;
        // Of `main` and `master`, one is left over from a rename, and has fallen behind.
        if let (Some(main), Some(master)) = (&first, second.filter(|second| second.name == "master"))
            && let (Some(ours), Some(theirs)) = (main.tips.last(), master.tips.last())
            && ours != theirs
            && self.ask(&["merge-base", ours, theirs])?.as_ref() == Some(ours)
        {
            return Ok(Some(master));
        }
        Ok(first)
    }

    /// The local branch of that name with its upstream, or else the remote's.
    fn named(&self, refs: &Refs, name: &str) -> Result<Option<Base>> {
        let on_remote = refs.tip(&format!("refs/remotes/origin/{name}"));
        let tips: Vec<String> = match refs.0.get(&format!("refs/heads/{name}")) {
            Some([tip, _, upstream]) => {
                let upstream = match refs.tip(upstream) {
                    None if !upstream.is_empty() => self.commit(upstream)?,
                    tip => tip,
                };
                [tip.clone()].into_iter().chain(upstream.or(on_remote)).collect()
            }
            None => on_remote.into_iter().collect(),
        };
        let forked_from = refs.tip(&format!("refs/remotes/upstream/{name}"));
        Ok((!tips.is_empty()).then(|| Base { name: name.into(), tips, forked_from }))
    }

    fn refs(&self, names: &[&str]) -> Result<Refs> {
        let places = ["refs/heads", "refs/remotes/origin", "refs/remotes/upstream"];
        let patterns: Vec<String> =
            names.iter().flat_map(|name| places.map(|place| format!("{place}/{name}"))).collect();
        let mut query = vec!["for-each-ref", "--format=%(refname) %(objectname) %(symref) %(upstream)"];
        query.extend(patterns.iter().map(String::as_str).chain(["refs/remotes/origin/HEAD"]));
        let line = |line: &str| {
            let mut fields = line.split(' ').map(String::from);
            Some((fields.next()?, [(); 3].map(|()| fields.next().unwrap_or_default())))
        };
        Ok(Refs(self.ask(&query)?.unwrap_or_default().lines().filter_map(line).collect()))
    }
}
