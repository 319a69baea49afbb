//! One spending limit of a run, such as its calls or its dollars.

use std::sync::Arc;

use tokio::sync::watch;

use super::cache::{Cache, Meter};

/// Tracks spending against a limit. Work reserves its maximum before it starts.
pub struct Account {
    balance: watch::Sender<Balance>,
    meter: Meter,
    cache: Arc<Cache>,
}

#[derive(Clone, Copy, Default)]
struct Balance {
    limit: Option<f64>,
    spent: f64,
    reserved: f64,
    reservations: usize,
}

/// When dropped, releases the reserved `amount` and charges `spent`.
pub struct Reservation<'a> {
    account: &'a Account,
    pub amount: f64,
    pub spent: f64,
}

impl Account {
    pub fn new(meter: Meter, limit: Option<f64>, cache: &Arc<Cache>) -> Self {
        let balance = watch::Sender::new(Balance { limit, spent: cache.spent(meter), ..Balance::default() });
        Self { balance, meter, cache: cache.clone() }
    }

    pub fn limit(&self) -> Option<f64> {
        self.balance.borrow().limit
    }

    pub fn spent(&self) -> f64 {
        self.balance.borrow().spent
    }

    pub fn set_limit(&self, limit: f64) {
        self.balance.send_if_modified(|balance| balance.limit.replace(limit) != Some(limit));
    }

    /// Fails with the limit if `amount` does not fit beside what is spent and reserved.
    pub fn check(&self, amount: f64) -> Result<(), f64> {
        let Balance { limit, spent, reserved, .. } = *self.balance.borrow();
        limit.filter(|limit| spent + reserved + amount > *limit).map_or(Ok(()), Err)
    }

    /// Spends `amount` without a reservation.
    pub fn charge(&self, amount: f64) {
        self.balance.send_modify(|balance| {
            balance.spent += amount;
            self.save(balance);
        });
    }

    /// Stores the balance. Reservations count as spent, in case the process is killed.
    fn save(&self, balance: &Balance) {
        self.cache.set_spent(self.meter, balance.spent + balance.reserved);
    }

    /// Waits while other reservations are in the way, since they may spend less than they hold. Fails with the limit.
    pub async fn reserve(&self, amount: f64) -> Result<Reservation<'_>, f64> {
        self.reserve_between(amount, amount).await
    }

    /// Reserves `max`, or all that is left if that is less. Fails with the limit if less than `min` is left.
    pub async fn reserve_between(&self, min: f64, max: f64) -> Result<Reservation<'_>, f64> {
        let mut changes = self.balance.subscribe();
        loop {
            let limit = self.limit().unwrap_or(f64::INFINITY);
            let mut decision = None;
            // The closure returns false, because a new reservation gives no waiter a reason to wake up.
            self.balance.send_if_modified(|balance| {
                let left = limit - balance.spent;
                let amount = max.min(left);
                if balance.spent + min > limit {
                    decision = Some(Err(limit));
                } else if balance.reserved + amount <= left {
                    balance.reserved += amount;
                    balance.reservations += 1;
                    self.save(balance);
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
            self.account.save(balance);
        });
    }
}
