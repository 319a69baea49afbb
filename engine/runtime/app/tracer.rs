//! Saves a run's trace as blobs: one for each distinct text, and one for each chunk of the run. The blobs are written
//! together with a journal entry, so tracing costs no transaction of its own.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value as Json;

use crate::external::model::Notice;
use crate::external::store::{Blobs, RunHandle, StoreError};
use crate::language::expr::value;
use crate::review::Secrets;
use crate::runtime::exec::{Detail, Event, Speaker};
use crate::runtime::report::trace::{Attempt, Trace, Vote};
use crate::util::digest::Digest;
use crate::util::mutex::MutexExt;
use crate::util::step_path::StepPath;

const FOLDER: &str = "trace/";
/// How often a chunk is saved, which is how much of the trace a kill can lose.
const CHUNK_INTERVAL: Duration = Duration::from_secs(1);
/// A chunk ends early at this many attempts, which bounds its memory.
const MAX_CHUNK_ATTEMPTS: usize = 256;

pub struct Tracer {
    folder: String,
    secrets: Arc<Secrets>,
    process_started: i64,
    began: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    working: HashMap<StepPath, Working>,
    chunk: Trace,
    chunks: usize,
    due: Duration,
    unsaved: Blobs,
    known: HashSet<String>,
    /// This chunk's texts with their ids, by first line and length. This avoids hashing a text that many agents share.
    recent: HashMap<(String, usize), (Arc<str>, String)>,
}

struct Working {
    attempt: Attempt,
    messages: Vec<(Speaker, Arc<str>)>,
}

pub fn read(run: &RunHandle) -> Result<Trace, StoreError> {
    let chunks = run.blobs_with_prefix(FOLDER)?;
    let chunks: Result<Vec<_>, _> = chunks.iter().map(|json| serde_json::from_slice(json)).collect();
    Ok(Trace::join(chunks.map_err(StoreError::damaged)?))
}

impl Tracer {
    pub fn new(run: &str, secrets: Arc<Secrets>) -> Self {
        let process_started = jiff::Timestamp::now().as_millisecond();
        let folder = format!("{FOLDER}{process_started}/{run}");
        Self { folder, secrets, process_started, began: Instant::now(), state: Mutex::default() }
    }

    pub fn record(&self, event: &Event) {
        match event {
            Event::Started { step, .. } => {
                let process_started = self.process_started;
                let start = self.now();
                let attempt = Attempt { step: step.clone(), process_started, start, ..Attempt::default() };
                self.state.lock_unpoisoned().working.insert(step.clone(), Working { attempt, messages: Vec::new() });
            }
            Event::Model { step, notice } => self.update(step, |Working { attempt, .. }| match notice {
                Notice::Note(note) => attempt.notes.push(self.secrets.redact(note).into()),
                notice => attempt.count(notice),
            }),
            Event::Detail { step, detail } => self.update(step, |Working { attempt, messages }| match detail {
                Detail::Messages(more) => messages.extend_from_slice(more),
                Detail::Failed(message) => attempt.error = Some(self.secrets.redact(message).into()),
                Detail::Discarded(discard) => {
                    let mut discard = discard.clone();
                    self.secrets.redact_json(&mut discard.claim);
                    attempt.discarded.push(discard);
                }
            }),
            Event::Ended { step, succeeded } => self.end(step, *succeeded),
            Event::Voted { step, item, is_dropped, voters } => {
                let item = self.secrets.redacted_json(value::to_json(item));
                let vote = Vote { step: step.clone(), item, is_dropped: *is_dropped, voters: voters.clone() };
                self.state.lock_unpoisoned().chunk.votes.push(vote);
            }
            _ => {}
        }
    }

    /// How many agents and actions have started and not ended.
    pub fn active_leaves(&self) -> usize {
        self.state.lock_unpoisoned().working.len()
    }

    /// The blobs that should be saved now. Usually there are none.
    pub fn due(&self) -> Blobs {
        let is_due =
            |state: &State| state.due <= self.began.elapsed() || state.chunk.attempts.len() >= MAX_CHUNK_ATTEMPTS;
        let is_due = is_due(&self.state.lock_unpoisoned());
        if is_due { self.rest() } else { Blobs::new() }
    }

    /// Ends the chunk, and returns all blobs that are not saved yet.
    pub fn rest(&self) -> Blobs {
        let mut state = self.state.lock_unpoisoned();
        let chunk = mem::take(&mut state.chunk);
        if !chunk.attempts.is_empty() || !chunk.votes.is_empty() {
            let id = format!("{}/{:08}", self.folder, state.chunks);
            state.unsaved.push((id, serde_json::to_vec(&chunk).unwrap_or_default().into()));
            state.chunks += 1;
            state.due = self.began.elapsed() + CHUNK_INTERVAL;
        }
        state.recent.clear();
        mem::take(&mut state.unsaved)
    }

    fn end(&self, step: &StepPath, succeeded: bool) {
        let mut state = self.state.lock_unpoisoned();
        let Some(Working { attempt, mut messages }) = state.working.remove(step) else { return };
        messages.pop_if(|(speaker, _)| succeeded && *speaker == Speaker::Model);
        let messages =
            messages.into_iter().map(|(speaker, text)| (speaker, self.keep(&mut state, speaker, text))).collect();
        state.chunk.attempts.push(Attempt { end: self.now(), succeeded, messages, ..attempt });
    }

    /// Queues a text for saving, unless it is known already, and returns its id.
    fn keep(&self, state: &mut State, speaker: Speaker, text: Arc<str>) -> String {
        let key = (text.lines().next().unwrap_or_default().to_owned(), text.len());
        if let Some((_, id)) = state.recent.get(&key).filter(|(known, _)| *known == text) {
            return id.clone();
        }
        let hidden = if speaker == Speaker::Evidence { text.clone() } else { self.hide(&text).into() };
        let id = Digest::of(["text", &*hidden]);
        if state.known.insert(id.clone()) {
            state.unsaved.push((id.clone(), hidden.into()));
        }
        state.recent.insert(key, (text, id.clone()));
        id
    }

    /// Redacts a text. JSON is parsed first, since its escapes can disguise a secret.
    fn hide(&self, text: &str) -> String {
        let rewritten = serde_json::from_str(text).ok().and_then(|json: Json| {
            let hidden = self.secrets.redacted_json(json.clone());
            (hidden != json).then(|| hidden.to_string())
        });
        self.secrets.redact(rewritten.as_deref().unwrap_or(text)).into()
    }

    fn update(&self, step: &StepPath, change: impl FnOnce(&mut Working)) {
        if let Some(working) = self.state.lock_unpoisoned().working.get_mut(step) {
            change(working);
        }
    }

    fn now(&self) -> u64 {
        self.began.elapsed().as_millis().try_into().unwrap_or(u64::MAX)
    }
}
