//! Puts a question to the policy, and then to the user.

use super::{Answer, EarlyExit, Entry, Question, Result, StepContext};
use crate::language::expr::Value;
use crate::util::digest::Digest;
use crate::util::mutex::MutexExt;

/// If nobody can answer, the run is suspended.
pub async fn ask(ctx: StepContext<'_>, question: &Question, is_assumed: bool) -> Result<Answer> {
    let world = &ctx.run.world;
    let failed = |failure| ctx.failed(failure);
    let in_advance = match world.policy.answer(question, is_assumed, &ctx.notify()) {
        Ok(Some(answer)) if is_assumed => return Ok(answer),
        in_advance => in_advance,
    };
    world.journal.record_question(question).map_err(failed)?;
    let answer = match (in_advance.map_err(failed)?, &world.user) {
        (None, Some(user)) => user.answer(question).await.map_err(failed)?,
        (answer, _) => answer,
    };
    let answer = answer.ok_or_else(|| EarlyExit::Suspended(Box::new(question.clone())))?;
    if let Some(recorded) = &world.recorded {
        recorded.lock_unpoisoned().answers.push((question.clone(), answer.clone()));
    }
    Ok(answer)
}

/// Awaits `asking` only if the journal has no answer to the question, so that a resumed run does not ask again.
pub async fn once(
    ctx: StepContext<'_>,
    question: &Question,
    asking: impl Future<Output = Result<Value>>,
) -> Result<Value> {
    let key = ctx.key(question.hash.clone());
    if let Some(Entry::Done(outcome)) = ctx.recall(&key)? {
        return Ok(outcome.value);
    }
    let answer = asking.await?;
    ctx.remember(&key, Entry::Done(answer.clone().into()))?;
    Ok(answer)
}

/// A hash of what a question shows. It is the same in a replay, where secrets are hidden.
pub fn hash_of_shown(ctx: StepContext<'_>, texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    Digest::of(texts.into_iter().map(|text| ctx.run.world.journal.as_recalled(text.as_ref())))
}
