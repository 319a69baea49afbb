//! Asks the user before a command runs on someone else's change, or an untrusted workflow acts.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use super::state::Permission;
use super::{ActionCall, Answer, Entry, Failure, FailureKind, Form, Key, Question, Result, StepContext, ask};
use crate::language::expr::{Value, value};

pub const RUN_COMMANDS: &str = "run_commands";
const RUN_AGAIN: &str = "run_again";
/// The names of the engine's own questions. They are answered like a `confirm` of that name.
pub const COMMAND_QUESTIONS: [&str; 2] = [RUN_COMMANDS, RUN_AGAIN];

/// Notes whether an action loaded a change that may be someone else's. A command waits for all steps above it, so
/// every such change has been noted before a command starts.
pub fn observe(ctx: StepContext<'_>, yielded: &Value) {
    if value::as_change(yielded).is_some_and(|change| change.is_foreign()) {
        ctx.run.permission.is_needed.store(true, Ordering::Relaxed);
    }
}

/// Asks once before an untrusted workflow acts. A no ends the run, as the rest of such a review is not reliable.
pub async fn require_trust(ctx: StepContext<'_>, call: &ActionCall) -> Result<()> {
    let is_trusted = &ctx.run.permission.is_trusted;
    let reason = ctx.run.inputs.untrusted.filter(|_| call.needs_trust() && !is_trusted.load(Ordering::Relaxed));
    let Some(reason) = reason else { return Ok(()) };
    let first = Some(command_line(call)).filter(|line| !line.is_empty()).unwrap_or(call.signature.name.into());
    let ask = format!("{reason} Let it run commands, edit and commit with your rights, starting with `{first}`?");
    if !is_allowed(ctx, ask, false).await? {
        let refusal = Failure::new(FailureKind::Usage, format!("the workflow is not trusted to do `{first}`"));
        return Err(ctx.failed(refusal.hint(reason)));
    }
    is_trusted.store(true, Ordering::Relaxed);
    Ok(())
}

/// Whether the user allows this command. `key` is the command's key in the journal.
pub async fn may_run(ctx: StepContext<'_>, call: &ActionCall, key: &Key) -> Result<bool> {
    if call.signature.facts.is_sandboxed {
        return may_run_tests(ctx, call.assumes_permission()).await;
    }
    let command = command_line(call);
    if !may_run_any(ctx, &format!("`{command}`"), call.is_sandboxed()).await? {
        return Ok(false);
    }
    if !matches!(ctx.recall(key)?, Some(Entry::Begun)) || value::field(&call.inputs, "rerun").is_true() {
        return Ok(true);
    }
    // This answer is not journaled, because another interruption must lead to another question.
    let ask = format!("`{command}` was interrupted, and may have done some of its work. Look at what it changes.");
    let question = question(ctx, RUN_AGAIN, format!("{ask} Run it again?"));
    Ok(ask::ask(ctx, &question, false).await? == Answer::Yes)
}

/// An assumed yes is kept apart from the general permission, since other commands may run outside the sandbox.
async fn may_run_tests(ctx: StepContext<'_>, is_assumed: bool) -> Result<bool> {
    let Permission { is_given, is_given_for_tests, .. } = &ctx.run.permission;
    if !is_assumed || is_given.get().is_some() {
        return may_run_any(ctx, "a test in the sandbox", true).await;
    }
    ask_once(ctx, is_given_for_tests, "Run tests of this change in the sandbox?".into(), true).await
}

async fn may_run_any(ctx: StepContext<'_>, first: &str, is_sandboxed: bool) -> Result<bool> {
    // The answer applies to all later commands, sandboxed or not.
    let rights = match is_sandboxed {
        true => "in the sandbox if they are checks, and else with your rights",
        false => "with your rights, unsandboxed",
    };
    let ask = format!("This change may be someone else's, and commands would run its code {rights}.");
    let ask = format!("{ask} Run {first}, and the commands after it?");
    ask_once(ctx, &ctx.run.permission.is_given, ask, false).await
}

async fn ask_once(ctx: StepContext<'_>, is_given: &OnceLock<bool>, ask: String, is_assumed: bool) -> Result<bool> {
    let is_needed = ctx.run.permission.is_needed.load(Ordering::Relaxed);
    if let Some(settled) = is_given.get().copied().or((!is_needed).then_some(true)) {
        return Ok(settled);
    }
    let answer = is_allowed(ctx, ask, is_assumed).await?;
    Ok(*is_given.get_or_init(|| answer))
}

/// Whether the user allows what `ask` describes. The answer is journaled.
async fn is_allowed(ctx: StepContext<'_>, ask: String, is_assumed: bool) -> Result<bool> {
    let question = question(ctx, RUN_COMMANDS, ask);
    let asking = async { Ok(Value::from(ask::ask(ctx, &question, is_assumed).await? == Answer::Yes)) };
    Ok(ask::once(ctx, &question, asking).await?.is_true())
}

fn question(ctx: StepContext<'_>, name: &str, ask: String) -> Question {
    let step = ctx.location.path.clone();
    let hash = ask::hash_of_shown(ctx, [name, &ask]);
    let form = Form::YesOrNo { yes: "Yes".into(), no: "No".into() };
    Question { step, hash, ..Question::new(name, ask, form) }
}

/// The call's command as a shell line. It is empty if the call is not a command.
fn command_line(call: &ActionCall) -> String {
    let words: Vec<_> = value::iter(&value::field(&call.inputs, "argv")).map(|word| value::to_text(&word)).collect();
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
}
