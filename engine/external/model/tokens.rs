//! The limit on a run's tokens, which stands between a user and a bill that they did not expect.

use std::convert::Infallible;
use std::fmt;
use std::sync::Mutex;

use tokio::sync::{mpsc, oneshot};

use super::ledger::{Account, Reservation};
use super::{ModelError, ModelErrorKind, Request};
use crate::util::limits::TOKENS;
use crate::util::locked::Locked;

/// A forecast takes time, so a run gets one only when it has sent this fraction of the limit, or has a large change.
const FORECAST_AT: f64 = 1.0 / 50.0;
/// The most of the limit that is kept free for one answer, so that a small limit admits a request at all.
const ANSWER_SHARE: f64 = 1.0 / 100.0;

/// Without a budget, a run may cost this much for each token of its limit. Tokens alone would allow hundreds of dollars
/// on a dear model.
const DOLLARS_A_TOKEN: f64 = 10.0 / 1e6;
/// However low its limit on tokens is.
const FEWEST_DOLLARS: f64 = 50.0;

/// Knows what lies ahead of a run, and can ask whoever started it.
pub trait Overseer: Sync {
    /// The tokens that the whole run is sure to send, as far as that can be told by now.
    fn forecast(&self) -> impl Future<Output = u64> + Send;

    /// `false` also where nobody is there.
    fn agrees(&self, question: String) -> impl Future<Output = bool> + Send;
}

pub struct TokenLimit {
    account: Account,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Set while there is an overseer.
    overseer: Option<mpsc::UnboundedSender<(Need, oneshot::Sender<()>)>>,
    sent: f64,
    has_large_change: bool,
    /// Forecasts that were called for, and those that are done. Requests wait while there is a difference.
    forecasts_due: usize,
    forecasts_done: usize,
    /// It holds for every later request too.
    refusal: Option<Refusal>,
}

#[derive(Clone, Copy)]
struct Refusal {
    excess: Excess,
    limit: f64,
}

#[derive(Clone, Copy)]
enum Excess {
    /// The whole run would take so many.
    Foreseen(f64),
    /// With the next request, the run could have taken so many.
    Reached(f64),
    /// With the next request, the run could have cost so many dollars.
    Dear(f64),
}

#[derive(Clone, Copy)]
enum Need {
    Forecast,
    /// For one request of so many tokens.
    Room(f64),
    /// For a run of this cost.
    Dollars(f64),
}

impl TokenLimit {
    pub(super) fn new(account: Account) -> Self {
        Self { account, state: Mutex::default() }
    }

    pub fn most(&self) -> Option<u64> {
        self.account.limit().map(|limit| limit as u64)
    }

    /// What a run without a budget may cost.
    pub(super) fn most_dollars(&self) -> f64 {
        dollars_for(self.account.limit().unwrap_or(f64::INFINITY))
    }

    /// Has the limit raised, so that the run may cost `dollars`.
    pub(super) async fn make_room(&self, dollars: f64) -> Result<(), ModelError> {
        if !self.consult(Need::Dollars(dollars)).await {
            return Err(self.refusal(Excess::Dear(dollars)).into());
        }
        self.state.locked().refusal.map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    /// Whether [`Self::note_large_change`] would make a difference.
    pub fn awaits_large_change(&self) -> bool {
        self.account.limit().is_some() && !self.state.locked().has_large_change
    }

    /// Calls for a forecast before the next request.
    pub fn note_large_change(&self) {
        let mut state = self.state.locked();
        if !std::mem::replace(&mut state.has_large_change, true) {
            state.forecasts_due += 1;
        }
    }

    /// The limit with which a run that was stopped here could go on.
    pub fn wanted(&self) -> Option<u64> {
        self.state.locked().refusal.map(|refusal| refusal.excess.wanted())
    }

    /// Serves the run's requests, one at a time, for as long as it is polled.
    pub async fn oversee(&self, overseer: impl Overseer) -> Infallible {
        let (sender, mut needs) = mpsc::unbounded_channel();
        self.state.locked().overseer = Some(sender);
        while let Some((need, done)) = needs.recv().await {
            let due = self.state.locked().forecasts_due;
            if let Some(excess) = self.excess(need, &overseer).await {
                let refusal = self.refusal(excess);
                let wanted = excess.wanted();
                let bound = match excess {
                    Excess::Dear(_) => format!("${:.0} or {wanted} tokens", dollars_for(wanted as f64)),
                    _ => format!("{wanted} tokens"),
                };
                if overseer.agrees(format!("Wait: {refusal}. Go on, up to {bound}?")).await {
                    self.account.raise(wanted as f64);
                } else {
                    self.state.locked().refusal = Some(refusal);
                }
            }
            if matches!(need, Need::Forecast) {
                self.state.locked().forecasts_done = due;
            }
            let _ = done.send(());
        }
        std::future::pending().await
    }

    /// `None` also where the answer to an earlier need has settled this one.
    async fn excess(&self, need: Need, overseer: &impl Overseer) -> Option<Excess> {
        let is_refused = self.state.locked().refusal.is_some();
        let awaits_forecast = self.state.locked().awaits_forecast();
        let excess = match need {
            _ if is_refused => return None,
            Need::Room(tokens) => Excess::Reached(self.account.spent() + tokens),
            Need::Dollars(dollars) => return (dollars > self.most_dollars()).then_some(Excess::Dear(dollars)),
            Need::Forecast if !awaits_forecast => return None,
            Need::Forecast => Excess::Foreseen(overseer.forecast().await as f64),
        };
        (excess.tokens() > self.account.limit()?).then_some(excess)
    }

    pub(super) async fn reserve(&self, request: &Request, answer_tokens: u64) -> Result<Reservation<'_>, ModelError> {
        let limit = self.account.limit().unwrap_or(f64::INFINITY);
        let input = request.likely_tokens() as f64;
        if self.state.locked().count(input, limit).awaits_forecast() {
            self.consult(Need::Forecast).await;
        }
        let tokens = input + (answer_tokens as f64).min(limit * ANSWER_SHARE);
        loop {
            if let Some(refusal) = self.state.locked().refusal {
                return Err(refusal.into());
            }
            if let Ok(reservation) = self.account.reserve(tokens).await {
                return Ok(reservation);
            }
            if !self.consult(Need::Room(tokens)).await {
                return Err(self.refusal(Excess::Reached(self.account.spent() + tokens)).into());
            }
        }
    }

    /// `false` where there is no overseer.
    async fn consult(&self, need: Need) -> bool {
        let (done, is_done) = oneshot::channel();
        let overseer = self.state.locked().overseer.clone();
        overseer.is_some_and(|overseer| overseer.send((need, done)).is_ok()) && is_done.await.is_ok()
    }

    fn refusal(&self, excess: Excess) -> Refusal {
        Refusal { excess, limit: self.account.limit().unwrap_or_default() }
    }
}

impl State {
    /// Counts a request's input.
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
            Self::Foreseen(tokens) | Self::Reached(tokens) => tokens,
            Self::Dear(dollars) => dollars / DOLLARS_A_TOKEN,
        }
    }

    /// Twice as many, for answers and for what could not be foreseen.
    fn wanted(self) -> u64 {
        2 * rounded(self.tokens())
    }
}

fn dollars_for(tokens: f64) -> f64 {
    (tokens * DOLLARS_A_TOKEN).round().max(FEWEST_DOLLARS)
}

/// To two digits, since it is an estimate.
fn rounded(tokens: f64) -> u64 {
    let unit = 10u64.pow((tokens as u64).max(1).ilog10().saturating_sub(1));
    ((tokens / unit as f64).round() as u64).saturating_mul(unit)
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = self.limit;
        match self.excess {
            Excess::Foreseen(tokens) => {
                write!(f, "the run would send about {} tokens, which is past the limit of {limit}", rounded(tokens))
            }
            Excess::Reached(_) => write!(f, "the next request could take the run past the limit of {limit} tokens"),
            Excess::Dear(_) => {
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
        let wanted = refusal.excess.wanted();
        Self::new(ModelErrorKind::Budget, refusal.to_string()).hint(format!(
            "allow it with `--max-tokens {wanted}`, or bound its cost with `--budget USD` instead; for every run, {}",
            TOKENS.raise()
        ))
    }
}
