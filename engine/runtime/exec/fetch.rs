//! Fetches files for expressions. An expression never waits: it names the file that it lacks, and is evaluated again.

use std::time::Duration;

use super::{EarlyExit, Failure, FailureKind, Result, StepContext, timeout};
use crate::review::Unfetched;

/// Calls `evaluate` until it lacks no file.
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
        fetched.map_err(|error| ctx.failed(Failure::new(FailureKind::Failed, error.to_string())))
    };
    Box::pin(timeout::within(ctx, timeout, fetch)).await
}

/// Turns a missing file into a failure. A loop's properties are evaluated between its turns, so it cannot start again.
pub fn reject_unfetched(ctx: StepContext<'_>, exit: EarlyExit) -> EarlyExit {
    let EarlyExit::Unfetched(file) = exit else { return exit };
    let failure = Failure::new(FailureKind::Usage, file.to_string());
    ctx.failed(failure.hint("move `around` out of the loop's properties, into a `let`"))
}
