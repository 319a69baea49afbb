//! An expression never waits for a forge. It names the file that it lacks, and runs again once that is fetched.

use std::time::Duration;

use super::evaluate::At;
use super::{Failure, FailureKind, Halt};
use crate::language::expr::Value;
use crate::review::Unfetched;

impl At<'_> {
    /// `evaluate` may run several times.
    pub async fn fetching<T>(self, evaluate: impl Fn() -> Result<T, Halt>) -> Result<T, Halt> {
        loop {
            match evaluate() {
                Err(Halt::Unfetched(file)) => self.fetch(*file, None).await?,
                outcome => return outcome,
            }
        }
    }

    pub async fn fetch(self, file: Unfetched, timeout: Option<Duration>) -> Result<(), Halt> {
        let fetch = async {
            let fetched = tokio::task::spawn_blocking(move || file.fetch()).await;
            fetched.map_err(|error| self.site.failed(Failure::new(FailureKind::Failed, error.to_string())))?;
            Ok(Value::from(()))
        };
        Box::pin(self.within(timeout, fetch)).await.map(drop)
    }

    /// A loop's own properties are worked out between its turns, so they cannot start again.
    pub fn without_fetching(self, halt: Halt) -> Halt {
        let Halt::Unfetched(file) = halt else { return halt };
        let failure = Failure::new(FailureKind::Usage, file.to_string());
        self.site.failed(failure.hint("move `around` out of the loop's properties, into a `let`"))
    }
}
