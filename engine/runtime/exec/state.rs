//! The inputs of a run, and the state that all of its steps share.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock};

use tokio::sync::Semaphore;

use super::journal::NoJournal;
use super::output::OutputBuffer;
use super::{ActionCall, Conversation, Events, Journal, Key, Operation, Policy, Preview, RecordedCalls, Result, User};
use crate::external::forge::FailedReads;
use crate::language::compiler::Program;
use crate::language::compiler::program::{Command, StepKind};
use crate::language::expr::{CutObserver, Value};
use crate::review::Secrets;

/// Loop items in flight for each job: enough that a slow stage does not starve the stage after it.
const ITEMS_PER_JOB: usize = 8;
/// With many jobs, this many extra items keep every job busy. More would only hold memory.
const MAX_WAITING_ITEMS: usize = 64;

/// Everything outside the executor that a run uses.
#[derive(Clone)]
pub struct World {
    pub actions: Arc<dyn Operation<ActionCall>>,
    pub previews: Arc<dyn Preview>,
    pub agents: Arc<dyn Operation<Conversation>>,
    /// The user who answers questions, if anyone is present.
    pub user: Option<Arc<dyn User>>,
    pub policy: Arc<dyn Policy>,
    /// The reads that a forge failed to serve. Each becomes a gap of the next agent or action to finish.
    pub failed_reads: Arc<FailedReads>,
    /// Set if the run is recorded as a test.
    pub recorded: Option<Arc<Mutex<RecordedCalls>>>,
    pub journal: Arc<dyn Journal>,
    pub events: Events,
    pub secrets: Arc<Secrets>,
}

impl World {
    /// A world with no user, that stores nothing and ignores events.
    pub fn new<A: Operation<ActionCall> + Preview + 'static>(
        actions: Arc<A>,
        agents: Arc<dyn Operation<Conversation>>,
        policy: Arc<dyn Policy>,
        secrets: Arc<Secrets>,
    ) -> Self {
        Self {
            actions: actions.clone(),
            previews: actions,
            agents,
            user: None,
            policy,
            failed_reads: Arc::default(),
            recorded: None,
            journal: Arc::new(NoJournal),
            events: Arc::new(drop),
            secrets,
        }
    }
}

#[derive(Clone)]
pub struct RunInputs<'p> {
    pub program: &'p Program,
    pub command: &'p Command,
    pub args: Value,
    /// The keys of `args` that the user typed, as opposed to defaults.
    pub typed: &'p BTreeSet<String>,
    /// The value of `run` in expressions.
    pub info: Value,
    /// How many agents and actions may work at once.
    pub jobs: usize,
    /// Why the workflow itself may be someone else's.
    pub untrusted: Option<&'p str>,
}

pub struct RunState<'p> {
    pub inputs: RunInputs<'p>,
    pub world: World,
    pub output: Arc<OutputBuffer>,
    /// One permit for each job. Only leaves hold a permit, so nested blocks cannot deadlock.
    pub permits: Semaphore,
    pub steps_started: AtomicUsize,
    /// The calls that the user was shown and agreed to publish.
    pub approved: Mutex<HashMap<Key, Result<ActionCall>>>,
    pub permission: Permission,
    /// The variable through which an expression shows a text to the run's secrets before it cuts that text.
    pub cuts: (Arc<str>, Value),
}

impl<'p> RunState<'p> {
    pub fn window(&self) -> usize {
        let jobs = self.inputs.jobs;
        jobs.saturating_mul(ITEMS_PER_JOB).min(jobs.saturating_add(MAX_WAITING_ITEMS))
    }

    pub fn has_agents(&self) -> bool {
        let mut has_agents = false;
        self.inputs.command.body.visit(&mut |step| has_agents |= matches!(step.kind, StepKind::Agent(_)));
        has_agents
    }

    pub fn new(inputs: RunInputs<'p>, world: World) -> Self {
        Self {
            permits: Semaphore::new(inputs.jobs.clamp(1, Semaphore::MAX_PERMITS)),
            output: OutputBuffer::root(world.events.clone()),
            cuts: CutObserver::variable(world.secrets.clone()),
            inputs,
            world,
            steps_started: AtomicUsize::new(0),
            approved: Mutex::default(),
            permission: Permission::default(),
        }
    }
}

/// What the user has allowed so far.
#[derive(Default)]
pub struct Permission {
    /// A change that may be someone else's has been loaded, so commands need the user's permission.
    pub is_needed: AtomicBool,
    pub is_given: OnceLock<bool>,
    pub is_given_for_tests: OnceLock<bool>,
    /// The user has agreed to let an untrusted workflow act.
    pub is_trusted: AtomicBool,
}
