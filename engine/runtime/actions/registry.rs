//! The list of built-in actions, and the dispatch of a call to its action.

use std::sync::Arc;

use futures_util::future::{self, BoxFuture};
use serde_json::Value as Json;

use super::action::{Action, MockContext, Services, Step, usage};
use super::copies::Copies;
use super::searches::Searches;
use super::{
    change, checks, code, command, custom, files, forge, git, history, memory, patch, repo, sarif, since, split, test,
    web,
};
use crate::language::compiler::{Catalog, Signature};
use crate::language::expr::{Type, Typed, Value};
use crate::runtime::exec::{ActionCall, Failure, LeafContext, Operation, Outcome, Preview};

/// In the order of `docs/actions.md`.
const ACTIONS: &[Entry] = &[
    Entry::of::<change::Load>(),
    Entry::of::<change::Reload>(),
    Entry::of::<change::Edit>(),
    Entry::of::<split::Split>(),
    Entry::of::<since::Since>(),
    Entry::of::<since::Locate>(),
    Entry::of::<repo::Info>(),
    Entry::of::<files::List>(),
    Entry::of::<files::Read>(),
    Entry::of::<code::Callers>(),
    Entry::of::<code::Definitions>(),
    Entry::of::<memory::Read>(),
    Entry::of::<memory::Write>(),
    Entry::of::<history::Recall>(),
    Entry::of::<history::Finish>(),
    Entry::of::<history::Find>(),
    Entry::of::<checks::Discover>(),
    Entry::of::<checks::Files>(),
    Entry::of::<sarif::Read>(),
    Entry::of::<command::Run>(),
    Entry::of::<test::Check>(),
    Entry::of::<test::Run>(),
    Entry::of::<test::Compare>(),
    Entry::of::<patch::Apply>(),
    Entry::of::<patch::Revert>(),
    Entry::of::<files::Write>(),
    Entry::of::<git::Commit>(),
    Entry::of::<git::Push>(),
    Entry::of::<web::Search>(),
    Entry::of::<forge::Current>(),
    Entry::of::<forge::Recent>(),
    Entry::of::<forge::Comments>(),
    Entry::of::<forge::Threads>(),
    Entry::of::<forge::Checks>(),
    Entry::of::<forge::Writers>(),
    Entry::of::<forge::Comment>(),
    Entry::of::<forge::Review>(),
    Entry::of::<forge::Reply>(),
    Entry::of::<forge::Resolve>(),
    Entry::of::<forge::Status>(),
    Entry::of::<forge::Open>(),
];

pub fn catalog() -> Catalog {
    let built_in = ACTIONS.iter().map(|entry| Arc::new((entry.signature)()));
    let all = built_in.chain(custom::all().into_iter().map(|custom| custom.signature));
    all.map(|signature| (signature.name, signature)).collect()
}

pub fn mock_output(call: &ActionCall, mock: &MockContext) -> Option<Json> {
    (entry(call).ok()?.mock_output)(mock)
}

pub struct Actions {
    services: Services,
    searches: Searches,
    copies: Copies,
}

impl Actions {
    pub fn new(services: Services) -> Self {
        Self { searches: Searches::default(), copies: Copies::new(&services), services }
    }
}

impl Operation<ActionCall> for Actions {
    fn perform<'a>(&'a self, call: &'a ActionCall, context: &'a LeafContext) -> ActionFuture<'a> {
        if let Some(custom) = custom::of(call) {
            return Box::pin(custom.perform(call, &self.services, context.was_interrupted));
        }
        let Self { services, searches, copies } = self;
        match entry(call) {
            Ok(entry) => (entry.perform)(Step { services, searches, copies, context, call, gaps: Vec::new() }),
            Err(failure) => Box::pin(future::err(failure)),
        }
    }

    fn note(&self, call: &ActionCall, value: &Value) {
        entry(call).into_iter().for_each(|entry| (entry.note)(value, &self.services));
    }
}

impl Preview for Actions {
    fn preview(&self, call: &ActionCall) -> Result<String, Failure> {
        match custom::of(call) {
            Some(custom) => Ok(custom.preview(call, &self.services)),
            None => (entry(call)?.preview)(call, &self.services),
        }
    }
}

fn entry(call: &ActionCall) -> Result<&'static Entry, Failure> {
    let name = call.signature.name;
    ACTIONS.iter().find(|entry| entry.name == name).ok_or_else(|| usage(format!("there is no action `{name}`")))
}

type ActionFuture<'a> = BoxFuture<'a, Result<Outcome, Failure>>;

/// An action with its types erased.
struct Entry {
    name: &'static str,
    signature: fn() -> Signature,
    perform: for<'a> fn(Step<'a>) -> ActionFuture<'a>,
    preview: fn(&ActionCall, &Services) -> Result<String, Failure>,
    note: fn(&Value, &Services),
    mock_output: fn(&MockContext) -> Option<Json>,
}

impl Entry {
    const fn of<A: Action + 'static>() -> Self {
        Self {
            name: A::NAME,
            signature: signature::<A>,
            perform: |mut step| {
                Box::pin(async move {
                    let value = input::<A>(step.call)?.run(&mut step).await?.into_value();
                    Ok(Outcome { gaps: step.gaps, ..value.into() })
                })
            },
            preview: |call, services| input::<A>(call)?.preview(call, services),
            note: |value, services| {
                A::Output::from_value(value).into_iter().for_each(|output| A::note(output, services))
            },
            mock_output: A::mock_output,
        }
    }
}

fn signature<A: Action>() -> Signature {
    let Type::Record(inputs) = A::ty() else { unreachable!("the input of {} is not a record", A::NAME) };
    Signature { name: A::NAME, about: A::ABOUT, effect: A::EFFECT, inputs, output: A::Output::ty(), facts: A::FACTS }
}

fn input<A: Action>(call: &ActionCall) -> Result<A, Failure> {
    A::from_value(&call.inputs).map_err(|mismatch| usage(format!("{}: {mismatch}", A::NAME)))
}
