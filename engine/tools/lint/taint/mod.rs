//! Taint analysis: follows untrusted text from where it enters a run to the prompts and commands that it reaches.

mod value;

use std::collections::HashMap;
use std::{mem, ptr};

use self::value::{Authors, Taint};
use crate::language::compiler::program::{
    Action, Agent, Block, Carry, Expr, Input, Reply, Slot, Step, StepKind, Vote, Yields,
};
use crate::language::compiler::{Effect, Untrusted};
use crate::language::expr::{TextSource, Type};
use crate::language::syntax::{Source, Span};

/// A place where untrusted text can do harm.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sink {
    Prompt,
    Command,
}

pub struct Leak {
    pub sink: Sink,
    pub authors: Authors,
    /// A property or a step that the user can edit.
    pub span: Span,
    /// The text's name for the message, with its file if that is not the file of `span`.
    pub what: String,
}

/// `is_own` tells whether the user can edit a file. A leak in any other file is reported at the user's call.
pub fn leaks<'a>(bodies: impl Iterator<Item = &'a Block>, is_own: &'a dyn Fn(&Source) -> bool) -> Vec<Leak> {
    let mut tracer = Tracer {
        is_own,
        frames: Vec::new(),
        calls: HashMap::new(),
        own_call: None,
        is_first_pass: false,
        change: Taint::of_change(),
        leaks: Vec::new(),
    };
    bodies.for_each(|body| drop(tracer.block(body, Vec::new())));
    tracer.leaks
}

#[derive(Default)]
struct Frame {
    locals: Vec<Taint>,
    steps: Vec<Taint>,
}

/// Everything that the tracing of a formation's call depends on.
#[derive(PartialEq, Eq, Hash)]
struct Call {
    body: *const Block,
    inputs: Vec<Taint>,
    is_first_pass: bool,
    /// For a built-in formation, the user's step at which its leaks are reported.
    reported_at: Option<*const Step>,
}

struct Tracer<'a> {
    is_own: &'a dyn Fn(&Source) -> bool,
    frames: Vec<Frame>,
    /// The results of the calls traced so far.
    calls: HashMap<Call, Taint>,
    /// The innermost call in the user's own files.
    own_call: Option<&'a Step>,
    /// A loop's body is traced twice. The first pass only learns what the carries hold, and reports nothing.
    is_first_pass: bool,
    change: Taint,
    leaks: Vec<Leak>,
}

impl<'a> Tracer<'a> {
    fn block(&mut self, block: &'a Block, locals: Vec<Taint>) -> Taint {
        self.frames.push(Frame { locals, steps: Vec::new() });
        for step in block.steps() {
            let taint = self.step(step);
            if let Some(frame) = self.frames.last_mut() {
                frame.steps.push(taint);
            }
        }
        let frame = self.frames.pop().unwrap_or_default();
        match &block.yields {
            Yields::Last(steps) | Yields::Results { steps, .. } => frame.any_of(steps),
            Yields::Nothing => Taint::default(),
        }
    }

    fn step(&mut self, step: &'a Step) -> Taint {
        match &step.kind {
            StepKind::Let(expr) | StepKind::Text(expr) => self.value(expr),
            StepKind::Result(values) => Taint::record(values.iter().map(|(key, expr)| (key, self.value(expr)))),
            StepKind::Agent(agent) => self.agent(step, agent),
            StepKind::Vote(vote) => self.vote(step, vote),
            StepKind::Action(action) => self.action(step, action),
            StepKind::Confirm(confirm) => match &confirm.reply {
                Reply::One(from) | Reply::Many(from) => self.value(from),
                Reply::YesOrNo | Reply::Text => Taint::default(),
            },
            StepKind::Call(call) => self.call(step, &call.body, call.inputs.iter().map(|it| self.value(it)).collect()),
            StepKind::Each(each) if each.body.steps().next().is_none() => self.value(&each.list),
            StepKind::Each(each) => {
                let item = self.value(&each.list);
                self.loop_body(&each.body, &each.carries, false, |_| vec![item.clone(), Taint::default()])
            }
            StepKind::Repeat(repeat) => {
                let locals = |earlier: &Taint| vec![Taint::default(), earlier.clone()];
                let round = self.loop_body(&repeat.body, &repeat.carries, true, locals);
                let carried = repeat.carries.iter().map(|carry| (carry.name.as_str(), self.carried(carry, &round)));
                Taint::record(carried.chain([("rounds", round.clone()), ("last", round.clone())]))
            }
            _ => Taint::default(),
        }
    }

    fn agent(&mut self, step: &Step, agent: &Agent) -> Taint {
        agent.prompts.iter().for_each(|prompt| self.sink(Sink::Prompt, step, &prompt.body));
        let patch = Taint::record([("patch", Taint::record([("diff", Taint::MODEL)]))]);
        match (&agent.returns, agent.edits()) {
            (Some(ty), false) => Taint::of_answer(ty),
            (Some(ty), true) => Taint::of_answer(ty).join(&patch),
            (None, false) => Taint::MODEL,
            (None, true) => Taint::record([("text", Taint::MODEL)]).join(&patch),
        }
    }

    fn vote(&mut self, step: &Step, vote: &Vote) -> Taint {
        let item = self.value(&vote.list);
        self.frames.push(Frame { locals: vec![item.clone()], steps: Vec::new() });
        let mut names = Taint::default();
        for voter in &vote.voters {
            let Some(seats) = &voter.seats else {
                self.agent(step, &voter.agent);
                continue;
            };
            self.frames.push(Frame { locals: vec![self.value(&seats.list)], steps: Vec::new() });
            names = seats.name.iter().fold(names, |names, name| names.join(&self.value(name)));
            self.agent(step, &voter.agent);
            self.frames.pop();
        }
        self.frames.pop();
        let reworded = vote.corrections.iter().filter(|correction| correction.ty == Type::String);
        let reworded = reworded.flat_map(|it| [(it.field.clone(), Taint::MODEL), (it.original(), Taint::MODEL)]);
        let reworded = Taint::record(reworded);
        let votes = Taint::record([("reason", Taint::MODEL), ("voter", names)]).join(&reworded);
        let judged = item.join(&reworded).join(&Taint::record([("votes", votes)]));
        Taint::record([("kept", judged.clone()), ("dropped", judged)])
    }

    fn action(&mut self, step: &Step, Action { signature, inputs, .. }: &Action) -> Taint {
        if signature.effect == Effect::Run && !signature.facts.is_sandboxed {
            inputs.iter().for_each(|(_, input)| self.sink(Sink::Command, step, input));
        }
        let is_old = |(key, input): &(String, Expr)| {
            key == "side" && input.as_constant().is_none_or(|side| side.as_str() == Some("old"))
        };
        let reads_change = |(key, input): &(String, Expr)| key == "change" && input.as_constant().is_none();
        match signature.facts.untrusted {
            Untrusted::NewSide if inputs.iter().any(reads_change) && !inputs.iter().any(is_old) => Taint::OUTSIDER,
            Untrusted::NewSide => Taint::default(),
            Untrusted::AllText => Taint::of_all_text(&signature.output),
            Untrusted::Fields(paths) => paths.iter().fold(Taint::default(), |all, path| {
                all.join(&path.rsplit('.').fold(Taint::OUTSIDER, |inner, name| Taint::record([(name, inner)])))
            }),
        }
    }

    fn call(&mut self, step: &'a Step, body: &'a Block, inputs: Vec<Taint>) -> Taint {
        let is_own = |step: &Step| (self.is_own)(&step.span.source);
        let own_call = if is_own(step) { Some(step) } else { self.own_call };
        let reported_at = own_call.filter(|_| !body.steps().next().is_some_and(is_own)).map(ptr::from_ref);
        let key = Call { body, inputs: inputs.clone(), is_first_pass: self.is_first_pass, reported_at };
        if let Some(known) = self.calls.get(&key) {
            return known.clone();
        }
        let outer_frames = mem::take(&mut self.frames);
        let outer_call = mem::replace(&mut self.own_call, own_call);
        let taint = self.block(body, inputs);
        self.frames = outer_frames;
        self.own_call = outer_call;
        self.calls.insert(key, taint.clone());
        taint
    }

    /// The taint of what a loop's turn yields. `leading` returns the locals that come before the carries, given the
    /// taint of earlier turns.
    fn loop_body(
        &mut self,
        body: &'a Block,
        carries: &[Carry],
        sees_rounds: bool,
        leading: impl Fn(&Taint) -> Vec<Taint>,
    ) -> Taint {
        let turn = |tracer: &mut Self, earlier: &Taint| {
            let carried = carries.iter().map(|carry| tracer.carried(carry, earlier));
            let locals = leading(earlier).into_iter().chain(carried).collect();
            tracer.block(body, locals)
        };
        let mut earlier = Taint::default();
        if (sees_rounds || !carries.is_empty()) && !mem::replace(&mut self.is_first_pass, true) {
            earlier = turn(self, &earlier);
            self.is_first_pass = false;
        }
        turn(self, &earlier)
    }

    fn carried(&self, carry: &Carry, results: &Taint) -> Taint {
        self.value(&carry.first).join(&results.at(std::slice::from_ref(&carry.name)))
    }

    fn value(&self, expr: &Expr) -> Taint {
        expr.text_sources.iter().fold(Taint::default(), |all, source| all.join(&self.taint_of(expr, source)))
    }

    fn taint_of(&self, expr: &Expr, source: &TextSource) -> Taint {
        let input = expr.inputs.iter().find(|(name, _)| **name == *source.name).map(|(_, input)| input);
        let taint = match (source.change_at.and_then(|at| source.path.get(at..)), input) {
            (Some(path), _) => self.change.at(path),
            (None, Some(Input::Given(given) | Input::Item { value: given, .. })) => self.value(given).at(&source.path),
            (None, Some(Input::Place(place))) => match (self.frames.iter().nth_back(place.up), &place.slot) {
                (Some(frame), Slot::Local(local)) => frame.locals.get(*local).cloned().unwrap_or_default(),
                (Some(frame), Slot::Steps(steps)) => frame.any_of(steps),
                (None, _) => Taint::default(),
            }
            .at(&source.path),
            _ => Taint::default(),
        };
        let taint = if source.is_printed { taint.whole() } else { taint };
        source.under.iter().fold(taint, |inner, name| Taint::record([(name, inner)]))
    }

    fn sink(&mut self, sink: Sink, step: &Step, expr: &Expr) {
        for source in expr.text_sources.iter().filter(|_| !self.is_first_pass) {
            let taint = self.taint_of(expr, source);
            if taint.is_clean() {
                continue;
            }
            let written = [std::slice::from_ref(&source.name), &source.path].concat().join(".");
            let span = match self.own_call.filter(|_| !(self.is_own)(&step.span.source)) {
                Some(call) => call.span.clone(),
                None if expr.span.source.name == step.span.source.name => narrowed(&expr.span, &written),
                None => step.span.clone(),
            };
            let file = &expr.span.source.name;
            let what =
                if span.source.name == *file { format!("`{written}`") } else { format!("`{written}` in {file}") };
            self.leaks.push(Leak { sink, authors: taint.authors, span, what });
        }
    }
}

impl Frame {
    fn any_of(&self, steps: &[usize]) -> Taint {
        steps.iter().filter_map(|step| self.steps.get(*step)).fold(Taint::default(), |all, step| all.join(step))
    }
}

/// The span of `path` if a hole in `text` starts with it, or else all of `text`.
fn narrowed(text: &Span, path: &str) -> Span {
    let found = text.text().match_indices(path).find(|(at, _)| text.text()[..*at].trim_end().ends_with("{{"));
    found.map_or(text.clone(), |(at, _)| text.source.span(text.range.start + at..text.range.start + at + path.len()))
}
