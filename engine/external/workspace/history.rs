//! Questions about commits and branches.

use super::{Git, Result, WorkspaceError};
use crate::review::{About, ChangeKind, Revision};
use crate::util::suggest;

const VAGUE_SUBJECTS: [&str; 12] =
    ["", "wip", "tmp", "temp", "fix", "fixes", "fixup", "update", "updates", "changes", "stuff", "test"];
/// Past this, the bodies of older commits are left out.
const MOST_MESSAGE_BYTES: usize = 8 << 10;
const UNSHALLOW: &str = "run `git fetch --unshallow`; in CI, check out the whole history (`fetch-depth: 0`)";

/// What a branch is compared with.
pub struct Base {
    pub name: String,
    /// Its commit, then its upstream's: a local `main` may be far behind.
    pub(super) tips: Vec<String>,
    /// In a fork, its commit on the remote `upstream`, which may be further still.
    pub(super) forked_from: Option<String>,
}

/// A branch's name without its remote's.
pub(super) fn short_name(full: &str) -> Option<&str> {
    let remote = || Some(full.strip_prefix("refs/remotes/")?.split_once('/')?.1);
    full.strip_prefix("refs/heads/").or_else(remote)
}

impl Git {
    /// The commit that a user's word names.
    pub(super) fn commit(&self, word: &str) -> Result<Option<String>> {
        let id = self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{word}^{{commit}}")])?;
        Ok(id.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())))
    }

    /// The branch that is checked out, or `HEAD`.
    pub(super) fn branch(&self) -> Result<String> {
        let name = self.ask(&["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(name.as_deref().and_then(|name| name.strip_prefix("refs/heads/")).unwrap_or("HEAD").into())
    }

    /// `branch`, and its commit if it has one.
    pub(super) fn head(&self) -> Result<(String, Option<String>)> {
        let answer = self.ask(&["rev-parse", "HEAD^{commit}", "--symbolic-full-name", "HEAD", "--"])?;
        match answer.unwrap_or_default().lines().collect::<Vec<_>>()[..] {
            [commit, name, "--"] => {
                Ok((name.strip_prefix("refs/heads/").unwrap_or("HEAD").into(), Some(commit.into())))
            }
            _ => Ok((self.branch()?, self.commit("HEAD")?)),
        }
    }

    /// The name of the local or remote branch that a word means, without the remote's.
    pub(super) fn branch_named(&self, word: &str) -> Result<Option<String>> {
        let full = self.ask(&["rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", word])?;
        Ok(full.as_deref().and_then(short_name).map(String::from))
    }

    /// The first of these that is a revision here, in place of the default branch.
    pub(super) fn first_base(&self, words: &[String]) -> Result<Base> {
        let found = words.iter().find_map(|word| self.base_at(word).transpose()).transpose()?;
        found.ok_or_else(|| {
            WorkspaceError::failed(format!("cannot find a base: there is none of {}", suggest::listing(words)))
                .hint("fetch it, as in `git fetch origin main:main`")
        })
    }

    fn no_base(&self) -> Result<WorkspaceError> {
        let query = ["for-each-ref", "--sort=-committerdate", "--format=%(refname)", "refs/heads", "refs/remotes"];
        let others = self.ask(&query)?.unwrap_or_default();
        let own = self.branch()?;
        let hint = match others.lines().filter_map(short_name).find(|name| *name != own && *name != "HEAD") {
            Some(other) => format!("name it, as in `--base {other}`, which is `base=` in a workflow"),
            None => "fetch it, as in `git fetch origin main:main`; or review `HEAD`, `local` or `workspace`".into(),
        };
        let missing = "cannot find a base: there is no `origin/HEAD`, `main`, `master`, `trunk` or `develop`";
        Ok(WorkspaceError::failed(missing).hint(hint))
    }

    /// The base that the user gave, or else the default one.
    pub(super) fn base(&self, given: Option<&str>) -> Result<Base> {
        let Some(word) = given else { return self.default_base()?.map_or_else(|| Err(self.no_base()?), Ok) };
        let base =
            self.base_at(word)?.map_or_else(|| self.base_at(&format!("origin/{word}")), |base| Ok(Some(base)))?;
        let base = base.ok_or_else(|| {
            WorkspaceError::usage(format!("the base `{word}` is no revision here")).hint("check its name, or fetch it")
        })?;
        // On `main`, a base of `origin/main` asks for the commits that are not pushed.
        Ok(if base.name == self.branch()? { Base { name: word.into(), ..base } } else { base })
    }

    fn base_at(&self, word: &str) -> Result<Option<Base>> {
        let Some(tip) = self.commit(word)? else { return Ok(None) };
        let mut base = Base { name: word.into(), tips: vec![tip], forked_from: None };
        if let Some(name) = self.branch_named(word)? {
            if name == word.trim_start_matches("refs/heads/") {
                let upstream = self.commit(&format!("{name}@{{upstream}}"))?;
                base.tips.extend(upstream.or(self.commit(&format!("refs/remotes/origin/{name}"))?));
            }
            base.name = name;
        }
        Ok(Some(base))
    }

    /// Where `head` left the base.
    pub(super) fn fork_point(&self, base: &Base, head: &str) -> Result<String> {
        self.merge_base(&base.name, head, &Vec::from_iter(base.tips.iter().chain(&base.forked_from).cloned()))
    }

    /// The newest commit that `head` shares with any of `others`.
    pub(super) fn merge_base(&self, name: &str, head: &str, others: &[String]) -> Result<String> {
        let args: Vec<&str> = ["merge-base", head].into_iter().chain(others.iter().map(String::as_str)).collect();
        match self.ask(&args)? {
            Some(commit) => Ok(commit),
            None if self.is_shallow()? => {
                Err(WorkspaceError::failed(format!("this shallow clone lacks the merge base with `{name}`"))
                    .hint(UNSHALLOW))
            }
            None => Err(WorkspaceError::failed(format!("the change shares no history with `{name}`"))
                .hint("name another base with `base=`")),
        }
    }

    /// A commit's first parent; `None` for a root commit.
    pub(super) fn parent(&self, commit: &str) -> Result<Option<String>> {
        let parent = self.commit(&format!("{commit}^"))?;
        // At the edge of a shallow clone, only the commit's own text tells that it has a parent.
        let text = self.run(&["cat-file", "commit", commit])?;
        if parent.is_none() && text.split(|&byte| byte == b'\n').nth(1).is_some_and(|line| line.starts_with(b"parent "))
        {
            return Err(
                WorkspaceError::failed(format!("this shallow clone lacks the parent of {commit}")).hint(UNSHALLOW)
            );
        }
        Ok(parent)
    }

    pub(super) fn is_shallow(&self) -> Result<bool> {
        Ok(self.ask(&["rev-parse", "--is-shallow-repository"])?.as_deref() == Some("true"))
    }

    /// A change's title, author and description, from its commits.
    pub(super) fn describe(&self, kind: ChangeKind, base: Revision, head: Revision) -> Result<About> {
        let without_base = base.sha.as_ref().map(|sha| format!("^{sha}"));
        let mut args = vec!["rev-list", "--encoding=UTF-8", "--format=%x00%P%x00%an%x00%s%x00%b%x00"];
        args.extend(head.sha.iter().chain(&without_base).map(String::as_str).chain(["--"]));
        let log = self.run(&args)?;
        let log = String::from_utf8_lossy(&log);
        let fields: Vec<&str> = log.split('\0').collect();
        let mut commits: Vec<[&str; 5]> = fields.as_chunks().0.to_vec();
        // A merge says nothing of what a branch is for. Only one that is the target itself speaks for the change.
        let is_merge = |[_, parents, ..]: &[&str; 5]| parents.contains(' ');
        if kind != ChangeKind::Revision && !commits.iter().all(is_merge) {
            commits.retain(|commit| !is_merge(commit));
        }

        let [_, _, author, subject, body] = commits.first().copied().unwrap_or_default();
        let (description, messages) = match &commits[..] {
            [_] => (body.trim().into(), String::new()),
            all => (all.iter().map(|[.., subject, _]| *subject).collect::<Vec<_>>().join("\n"), with_bodies(all)),
        };
        let is_vague = VAGUE_SUBJECTS.contains(&&*subject.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase());
        let title = if is_vague && kind == ChangeKind::Branch && head.name != "HEAD" { &head.name } else { subject };
        Ok(About { title: title.into(), description, messages, author: author.into(), base, head, ..About::new(kind) })
    }
}

/// The whole messages of the newest commits that have more than a subject.
fn with_bodies(commits: &[[&str; 5]]) -> String {
    let long = commits.iter().filter(|[.., body]| !body.trim().is_empty());
    let mut bytes = 0;
    let messages = long.map(|[.., subject, body]| format!("{subject}\n\n{}", body.trim())).take_while(|message| {
        bytes += message.len();
        bytes <= MOST_MESSAGE_BYTES
    });
    messages.collect::<Vec<_>>().join("\n\n")
}
