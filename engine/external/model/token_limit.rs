//! The limit on a run's tokens, which protects the user from an unexpected bill.

use std::convert::Infallible;
use std::fmt;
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

/// Forecasts a run's tokens, and asks the user whether to raise the limit.
pub trait Supervisor: Sync {
    /// A lower bound on the tokens that the whole run will send, from what is known so far.
    fn forecast(&self) -> impl Future<Output = u64> + Send;

    /// Asks the user. Returns `false` if there is no user to ask.
    fn confirm(&self, question: String) -> impl Future<Output = bool> + Send;
}

pub struct TokenLimit {
    account: Account,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The channel to the supervisor, while one is running.
    supervisor: Option<mpsc::UnboundedSender<(Need, oneshot::Sender<()>)>>,
    sent: f64,
    has_large_change: bool,
    /// How many forecasts were requested and how many are finished. Model calls wait until the two are equal.
    forecasts_due: usize,
    forecasts_done: usize,
    /// Once set, every later request is refused too.
    refusal: Option<Refusal>,
}

#[derive(Clone, Copy)]
struct Refusal {
    excess: Excess,
    limit: f64,
}

/// The way in which a run would exceed its limit.
#[derive(Clone, Copy)]
enum Excess {
    /// The forecast for the whole run is this many tokens.
    Forecast(f64),
    /// The next request could bring the total to this many tokens.
    Tokens(f64),
    /// The next request could bring the cost to this many dollars.
    Dollars(f64),
}

/// What a model call needs from the supervisor before it can go on.
#[derive(Clone, Copy)]
enum Need {
    Forecast,
    /// Room for one request of this many tokens.
    Tokens(f64),
    /// Permission for the run to cost this much.
    Dollars(f64),
}

impl TokenLimit {
    pub(super) fn new(account: Account) -> Self {
        Self { account, state: Mutex::default() }
    }

    pub fn max_tokens(&self) -> Option<u64> {
        self.account.limit().map(|limit| limit as u64)
    }

    /// The maximum cost of a run that has no budget.
    pub(super) fn max_dollars(&self) -> f64 {
        dollars_for(self.account.limit().unwrap_or(f64::INFINITY))
    }

    /// Asks for the limit to be raised, so that the run may cost `dollars`.
    pub(super) async fn make_room(&self, dollars: f64) -> Result<(), ModelError> {
        if !self.consult(Need::Dollars(dollars)).await {
            return Err(self.refusal(Excess::Dollars(dollars)).into());
        }
        self.state.lock_unpoisoned().refusal.map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    /// Whether [`Self::note_large_change`] would have any effect.
    pub fn awaits_large_change(&self) -> bool {
        self.account.limit().is_some() && !self.state.lock_unpoisoned().has_large_change
    }

    /// Requests a forecast before the next model call.
    pub fn note_large_change(&self) {
        let mut state = self.state.lock_unpoisoned();
        if !std::mem::replace(&mut state.has_large_change, true) {
            state.forecasts_due += 1;
        }
    }

    /// If the run was stopped at the limit, a higher limit with which it could continue.
    pub fn suggested_limit(&self) -> Option<u64> {
        self.state.lock_unpoisoned().refusal.map(|refusal| refusal.excess.suggested_limit())
    }

    /// Handles the needs of the run's model calls, one at a time, for as long as the future is polled.
    pub async fn supervise(&self, supervisor: impl Supervisor) -> Infallible {
        let (sender, mut needs) = mpsc::unbounded_channel();
        self.state.lock_unpoisoned().supervisor = Some(sender);
        while let Some((need, done)) = needs.recv().await {
            let due = self.state.lock_unpoisoned().forecasts_due;
            if let Some(excess) = self.excess(need, &supervisor).await {
                let refusal = self.refusal(excess);
                let suggested_limit = excess.suggested_limit();
                let bound = match excess {
                    Excess::Dollars(_) => {
                        format!("${:.0} or {suggested_limit} tokens", dollars_for(suggested_limit as f64))
                    }
                    _ => format!("{suggested_limit} tokens"),
                };
                if supervisor.confirm(format!("Wait: {refusal}. Go on, up to {bound}?")).await {
                    self.account.set_limit(suggested_limit as f64);
                } else {
                    self.state.lock_unpoisoned().refusal = Some(refusal);
                }
            }
            if matches!(need, Need::Forecast) {
                self.state.lock_unpoisoned().forecasts_done = due;
            }
            let _ = done.send(());
        }
        std::future::pending().await
    }

    /// How `need` exceeds the limit. `None` if it does not, or if the answer to an earlier need has decided it.
    async fn excess(&self, need: Need, supervisor: &impl Supervisor) -> Option<Excess> {
        let is_refused = self.state.lock_unpoisoned().refusal.is_some();
        let awaits_forecast = self.state.lock_unpoisoned().awaits_forecast();
        let excess = match need {
            _ if is_refused => return None,
            Need::Tokens(tokens) => Excess::Tokens(self.account.spent() + tokens),
            Need::Dollars(dollars) => return (dollars > self.max_dollars()).then_some(Excess::Dollars(dollars)),
            Need::Forecast if !awaits_forecast => return None,
            Need::Forecast => Excess::Forecast(supervisor.forecast().await as f64),
        };
        (excess.tokens() > self.account.limit()?).then_some(excess)
    }

    pub(super) async fn reserve(&self, request: &Request, answer_tokens: u64) -> Result<Reservation<'_>, ModelError> {
        let limit = self.account.limit().unwrap_or(f64::INFINITY);
        let input = request.likely_tokens() as f64;
        if self.state.lock_unpoisoned().count(input, limit).awaits_forecast() {
            self.consult(Need::Forecast).await;
        }
        let tokens = input + (answer_tokens as f64).min(limit * ANSWER_SHARE);
        loop {
            if let Some(refusal) = self.state.lock_unpoisoned().refusal {
                return Err(refusal.into());
            }
            if let Ok(reservation) = self.account.reserve(tokens).await {
                return Ok(reservation);
            }
            if !self.consult(Need::Tokens(tokens)).await {
                return Err(self.refusal(Excess::Tokens(self.account.spent() + tokens)).into());
            }
        }
    }

    /// Sends `need` to the supervisor and waits for it to be handled. Returns `false` if there is no supervisor.
    async fn consult(&self, need: Need) -> bool {
        let (done, is_done) = oneshot::channel();
        let supervisor = self.state.lock_unpoisoned().supervisor.clone();
        supervisor.is_some_and(|supervisor| supervisor.send((need, done)).is_ok()) && is_done.await.is_ok()
    }

    fn refusal(&self, excess: Excess) -> Refusal {
        Refusal { excess, limit: self.account.limit().unwrap_or_default() }
    }
}

impl State {
    /// Adds a request's input to the total, and requests a forecast when the total passes [`FORECAST_AT`].
    fn count(&mut self, input: f64, limit: f64) -> &Self {
        self.forecasts_due += usize::from((self.sent..self.sent + input).contains(&(limit * FORECAST_AT)));
        self.sent += input;
        self
    }

    fn awaits_forecast(&self) -> bool {
        self.forecasts_due > self.forecasts_done
    }
}

impl Excess {
    fn tokens(self) -> f64 {
        match self {
            Self::Forecast(tokens) | Self::Tokens(tokens) => tokens,
            Self::Dollars(dollars) => dollars / DOLLARS_PER_TOKEN,
        }
    }

    /// The limit to suggest: twice the tokens, to leave room for answers and for what the forecast misses.
    fn suggested_limit(self) -> u64 {
        2 * rounded(self.tokens())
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

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = self.limit;
        match self.excess {
            Excess::Forecast(tokens) => {
                write!(f, "the run would send about {} tokens, which is past the limit of {limit}", rounded(tokens))
            }
            Excess::Tokens(_) => write!(f, "the next request could take the run past the limit of {limit} tokens"),
            Excess::Dollars(_) => {
                write!(
                    f,
                    "the next request could take the run past ${}, the most that {limit} tokens may cost",
                    dollars_for(limit)
                )
            }
        }
    }
}

impl From<Refusal> for ModelError {
    fn from(refusal: Refusal) -> Self {
        let suggested_limit = refusal.excess.suggested_limit();
        Self::new(ModelErrorKind::Budget, refusal.to_string()).hint(format!(
            "allow it with `--max-tokens {suggested_limit}`, or bound its cost with `--budget USD` instead; \
             for every run, {}",
            TOKENS.raise()
        ))
    }
}
