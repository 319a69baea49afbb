//! The `timeout=` of a step.

use std::time::Duration;

use super::{Entry, Failure, FailureKind, Result, StepContext};

/// Limits the time of a step with nested steps. A timeout that `on-fail=continue` catches is journaled. Otherwise a
/// resumed run, which replays finished steps at once, could beat the timeout and take another course.
pub async fn within<T>(
    ctx: StepContext<'_>,
    timeout: Option<Duration>,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let Some(timeout) = timeout else { return work.await };
    let key = ctx.key("timeout".into());
    if let Some(Entry::Failed(failure)) = ctx.recall(&key)? {
        return Err(ctx.failed(failure));
    }
    tokio::time::timeout(timeout, work).await.unwrap_or_else(|_| Err(ctx.fail_and_record(&key, timed_out(timeout))))
}

pub fn timed_out(timeout: Duration) -> Failure {
    Failure::new(FailureKind::Failed, format!("timed out after {timeout:?}")).hint("raise this step's `timeout=`")
}
