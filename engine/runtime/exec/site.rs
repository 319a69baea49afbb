//! Where in a run a step stands, and where its output goes.

use std::sync::{Arc, Mutex, MutexGuard};

use super::{Event, Events, Failure, Halt};
use crate::language::syntax::Span;
use crate::review::{Gap, Progress};
use crate::util::locked::Locked;
use crate::util::step_path::{Index, StepPath};

#[derive(Clone)]
pub struct Site {
    pub path: StepPath,
    /// The path with, for each item, how many equal ones came before it. It stays when other items come and go.
    pub sample: StepPath,
    /// A failure here will be caught.
    pub is_guarded: bool,
    pub outlet: Arc<Outlet>,
}

impl Site {
    pub fn root(outlet: Arc<Outlet>) -> Self {
        Self { path: StepPath::default(), sample: StepPath::default(), is_guarded: false, outlet }
    }

    pub fn step(&self, name: &str) -> Self {
        Self { path: self.path.child(name), sample: self.sample.child(name), ..self.clone() }
    }

    /// The site of the block that this step stands in.
    pub fn block(&self) -> Self {
        Self { path: self.path.parent(), sample: self.sample.parent(), ..self.clone() }
    }

    pub fn turn(&self, index: usize, sample: usize) -> Self {
        let path = self.path.with_index(Index::Number(index));
        let sample = self.sample.with_index(Index::Number(sample));
        Self { path, sample, is_guarded: self.is_guarded, outlet: self.outlet.clone() }
    }

    pub fn failed(&self, failure: Failure) -> Halt {
        Halt::Failed { step: self.path.clone(), failure: Box::new(failure), span: None }
    }

    /// A failure that is the workflow's own, at this place in it.
    pub fn failed_at(&self, span: Span, failure: Failure) -> Halt {
        Halt::Failed { step: self.path.clone(), failure: Box::new(failure), span: Some(span) }
    }
}

/// Keeps a step's prints and gaps back until all before it have passed on theirs. Nothing waits for its turn to print,
/// and what a cancelled step printed is never seen.
pub struct Outlet {
    onward: Onward,
    state: Mutex<State>,
}

enum Onward {
    Outer(Arc<Outlet>),
    Events(Events),
}

#[derive(Default)]
struct State {
    is_open: bool,
    held: Vec<Event>,
    gaps: Vec<Gap>,
    progress: Vec<Progress>,
}

impl Outlet {
    pub fn root(events: Events) -> Arc<Self> {
        Arc::new(Self {
            onward: Onward::Events(events),
            state: Mutex::new(State { is_open: true, ..State::default() }),
        })
    }

    pub fn held_inside(outer: &Arc<Self>) -> Arc<Self> {
        Arc::new(Self { onward: Onward::Outer(outer.clone()), state: Mutex::default() })
    }

    pub fn send(&self, event: Event) {
        let mut state = self.state();
        match &event {
            Event::Gap(gap) => state.gaps.push(gap.clone()),
            Event::Progress(progress) => state.progress.push(progress.clone()),
            _ => {}
        }
        if state.is_open { self.pass_on(event) } else { state.held.push(event) }
    }

    pub fn open(&self) {
        let mut state = self.state();
        state.is_open = true;
        state.held.drain(..).for_each(|event| self.pass_on(event));
    }

    /// Every gap that was sent here.
    pub fn gaps(&self) -> Vec<Gap> {
        self.state().gaps.clone()
    }

    /// All the progress that was sent here.
    pub fn progress(&self) -> Vec<Progress> {
        self.state().progress.clone()
    }

    fn pass_on(&self, event: Event) {
        match &self.onward {
            Onward::Outer(outer) => outer.send(event),
            Onward::Events(events) => events(event),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.locked()
    }
}
