//! The actions that publish. Each makes one draft, which is both its preview and what it posts.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::records::{self, Posted, Remark, Seen, Target};
use crate::external::forge::{Draft, Event, ForgeError, Opening, Wish};
use crate::language::compiler::{Effect, Facts, Needs};
use crate::language::expr::{Mismatch, Type, Typed, Value, record, value};
use crate::review::{Change, Gap};
use crate::runtime::actions::action::{Action, PlayedRequest, Scene, Services, Step};
use crate::runtime::exec::Failure;

pub struct Comment;
pub struct Review;
pub struct Reply;
pub struct Resolve;
pub struct Open;

record! {
    pub struct CommentInput {
        /// A pull or merge request.
        change: Arc<Change>,
        /// Markdown. What is too long for one comment goes on in more.
        body: String,
        /// A hidden label that `forge.comments` reads back.
        tag: Option<String>,
        /// A hidden value that `forge.comments` reads back.
        data: Option<Value>,
    }

    pub struct ReviewInput {
        /// A pull or merge request.
        change: Arc<Change>,
        /// The summary, in Markdown.
        body: Option<String>,
        /// `comment` by default. A partial run never approves.
        event: Option<Event>,
        /// Comments on lines. Those that the forge would refuse move into the summary.
        comments: Option<Vec<Remark>>,
        /// A hidden label that `forge.comments` and `forge.threads` read back.
        tag: Option<String>,
        /// A hidden value that `forge.comments` reads back.
        data: Option<Value>,
        /// Edit the last summary with this `tag`, instead of posting another. Such a review only comments.
        update: Option<bool>,
        /// With `update`: answers to earlier comments, and which threads are resolved.
        replies: Option<Vec<records::Reply>>,
        /// With `update`: all comments that the run read before it reviewed. They tell which of two runs is newer.
        seen: Option<Vec<Seen>>,
    }

    pub struct ReplyInput {
        /// A pull or merge request.
        change: Arc<Change>,
        /// One of `forge.comments` or `forge.threads`.
        to: Target,
        /// Markdown.
        body: String,
        /// A hidden label that `forge.comments` and `forge.threads` read back.
        tag: Option<String>,
        /// A hidden value that they read back too. Two answers with the same data are the same, whatever they say.
        data: Option<Value>,
    }

    pub struct ResolveInput {
        /// A pull or merge request.
        change: Arc<Change>,
        /// One of `forge.threads`.
        thread: Target,
    }

    pub struct OpenInput {
        /// One line.
        title: String,
        /// The description, in Markdown.
        body: Option<String>,
        /// The branch that it goes into; by default the repository's main one.
        base: Option<String>,
        /// Open it as a draft.
        draft: Option<bool>,
        /// A hidden label in the description.
        tag: Option<String>,
        /// Another checkout than the one that the run started in.
        dir: Option<String>,
    }
}

/// An action that writes to a request.
pub trait Write {
    const NAME: &str;
    const ABOUT: &str;
    const APPROVES: fn(&Value) -> bool = |_| false;
    type Input: Typed + Send;

    fn draft(input: Self::Input, coverage: &str, gaps: &[Gap], services: &Services) -> Result<Draft, ForgeError>;
}

/// A write's inputs, and the notice of the run's coverage, which goes below a report.
pub struct Covered<Input> {
    input: Input,
    coverage: String,
}

impl<Input: Typed> Typed for Covered<Input> {
    fn ty() -> Type {
        Input::ty()
    }

    fn from_value(value: &Value) -> Result<Self, Mismatch> {
        Ok(Self { input: Input::from_value(value)?, coverage: String::new() })
    }

    fn into_value(self) -> Value {
        self.input.into_value()
    }
}

fn with_coverage(body: &str, coverage: &str) -> String {
    if coverage.is_empty() { body.into() } else { format!("{}\n\n{coverage}", body.trim_end()) }
}

impl<W: Write> Action for W {
    const NAME: &str = <W as Write>::NAME;
    const EFFECT: Effect = Effect::Publish;
    const FACTS: Facts = Facts { needs: Needs::Request, approves: W::APPROVES, ..Facts::TRUSTED };
    const ABOUT: &str = <W as Write>::ABOUT;
    type Input = Covered<<W as Write>::Input>;
    type Output = Posted;

    fn preview(Covered { input, coverage }: Self::Input, gaps: &[Gap], services: &Services) -> Result<String, Failure> {
        Ok(W::draft(input, &coverage, gaps, services)?.to_string())
    }

    fn add_coverage(input: &mut Self::Input, notice: &str) {
        input.coverage = notice.into();
    }

    async fn run(Covered { input, coverage }: Self::Input, step: &mut Step<'_>) -> Result<Posted, Failure> {
        let draft = W::draft(input, &coverage, step.shown_gaps, step.services)?;
        Ok(step.services.forges.publish(&draft, &step.context.notify).await?.into())
    }

    fn plausible(scene: &Scene) -> Option<Json> {
        scene.request.as_ref().map(|request| posted(request, false))
    }
}

fn posted(request: &PlayedRequest, existed: bool) -> Json {
    json!({ "url": request.url, "number": request.number, "forge": request.forge, "existed": existed })
}

impl Write for Comment {
    const NAME: &str = "forge.comment";
    const ABOUT: &str = "Posts a comment on a request, unless the same one stands.";
    type Input = CommentInput;

    fn draft(input: CommentInput, coverage: &str, gaps: &[Gap], services: &Services) -> Result<Draft, ForgeError> {
        let draft = Draft::new(&input.change, &services.forges.secrets, input.tag.as_deref())?;
        let body = with_coverage(&input.body, if input.body.trim().is_empty() { "" } else { coverage });
        draft.keeping(input.data.as_ref().map(value::to_json)).comment(&body, gaps)
    }
}

impl Write for Review {
    const NAME: &str = "forge.review";
    const ABOUT: &str = "Posts a summary and comments on lines, leaving out those that stand.";
    const APPROVES: fn(&Value) -> bool =
        |inputs| value::field(inputs, "event").as_str().is_some_and(|event| event.eq_ignore_ascii_case("approve"));
    type Input = ReviewInput;

    fn draft(input: ReviewInput, coverage: &str, gaps: &[Gap], services: &Services) -> Result<Draft, ForgeError> {
        let remarks: Vec<_> = input.comments.into_iter().flatten().map(Into::into).collect();
        let event = input.event.unwrap_or(Event::Comment);
        let body = input.body.unwrap_or_default();
        let draft = Draft::new(&input.change, &services.forges.secrets, input.tag.as_deref())?;
        let draft = draft.keeping(input.data.as_ref().map(value::to_json));
        if input.update != Some(true) {
            if input.replies.is_some() || input.seen.is_some() {
                return Err(ForgeError::usage("`replies` and `seen` need `update=#true`"));
            }
            return draft.review(&input.change, event, &with_coverage(&body, coverage), &remarks, gaps);
        }
        if event != Event::Comment {
            return Err(ForgeError::usage("a review with `update` cannot approve or request changes")
                .hint("`forge.status` can stand in the way of a merge"));
        }
        let seen = input.seen.map(|seen| seen.into_iter().map(Into::into).collect());
        let replies = input.replies.into_iter().flatten().map(Into::into).collect();
        draft.review_in_place(&input.change, (&body, coverage), &remarks, seen, gaps)?.replies(replies)
    }
}

impl Write for Reply {
    const NAME: &str = "forge.reply";
    const ABOUT: &str = "Answers a comment or a thread, unless the same answer stands.";
    type Input = ReplyInput;

    fn draft(input: ReplyInput, _coverage: &str, gaps: &[Gap], services: &Services) -> Result<Draft, ForgeError> {
        let draft = Draft::new(&input.change, &services.forges.secrets, input.tag.as_deref())?;
        draft.reply(&input.to.into(), &input.body, input.data.as_ref().map(value::to_json), gaps)
    }
}

impl Write for Resolve {
    const NAME: &str = "forge.resolve";
    const ABOUT: &str = "Marks a thread as resolved.";
    type Input = ResolveInput;

    fn draft(input: ResolveInput, _coverage: &str, _gaps: &[Gap], services: &Services) -> Result<Draft, ForgeError> {
        Draft::new(&input.change, &services.forges.secrets, None)?.resolve(&input.thread.into())
    }
}

impl Open {
    fn opening(input: &OpenInput, gaps: &[Gap], services: &Services) -> Result<Opening, ForgeError> {
        let wish = Wish {
            title: &input.title,
            body: input.body.as_deref().unwrap_or_default(),
            base: input.base.as_deref(),
            draft: input.draft.unwrap_or(false),
            tag: input.tag.as_deref(),
        };
        services.forges.opening(&services.dir.join(input.dir.as_deref().unwrap_or_default()), &wish, gaps)
    }
}

impl Action for Open {
    const NAME: &str = "forge.open";
    const EFFECT: Effect = Effect::Publish;
    const FACTS: Facts = Facts { needs: Needs::Forge, ..Facts::TRUSTED };
    const ABOUT: &str =
        "Opens a request from the checked-out branch, which must be pushed, or gives the one that it has.";
    type Input = OpenInput;
    type Output = Posted;

    fn preview(input: OpenInput, gaps: &[Gap], services: &Services) -> Result<String, Failure> {
        Ok(Self::opening(&input, gaps, services)?.to_string())
    }

    async fn run(input: OpenInput, step: &mut Step<'_>) -> Result<Posted, Failure> {
        let opening = Self::opening(&input, step.shown_gaps, step.services)?;
        Ok(step.services.forges.open(opening, &step.context.notify).await?.into())
    }

    fn plausible(scene: &Scene) -> Option<Json> {
        scene.request.as_ref().map(|request| posted(request, request.exists))
    }
}
