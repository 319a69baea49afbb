//! Fetches files for expressions. An expression never waits: it names the file that it lacks, and is evaluated again.

use super::{EarlyExit, Failure, FailureKind, Result, StepContext, timeout};
use crate::language::compiler::program::Expr;

/// Repeats `attempt` until it lacks no file. Each fetch may take as long as `limit`.
pub async fn retry_after_fetch<T, F: Future<Output = Result<T>>>(
    ctx: StepContext<'_>,
    limit: Option<&Expr>,
    attempt: impl Fn() -> F,
) -> Result<T> {
    loop {
        let file = match attempt().await {
            Err(EarlyExit::Unfetched(file)) => file,
            outcome => return outcome,
        };
        let fetch = async {
            let fetched = tokio::task::spawn_blocking(move || file.fetch()).await;
            fetched.map_err(|error| ctx.failed(Failure::new(FailureKind::Failed, error.to_string())))
        };
        Box::pin(timeout::within(ctx, ctx.duration(limit)?, fetch)).await?;
    }
}

/// Turns a missing file into a failure. A loop's properties are evaluated between its turns, so it cannot start again.
pub fn reject_unfetched(ctx: StepContext<'_>, exit: EarlyExit) -> EarlyExit {
    let EarlyExit::Unfetched(file) = exit else { return exit };
    let failure = Failure::new(FailureKind::Usage, file.to_string());
    ctx.failed(failure.hint("move `around` out of the loop's properties, into a `let`"))
}
