//! Limits concurrent requests to a provider. There is no limit until the provider reports a rate limit. Then the limit
//! is halved, and grows slowly with each success.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

#[derive(Default)]
pub struct Limiter(watch::Sender<State>);

#[derive(Default)]
struct State {
    in_flight: usize,
    limit: Option<f64>,
    /// How many times the limit was lowered.
    cuts: u64,
    paused_until: Option<Instant>,
}

pub struct Permit<'a> {
    limiter: &'a Limiter,
    cuts: u64,
}

impl Limiter {
    /// How much longer the provider has asked us to wait.
    pub fn pause(&self) -> Duration {
        self.0.borrow().paused_until.map_or(Duration::ZERO, |until| until.saturating_duration_since(Instant::now()))
    }

    pub async fn acquire(&self) -> Permit<'_> {
        let mut changes = self.0.subscribe();
        loop {
            let mut permit = None;
            let mut pause = None;
            self.0.send_if_modified(|state| {
                pause = state.paused_until.filter(|until| *until > Instant::now());
                if pause.is_none() && state.limit.is_none_or(|limit| state.in_flight < limit as usize) {
                    state.in_flight += 1;
                    permit = Some(Permit { limiter: self, cuts: state.cuts });
                }
                false
            });
            match (permit, pause) {
                (Some(permit), _) => return permit,
                (None, Some(until)) => sleep_until(until).await,
                (None, None) => drop(changes.changed().await),
            }
        }
    }
}

impl Permit<'_> {
    pub fn succeeded(self) {
        self.limiter.0.send_modify(|state| state.limit = state.limit.map(|limit| limit + 1.0 / limit));
    }

    /// Lowers the limit, and holds back all requests to the provider for `pause`.
    pub fn rate_limited(self, pause: Option<Duration>) {
        self.limiter.0.send_modify(|state| {
            // Requests that were sent together are rejected together, and should lower the limit only once.
            if self.cuts == state.cuts {
                state.cuts += 1;
                state.limit = Some((state.in_flight as f64 / 2.0).max(1.0));
            }
            state.paused_until = state.paused_until.max(pause.map(|pause| Instant::now() + pause));
        });
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.limiter.0.send_modify(|state| state.in_flight -= 1);
    }
}

#[cfg(test)]
mod tests {
    use std::iter;

    use futures_util::FutureExt;

    use super::*;

    fn all_permits(limiter: &Limiter) -> Vec<Permit<'_>> {
        iter::from_fn(|| limiter.acquire().now_or_never()).take(8).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_of_refusals_halves_the_limit_once_and_successes_raise_it() {
        let limiter = Limiter::default();
        all_permits(&limiter).into_iter().for_each(|permit| permit.rate_limited(None));
        assert_eq!(all_permits(&limiter).len(), 4);
        for _ in 0..5 {
            limiter.acquire().await.succeeded();
        }
        assert_eq!(all_permits(&limiter).len(), 5);
    }

    #[tokio::test(start_paused = true)]
    async fn retry_after_holds_back_other_requests_too() {
        let limiter = Limiter::default();
        let start = Instant::now();
        limiter.acquire().await.rate_limited(Some(Duration::from_secs(30)));
        limiter.acquire().await;
        assert_eq!(start.elapsed().as_secs(), 30);
    }
}
