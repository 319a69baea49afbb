//! The actions `forge.pull`, `forge.pulls`, `forge.comments`, `forge.threads`, `forge.checks` and `forge.writers`.

use std::sync::Arc;

use indexmap::IndexSet;
use minijinja::value::Serde;
use serde_json::{Value as Json, json};

use crate::external::forge::{self, Check, Discussion, Forge, ForgeErrorKind};
use crate::external::model::Notice;
use crate::language::compiler::{Effect, Facts, Length, Needs, Untrusted};
use crate::language::expr::{Value, record};
use crate::review::{Change, ForgeKind, Pull, Side};
use crate::runtime::actions::action::{Action, MockContext, Step, usage};
use crate::runtime::exec::Failure;

record! {
    pub struct Current {
        /// Work in this folder.
        dir: Option<String>,
        /// If the forge cannot be asked, give `none` with a note.
        optional: Option<bool>,
    }

    pub struct Recent {
        /// List at most this many (default 20).
        limit: Option<usize>,
        /// Work in this folder.
        dir: Option<String>,
    }

    pub struct Request {
        /// The request's URL, which `change.load` accepts.
        url: String,
        /// The number, as in `#123`.
        number: usize,
        /// The kind of forge.
        forge: ForgeKind,
        /// The title.
        title: String,
        /// Whether it is a draft.
        draft: bool,
        /// The branch that it will be merged into.
        base: String,
    }

    pub struct Checks {
        /// A request. Any other change gives an empty list.
        change: Arc<Change>,
    }

    pub struct Comments {
        /// A request. Any other change gives an empty list.
        change: Arc<Change>,
        /// If the token may not read comments, give an empty list with a note.
        optional: Option<bool>,
    }

    pub struct Threads {
        /// A request. Any other change gives an empty list.
        change: Arc<Change>,
        /// If the token may not read comments, give an empty list with a note.
        optional: Option<bool>,
    }

    pub struct Comment {
        /// The comment's id on the forge.
        id: String,
        /// The account that wrote it.
        author: String,
        /// Whether the forge says that a bot wrote it.
        bot: bool,
        /// Whether moot posted it from its current account.
        own: bool,
        /// The text, without its hidden marker.
        body: String,
        /// The comment's URL.
        url: String,
        /// When it was posted.
        created: String,
        /// For an own comment, its `tag`.
        tag: Option<String>,
        /// For an own comment, the reviewed commit.
        commit: Option<String>,
        /// For an own comment, its `data`.
        data: Option<Value>,
        /// For an own comment, a value that is equal for duplicates.
        fingerprint: Option<String>,
        /// The id of its thread, if it has one.
        discussion: Option<String>,
        /// The file that it is on.
        path: Option<String>,
        /// The line that it is on.
        line: Option<usize>,
        /// The version that `line` refers to.
        side: Option<Side>,
    }

    pub struct Thread {
        /// The thread's id on the forge.
        id: String,
        /// The thread's URL.
        url: String,
        /// The same as `id`.
        discussion: String,
        /// The account that started it.
        author: String,
        /// Whether a bot started it.
        bot: bool,
        /// Whether it is marked as resolved.
        resolved: bool,
        /// Whether its line is gone.
        outdated: bool,
        /// The file that it is on.
        path: Option<String>,
        /// The line that it is on.
        line: Option<usize>,
        /// The version that `line` refers to.
        side: Option<Side>,
        /// The comments, oldest first.
        comments: Vec<Comment>,
    }

    pub struct Writers {
        /// A request. Any other change gives an empty list.
        change: Arc<Change>,
        /// The accounts, named as in a comment's `author`.
        among: Vec<String>,
    }
}

impl Action for Current {
    const NAME: &str = "forge.pull";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts =
        Facts { needs: Needs::CurrentRequest, untrusted: Untrusted::Fields(&["title"]), ..Facts::DEFAULT };
    const ABOUT: &str = "Finds the open request of the checked-out branch or the CI job, or gives `none`.";
    type Output = Option<Request>;

    async fn run(self, step: &mut Step<'_>) -> Result<Option<Request>, Failure> {
        let notify = &step.context.notify;
        let found = match step.services.forges.current_request(&step.dir(self.dir), notify).await {
            Err(error) if self.optional == Some(true) => {
                notify(Notice::Note(format!("going on as if this branch had no request: {error}")));
                None
            }
            found => found?,
        };
        Ok(found.map(|(project, request)| Request::new(project.forge, request)))
    }

    fn mock_output(mock: &MockContext) -> Option<Json> {
        let request = mock.request.as_ref().filter(|request| request.is_current)?;
        Some(json!({
            "url": request.url, "number": request.number, "forge": request.forge, "title": request.title,
            "draft": request.is_draft, "base": mock.base,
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
    const ABOUT: &str = "Lists the repository's requests, open or not, most recently updated first.";
    type Output = Vec<Request>;

    async fn run(self, step: &mut Step<'_>) -> Result<Vec<Request>, Failure> {
        const DEFAULT_LIMIT: usize = 20;
        let count = self.limit.unwrap_or(DEFAULT_LIMIT);
        let forges = &step.services.forges;
        let project = forges.own_projects(&step.dir(self.dir)).into_iter().next().ok_or_else(|| {
            usage("this is no clone of a repository on a known forge")
                .hint("run it in one; name a private forge in GH_HOST, GITLAB_HOST or GITEA_HOST")
        })?;
        let recent = forges.connect(&project, &step.context.notify).await.recent(count).await?;
        Ok(recent.into_iter().take(count).map(|request| Request::new(project.forge, request)).collect())
    }
}

/// Reads a request's comments. If `optional` is set, a token that may not read them gives no comments and a note.
async fn discussion(forge: &Forge, pull: &Pull, optional: bool, step: &Step<'_>) -> Result<Discussion, Failure> {
    match Discussion::read(forge, pull.number).await {
        Err(error) if optional && matches!(error.kind, ForgeErrorKind::Denied | ForgeErrorKind::Missing) => {
            (step.context.notify)(Notice::Note(format!("going on as if the request had no comments: {error}")));
            Ok(Discussion { comments: Vec::new() })
        }
        read => Ok(read?),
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
    const ABOUT: &str = "Lists the comments on a request as a whole and its reviews' summaries, oldest first.";
    type Output = Vec<Comment>;

    async fn run(self, step: &mut Step<'_>) -> Result<Vec<Comment>, Failure> {
        let Some(pull) = &self.change.info.pull else { return Ok(Vec::new()) };
        let forge = step.services.forges.connect(&pull.project, &step.context.notify).await;
        let Discussion { comments } = discussion(&forge, pull, self.optional == Some(true), step).await?;
        let general = comments.iter().filter(|comment| comment.place.is_none() && !comment.body.is_empty());
        Ok(general.filter(|comment| !comment.is_chunk()).map(Comment::from).collect())
    }
}

impl From<&forge::Comment> for Comment {
    fn from(comment: &forge::Comment) -> Self {
        let forge::Comment { id, author, bot, body, url, created, thread, place, marker, .. } = comment.clone();
        Self {
            id,
            author,
            bot,
            own: marker.is_some(),
            body,
            url,
            created,
            tag: marker.as_ref().and_then(|marker| marker.tag.clone()),
            commit: marker.as_ref().map(|marker| marker.commit.clone()),
            data: marker.as_ref().and_then(|marker| Some(Serde(marker.data.as_ref()?).into())),
            fingerprint: marker.as_ref().map(|marker| marker.fingerprint.clone()),
            discussion: thread,
            line: place.as_ref().and_then(|place| Some(place.line? as usize)),
            side: place.as_ref().map(|place| place.side),
            path: place.map(|place| place.path),
        }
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
    const ABOUT: &str = "Lists a request's review threads, resolved or not, oldest first.";
    type Output = Vec<Thread>;

    async fn run(self, step: &mut Step<'_>) -> Result<Vec<Thread>, Failure> {
        let Some(pull) = &self.change.info.pull else { return Ok(Vec::new()) };
        let forge = step.services.forges.connect(&pull.project, &step.context.notify).await;
        let mut discussion = discussion(&forge, pull, self.optional == Some(true), step).await?;
        if let Err(error) = discussion.read_resolved(&forge, pull.number).await {
            step.unread(format!("which threads are resolved was not read, so all count as open: {error}"));
        }
        Ok(discussion.threads().into_iter().filter_map(|(id, thread)| Thread::new(id.into(), &thread)).collect())
    }
}

impl Thread {
    pub fn new(id: String, thread: &[&forge::Comment]) -> Option<Self> {
        let Comment { url, author, bot, path, line, side, .. } = Comment::from(*thread.first()?);
        let resolved = forge::is_resolved(thread);
        let outdated = path.is_some() && line.is_none();
        let comments = thread.iter().copied().map(Comment::from).collect();
        Some(Self { discussion: id.clone(), id, url, author, bot, resolved, outdated, path, line, side, comments })
    }
}

impl Action for Checks {
    const NAME: &str = "forge.checks";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts =
        Facts { needs: Needs::Request, untrusted: Untrusted::Fields(&["summary", "log"]), ..Facts::DEFAULT };
    const ABOUT: &str = "Lists the CI checks on a request's head, with a log excerpt for each that failed.";
    type Output = Vec<Check>;

    async fn run(self, step: &mut Step<'_>) -> Result<Vec<Check>, Failure> {
        let Some(pull) = &self.change.info.pull else { return Ok(Vec::new()) };
        let forge = step.services.forges.connect(&pull.project, &step.context.notify).await;
        let head = forge.request(pull.number).await?.head.sha;
        // The checks are those of the reviewed commit, or of a later commit that this run pushed.
        let commit = if step.services.forges.was_pushed(&head) { &head } else { &pull.reviewed };
        Ok(forge::checks(&forge, pull.number, &self.change.info.base.name, commit).await?)
    }
}

impl Action for Writers {
    const NAME: &str = "forge.writers";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { needs: Needs::Request, ..Facts::TRUSTED };
    const ABOUT: &str = "Selects the accounts that may push to a request's repository.";
    type Output = Vec<String>;

    async fn run(self, step: &mut Step<'_>) -> Result<Vec<String>, Failure> {
        let Some(pull) = &self.change.info.pull else { return Ok(Vec::new()) };
        let forge = step.services.forges.connect(&pull.project, &step.context.notify).await;
        let mut writers = Vec::new();
        for account in self.among.into_iter().filter(|account| !account.is_empty()).collect::<IndexSet<_>>() {
            if forge::may_push(&forge, &account).await? {
                writers.push(account);
            }
        }
        Ok(writers)
    }
}
