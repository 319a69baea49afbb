//! Fake agents, actions and a user, whose behaviour is determined by seeds.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use futures_util::future::BoxFuture;
use tokio::time::{Instant, sleep, timeout};

use crate::external::model::Notify;
use crate::language::compiler::{self, Disk, Effect, Program, Signature};
use crate::language::expr::{Type, Value, value};
use crate::language::syntax::Source;
use crate::runtime::exec::{
    self, ActionCall, Answer, Conversation, EarlyExit, Event, Failure, FailureKind, LeafContext, Operation, Outcome,
    Preview, Question, RunInputs, User, World,
};
use crate::util::step_path::StepPath;

/// In milliseconds, like all times in these tests.
pub const TIMEOUT: u64 = 5_000;
/// The paused clock jumps to this time at once if all tasks wait for each other.
const DEADLOCK: Duration = Duration::from_secs(1_000_000);

#[derive(Clone, Copy)]
pub struct Seeds {
    pub answers: u64,
    pub latencies: u64,
}

pub enum Behaviour {
    Gives(i64),
    Fails,
    SpendsTheBudget,
}

impl Seeds {
    /// What a leaf does, and how long it takes. Whether it passes the timeout depends only on the `answers` seed.
    pub fn of(self, step: &str, input: i64) -> (Behaviour, u64) {
        let mut rng = seeded((self.answers, step, input));
        let behaviour = match rng.u32(..200) {
            0 => Behaviour::SpendsTheBudget,
            1..16 => Behaviour::Fails,
            _ => Behaviour::Gives(rng.i64(0..7)),
        };
        (behaviour, seeded((self.latencies, step)).u64(100..2_000) + if rng.u32(..15) == 0 { TIMEOUT } else { 0 })
    }

    pub fn says_yes(self, step: &str) -> bool {
        seeded((self.answers, step)).u32(..4) > 0
    }
}

fn seeded(key: impl Hash) -> Rng {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    Rng::with_seed(hasher.finish())
}

pub struct Observed {
    /// Prints, gaps, questions and effects, in the order in which they came.
    pub trace: Vec<String>,
    pub ending: String,
    pub millis: u64,
}

pub fn compile(kdl: &str) -> Program {
    let actions = [("read", Effect::Read), ("write", Effect::Edit), ("post", Effect::Publish)].map(|(name, effect)| {
        let inputs = Arc::new([("n", Type::Int)].into_iter().collect());
        let output = Type::record([("n", Type::Int)]);
        (name, Arc::new(Signature { name, about: "", effect, inputs, output, facts: compiler::Facts::DEFAULT }))
    });
    let compiled = compiler::compile(Source::new("test.kdl", kdl), &Disk, &actions.into());
    compiled.unwrap_or_else(|errors| panic!("{errors}\n{kdl}")).unwrap()
}

/// Also returns the largest number of leaves that worked at once.
pub async fn execute(program: &Program, seeds: Seeds, jobs: usize) -> (Observed, usize) {
    let fake = Arc::new(Fake { seeds, state: Mutex::default() });
    let observer = fake.clone();
    let world = World::new(fake.clone(), fake.clone(), fake.clone(), Arc::default());
    let world = World { user: Some(fake.clone()), events: Arc::new(move |event| observer.observe(event)), ..world };
    let none = Value::from(());
    let typed = &BTreeSet::new();
    let started = Instant::now();
    let start = RunInputs {
        untrusted: None,
        program,
        command: &program.commands[0],
        args: none.clone(),
        typed,
        info: none,
        jobs,
    };
    let finish = timeout(DEADLOCK, exec::run(start, world)).await.expect("the run is deadlocked");
    let ending = match finish.early_exit {
        None => format!("result {}", value::field(&finish.result, "n")),
        Some(EarlyExit::Failed { step, .. }) => format!("failed {step}"),
        Some(EarlyExit::Ended(ending, message)) => format!("{ending:?} {message}").to_lowercase(),
        Some(other) => panic!("{other:?}"),
    };
    let state = fake.state.lock().unwrap();
    assert_eq!(state.working, 0, "a leaf outlives the run");
    let millis = started.elapsed().as_millis().try_into().unwrap();
    (Observed { trace: state.trace.clone(), ending, millis }, state.max_working)
}

struct Fake {
    seeds: Seeds,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    trace: Vec<String>,
    working: usize,
    max_working: usize,
}

impl Fake {
    fn observe(&self, event: Event) {
        let mut state = self.state.lock().unwrap();
        match event {
            Event::Printed(text) => state.trace.push(format!("print {text}")),
            Event::Gap(gap) => state.trace.push(format!("gap {}", gap.step)),
            Event::Started { .. } => state.working += 1,
            Event::Ended { .. } => state.working -= 1,
            _ => {}
        }
        state.max_working = state.max_working.max(state.working);
    }

    async fn work(&self, step: &str, input: i64) -> Result<Outcome, Failure> {
        let (behaviour, millis) = self.seeds.of(step, input);
        sleep(Duration::from_millis(millis)).await;
        match behaviour {
            Behaviour::Gives(n) => {
                Ok(value::record([("n", n.into()), ("choice", if n % 2 == 1 { "odd" } else { "even" }.into())]).into())
            }
            Behaviour::Fails => Err(Failure::new(FailureKind::Failed, "it failed")),
            Behaviour::SpendsTheBudget => Err(Failure::new(FailureKind::Limit, "the budget is spent")),
        }
    }
}

impl Operation<ActionCall> for Fake {
    fn perform<'a>(
        &'a self,
        call: &'a ActionCall,
        context: &'a LeafContext,
    ) -> BoxFuture<'a, Result<Outcome, Failure>> {
        let input = value::field(&call.inputs, "n").as_i64().unwrap();
        if call.signature.effect > Effect::Read {
            self.state.lock().unwrap().trace.push(format!("{} {} {input}", call.signature.name, context.step));
        }
        Box::pin(self.work(context.step.as_str(), input))
    }
}

impl Operation<Conversation> for Fake {
    fn perform<'a>(
        &'a self,
        asked: &'a Conversation,
        context: &'a LeafContext,
    ) -> BoxFuture<'a, Result<Outcome, Failure>> {
        Box::pin(self.work(context.step.as_str(), asked.instructions[0].parse().unwrap()))
    }
}

impl Preview for Fake {
    fn preview(&self, call: &ActionCall) -> Result<String, Failure> {
        Ok(value::to_text(&call.inputs))
    }
}

impl User for Fake {
    fn answer<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Result<Option<Answer>, Failure>> {
        self.state.lock().unwrap().trace.push(format!("ask {}", question.step));
        Box::pin(async { Ok(Some(if self.seeds.says_yes(question.step.as_str()) { Answer::Yes } else { Answer::No })) })
    }
}

impl exec::Policy for Fake {
    fn admit(&self, _: exec::Work, _: &StepPath) -> exec::Admission {
        exec::Admission::Granted
    }

    fn answer(&self, _: &Question, is_assumed: bool, _: &Notify) -> Result<Option<Answer>, Failure> {
        Ok(is_assumed.then_some(Answer::Yes))
    }
}
