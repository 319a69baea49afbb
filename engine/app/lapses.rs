//! Turns what a forge failed to serve into gaps, of the first step that ends after it.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use crate::exec::{Admission, Context, Failure, Operation, Outcome};
use crate::expr::Value;
use crate::forge::Lapses;
use crate::review::{Gap, GapKind};

struct Reporting<R> {
    inner: Arc<dyn Operation<R>>,
    lapses: Arc<Lapses>,
}

pub fn reporting<R: Sync + 'static>(lapses: &Arc<Lapses>, inner: Arc<dyn Operation<R>>) -> Arc<dyn Operation<R>> {
    Arc::new(Reporting { inner, lapses: lapses.clone() })
}

/// The gaps that a run still owes at its end: no step ended after the lapse, or the one that did was cancelled.
pub fn unreported(lapses: &Lapses, reported: &[Gap]) -> Vec<Gap> {
    let missing = lapses.all().into_iter().filter(|lapse| !reported.iter().any(|gap| gap.message.contains(lapse)));
    missing.map(|message| Gap { step: "forge".into(), kind: GapKind::Unread, message }).collect()
}

impl<R: Sync> Operation<R> for Reporting<R> {
    fn admit(&self, request: &R, step: &str) -> Admission {
        self.inner.admit(request, step)
    }

    fn perform<'a>(&'a self, request: &'a R, context: &'a Context) -> BoxFuture<'a, Result<Outcome, Failure>> {
        Box::pin(async move {
            let outcome = self.inner.perform(request, context).await;
            // A step that fails over one reports it itself.
            let mut outcome = outcome.inspect_err(|failure| _ = self.lapses.take(|it| failure.message.contains(it)))?;
            outcome.gaps.extend(self.lapses.take(|_| true).into_iter().map(|it| context.gap(GapKind::Unread, it)));
            Ok(outcome)
        })
    }

    fn note(&self, request: &R, value: &Value) {
        self.inner.note(request, value);
    }
}
