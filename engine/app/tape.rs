//! Notes all that a run gets from outside, so that it can be written as a test.

use std::sync::{Arc, Mutex, MutexGuard};

use futures_util::future::BoxFuture;

use crate::exec::{
    ActionCall, Admission, Answer, Context, Conversation, Failure, Operation, Outcome, Question, User, World,
};
use crate::expr::Value;
use crate::locked::Locked;
use crate::model::Models;
use crate::review::Secrets;

pub struct Tape {
    /// The run's own, which learns of tokens as it goes.
    pub secrets: Arc<Secrets>,
    pub models: Arc<Models>,
    pub can_ask: bool,
    pub(super) takes: Mutex<Takes>,
}

#[derive(Default)]
pub struct Takes {
    pub agents: Vec<Take<Conversation>>,
    pub actions: Vec<Take<ActionCall>>,
    pub answers: Vec<(Question, Answer)>,
}

pub struct Take<R> {
    pub step: String,
    pub request: R,
    /// The error is why it failed.
    pub outcome: Result<Outcome, String>,
}

impl Tape {
    pub fn takes(&self) -> MutexGuard<'_, Takes> {
        self.takes.locked()
    }

    pub(super) fn around(self: Arc<Self>, world: World) -> World {
        World {
            agents: Arc::new(Taped { inner: world.agents, tape: self.clone(), track: |takes| &mut takes.agents }),
            actions: Arc::new(Taped { inner: world.actions, tape: self.clone(), track: |takes| &mut takes.actions }),
            user: Arc::new(Overheard { inner: world.user, tape: self }),
            ..world
        }
    }
}

struct Taped<R> {
    inner: Arc<dyn Operation<R>>,
    tape: Arc<Tape>,
    track: fn(&mut Takes) -> &mut Vec<Take<R>>,
}

impl<R: Clone + Send + Sync> Operation<R> for Taped<R> {
    fn perform<'a>(&'a self, request: &'a R, context: &'a Context) -> BoxFuture<'a, Result<Outcome, Failure>> {
        Box::pin(async move {
            // A leaf that times out is dropped, and never gets to say so.
            let take =
                Take { step: context.step.clone(), request: request.clone(), outcome: Err("it was cut short".into()) };
            let place = {
                let mut takes = self.tape.takes();
                let track = (self.track)(&mut takes);
                track.push(take);
                track.len() - 1
            };
            let outcome = self.inner.perform(request, context).await;
            (self.track)(&mut self.tape.takes())[place].outcome = outcome.clone().map_err(|failure| failure.message);
            outcome
        })
    }

    fn admit(&self, request: &R, step: &str) -> Admission {
        self.inner.admit(request, step)
    }

    fn note(&self, request: &R, value: &Value) {
        self.inner.note(request, value);
    }
}

struct Overheard {
    inner: Arc<dyn User>,
    tape: Arc<Tape>,
}

impl User for Overheard {
    fn answer<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Result<Option<Answer>, Failure>> {
        Box::pin(async move {
            let answer = self.inner.answer(question).await?;
            self.tape.takes().answers.extend(answer.clone().map(|answer| (question.clone(), answer)));
            Ok(answer)
        })
    }

    fn answered(&self, question: &Question) -> Result<Option<Answer>, Failure> {
        self.inner.answered(question)
    }
}
