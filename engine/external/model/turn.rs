//! Runs one turn on one model, with retries, and accounts for its cost.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::account::Reservation;
use super::cache::StoredReply;
use super::ledger::Ledger;
use super::routes::Route;
use super::warming::WarmupGuard;
use super::{Bill, ModelError, ModelErrorKind, Notice, Notify, ProviderCall, Reply, Request, Usage};
use crate::external::net::{backoff, rate_limit_backoff};
use crate::util::limits::{ATTEMPTS, CALL_SECONDS, RETRY_AFTER_SECONDS};
use crate::util::mutex::MutexExt;

/// The retry limits when the server is unreachable, other calls have given up, or there is a fallback model.
const FEW_ATTEMPTS: u32 = 3;
const SHORT_WAIT: Duration = Duration::from_secs(5);

/// Reports its usage when dropped, so that a cancelled turn is counted too.
struct Turn<'a> {
    route: &'a Arc<Route>,
    request: &'a Request,
    ledger: &'a Ledger,
    notify: &'a Notify,
    call: Reservation<'a>,
    /// Whether a request reached the model, so that the turn counts as a call.
    reached: bool,
    usage: Usage,
    /// In dollars. `None` if the price is unknown.
    cost: Option<f64>,
}

/// One request. Adds its usage to the turn when dropped.
struct Attempt<'t, 'a> {
    turn: &'t mut Turn<'a>,
    dollars: Reservation<'a>,
    tokens: Reservation<'a>,
    usage: Usage,
    progress: Arc<Progress>,
}

struct Progress {
    answering: AtomicBool,
    warmup: Mutex<Option<WarmupGuard>>,
}

pub async fn run(
    route: &Arc<Route>,
    request: &Request,
    ledger: &Ledger,
    notify: &Notify,
    has_fallback: bool,
) -> Result<StoredReply, ModelError> {
    let now = || jiff::Timestamp::now().as_millisecond();
    let started = now();
    route.spec.check_fit(&route.name, request)?;
    route.connection.provider.check(&route.model, request)?;
    let call = ledger.reserve_call().await?;
    let pause = route.connection.limiter.pause();
    if has_fallback && pause > SHORT_WAIT {
        let message = format!("{} is rate-limited for another {} s", route.name, pause.as_secs());
        return Err(ModelError::new(ModelErrorKind::RateLimited { retry_after: Some(pause) }, message));
    }
    let cost = route.spec.price.map(|_| 0.0);
    let mut turn = Turn { route, request, ledger, notify, call, reached: false, usage: Usage::default(), cost };
    let reply = turn.run_with_retries(has_fallback).await;
    // When a fallback takes over, this turn counts as a call only if it used tokens.
    if has_fallback && reply.as_ref().is_err_and(ModelError::allows_fallback) {
        turn.reached &= turn.usage != Usage::default();
    }
    let warnings = route.connection.warnings.lock_unpoisoned().get(&route.model).cloned().unwrap_or_default();
    let bill = Bill { usage: turn.usage, cost: turn.cost, during: started..now() };
    Ok(StoredReply { reply: reply?, warnings: Vec::from_iter(warnings), bill: Some(bill) })
}

impl Turn<'_> {
    async fn run_with_retries(&mut self, has_fallback: bool) -> Result<Reply, ModelError> {
        let started = Instant::now();
        let failing = &self.route.connection.failing;
        let mut attempts = 0;
        let mut malformed = 0;
        loop {
            attempts += 1;
            let error = match self.attempt().await {
                Ok(reply) => {
                    failing.store(false, Relaxed);
                    return Ok(reply);
                }
                Err(error) => error,
            };
            let (asked, is_worth_waiting) = match error.kind {
                ModelErrorKind::RateLimited { retry_after } | ModelErrorKind::Transient { retry_after } => {
                    (retry_after, !has_fallback && (retry_after.is_some() || !failing.load(Relaxed)))
                }
                ModelErrorKind::Unreachable => (None, false),
                // Retry these only a few times, because each malformed answer is paid for and may be slow.
                ModelErrorKind::Malformed if malformed + 1 < FEW_ATTEMPTS => {
                    malformed += 1;
                    (None, true)
                }
                _ => return Err(error),
            };
            let is_rate_limited = matches!(error.kind, ModelErrorKind::RateLimited { .. });
            let wait = if is_rate_limited { rate_limit_backoff(attempts) } else { backoff(attempts) };
            let wait = wait.max(asked.unwrap_or_default());
            let next = started.elapsed().saturating_add(wait);
            let note = if asked.is_some_and(|asked| asked > RETRY_AFTER_SECONDS.time()) {
                let limit = &RETRY_AFTER_SECONDS;
                format!("its Retry-After of {} s is past the limit of {limit}; {}", wait.as_secs(), limit.raise())
            } else if attempts >= ATTEMPTS.get() {
                failing.store(true, Relaxed);
                format!("gave up after attempt {attempts}, which is the limit; {}", ATTEMPTS.raise())
            } else if next > CALL_SECONDS.time() {
                format!("gave up after attempt {attempts}, at the limit of {CALL_SECONDS}; {}", CALL_SECONDS.raise())
            } else if !is_worth_waiting && (attempts >= FEW_ATTEMPTS || next > SHORT_WAIT) {
                format!("gave up after attempt {attempts}")
            } else {
                (self.notify)(Notice::Note(format!("{error}; trying again in {:.1} s", wait.as_secs_f64())));
                sleep(wait).await;
                continue;
            };
            return Err(ModelError { message: format!("{error} ({note})"), ..error });
        }
    }

    async fn attempt(&mut self) -> Result<Reply, ModelError> {
        let route = self.route;
        let request = self.request;
        let connection = &*self.route.connection;
        let warmup = match connection.provider.min_cached_bytes(&route.model) {
            Some(min_bytes) => connection.warmer.enter(&route.model, request, min_bytes).await,
            None => None,
        };
        let permit = connection.limiter.acquire().await;
        let (dollars, max_answer) = self.ledger.reserve_cost(route, request).await?;
        let bounded = max_answer.map(|_| Request { max_answer, ..request.clone() });
        let request = bounded.as_ref().unwrap_or(request);
        let tokens = self.ledger.tokens.reserve(request, route.spec.answer_tokens(request)).await?;
        // The reservations are stored first, so that they still count if the process is killed.
        self.ledger.cache.flushed().await;
        // Check again, because other calls may have been rejected while this one waited.
        connection.provider.check(&route.model, request)?;

        let progress = Arc::new(Progress { answering: AtomicBool::new(false), warmup: Mutex::new(warmup) });
        let notify = progress.clone().observe(route.clone(), self.notify.clone());
        let reached_before = std::mem::replace(&mut self.reached, true);
        let mut attempt = Attempt { turn: self, dollars, tokens, usage: Usage::default(), progress };
        let call = ProviderCall { model: &route.model, request, usage: &mut attempt.usage, notify: &notify };
        let reply = connection.provider.complete(call).await;
        if reply.is_ok() {
            attempt.turn.ledger.record_usage(&route.name, request, attempt.usage);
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
    /// Wraps `notify` to save the model's warnings, and to see when its answer begins.
    fn observe(self: Arc<Self>, route: Arc<Route>, notify: Notify) -> Notify {
        Arc::new(move |notice| {
            if let Notice::Warning(text) = &notice {
                let mut warnings = route.connection.warnings.lock_unpoisoned();
                warnings.entry(route.model.clone()).or_default().insert(text.clone());
            } else if notice == Notice::Answering {
                self.answering.store(true, Relaxed);
                // The prompt is now cached, so the requests that wait for that are released.
                *self.warmup.lock_unpoisoned() = None;
            }
            notify(notice);
        })
    }
}

impl Drop for Attempt<'_, '_> {
    fn drop(&mut self) {
        let cost = self.turn.route.spec.price.map_or(0.0, |price| price.cost(self.usage));
        // An answer is billed even if its tokens were never reported, as when the stream breaks.
        let unreported = self.progress.answering.load(Relaxed) && self.usage.output_tokens == 0;
        self.dollars.spent = if unreported { self.dollars.amount.max(cost) } else { cost };
        if self.progress.answering.load(Relaxed) || self.usage != Usage::default() {
            // Some servers report no tokens, or only those that missed their cache.
            let input = self.usage.input_tokens.max(self.turn.request.min_tokens());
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
