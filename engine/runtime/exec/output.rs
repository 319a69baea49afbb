//! Holds back what a step prints, so that output appears in written order.

use std::sync::{Arc, Mutex};

use super::{Event, Events};
use crate::review::{Gap, Progress};
use crate::util::mutex::MutexExt;

/// Holds a step's prints and gaps until all earlier steps have forwarded theirs. No step has to wait in order to print,
/// and the output of a cancelled step is never seen.
pub struct OutputBuffer {
    destination: Events,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    is_open: bool,
    held: Vec<Event>,
    gaps: Vec<Gap>,
    progress: Vec<Progress>,
}

impl OutputBuffer {
    pub fn root(events: Events) -> Arc<Self> {
        Arc::new(Self { destination: events, state: Mutex::new(State { is_open: true, ..State::default() }) })
    }

    pub fn buffered(outer: &Arc<Self>) -> Arc<Self> {
        let outer = outer.clone();
        Arc::new(Self { destination: Arc::new(move |event| outer.send(event)), state: Mutex::default() })
    }

    pub fn send(&self, event: Event) {
        let mut state = self.state.lock_unpoisoned();
        match &event {
            Event::Gap(gap) => state.gaps.push(gap.clone()),
            Event::Progress(progress) => state.progress.push(progress.clone()),
            _ => {}
        }
        if state.is_open { (self.destination)(event) } else { state.held.push(event) }
    }

    pub fn open(&self) {
        let mut state = self.state.lock_unpoisoned();
        state.is_open = true;
        state.held.drain(..).for_each(|event| (self.destination)(event));
    }

    /// Every gap that was sent here.
    pub fn gaps(&self) -> Vec<Gap> {
        self.state.lock_unpoisoned().gaps.clone()
    }

    /// All the progress that was sent here.
    pub fn progress(&self) -> Vec<Progress> {
        self.state.lock_unpoisoned().progress.clone()
    }
}
