//! An expression never waits for a forge. It names the file that it lacks, and runs again once that is fetched.

use std::time::Duration;

use super::{EarlyExit, Failure, FailureKind, Result, StepContext, timeout};
use crate::language::expr::Value;
use crate::review::Unfetched;

/// `evaluate` may run several times.
pub async fn retry_after_fetch<T>(ctx: StepContext<'_>, evaluate: impl Fn() -> Result<T>) -> Result<T> {
    loop {
        match evaluate() {
            Err(EarlyExit::Unfetched(file)) => fetch(ctx, *file, None).await?,
            outcome => return outcome,
        }
    }
}

pub async fn fetch(ctx: StepContext<'_>, file: Unfetched, timeout: Option<Duration>) -> Result<()> {
    let fetch = async {
        let fetched = tokio::task::spawn_blocking(move || file.fetch()).await;
        fetched.map_err(|error| ctx.failed(Failure::new(FailureKind::Failed, error.to_string())))?;
        Ok(Value::from(()))
    };
    Box::pin(timeout::within(ctx, timeout, fetch)).await.map(drop)
}

/// A loop's own properties are worked out between its turns, so they cannot start again.
pub fn reject_unfetched(ctx: StepContext<'_>, exit: EarlyExit) -> EarlyExit {
    let EarlyExit::Unfetched(file) = exit else { return exit };
    let failure = Failure::new(FailureKind::Usage, file.to_string());
    ctx.failed(failure.hint("move `around` out of the loop's properties, into a `let`"))
}
