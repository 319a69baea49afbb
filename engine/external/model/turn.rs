//! One turn with one model: its attempts, and what they cost.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::ledger::{Ledger, Reservation};
use super::prefix::Lead;
use super::routes::Route;
use super::{ModelError, ModelErrorKind, Notice, Notify, Reply, Request, Usage};
use crate::external::net::{backoff, rate_limit_backoff};
use crate::util::limits::{ATTEMPTS, CALL_SECONDS, RETRY_AFTER_SECONDS};

/// Where there is little hope or a better way: nothing listens, other calls have given up, or a fallback stands ready.
const FEW_ATTEMPTS: u32 = 3;
const LITTLE_TIME: Duration = Duration::from_secs(5);

/// Settles its accounts when it is dropped, so that a cancelled turn is counted too.
pub struct Turn<'a> {
    route: &'a Route,
    request: &'a Request,
    ledger: &'a Ledger,
    notify: &'a Notify,
    call: Reservation<'a>,
    /// Whether it counts as a call.
    reached: bool,
    /// How many malformed answers were asked for again.
    malformed: u32,
    usage: Usage,
    cost: Option<f64>,
}

/// One request, which pays into its turn when it is dropped.
struct Attempt<'t, 'a> {
    turn: &'t mut Turn<'a>,
    dollars: Reservation<'a>,
    tokens: Reservation<'a>,
    usage: Usage,
    progress: Arc<Progress>,
}

struct Progress {
    answering: AtomicBool,
    lead: Mutex<Option<Lead>>,
}

impl<'a> Turn<'a> {
    pub async fn begin(
        route: &'a Route,
        request: &'a Request,
        ledger: &'a Ledger,
        notify: &'a Notify,
    ) -> Result<Self, ModelError> {
        route.check(request)?;
        let call = ledger.reserve_call().await?;
        let cost = route.facts.price.map(|_| 0.0);
        Ok(Self { route, request, ledger, notify, call, reached: false, malformed: 0, usage: Usage::default(), cost })
    }

    pub async fn run(mut self, has_fallback: bool) -> Result<Reply, ModelError> {
        let pause = self.route.line.limiter.pause();
        if has_fallback && pause > LITTLE_TIME {
            let message = format!("{} is rate-limited for another {} s", self.route.name, pause.as_secs());
            return Err(ModelError::new(ModelErrorKind::RateLimited { retry_after: Some(pause) }, message));
        }
        let reply = self.persist(has_fallback).await;
        // A turn that a fallback takes over counts once, unless both models did work.
        if has_fallback && reply.as_ref().is_err_and(ModelError::is_worth_a_fallback) {
            self.reached &= self.usage != Usage::default();
        }
        reply
    }

    async fn persist(&mut self, has_fallback: bool) -> Result<Reply, ModelError> {
        let started = Instant::now();
        let failing = &self.route.line.failing;
        let mut attempts = 0;
        loop {
            attempts += 1;
            let error = match self.attempt().await {
                Ok(reply) => {
                    failing.store(false, Relaxed);
                    return Ok(reply);
                }
                Err(error) => error,
            };
            let (asked, hopeful) = match error.kind {
                ModelErrorKind::RateLimited { retry_after } | ModelErrorKind::Transient { retry_after } => {
                    (retry_after, !has_fallback && (retry_after.is_some() || !failing.load(Relaxed)))
                }
                ModelErrorKind::Unreachable => (None, false),
                // Each of these is paid for, and may have taken long.
                ModelErrorKind::Malformed if self.malformed + 1 < FEW_ATTEMPTS => {
                    self.malformed += 1;
                    (None, true)
                }
                _ => return Err(error),
            };
            let is_rate_limited = matches!(error.kind, ModelErrorKind::RateLimited { .. });
            let wait = if is_rate_limited { rate_limit_backoff(attempts) } else { backoff(attempts) };
            let wait = wait.max(asked.unwrap_or_default());
            if asked.is_some_and(|asked| asked > RETRY_AFTER_SECONDS.time()) {
                let asked = wait.as_secs();
                let limit = &RETRY_AFTER_SECONDS;
                let note = format!("its Retry-After of {asked} s is past the limit of {limit}; {}", limit.raise());
                return Err(error.noting(note));
            }
            let gave_up = format!("gave up after attempt {attempts}");
            let next = started.elapsed() + wait;
            if attempts >= ATTEMPTS.get() {
                failing.store(true, Relaxed);
                return Err(error.noting(format!("{gave_up}, which is the limit; {}", ATTEMPTS.raise())));
            } else if next > CALL_SECONDS.time() {
                return Err(
                    error.noting(format!("{gave_up}, at the limit of {CALL_SECONDS}; {}", CALL_SECONDS.raise()))
                );
            } else if !hopeful && (attempts >= FEW_ATTEMPTS || next > LITTLE_TIME) {
                return Err(error.noting(gave_up));
            }
            (self.notify)(Notice::Note(format!("{error}; trying again in {:.1} s", wait.as_secs_f64())));
            sleep(wait).await;
        }
    }

    async fn attempt(&mut self) -> Result<Reply, ModelError> {
        let route = self.route;
        let request = self.request;
        let line = &*self.route.line;
        let lead = match line.provider.discounts_from(&route.model) {
            Some(least_bytes) => line.prefixes.enter(&route.model, request, least_bytes).await,
            None => None,
        };
        let permit = line.limiter.acquire().await;
        let (dollars, most_answer) = self.ledger.reserve_cost(route, request).await?;
        let bounded = most_answer.map(|_| Request { most_answer, ..request.clone() });
        let request = bounded.as_ref().unwrap_or(request);
        let tokens = self.ledger.tokens.reserve(request, route.facts.answer_tokens(request)).await?;
        self.ledger.settled().await;
        // Other calls may have learnt something while this one waited.
        line.provider.check(&route.model, request)?;

        let progress = Arc::new(Progress { answering: AtomicBool::new(false), lead: Mutex::new(lead) });
        let notify = progress.clone().observe(self.notify.clone());
        let reached_before = std::mem::replace(&mut self.reached, true);
        let mut attempt = Attempt { turn: self, dollars, tokens, usage: Usage::default(), progress };
        let reply = line.provider.complete(&route.model, request, &mut attempt.usage, &notify).await;
        if reply.is_ok() {
            attempt.turn.ledger.note_billed(&route.name, request, attempt.usage);
        }
        drop(attempt);

        use ModelErrorKind::{Configuration, NoTools, RateLimited, ToolsWithSchema, Unavailable, Unreachable};
        match reply.as_ref().map_err(|error| error.kind) {
            Ok(_) => permit.succeeded(),
            Err(RateLimited { retry_after }) => {
                permit.rate_limited(retry_after.filter(|&it| it <= RETRY_AFTER_SECONDS.time()))
            }
            Err(Configuration | Unreachable | Unavailable | NoTools | ToolsWithSchema) => self.reached = reached_before,
            Err(_) => {}
        }
        reply
    }
}

impl Progress {
    fn observe(self: Arc<Self>, notify: Notify) -> Notify {
        Arc::new(move |notice| {
            if notice == Notice::Answering {
                self.answering.store(true, Relaxed);
                self.release_siblings();
            }
            notify(notice);
        })
    }

    fn release_siblings(&self) {
        if let Ok(mut lead) = self.lead.lock() {
            *lead = None;
        }
    }
}

impl Drop for Attempt<'_, '_> {
    fn drop(&mut self) {
        let cost = self.turn.route.facts.price.map_or(0.0, |price| price.cost(self.usage));
        // An answer whose tokens were never reported, such as a broken stream, is billed all the same.
        let unreported = self.progress.answering.load(Relaxed) && self.usage.output_tokens == 0;
        self.dollars.spent = if unreported { self.dollars.amount.max(cost) } else { cost };
        if self.progress.answering.load(Relaxed) || self.usage != Usage::default() {
            // Some servers count nothing, or only what their cache lacked.
            let input = self.usage.input_tokens.max(self.turn.request.least_tokens());
            self.tokens.spent = input.saturating_add(self.usage.output_tokens) as f64;
        }
        self.turn.usage += self.usage;
        self.turn.cost = self.turn.cost.map(|sum| sum + cost);
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if self.reached {
            self.call.spent = 1.0;
            (self.notify)(Notice::Spent { model: self.route.name.clone(), usage: self.usage, cost: self.cost });
        }
    }
}

impl ModelError {
    fn noting(self, note: String) -> Self {
        Self { message: format!("{} ({note})", self.message), ..self }
    }

    /// A mistake in the configuration and a spent budget are the user's to hear of. The agent adapts to a model's tools.
    pub(super) fn is_worth_a_fallback(&self) -> bool {
        use ModelErrorKind::{Budget, Configuration, ToolsWithSchema};
        !matches!(self.kind, Configuration | Budget | ToolsWithSchema)
    }
}
