//! Enforces `--max-calls`, `--max-tokens` and `--budget`.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::account::{Account, Reservation};
use super::cache::{Cache, Meter};
use super::error::misconfigured;
use super::routes::Route;
use super::token_history::TokenHistory;
use super::token_limit::{Need, TokenLimit};
use super::{ModelError, ModelErrorKind, Request, Usage};
use crate::util::limits::TOKENS;

/// A request is not sent if the budget leaves fewer tokens than this, because the answer would likely be cut short.
const MIN_ANSWER: u64 = 2_048;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Limits {
    pub max_calls: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u64>,
    /// In dollars.
    pub budget: Option<f64>,
}

pub struct Ledger {
    calls: Account,
    dollars: Account,
    budget: Option<f64>,
    history: TokenHistory,
    pub(super) cache: Arc<Cache>,
    pub tokens: TokenLimit,
}

impl Ledger {
    /// Continues from what earlier processes of the same run have spent.
    pub fn new(limits: Limits, configured_tokens: Option<u64>, cache: &Arc<Cache>) -> Self {
        let max_calls = limits.max_calls.map(|calls| calls as f64);
        // A budget already bounds the cost, so it turns off the default limit on tokens.
        let default_tokens = limits.budget.is_none().then(|| configured_tokens.unwrap_or(TOKENS.get().into()));
        let max_tokens = limits.max_tokens.or(default_tokens).map(|tokens| tokens as f64);
        Self {
            calls: Account::new(Meter::Calls, max_calls, cache),
            dollars: Account::new(Meter::Dollars, limits.budget, cache),
            budget: limits.budget,
            history: TokenHistory::default(),
            cache: cache.clone(),
            tokens: TokenLimit::new(Account::new(Meter::Tokens, max_tokens, cache)),
        }
    }

    pub async fn reserve_call(&self) -> Result<Reservation<'_>, ModelError> {
        self.calls.reserve(1.0).await.map_err(too_many_calls)
    }

    /// Checks that `--max-calls` allows this many more turns by the host.
    pub fn check_calls(&self, calls: usize) -> Result<(), ModelError> {
        self.calls.check(calls as f64).map_err(too_many_calls)
    }

    /// Counts turns that the host has taken: all of them, or none if they would exceed the limit.
    pub fn count_calls(&self, calls: usize) -> Result<(), ModelError> {
        self.check_calls(calls)?;
        self.calls.charge(calls as f64);
        Ok(())
    }

    /// The maximum cost of the run: its budget, or else the cost that its token limit allows.
    pub fn max_dollars(&self) -> f64 {
        self.budget.unwrap_or_else(|| self.tokens.max_dollars())
    }

    pub fn record_usage(&self, model: &str, request: &Request, usage: Usage) {
        if self.budget.is_some() {
            self.history.record(model, request, usage);
        }
    }

    /// Reserves the request's maximum cost. Also returns a reduced answer limit if the budget requires one.
    pub async fn reserve_cost(
        &self,
        route: &Route,
        request: &Request,
    ) -> Result<(Reservation<'_>, Option<u64>), ModelError> {
        let model = &route.name;
        let Some(budget) = self.budget else {
            let worst = route.spec.worst_case(request, request.max_tokens()).unwrap_or_default();
            return Ok((self.reserve_without_budget(worst.with_answer(worst.answer_tokens)).await?, None));
        };
        let worst = route.spec.worst_case(request, self.history.max_tokens(model, request)).ok_or_else(|| {
            let message = format!("--budget cannot be kept, because the price of {model} is unknown");
            misconfigured(message).hint(format!(
                "add `model \"{model}\" input=DOLLARS output=DOLLARS`, for a million tokens each, to config.kdl in \
                 MOOT_HOME, or use --max-calls"
            ))
        })?;
        let max = worst.with_answer(worst.answer_tokens);
        // Only a remote provider can be told to shorten its answer.
        let min = if route.connection.address.is_empty() { max } else { worst.with_answer(MIN_ANSWER) };
        let reservation = self.dollars.reserve_between(min, max).await.map_err(|_| {
            let spent = self.dollars.spent();
            let message = format!(
                "the budget of ${budget} would be passed: ${spent:.4} is spent, and a call to {model} needs room for \
                 ${min:.4}"
            );
            ModelError::new(ModelErrorKind::Budget, message).hint("raise --budget")
        })?;
        let max_answer = worst.answer_within(reservation.amount.max(min));
        Ok((reservation, max_answer))
    }

    async fn reserve_without_budget(&self, dollars: f64) -> Result<Reservation<'_>, ModelError> {
        loop {
            self.dollars.set_limit(self.tokens.max_dollars());
            match self.dollars.reserve(dollars).await {
                Ok(reservation) => return Ok(reservation),
                Err(_) => self.tokens.make_room(Need::Dollars(self.dollars.spent() + dollars)).await?,
            }
        }
    }
}

fn too_many_calls(limit: f64) -> ModelError {
    let message = format!("the run needs more model calls than the {limit} that --max-calls allows");
    ModelError::new(ModelErrorKind::Budget, message).hint("raise --max-calls")
}
