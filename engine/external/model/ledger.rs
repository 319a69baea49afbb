//! `--max-calls`, `--max-tokens` and `--budget`.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::billed::Billed;
use super::routes::Route;
use super::tokens::TokenLimit;
use super::{Memory, Meter, ModelError, ModelErrorKind, Request, Usage};
use crate::util::limits::TOKENS;

/// With fewer tokens than this, an answer would be paid for and cut short.
const LEAST_ANSWER: u64 = 2_048;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Limits {
    pub max_calls: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u64>,
    /// Dollars.
    pub budget: Option<f64>,
}

pub struct Ledger {
    calls: Account,
    dollars: Account,
    budget: Option<f64>,
    billed: Billed,
    pub tokens: TokenLimit,
}

/// An amount that is spent against a limit, by work that says beforehand how much it may take.
pub(super) struct Account {
    balance: watch::Sender<Balance>,
    meter: Meter,
    memory: Arc<dyn Memory>,
}

#[derive(Clone, Copy, Default)]
struct Balance {
    limit: Option<f64>,
    spent: f64,
    reserved: f64,
    reservations: usize,
}

/// Gives back what was reserved when it is dropped, and takes `spent`.
pub struct Reservation<'a> {
    account: &'a Account,
    pub amount: f64,
    pub spent: f64,
}

impl Ledger {
    /// It goes on from what earlier processes of the run spent.
    pub fn new(limits: Limits, usual_tokens: Option<u64>, memory: &Arc<dyn Memory>) -> Self {
        let account = |meter, limit| {
            let balance = watch::Sender::new(Balance { limit, spent: memory.spent(meter), ..Balance::default() });
            Account { balance, meter, memory: memory.clone() }
        };
        let most_calls = limits.max_calls.map(|calls| calls as f64);
        // Whoever names a budget has said what the run may cost.
        let most_tokens =
            limits.max_tokens.or(limits.budget.is_none().then(|| usual_tokens.unwrap_or(TOKENS.get().into())));
        Self {
            calls: account(Meter::Calls, most_calls),
            dollars: account(Meter::Dollars, limits.budget),
            budget: limits.budget,
            billed: Billed::default(),
            tokens: TokenLimit::new(account(Meter::Tokens, most_tokens.map(|tokens| tokens as f64))),
        }
    }

    pub async fn reserve_call(&self) -> Result<Reservation<'_>, ModelError> {
        self.calls.reserve(1.0).await.map_err(too_many_calls)
    }

    pub fn check_calls(&self, calls: usize) -> Result<(), ModelError> {
        let Balance { spent, reserved, .. } = *self.calls.balance.borrow();
        self.calls
            .limit()
            .filter(|limit| spent + reserved + calls as f64 > *limit)
            .map(too_many_calls)
            .map_or(Ok(()), Err)
    }

    /// All of them, or none.
    pub fn count_calls(&self, calls: usize) -> Result<(), ModelError> {
        self.check_calls(calls)?;
        self.calls.balance.send_modify(|balance| {
            balance.spent += calls as f64;
            self.calls.remember(balance);
        });
        Ok(())
    }

    /// Ends once a kill would leave every reservation counted.
    pub async fn settled(&self) {
        self.calls.memory.settled().await;
    }

    /// Where the run stops: at its budget, or else at what goes with its limit on tokens.
    pub fn most_dollars(&self) -> f64 {
        self.budget.unwrap_or_else(|| self.tokens.most_dollars())
    }

    pub fn note_billed(&self, model: &str, request: &Request, usage: Usage) {
        if self.budget.is_some() {
            self.billed.note(model, request, usage);
        }
    }

    /// Reserves the request's worst case. Where a budget cannot pay for the longest answer, gives a lower bound on that.
    pub async fn reserve_cost(
        &self,
        route: &Route,
        request: &Request,
    ) -> Result<(Reservation<'_>, Option<u64>), ModelError> {
        let model = &route.name;
        let Some(budget) = self.budget else {
            let worst = route.facts.worst_case(request, request.most_tokens()).unwrap_or_default();
            return Ok((self.reserve_without_budget(worst.with_answer(worst.answer_tokens)).await?, None));
        };
        let worst = route.facts.worst_case(request, self.billed.most_tokens(model, request)).ok_or_else(|| {
            let message = format!("--budget cannot be kept, because the price of {model} is unknown");
            ModelError::new(ModelErrorKind::Configuration, message).hint(format!(
                "add `model \"{model}\" input=DOLLARS output=DOLLARS`, for a million tokens each, to config.kdl in \
                 MOOT_HOME, or use --max-calls"
            ))
        })?;
        let most = worst.with_answer(worst.answer_tokens);
        // Only a server is told a bound on the answer.
        let least = if route.line.address.is_empty() { most } else { worst.with_answer(LEAST_ANSWER) };
        let reservation = self.dollars.reserve_between(least, most).await.map_err(|_| {
            let spent = self.dollars.spent();
            refusal(format!(
                "the budget of ${budget} would be passed: ${spent:.4} is spent, and a call to {model} needs room for \
                 ${least:.4}"
            ))
            .hint("raise --budget")
        })?;
        let most_answer = worst.answer_within(reservation.amount.max(least));
        Ok((reservation, most_answer))
    }

    async fn reserve_without_budget(&self, dollars: f64) -> Result<Reservation<'_>, ModelError> {
        loop {
            self.dollars.raise(self.tokens.most_dollars());
            match self.dollars.reserve(dollars).await {
                Ok(reservation) => return Ok(reservation),
                Err(_) => self.tokens.make_room(self.dollars.spent() + dollars).await?,
            }
        }
    }
}

fn too_many_calls(limit: f64) -> ModelError {
    refusal(format!("the run needs more model calls than the {limit} that --max-calls allows"))
        .hint("raise --max-calls")
}

fn refusal(message: String) -> ModelError {
    ModelError::new(ModelErrorKind::Budget, message)
}

impl Account {
    pub fn limit(&self) -> Option<f64> {
        self.balance.borrow().limit
    }

    pub fn spent(&self) -> f64 {
        self.balance.borrow().spent
    }

    pub fn raise(&self, limit: f64) {
        self.balance.send_if_modified(|balance| balance.limit.replace(limit) != Some(limit));
    }

    /// What is reserved counts as spent, should the process be killed now.
    fn remember(&self, balance: &Balance) {
        self.memory.set_spent(self.meter, balance.spent + balance.reserved);
    }

    /// Waits while others' reservations are in the way, since they may spend less. The error is the limit.
    pub async fn reserve(&self, amount: f64) -> Result<Reservation<'_>, f64> {
        self.reserve_between(amount, amount).await
    }

    /// Takes `most`, or else all that is left, if that is `least` or more.
    async fn reserve_between(&self, least: f64, most: f64) -> Result<Reservation<'_>, f64> {
        let mut changes = self.balance.subscribe();
        loop {
            let limit = self.limit().unwrap_or(f64::INFINITY);
            let mut decision = None;
            // Nobody waits for the balance to shrink, so nobody is woken.
            self.balance.send_if_modified(|balance| {
                let left = limit - balance.spent;
                let amount = most.min(left);
                if balance.spent + least > limit {
                    decision = Some(Err(limit));
                } else if balance.reserved + amount <= left {
                    balance.reserved += amount;
                    balance.reservations += 1;
                    self.remember(balance);
                    decision = Some(Ok(Reservation { account: self, amount, spent: 0.0 }));
                }
                false
            });
            match decision {
                Some(decision) => return decision,
                None => changes.changed().await.map_err(|_| limit)?,
            }
        }
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.account.balance.send_modify(|balance| {
            balance.spent += self.spent;
            balance.reservations -= 1;
            balance.reserved = if balance.reservations == 0 { 0.0 } else { balance.reserved - self.amount };
            self.account.remember(balance);
        });
    }
}
