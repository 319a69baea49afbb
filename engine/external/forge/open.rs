//! Opens a request from the checked-out branch, unless it has one.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::api::Patience;
use super::draft::Signer;
use super::forges::Origin;
use super::publish::name_permission;
use super::text::escape_title;
use super::{
    Absence, Draft, Forge, ForgeError, ForgeErrorKind, Forges, Marker, Post, Proposal, Published, Request, Traits,
};
use crate::external::model::Notify;
use crate::review::{Gap, Pull, text};

/// The least that any of the forges takes, with room for the mark of a draft.
const MOST_TITLE_BYTES: usize = 240;

/// Its `Display` is the preview.
pub struct Opening {
    origin: Origin,
    base: Option<String>,
    title: String,
    draft: bool,
    /// The description, and then the comments that hold the rest of a long one.
    parts: Vec<String>,
    signer: Signer,
}

/// What a workflow asks for.
pub struct Wish<'a> {
    pub title: &'a str,
    pub body: &'a str,
    pub base: Option<&'a str>,
    pub draft: bool,
    pub tag: Option<&'a str>,
}

impl Forges {
    pub fn opening(&self, dir: &Path, wish: &Wish, gaps: &[Gap]) -> Result<Opening, ForgeError> {
        let origin = self.origin(dir)?.ok_or_else(|| {
            ForgeError::refused("there is no branch to open a request from, or its remote is on no known forge").hint(
                "check one out, in a clone whose remote is on a forge; \
                       name a private one in GH_HOST, GITLAB_HOST or GITEA_HOST",
            )
        })?;
        let forge = origin.project.forge;
        let signer = Signer::new(forge, &self.secrets, &origin.commit, wish.tag)?;
        let title = escape_title(&signer.redact(wish.title));
        if title.is_empty() {
            return Err(ForgeError::refused("a request needs a title, and `title` is empty"));
        }
        let body = if wish.body.trim().is_empty() { &title } else { wish.body };
        let parts = signer.report("description", gaps, body, false)?;
        let title = Traits::of(forge).title(&text::clip(&title, MOST_TITLE_BYTES), wish.draft);
        Ok(Opening { origin, base: wish.base.map(String::from), title, draft: wish.draft, parts, signer })
    }

    pub async fn open(&self, opening: Opening, notify: &Notify) -> Result<Published, ForgeError> {
        let project = opening.origin.project.clone();
        let forge = self.connect(&project, notify).await;
        let (request, existed) = match opening.existing(&*forge).await? {
            Some(request) => (request, true),
            None => {
                let created = self.create(&*forge, &opening, notify).await;
                (created.map_err(|error| name_permission(error, project.forge))?, false)
            }
        };
        let Opening { parts, signer, origin, .. } = opening;
        // The rest of the description belongs only under its own first part.
        if let [first, rest @ ..] = &parts[..]
            && !rest.is_empty()
            && Marker::read(first) == Marker::read(&request.description)
        {
            let pull = Pull { reviewed: origin.commit, ..request.pull(&project) };
            self.publish(&Draft::on(signer, Arc::new(pull), rest.iter().cloned().map(Post::Comment).collect()), notify)
                .await?;
        }
        Ok(Published {
            forge: project.forge,
            number: request.number,
            url: request.url,
            thread: None,
            existed,
            superseded: false,
        })
    }

    async fn create(&self, forge: &dyn Forge, opening: &Opening, notify: &Notify) -> Result<Request, ForgeError> {
        let Origin { project, source, branch, commit } = &opening.origin;
        self.need_token(project).await?;
        let proposal = Proposal {
            source: source.clone(),
            branch: branch.clone(),
            base: match &opening.base {
                Some(base) => base.clone(),
                None => forge.default_branch().await?,
            },
            title: opening.title.clone(),
            body: opening.parts.first().cloned().unwrap_or_default(),
            draft: opening.draft,
        };
        let mut patience = Patience::default();
        loop {
            let head = self.connect(source, notify).await.branch_head(branch).await.found()?;
            if !head.is_some_and(|head| head == *commit || self.was_pushed(&head)) {
                let message = format!("not opened: `{branch}` on {} is not at {commit}", source.url());
                return Err(ForgeError::refused(message).hint("push the branch first"));
            }
            let error = match forge.open(&proposal).await {
                Ok(request) => return Ok(request),
                Err(error) => error,
            };
            match error.kind {
                ForgeErrorKind::RateLimited(wait) if patience.allows(wait) => {
                    patience.sit_out(wait, notify).await;
                }
                _ => return opening.existing(forge).await.ok().flatten().ok_or(error),
            }
        }
    }
}

impl Opening {
    async fn existing(&self, forge: &dyn Forge) -> Result<Option<Request>, ForgeError> {
        forge.request_from(&self.origin.source, &self.origin.branch).await
    }
}

impl fmt::Display for Opening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Origin { project, source, branch, commit } = &self.origin;
        let draft = if self.draft { "draft " } else { "" };
        let noun = Traits::of(project.forge).noun;
        let fork = if source == project { String::new() } else { format!(" of {}", source.path) };
        let base = self.base.as_ref().map_or("the default branch".into(), |base| format!("`{base}`"));
        writeln!(f, "To {} ({}), at commit {commit}", project.url(), project.forge.title())?;
        writeln!(f, "A {draft}{noun} from `{branch}`{fork} into {base}, unless the branch has one open.")?;
        writeln!(f, "\n--- Title ---\n{}", self.title)?;
        for (index, part) in self.parts.iter().enumerate() {
            writeln!(f, "\n--- {} ---\n{part}", if index == 0 { "Description" } else { "Comment" })?;
        }
        Ok(())
    }
}
