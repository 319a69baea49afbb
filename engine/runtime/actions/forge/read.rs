//! `forge.pull`, `forge.pulls`, `forge.comments`, `forge.threads`, `forge.checks` and `forge.writers`.

use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Value as Json, json};

use super::records::{Check, Comment, Thread};
use crate::external::forge::{self, Discussion, ForgeErrorKind};
use crate::external::model::Notice;
use crate::language::compiler::{Effect, Facts, Length, Needs, Untrusted};
use crate::language::expr::record;
use crate::review::{Change, ForgeKind, Pull};
use crate::runtime::actions::action::{Action, Scene, Step};
use crate::runtime::exec::Failure;

pub struct Current;
pub struct Recent;
pub struct Comments;
pub struct Threads;
pub struct Checks;
pub struct Writers;

record! {
    pub struct CurrentInput {
        /// Another checkout than the one that the run started in.
        dir: Option<String>,
        /// Give `none`, with a note, where the forge cannot be asked.
        optional: Option<bool>,
    }

    pub struct RecentInput {
        /// How many at most; 20 by default.
        limit: Option<usize>,
        /// Another checkout than the one that the run started in.
        dir: Option<String>,
    }

    pub struct Request {
        /// A target for `change.load`.
        url: String,
        /// As in `#123`.
        number: usize,
        /// Where it is.
        forge: ForgeKind,
        /// Its title.
        title: String,
        /// Whether it is a draft.
        draft: bool,
        /// The branch that it goes into.
        base: String,
    }

    pub struct Input {
        /// A pull or merge request. Any other change has none.
        change: Arc<Change>,
    }

    pub struct DiscussionInput {
        /// A pull or merge request. Any other change has none.
        change: Arc<Change>,
        /// Give none, with a note, where the token may not read them.
        optional: Option<bool>,
    }

    pub struct WritersInput {
        /// A pull or merge request. Any other change has none.
        change: Arc<Change>,
        /// Accounts, as a comment's `author` names them.
        among: Vec<String>,
    }
}

impl Action for Current {
    const NAME: &str = "forge.pull";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts =
        Facts { needs: Needs::CurrentRequest, untrusted: Untrusted::Fields(&["title"]), ..Facts::DEFAULT };
    const ABOUT: &str = "The open pull or merge request of the checked-out branch or the CI job, or `none`.";
    type Input = CurrentInput;
    type Output = Option<Request>;

    async fn run(input: CurrentInput, step: &mut Step<'_>) -> Result<Option<Request>, Failure> {
        let notify = &step.context.notify;
        let found = match step.services.forges.current_request(&step.dir(input.dir), notify).await {
            Err(error) if input.optional == Some(true) => {
                notify(Notice::Note(format!("going on as if this branch had no request: {error}")));
                None
            }
            found => found?,
        };
        Ok(found.map(|(project, request)| Request::new(project.forge, request)))
    }

    fn plausible(scene: &Scene) -> Option<Json> {
        let request = scene.request.as_ref().filter(|request| request.is_current)?;
        Some(json!({
            "url": request.url, "number": request.number, "forge": request.forge, "title": request.title,
            "draft": request.is_draft, "base": scene.base,
        }))
    }
}

impl Request {
    fn new(forge: ForgeKind, forge::Request { url, number, title, draft, base, .. }: forge::Request) -> Self {
        Self { url, number: number as usize, forge, title, draft, base: base.name }
    }
}

impl Action for Recent {
    const NAME: &str = "forge.pulls";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts {
        needs: Needs::Forge,
        untrusted: Untrusted::Fields(&["title"]),
        length: Length::Unbounded,
        ..Facts::DEFAULT
    };
    const ABOUT: &str = "The repository's pull or merge requests, open or not, the last updated first.";
    type Input = RecentInput;
    type Output = Vec<Request>;

    async fn run(RecentInput { limit, dir }: RecentInput, step: &mut Step<'_>) -> Result<Vec<Request>, Failure> {
        const USUAL_LIMIT: usize = 20;
        let count = limit.unwrap_or(USUAL_LIMIT);
        let (project, recent) =
            step.services.forges.recent_requests(&step.dir(dir), count, &step.context.notify).await?;
        Ok(recent.into_iter().map(|request| Request::new(project.forge, request)).collect())
    }
}

impl DiscussionInput {
    async fn read(&self, step: &Step<'_>) -> Result<Option<(&Pull, Discussion)>, Failure> {
        let Some(pull) = &self.change.pull else { return Ok(None) };
        let notify = &step.context.notify;
        match step.services.forges.discussion(pull, notify).await {
            Err(error)
                if self.optional == Some(true)
                    && matches!(error.kind, ForgeErrorKind::Denied | ForgeErrorKind::Missing) =>
            {
                notify(Notice::Note(format!("going on as if the request had no comments: {error}")));
                Ok(None)
            }
            read => Ok(Some((pull, read?))),
        }
    }
}

impl Action for Comments {
    const NAME: &str = "forge.comments";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts {
        needs: Needs::Request,
        untrusted: Untrusted::Fields(&["body"]),
        length: Length::Unbounded,
        ..Facts::DEFAULT
    };
    const ABOUT: &str = "The comments on a request as a whole, and its reviews' summaries, oldest first.";
    type Input = DiscussionInput;
    type Output = Vec<Comment>;

    async fn run(input: DiscussionInput, step: &mut Step<'_>) -> Result<Vec<Comment>, Failure> {
        let Some((_, Discussion { entries, .. })) = input.read(step).await? else { return Ok(Vec::new()) };
        let general = entries.iter().filter(|entry| entry.comment.place.is_none() && !entry.comment.body.is_empty());
        Ok(general.filter(|entry| !entry.is_chunk()).map(Comment::from).collect())
    }
}

impl Action for Threads {
    const NAME: &str = "forge.threads";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts {
        needs: Needs::Request,
        untrusted: Untrusted::Fields(&["comments"]),
        length: Length::Unbounded,
        ..Facts::DEFAULT
    };
    const ABOUT: &str = "A request's review threads, resolved or not, oldest first.";
    type Input = DiscussionInput;
    type Output = Vec<Thread>;

    async fn run(input: DiscussionInput, step: &mut Step<'_>) -> Result<Vec<Thread>, Failure> {
        let Some((pull, mut discussion)) = input.read(step).await? else { return Ok(Vec::new()) };
        let forges = &step.services.forges;
        let notify = &step.context.notify;
        if let Err(error) = discussion.read_resolved(&*forges.connect(&pull.project, notify).await, pull.number).await {
            step.unread(format!("which threads are resolved was not read, so all count as open: {error}"));
        }
        let thread = |(id, entries): (&str, Vec<_>)| Thread::new(id, &entries, discussion.is_resolved(id, &entries));
        Ok(discussion.threads().into_iter().filter_map(thread).collect())
    }
}

impl Action for Checks {
    const NAME: &str = "forge.checks";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts =
        Facts { needs: Needs::Request, untrusted: Untrusted::Fields(&["summary", "log"]), ..Facts::DEFAULT };
    const ABOUT: &str = "The CI checks on a request's head, with an excerpt from the log of each that failed.";
    type Input = Input;
    type Output = Vec<Check>;

    async fn run(Input { change }: Input, step: &mut Step<'_>) -> Result<Vec<Check>, Failure> {
        let Some(pull) = &change.pull else { return Ok(Vec::new()) };
        let checks = step.services.forges.checks(pull, &change.base.name, &step.context.notify).await?;
        Ok(checks.into_iter().map(Check::from).collect())
    }
}

impl Action for Writers {
    const NAME: &str = "forge.writers";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { needs: Needs::Request, ..Facts::TRUSTED };
    const ABOUT: &str = "Those of some accounts that may push to a request's repository.";
    type Input = WritersInput;
    type Output = Vec<String>;

    async fn run(WritersInput { change, among }: WritersInput, step: &mut Step<'_>) -> Result<Vec<String>, Failure> {
        let Some(pull) = &change.pull else { return Ok(Vec::new()) };
        let forge = step.services.forges.connect(&pull.project, &step.context.notify).await;
        let mut writers = Vec::new();
        for account in among.into_iter().filter(|account| !account.is_empty()).collect::<IndexSet<_>>() {
            if forge.may_push(&account).await? {
                writers.push(account);
            }
        }
        Ok(writers)
    }
}
