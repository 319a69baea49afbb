//! The limit on a run's tokens, which protects the user from an unexpected bill.

use std::convert::Infallible;
use std::sync::Mutex;

use tokio::sync::{mpsc, oneshot};

use super::account::{Account, Reservation};
use super::{ModelError, ModelErrorKind, Request};
use crate::util::limits::TOKENS;
use crate::util::mutex::MutexExt;

/// A forecast takes time, so one is made only after this fraction of the limit is sent, or for a large change.
const FORECAST_AT: f64 = 1.0 / 50.0;
/// At most this fraction of the limit is reserved for one answer, so that a small limit still admits a request.
const ANSWER_SHARE: f64 = 1.0 / 100.0;

/// Without a budget, a run may cost this many dollars per token of its limit. A limit on tokens alone would allow
/// hundreds of dollars on an expensive model.
const DOLLARS_PER_TOKEN: f64 = 10.0 / 1e6;
/// The cost that is allowed however low the token limit is.
const MIN_DOLLARS: f64 = 50.0;

pub struct TokenLimit {
    account: Account,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The channel to [`TokenLimit::supervise`], while it is running.
    supervisor: Option<mpsc::UnboundedSender<(Need, oneshot::Sender<()>)>>,
    sent: f64,
    has_large_change: bool,
    /// How many forecasts were requested and how many are finished. Model calls wait until the two are equal.
    forecasts_due: usize,
    forecasts_done: usize,
    /// The tokens of the latest forecast.
    forecast: f64,
    /// What the user refused. Once set, every later request is refused too.
    refusal: Option<Demand>,
}

/// What a model call needs from the supervisor before it can go on.
#[derive(Clone, Copy)]
pub enum Need {
    Forecast,
    /// Room for one request of this many tokens.
    Tokens(f64),
    /// Permission for the run to cost this much.
    Dollars(f64),
}

/// A need, with the total of tokens that it could bring the run to, and the limit at that time.
#[derive(Clone, Copy)]
struct Demand {
    need: Need,
    tokens: f64,
    limit: f64,
}

impl TokenLimit {
    pub(super) fn new(account: Account) -> Self {
        Self { account, state: Mutex::default() }
    }

    pub fn max_tokens(&self) -> Option<u64> {
        self.account.limit().map(|limit| limit as u64)
    }

    fn limit(&self) -> f64 {
        self.account.limit().unwrap_or(f64::INFINITY)
    }

    /// The maximum cost of a run that has no budget.
    pub(super) fn max_dollars(&self) -> f64 {
        dollars_for(self.limit())
    }

    /// Asks for the limit to be raised, so that it covers `need`.
    pub(super) async fn make_room(&self, need: Need) -> Result<(), ModelError> {
        if self.consult(need).await { self.check_refusal() } else { Err(self.demand(need).into()) }
    }

    fn check_refusal(&self) -> Result<(), ModelError> {
        self.state.lock_unpoisoned().refusal.map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    /// Requests a forecast before the next model call, the first time that an agent is given a large change.
    pub fn note_change(&self, is_large: impl FnOnce() -> bool) {
        let mut state = self.state.lock_unpoisoned();
        if self.account.limit().is_some() && !state.has_large_change && is_large() {
            state.has_large_change = true;
            state.forecasts_due += 1;
        }
    }

    /// If the run was stopped at the limit, a higher limit with which it could continue.
    pub fn suggested_limit(&self) -> Option<u64> {
        self.state.lock_unpoisoned().refusal.map(Demand::suggested_limit)
    }

    /// The supervisor: handles the needs of the run's model calls, one at a time, for as long as it is polled.
    /// `forecast` gives a lower bound on the whole run's tokens, and `confirm` asks the user to raise the limit.
    pub async fn supervise<F, C>(&self, forecast: impl Fn() -> F, confirm: impl Fn(String) -> C) -> Infallible
    where
        F: Future<Output = u64>,
        C: Future<Output = bool>,
    {
        let (sender, mut needs) = mpsc::unbounded_channel();
        self.state.lock_unpoisoned().supervisor = Some(sender);
        while let Some((need, done)) = needs.recv().await {
            let State { forecasts_due, forecasts_done, refusal, .. } = *self.state.lock_unpoisoned();
            let is_forecast = matches!(need, Need::Forecast);
            if is_forecast && forecasts_due > forecasts_done && refusal.is_none() {
                let tokens = forecast().await;
                self.state.lock_unpoisoned().forecast = tokens as f64;
            }
            let demand = self.demand(need);
            if demand.exceeds_limit() && refusal.is_none() {
                match confirm(demand.question()).await {
                    true => self.account.set_limit(demand.suggested_limit() as f64),
                    false => self.state.lock_unpoisoned().refusal = Some(demand),
                }
            }
            if is_forecast {
                self.state.lock_unpoisoned().forecasts_done = forecasts_due;
            }
            let _ = done.send(());
        }
        std::future::pending().await
    }

    pub(super) async fn reserve(&self, request: &Request, answer_tokens: u64) -> Result<Reservation<'_>, ModelError> {
        let limit = self.limit();
        let input = request.likely_tokens() as f64;
        if self.state.lock_unpoisoned().count(input, limit) {
            self.consult(Need::Forecast).await;
        }
        let tokens = input + (answer_tokens as f64).min(limit * ANSWER_SHARE);
        self.check_refusal()?;
        loop {
            match self.account.reserve(tokens).await {
                Ok(reservation) => return Ok(reservation),
                Err(_) => self.make_room(Need::Tokens(tokens)).await?,
            }
        }
    }

    /// Sends `need` to the supervisor and waits for it to be handled. Returns `false` if there is no supervisor.
    async fn consult(&self, need: Need) -> bool {
        let (done, is_done) = oneshot::channel();
        let supervisor = self.state.lock_unpoisoned().supervisor.clone();
        supervisor.is_some_and(|supervisor| supervisor.send((need, done)).is_ok()) && is_done.await.is_ok()
    }

    fn demand(&self, need: Need) -> Demand {
        let tokens = match need {
            Need::Forecast => self.state.lock_unpoisoned().forecast,
            Need::Tokens(tokens) => self.account.spent() + tokens,
            Need::Dollars(dollars) => dollars / DOLLARS_PER_TOKEN,
        };
        Demand { need, tokens, limit: self.limit() }
    }
}

impl State {
    /// Adds a request's input to the total, and requests a forecast when the total passes [`FORECAST_AT`]. Returns
    /// whether the request must wait for a forecast.
    fn count(&mut self, input: f64, limit: f64) -> bool {
        self.forecasts_due += usize::from((self.sent..self.sent + input).contains(&(limit * FORECAST_AT)));
        self.sent += input;
        self.forecasts_due > self.forecasts_done
    }
}

impl Demand {
    fn exceeds_limit(self) -> bool {
        match self.need {
            Need::Dollars(dollars) => dollars > dollars_for(self.limit),
            Need::Forecast | Need::Tokens(_) => self.tokens > self.limit,
        }
    }

    /// The limit to suggest: twice the tokens, to leave room for answers and for what the forecast misses.
    fn suggested_limit(self) -> u64 {
        2 * rounded(self.tokens)
    }

    fn question(self) -> String {
        let limit = self.suggested_limit();
        let dollars = match self.need {
            Need::Dollars(_) => format!("${:.0} or ", dollars_for(limit as f64)),
            Need::Forecast | Need::Tokens(_) => String::new(),
        };
        format!("Wait: {}. Go on, up to {dollars}{limit} tokens?", self.excess())
    }

    /// Says how the limit would be exceeded.
    fn excess(self) -> String {
        let Self { need, tokens, limit } = self;
        match need {
            Need::Forecast => {
                format!("the run would send about {} tokens, which is past the limit of {limit}", rounded(tokens))
            }
            Need::Tokens(_) => format!("the next request could take the run past the limit of {limit} tokens"),
            Need::Dollars(_) => {
                let dollars = dollars_for(limit);
                format!("the next request could take the run past ${dollars}, the most that {limit} tokens may cost")
            }
        }
    }
}

fn dollars_for(tokens: f64) -> f64 {
    (tokens * DOLLARS_PER_TOKEN).round().max(MIN_DOLLARS)
}

/// Rounds an estimate to two significant digits.
fn rounded(tokens: f64) -> u64 {
    let unit = 10u64.pow((tokens as u64).max(1).ilog10().saturating_sub(1));
    ((tokens / unit as f64).round() as u64).saturating_mul(unit)
}

impl From<Demand> for ModelError {
    fn from(refused: Demand) -> Self {
        let suggested_limit = refused.suggested_limit();
        Self::new(ModelErrorKind::Budget, refused.excess()).hint(format!(
            "allow it with `--max-tokens {suggested_limit}`, or bound its cost with `--budget USD` instead; \
             for every run, {}",
            TOKENS.raise()
        ))
    }
}
