//! Opens a request from the checked-out branch, unless the branch already has one.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use reqwest::Method;
use serde_json::json;

use super::api::{Api, RateLimitRetry, encode};
use super::common::PullRequest;
use super::compose::CommentFormatter;
use super::gitlab::{self, MergeRequest};
use super::publish::{publish, with_permission_hint};
use super::text::escape_title;
use super::{Features, Forge, ForgeError, Forges, Marker, Origin, Post, Posted, Publication, Published, Request};
use crate::external::model::Notify;
use crate::language::expr::record;
use crate::review::ForgeKind::{Gitea, Github, Gitlab};
use crate::review::{Gap, Pull, text};

/// The shortest limit of any forge, less room for the prefix of a draft.
const MAX_TITLE_BYTES: usize = 240;

record! {
    /// The inputs of `forge.open`.
    pub struct RequestOptions {
        /// The title, on one line.
        pub title: String,
        /// The description, in Markdown.
        pub body: Option<String>,
        /// The branch to merge into. The default is the repository's main branch.
        pub base: Option<String>,
        /// Open it as a draft.
        pub draft: Option<bool>,
        /// A hidden label in the description.
        pub tag: Option<String>,
        /// Work in this folder.
        pub dir: Option<String>,
    }
}

/// A request that is ready to be opened. Its `Display` is the preview.
pub struct NewRequest {
    origin: Origin,
    /// `None` for the default branch.
    base: Option<String>,
    /// Includes the forge's prefix for a draft.
    title: String,
    description: String,
    /// The comments that hold the rest of a long description.
    rest: Vec<String>,
    draft: bool,
}

impl NewRequest {
    pub fn new(forges: &Forges, dir: &Path, options: &RequestOptions, gaps: &[Gap]) -> Result<Self, ForgeError> {
        let origin = forges.origin(dir)?.ok_or_else(|| {
            ForgeError::refused("there is no branch to open a request from, or its remote is on no known forge").hint(
                "check one out, in a clone whose remote is on a forge; \
                 name a private one in GH_HOST, GITLAB_HOST or GITEA_HOST",
            )
        })?;
        let forge = origin.project.forge;
        let formatter = CommentFormatter::new(forge, &forges.secrets, &origin.commit, options.tag.as_deref())?;
        let title = escape_title(&formatter.redact(&options.title));
        if title.is_empty() {
            return Err(ForgeError::refused("a request needs a title, and `title` is empty"));
        }
        let body = options.body.as_deref().filter(|body| !body.trim().is_empty()).unwrap_or(&title);
        let draft = options.draft.unwrap_or(false);
        let mut parts = formatter.report("description", gaps, body, false)?.into_iter();
        let description = parts.next().unwrap_or_default();
        let prefix = Some(Features::of(forge).draft_prefix).filter(|prefix| draft && !title.starts_with(prefix));
        let title = [prefix.unwrap_or_default(), &text::clip(&title, MAX_TITLE_BYTES)].concat();
        Ok(Self { origin, base: options.base.clone(), title, description, rest: parts.collect(), draft })
    }

    pub async fn open(self, forges: &Forges, notify: &Notify) -> Result<Published, ForgeError> {
        let project = &self.origin.project;
        let forge = forges.connect(project, notify).await;
        let existing = self.existing(&forge).await?;
        let existed = existing.is_some();
        let request = match existing {
            Some(request) => request,
            None => self.create(forges, &forge).await.map_err(|error| with_permission_hint(error, project.forge))?,
        };
        let pull = Arc::new(Pull { reviewed: self.origin.commit, ..request.pull(project) });
        // Post the rest of a long description only if the request's description is our first part.
        if !self.rest.is_empty() && Marker::read(&self.description) == Marker::read(&request.description) {
            let mut publication = Publication::new(&pull, &forges.secrets, None)?;
            publication.posts.extend(self.rest.into_iter().map(Post::Comment));
            publish(forges, &publication, notify).await?;
        }
        Ok(Published::new(&pull, Posted { url: request.url, thread: None }, existed))
    }

    async fn create(&self, forges: &Forges, forge: &Forge) -> Result<Request, ForgeError> {
        let notify = &forge.api.notify;
        let Origin { source, branch, commit, .. } = &self.origin;
        forge.require_token()?;
        let base = match &self.base {
            Some(base) => base.clone(),
            None => forge.default_branch().await?,
        };
        let mut retry = RateLimitRetry::default();
        loop {
            let head = forges.connect(source, notify).await.branch_head(branch).await?;
            if !head.is_some_and(|head| head == *commit || forges.was_pushed(&head)) {
                let message = format!("not opened: `{branch}` on {} is not at {commit}", source.url());
                return Err(ForgeError::refused(message).hint("push the branch first"));
            }
            let error = match self.send(&forge.api, &base).await {
                Ok(request) => return Ok(request),
                Err(error) => error,
            };
            if let Err(error) = retry.wait_out(error, notify).await {
                return self.existing(forge).await.ok().flatten().ok_or(error);
            }
        }
    }

    async fn send(&self, api: &Api, base: &str) -> Result<Request, ForgeError> {
        let Self { origin: Origin { project, source, branch, .. }, title, description, draft, .. } = self;
        let head = if source == project { branch.clone() } else { format!("{}:{branch}", source.owner()) };
        let body = match project.forge {
            Github => json!({ "title": title, "body": description, "head": head, "base": base, "draft": draft }),
            Gitea => json!({ "title": title, "body": description, "head": head, "base": base }),
            Gitlab => {
                let mut body = json!({
                    "source_branch": branch, "target_branch": base, "title": title, "description": description,
                });
                if source != project {
                    body["target_project_id"] = gitlab::project_id(api, project).await?;
                }
                let route = format!("/projects/{}/merge_requests", encode(&source.path));
                return Ok(api.write::<MergeRequest>(Method::POST, &route, body).await?.into());
            }
        };
        Ok(api.write::<PullRequest>(Method::POST, "pulls", body).await?.into())
    }

    async fn existing(&self, forge: &Forge) -> Result<Option<Request>, ForgeError> {
        forge.request_from(&self.origin.source, &self.origin.branch).await
    }
}

impl fmt::Display for NewRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Origin { project, source, branch, commit } = &self.origin;
        let draft = if self.draft { "draft " } else { "" };
        let noun = Features::of(project.forge).noun;
        let fork = if source == project { String::new() } else { format!(" of {}", source.path) };
        let base = self.base.as_ref().map_or("the default branch".into(), |base| format!("`{base}`"));
        writeln!(f, "To {} ({}), at commit {commit}", project.url(), project.forge.title())?;
        writeln!(f, "A {draft}{noun} from `{branch}`{fork} into {base}, unless the branch has one open.")?;
        writeln!(f, "\n--- Title ---\n{}", self.title)?;
        writeln!(f, "\n--- Description ---\n{}", self.description)?;
        self.rest.iter().try_for_each(|part| writeln!(f, "\n--- Comment ---\n{part}"))
    }
}
