//! Runs blocking work from async code.

use tokio::task::{JoinError, spawn_blocking};

/// Runs `work` on a thread of its own, so that other steps keep running. A panic in `work` becomes an error.
pub async fn blocking<T, E>(work: impl FnOnce() -> Result<T, E> + Send + 'static) -> Result<T, E>
where
    T: Send + 'static,
    E: From<JoinError> + Send + 'static,
{
    spawn_blocking(work).await?
}
