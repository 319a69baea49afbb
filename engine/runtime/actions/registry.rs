//! The one list of actions, which lint, the executor and the reference all read.

use std::sync::Arc;

use futures_util::future::{self, BoxFuture};
use serde_json::Value as Json;

use super::action::{Action, Scene, Services, Step, usage};
use super::{
    change, checks, code, command, custom, files, forge, git, history, memory, patch, repo, sarif, since, split, test,
    web, write,
};
use crate::language::compiler::{Catalog, Signature};
use crate::language::expr::{Type, Typed, Value};
use crate::runtime::exec::{ActionCall, Context, Failure, Operation, Outcome, Preview};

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
    Entry::of::<write::Write>(),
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

pub fn plausible(call: &ActionCall, scene: &Scene) -> Option<Json> {
    (entry(call).ok()?.plausible)(scene)
}

pub struct Actions {
    services: Services,
    searches: code::Searches,
    copies: super::copies::Copies,
}

impl Actions {
    pub fn new(services: Services) -> Self {
        Self { services, searches: code::Searches::default(), copies: Default::default() }
    }
}

impl Operation<ActionCall> for Actions {
    fn perform<'a>(&'a self, call: &'a ActionCall, context: &'a Context) -> Performance<'a> {
        if let Some(custom) = custom::of(call) {
            return Box::pin(custom.perform(call, &self.services, context.was_interrupted));
        }
        let step = Step {
            services: &self.services,
            searches: &self.searches,
            copies: &self.copies,
            context,
            shown_gaps: &call.gaps,
            is_declined: call.is_declined,
            gaps: Vec::new(),
        };
        match entry(call) {
            Ok(entry) => (entry.perform)(call, step),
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

type Performance<'a> = BoxFuture<'a, Result<Outcome, Failure>>;

/// An action with its types erased.
struct Entry {
    name: &'static str,
    signature: fn() -> Signature,
    perform: for<'a> fn(&'a ActionCall, Step<'a>) -> Performance<'a>,
    preview: fn(&ActionCall, &Services) -> Result<String, Failure>,
    note: fn(&Value, &Services),
    plausible: fn(&Scene) -> Option<Json>,
}

impl Entry {
    const fn of<A: Action + 'static>() -> Self {
        Self {
            name: A::NAME,
            signature: signature::<A>,
            perform: perform::<A>,
            preview: preview::<A>,
            note: note::<A>,
            plausible: A::plausible,
        }
    }
}

fn signature<A: Action>() -> Signature {
    let Type::Record(inputs) = A::Input::ty() else { unreachable!("the input of {} is not a record", A::NAME) };
    Signature { name: A::NAME, about: A::ABOUT, effect: A::EFFECT, inputs, output: A::Output::ty(), facts: A::FACTS }
}

fn input<A: Action>(call: &ActionCall) -> Result<A::Input, Failure> {
    let mut input = A::Input::from_value(&call.inputs).map_err(|mismatch| usage(format!("{}: {mismatch}", A::NAME)))?;
    if !call.coverage.is_empty() {
        A::add_coverage(&mut input, &call.coverage);
    }
    Ok(input)
}

fn preview<A: Action>(call: &ActionCall, services: &Services) -> Result<String, Failure> {
    A::preview(input::<A>(call)?, &call.gaps, services)
}

fn note<A: Action>(value: &Value, services: &Services) {
    A::Output::from_value(value).into_iter().for_each(|output| A::note(output, services));
}

fn perform<'a, A: Action + 'static>(call: &'a ActionCall, mut step: Step<'a>) -> Performance<'a> {
    Box::pin(async move {
        let input = input::<A>(call)?;
        let value = A::run(input, &mut step).await?.into_value();
        Ok(Outcome { gaps: step.gaps, ..value.into() })
    })
}
