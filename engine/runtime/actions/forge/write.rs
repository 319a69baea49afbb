//! The actions that post to a forge: `forge.comment`, `forge.review`, `forge.reply`, `forge.resolve` and `forge.open`.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use crate::external::forge::{
    self, Event, ForgeError, NewRequest, Publication, Published, Remark, RequestOptions, Target, pull_of,
};
use crate::language::compiler::{Effect, Facts, Needs};
use crate::language::expr::{Typed, Value, record, value};
use crate::review::{Change, Gap};
use crate::runtime::actions::action::{Action, MockContext, MockRequest, Services, Step};
use crate::runtime::exec::{ActionCall, Failure};

pub type Open = RequestOptions;

record! {
    pub struct Comment {
        /// A pull or merge request.
        change: Arc<Change>,
        /// The text, in Markdown. A long text continues in more comments.
        body: String,
        /// A hidden label that `forge.comments` reads back.
        tag: Option<String>,
        /// A hidden value that `forge.comments` reads back.
        data: Option<Value>,
    }

    pub struct Review {
        /// A pull or merge request.
        change: Arc<Change>,
        /// The summary, in Markdown.
        body: Option<String>,
        /// The verdict (default `comment`). A partial run never approves.
        event: Option<Event>,
        /// Comments on lines. Those that the forge would refuse move into the summary.
        comments: Option<Vec<Remark>>,
        /// A hidden label that `forge.comments` and `forge.threads` read back.
        tag: Option<String>,
        /// A hidden value that `forge.comments` reads back.
        data: Option<Value>,
        /// Edit the last summary with this `tag` instead of posting another. Such a review can only comment.
        update: Option<bool>,
        /// With `update`, reply to earlier comments and resolve threads.
        replies: Option<Vec<forge::Reply>>,
        /// With `update`, all comments that the run read before reviewing. They show which of two runs is newer.
        seen: Option<Vec<Seen>>,
    }

    pub struct Seen {
        /// The value from `forge.comments`.
        fingerprint: Option<String>,
    }

    pub struct Reply {
        /// A pull or merge request.
        change: Arc<Change>,
        /// An item from `forge.comments` or `forge.threads`.
        to: Target,
        /// The text, in Markdown.
        body: String,
        /// A hidden label that `forge.comments` and `forge.threads` read back.
        tag: Option<String>,
        /// A hidden value that is read back too. Replies with equal data count as the same, whatever their text.
        data: Option<Value>,
    }

    pub struct Resolve {
        /// A pull or merge request.
        change: Arc<Change>,
        /// An item from `forge.threads`.
        thread: Target,
    }
}

/// An action that posts to an existing request. Its one [`Publication`] is both its preview and what it posts.
pub trait PostAction: Typed + Send {
    const NAME: &str;
    const ABOUT: &str;
    const APPROVES: fn(&Value) -> bool = |_| false;

    fn publication(self, call: &ActionCall, services: &Services) -> Result<Publication, ForgeError>;
}

/// Adds the notice of the run's coverage below a report.
fn with_coverage(body: &str, coverage: &str) -> String {
    if coverage.is_empty() { body.into() } else { format!("{}\n\n{coverage}", body.trim_end()) }
}

impl<A: PostAction> Action for A {
    const NAME: &str = <A as PostAction>::NAME;
    const EFFECT: Effect = Effect::Publish;
    const FACTS: Facts = Facts { needs: Needs::Request, approves: A::APPROVES, ..Facts::TRUSTED };
    const ABOUT: &str = <A as PostAction>::ABOUT;
    type Output = Published;

    fn preview(self, call: &ActionCall, services: &Services) -> Result<String, Failure> {
        Ok(self.publication(call, services)?.to_string())
    }

    async fn run(self, step: &mut Step<'_>) -> Result<Published, Failure> {
        let publication = self.publication(step.call, step.services)?;
        Ok(forge::publish(&step.services.forges, &publication, &step.context.notify).await?)
    }

    fn mock_output(mock: &MockContext) -> Option<Json> {
        mock.request.as_ref().map(|request| posted(request, false))
    }
}

fn posted(request: &MockRequest, existed: bool) -> Json {
    json!({ "url": request.url, "number": request.number, "forge": request.forge, "existed": existed })
}

impl PostAction for Comment {
    const NAME: &str = "forge.comment";
    const ABOUT: &str = "Posts a comment on a request, unless the same comment is already there.";

    fn publication(self, call: &ActionCall, services: &Services) -> Result<Publication, ForgeError> {
        let publication = Publication::new(pull_of(&self.change)?, services.secrets(), self.tag.as_deref())?;
        let body = with_coverage(&self.body, if self.body.trim().is_empty() { "" } else { &call.coverage });
        publication.with_data(self.data.as_ref().map(value::to_json)).comment(&body, &call.gaps)
    }
}

impl PostAction for Review {
    const NAME: &str = "forge.review";
    const ABOUT: &str = "Posts a summary and comments on lines, skipping those that are already there.";
    const APPROVES: fn(&Value) -> bool =
        |inputs| value::field(inputs, "event").as_str().is_some_and(|event| event.eq_ignore_ascii_case("approve"));

    fn publication(self, call: &ActionCall, services: &Services) -> Result<Publication, ForgeError> {
        let remarks = self.comments.unwrap_or_default();
        let event = self.event.unwrap_or(Event::Comment);
        let body = self.body.unwrap_or_default();
        let publication = Publication::new(pull_of(&self.change)?, services.secrets(), self.tag.as_deref())?;
        let publication = publication.with_data(self.data.as_ref().map(value::to_json));
        if self.update != Some(true) {
            if self.replies.is_some() || self.seen.is_some() {
                return Err(ForgeError::usage("`replies` and `seen` need `update=#true`"));
            }
            return publication.review(
                &self.change,
                event,
                &with_coverage(&body, &call.coverage),
                &remarks,
                &call.gaps,
            );
        }
        if event != Event::Comment {
            return Err(ForgeError::usage("a review with `update` cannot approve or request changes")
                .hint("`forge.status` can stand in the way of a merge"));
        }
        let seen = self.seen.map(|seen| seen.into_iter().map(|comment| comment.fingerprint).collect());
        let replies = self.replies.unwrap_or_default();
        publication.review_in_place(&self.change, &body, &call.coverage, &remarks, seen, &call.gaps)?.replies(replies)
    }
}

impl PostAction for Reply {
    const NAME: &str = "forge.reply";
    const ABOUT: &str = "Replies to a comment or thread, unless the same reply is already there.";

    fn publication(self, call: &ActionCall, services: &Services) -> Result<Publication, ForgeError> {
        let publication = Publication::new(pull_of(&self.change)?, services.secrets(), self.tag.as_deref())?;
        publication.reply(&self.to, &self.body, self.data, &call.gaps)
    }
}

impl PostAction for Resolve {
    const NAME: &str = "forge.resolve";
    const ABOUT: &str = "Marks a thread as resolved.";

    fn publication(self, _call: &ActionCall, services: &Services) -> Result<Publication, ForgeError> {
        Publication::new(pull_of(&self.change)?, services.secrets(), None)?.resolve(&self.thread)
    }
}

fn prepare(input: &Open, gaps: &[Gap], services: &Services) -> Result<NewRequest, ForgeError> {
    NewRequest::new(&services.forges, &services.dir.join(input.dir.as_deref().unwrap_or_default()), input, gaps)
}

impl Action for Open {
    const NAME: &str = "forge.open";
    const EFFECT: Effect = Effect::Publish;
    const FACTS: Facts = Facts { needs: Needs::Forge, ..Facts::TRUSTED };
    const ABOUT: &str =
        "Opens a request from the checked-out branch, which must be pushed, or gives its existing request.";
    type Output = Published;

    fn preview(self, call: &ActionCall, services: &Services) -> Result<String, Failure> {
        Ok(prepare(&self, &call.gaps, services)?.to_string())
    }

    async fn run(self, step: &mut Step<'_>) -> Result<Published, Failure> {
        let request = prepare(&self, &step.call.gaps, step.services)?;
        Ok(request.open(&step.services.forges, &step.context.notify).await?)
    }

    fn mock_output(mock: &MockContext) -> Option<Json> {
        mock.request.as_ref().map(|request| posted(request, request.exists))
    }
}
