//! Runs a checked program. Steps start as soon as their inputs are ready, and the outcome is that of running them in
//! written order.

mod action;
mod agent;
mod block;
mod confirm;
mod correction;
mod coverage;
mod detail;
mod each;
mod evaluate;
mod event;
mod fetch;
mod forecast;
mod foresee;
mod frame;
mod halt;
mod journal;
mod lanes;
mod leaf;
mod operation;
mod ordered;
mod permission;
mod policy;
mod question;
mod repeat;
mod site;
mod step;
mod takes;
mod vote;

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

pub use detail::{Detail, Discard, Speaker};
pub use event::{Event, Events};
pub use forecast::{AgentForecast, Forecast, forecast};
use frame::Frame;
pub use halt::Halt;
pub use journal::{Entry, Journal, Key};
pub use operation::{
    ActionCall, Context, Conversation, Evidence, Failure, FailureKind, Operation, Outcome, Preview, Tools,
};
use permission::Permission;
pub use permission::{COMMAND_QUESTIONS, RUN_COMMANDS};
pub use policy::{Admission, Policy, Work};
pub use question::{Answer, Form, Question, User};
use site::{Outlet, Site};
pub use takes::{Take, Takes};
use tokio::sync::Semaphore;

use crate::external::forge::FailedReads;
use crate::language::compiler::Program;
use crate::language::compiler::program::{Command, StepKind};
use crate::language::expr::{CutObserver, Value};
use crate::review::Secrets;

/// All that a run reaches outside itself.
#[derive(Clone)]
pub struct World {
    pub actions: Arc<dyn Operation<ActionCall>>,
    pub previews: Arc<dyn Preview>,
    pub agents: Arc<dyn Operation<Conversation>>,
    /// Whoever is there to answer a question.
    pub user: Option<Arc<dyn User>>,
    pub policy: Arc<dyn Policy>,
    /// Reads that a forge failed. They become gaps of the next leaf that ends.
    pub failed_reads: Arc<FailedReads>,
    /// For a run that is recorded as a test.
    pub takes: Option<Arc<Mutex<Takes>>>,
    pub journal: Arc<dyn Journal>,
    pub events: Events,
    pub secrets: Arc<Secrets>,
}

/// What a run starts from.
#[derive(Clone)]
pub struct Start<'p> {
    pub program: &'p Program,
    pub command: &'p Command,
    pub args: Value,
    /// The keys of `args` that the user typed, as against defaults.
    pub typed: &'p BTreeSet<String>,
    /// The value of `run`.
    pub info: Value,
    /// How many agents and actions may work at once.
    pub jobs: usize,
    /// Why the workflow itself may be a stranger's.
    pub unvetted: Option<&'p str>,
}

pub struct Finish {
    /// What the workflow yields, as far as it got.
    pub result: Value,
    /// Why it did not reach its last step.
    pub halt: Option<Halt>,
    /// Whether it has an agent anywhere, asked or not.
    pub has_agents: bool,
}

/// Dropping the future cancels the run.
pub async fn run(start: Start<'_>, world: World) -> Finish {
    let body = &start.command.body;
    let run = Run::new(start, world);
    let frame = Frame::new(None, Vec::new(), body);
    let (end, halt) = match run.block_until_halt(body, &frame, &Site::root(run.outlet.clone())).await {
        Ok(_) => (usize::MAX, None),
        Err((index, halt)) => (index, Some(halt)),
    };
    Finish { result: frame.yielded(body, end).unwrap_or(Value::from(())), halt, has_agents: run.has_agents() }
}

/// The state that all steps of a run share.
struct Run<'p> {
    start: Start<'p>,
    world: World,
    outlet: Arc<Outlet>,
    /// Only leaves hold one, so nesting cannot deadlock.
    permits: Semaphore,
    instances: AtomicUsize,
    /// What the user was shown and agreed to publish.
    approved: Mutex<HashMap<Key, Result<ActionCall, Halt>>>,
    permission: Permission,
    cuts: (Arc<str>, Value),
}

impl<'p> Run<'p> {
    fn has_agents(&self) -> bool {
        let mut has_agents = false;
        self.start.command.body.visit(&mut |step| has_agents |= matches!(step.kind, StepKind::Agent(_)));
        has_agents
    }

    fn new(start: Start<'p>, world: World) -> Self {
        Self {
            permits: Semaphore::new(start.jobs.clamp(1, Semaphore::MAX_PERMITS)),
            outlet: Outlet::root(world.events.clone()),
            cuts: CutObserver::variable(world.secrets.clone()),
            start,
            world,
            instances: AtomicUsize::new(0),
            approved: Mutex::default(),
            permission: Permission::default(),
        }
    }
}

#[cfg(test)]
mod tests;
