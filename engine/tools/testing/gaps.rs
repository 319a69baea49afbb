//! The `gap` node, which makes a step report that it left something unreviewed.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::pattern::Pattern;
use crate::language::expr::Value;
use crate::language::syntax::Reader;
use crate::review::GapKind;
use crate::runtime::exec::{Failure, LeafContext, Operation, Outcome};

pub const KINDS: [(&str, GapKind); 4] = [
    ("failed", GapKind::Failed),
    ("abstained", GapKind::Abstained),
    ("unread", GapKind::Unread),
    ("ungrounded", GapKind::Ungrounded),
];

#[derive(Clone)]
pub struct ScriptedGap {
    pattern: Pattern,
    kind: GapKind,
    message: String,
}

impl ScriptedGap {
    pub fn read(reader: &mut Reader) -> Option<Self> {
        let pattern = Pattern::read(reader);
        let message = reader.name("a message");
        let kind = reader.choice("kind", &KINDS).unwrap_or(GapKind::Unread);
        Some(Self { pattern: pattern?, kind, message: message?.text })
    }
}

pub struct WithGaps<O>(pub O, pub Arc<[ScriptedGap]>);

impl<R: Sync, O: Operation<R>> Operation<R> for WithGaps<O> {
    fn perform<'a>(&'a self, request: &'a R, context: &'a LeafContext) -> BoxFuture<'a, Result<Outcome, Failure>> {
        Box::pin(async move {
            let mut outcome = self.0.perform(request, context).await?;
            let own = self.1.iter().filter(|gap| gap.pattern.matches(&context.step));
            outcome.gaps.extend(own.map(|gap| context.gap(gap.kind, &gap.message)));
            Ok(outcome)
        })
    }

    fn note(&self, request: &R, value: &Value) {
        self.0.note(request, value);
    }
}
