//! Shows a run as it happens: the report on stdout, and progress on stderr.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, IsTerminal};
use std::sync::{LazyLock, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use super::{console, prompt};
use crate::external::model::Notice;
use crate::runtime::exec::{Answer, Event, Failure, Question, User};
use crate::runtime::report::{Report, ReportBuilder, fates, for_terminal};
use crate::util::mutex::MutexExt;
use crate::util::step_path::StepPath;

const TICK: Duration = Duration::from_millis(100);
/// Without a terminal, an action that succeeds faster than this gets no line of progress.
const SLOW_ACTION: Duration = Duration::from_secs(1);
static SPINNER: LazyLock<ProgressStyle> = LazyLock::new(|| style("{spinner} {elapsed} {wide_msg}"));
static DOWNLOAD: LazyLock<ProgressStyle> =
    LazyLock::new(|| style("{spinner} {bar:24} {bytes}/{total_bytes} {eta} {wide_msg}"));

pub struct Progress {
    started: Instant,
    /// Whether the report's text goes to stdout as it comes.
    prints: bool,
    is_quiet: bool,
    pub can_ask: bool,
    /// Whether stderr is a terminal.
    is_terminal: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    bytes_printed: usize,
    /// The spinner, on a terminal while steps are running. Without a terminal, progress is printed line by line.
    bar: Option<ProgressBar>,
    /// Whether a question is on the screen. The spinner would draw over it.
    is_asking: bool,
    working: BTreeMap<StepPath, RunningStep>,
    /// The progress of each vote, by its step. It is shown instead of the vote's single voters.
    votes: HashMap<StepPath, String>,
    /// Without a terminal: for each download, the last tenth that was printed.
    downloads: HashMap<String, u64>,
}

struct RunningStep {
    label: String,
    is_agent: bool,
    started: Instant,
}

impl Progress {
    pub fn new(prints: bool, is_quiet: bool, can_ask: bool) -> Self {
        let is_terminal = io::stderr().is_terminal();
        Self { started: Instant::now(), prints, is_quiet, can_ask, is_terminal, state: Mutex::default() }
    }

    pub fn show(&self, event: &Event, printed: &str, builder: &ReportBuilder) {
        let mut state = self.state();
        match event {
            Event::Printed(_) if self.prints => {
                state.bytes_printed += printed.len();
                // Writing to a pager may block, and the run's connections share this thread.
                tokio::task::block_in_place(|| state.write(|| console::markdown(printed)));
            }
            Event::Showing(preview) => state.write(|| console::preview(preview)),
            Event::Decided { .. } | Event::Detail { .. } | Event::Progress(_) => {}
            _ if self.is_quiet => {}
            Event::Model { step, notice: Notice::Note(note) } => {
                state.write(|| console::note(&format!("{}: {}", state.label(step), builder.redact(note))));
            }
            _ => self.track(&mut state, event, builder),
        }
    }

    /// Prints the rest of the report, and the run's cost and time.
    pub fn finish(&self, report: &Report) {
        self.state().bar.take().inspect(|bar| bar.finish_and_clear());
        if self.prints {
            console::markdown(report.output.get(self.state().bytes_printed..).unwrap_or_default());
        }
        if report.ungrounded > 0 {
            console::warn(&format!("findings dropped because their quotes are not in the code: {}", report.ungrounded));
        }
        if let Some(summary) = report.fates.as_deref().and_then(fates::summary).filter(|_| !self.is_quiet) {
            console::note(&summary);
        }
        if !self.is_quiet && !report.usage.models.is_empty() {
            let models = report.usage.models.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
            console::note(&format!("{models} · {} · {:.1?}", report.usage, self.started.elapsed()));
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock_unpoisoned()
    }

    fn track(&self, state: &mut State, event: &Event, builder: &ReportBuilder) {
        match event {
            Event::Started { step, label, is_agent } => {
                let label = label.clone().unwrap_or_else(|| step.to_string());
                state.working.insert(step.clone(), RunningStep { label, is_agent: *is_agent, started: Instant::now() });
            }
            Event::Ended { step, succeeded } => {
                let Some(RunningStep { label, is_agent, started }) = state.working.remove(step) else { return };
                let took = started.elapsed();
                let is_notable = is_agent || !succeeded || took >= SLOW_ACTION;
                if !self.is_terminal && is_notable && state.vote_of(step).is_none() {
                    console::note(&format!("{} {label} · {took:.1?}", if *succeeded { "✓" } else { "✗" }));
                }
            }
            Event::Voting { step, progress } => {
                let progress = for_terminal(&builder.redact(progress)).into_owned();
                if !self.is_terminal {
                    console::note(&progress);
                }
                state.votes.insert(step.clone(), progress);
            }
            Event::Model { notice: Notice::Download { file, done, total }, .. } if done < total => {
                return state.download(file, *done, *total);
            }
            Event::Model { .. } => {}
            _ => return,
        }
        match state.working.keys().next().filter(|_| self.is_terminal && !state.is_asking) {
            None => _ = state.bar.take().inspect(|bar| bar.finish_and_clear()),
            Some(first) => {
                let first = state.title(first);
                let others = match state.working.keys().filter(|step| state.title(step) != first).count() {
                    0 => String::new(),
                    others => format!(" and {others} more"),
                };
                let message = format!("{} · {first}{others}", builder.tally.usage);
                let bar = state.bar.get_or_insert_with(|| {
                    let bar = ProgressBar::new_spinner().with_elapsed(self.started.elapsed());
                    bar.enable_steady_tick(TICK);
                    bar
                });
                restyle(bar, &SPINNER, message);
            }
        }
    }
}

impl State {
    /// What the spinner shows for a running step: the progress of its vote, or else its label.
    fn title<'a>(&'a self, step: &'a StepPath) -> &'a str {
        self.vote_of(step).map_or_else(|| self.label(step), String::as_str)
    }

    fn label<'a>(&'a self, step: &'a StepPath) -> &'a str {
        self.working.get(step).map_or(step.name(), |running| &running.label)
    }

    /// The progress of the vote in which `step` is a voter.
    fn vote_of(&self, step: &StepPath) -> Option<&String> {
        step.enclosing_loops().find_map(|vote| self.votes.get(&vote))
    }

    fn download(&mut self, file: &str, done: u64, total: u64) {
        let tenths = done * 10 / total;
        if let Some(bar) = &self.bar {
            bar.set_length(total);
            bar.set_position(done);
            restyle(bar, &DOWNLOAD, for_terminal(file).into());
        } else if self.downloads.insert(file.into(), tenths) != Some(tenths) {
            console::note(&format!("downloading {file}: {} of {}", HumanBytes(done), HumanBytes(total)));
        }
    }

    fn write(&self, write: impl FnOnce()) {
        match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner())
}

fn restyle(bar: &ProgressBar, style: &ProgressStyle, message: String) {
    bar.set_style(style.clone());
    bar.set_message(message);
}

impl User for Progress {
    fn answer<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Result<Option<Answer>, Failure>> {
        Box::pin(async move {
            self.state().is_asking = true;
            self.state().bar.take().inspect(|bar| bar.finish_and_clear());
            let answer = prompt::ask(question).await;
            self.state().is_asking = false;
            answer
        })
    }
}
