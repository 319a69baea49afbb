//! The actions `forge.comment`, `forge.review`, `forge.reply`, `forge.resolve`, `forge.status` and `forge.open`.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use crate::external::forge::{
    self, ForgeError, NewRequest, Publication, Published, RequestOptions, ReviewOptions, Status, StatusOptions, Target,
    pull_of,
};
use crate::language::compiler::{Effect, Facts, Needs};
use crate::language::expr::{Typed, Value, record, value};
use crate::review::{Change, Gap, GapKind};
use crate::runtime::actions::action::{Action, MockContext, MockRequest, Services, Step};
use crate::runtime::exec::{ActionCall, Failure};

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

    pub struct StatusOutput {
        /// Whether the commit now has the status. If not, a warning or a gap says why.
        set: bool,
    }
}

/// An action that posts to an existing request. Its one [`Publication`] is both its preview and what it posts.
pub trait PostAction: Typed + Send {
    const NAME: &str;
    const ABOUT: &str;
    const APPROVES: fn(&Value) -> bool = |_| false;

    fn publication(self, call: &ActionCall, services: &Services) -> Result<Publication, ForgeError>;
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
        publication.with_data(self.data.as_ref()).comment(&self.body, &call.coverage, &call.gaps)
    }
}

impl PostAction for ReviewOptions {
    const NAME: &str = "forge.review";
    const ABOUT: &str = "Posts a summary and comments on lines, skipping those that are already there.";
    const APPROVES: fn(&Value) -> bool =
        |inputs| value::field(inputs, "event").as_str().is_some_and(|event| event.eq_ignore_ascii_case("approve"));

    fn publication(self, call: &ActionCall, services: &Services) -> Result<Publication, ForgeError> {
        let publication = Publication::new(pull_of(&self.change)?, services.secrets(), self.tag.as_deref())?;
        publication.with_data(self.data.as_ref()).review(self, &call.coverage, &call.gaps)
    }
}

impl PostAction for Reply {
    const NAME: &str = "forge.reply";
    const ABOUT: &str = "Replies to a comment or thread, unless the same reply is already there.";

    fn publication(self, call: &ActionCall, services: &Services) -> Result<Publication, ForgeError> {
        let publication = Publication::new(pull_of(&self.change)?, services.secrets(), self.tag.as_deref())?;
        publication
            .reply(forge::Reply { to: self.to, body: Some(self.body), data: self.data, resolved: None }, &call.gaps)
    }
}

impl PostAction for Resolve {
    const NAME: &str = "forge.resolve";
    const ABOUT: &str = "Marks a thread as resolved.";

    fn publication(self, _call: &ActionCall, services: &Services) -> Result<Publication, ForgeError> {
        Publication::new(pull_of(&self.change)?, services.secrets(), None)?.resolve(self.thread)
    }
}

impl Action for StatusOptions {
    const NAME: &str = "forge.status";
    const EFFECT: Effect = Effect::Publish;
    // A status can unlock a merge just as an approval can.
    const FACTS: Facts = Facts { needs: Needs::Request, approves: |_| true, is_dispensable: true, ..Facts::TRUSTED };
    const ABOUT: &str =
        "Sets a status on the reviewed commit. A refusal is only a warning, and an outage leaves a gap.";
    type Output = StatusOutput;

    fn preview(self, call: &ActionCall, services: &Services) -> Result<String, Failure> {
        Ok(Status::new(self, services.secrets(), &call.gaps)?.to_string())
    }

    async fn run(self, step: &mut Step<'_>) -> Result<StatusOutput, Failure> {
        let status = Status::new(self, step.services.secrets(), &step.call.gaps)?;
        let set = match step.call.is_declined {
            true => Err(ForgeError::refused("a run from a file may only comment, unless it is resumed with --trust")),
            false => status.set(&step.services.forges, &step.context.notify).await,
        };
        if let Err(error) = &set {
            let message = format!("the status `{}` was not set: {}", status.name, error.with_hint());
            // After an outage the commit may keep an earlier run's passing status, so the run must not look complete.
            if error.is_outage() {
                step.gaps.push(step.context.gap(GapKind::Failed, message));
            } else {
                step.warn(message);
            }
        }
        Ok(StatusOutput { set: set.is_ok() })
    }

    fn mock_output(_mock: &MockContext) -> Option<Json> {
        Some(json!({ "set": true }))
    }
}

fn prepare(input: &RequestOptions, gaps: &[Gap], services: &Services) -> Result<NewRequest, ForgeError> {
    NewRequest::new(&services.forges, &services.dir.join(input.dir.as_deref().unwrap_or_default()), input, gaps)
}

impl Action for RequestOptions {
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
