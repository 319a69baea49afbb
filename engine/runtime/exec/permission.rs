//! What the engine itself asks before a command runs, or a stranger's workflow acts, whatever the workflow says.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::evaluate::At;
use super::{ActionCall, Answer, Entry, Failure, FailureKind, Form, Halt, Key, Question};
use crate::language::compiler::{Effect, Signature};
use crate::language::expr::{Value, value};

pub const RUN_COMMANDS: &str = "run_commands";
const RUN_AGAIN: &str = "run_again";
/// They are answered like a `confirm` of that name.
pub const COMMAND_QUESTIONS: [&str; 2] = [RUN_COMMANDS, RUN_AGAIN];

#[derive(Default)]
pub struct Permission {
    is_needed: AtomicBool,
    is_given: OnceLock<bool>,
    is_given_for_tests: OnceLock<bool>,
    is_vetted: AtomicBool,
}

impl Permission {
    /// A command is a fence, so every change above it has been seen here before it starts.
    pub fn observe(&self, yielded: &Value) {
        if value::as_change(yielded).is_some_and(|change| change.is_foreign()) {
            self.is_needed.store(true, Ordering::Relaxed);
        }
    }
}

/// Whether it acts with the user's rights. What publishes has a question of its own.
pub(super) fn needs_trust(signature: &Signature, is_sandboxed: bool) -> bool {
    match signature.effect {
        Effect::Read | Effect::Publish => false,
        Effect::Run => !is_sandboxed,
        _ => !signature.facts.is_internal,
    }
}

impl At<'_> {
    /// A no ends the run: the rest of such a workflow is no review to rely on.
    pub async fn vet(self, call: &ActionCall) -> Result<(), Halt> {
        let is_vetted = &self.run.permission.is_vetted;
        let is_sandboxed = call.signature.facts.is_sandboxed || value::field(&call.inputs, "sandbox").is_true();
        let is_due = needs_trust(&call.signature, is_sandboxed);
        let doubt = self.run.start.unvetted.filter(|_| is_due && !is_vetted.load(Ordering::Relaxed));
        let Some(doubt) = doubt else { return Ok(()) };
        let first = Some(command_line(call)).filter(|line| !line.is_empty()).unwrap_or(call.signature.name.into());
        let ask = format!("{doubt} Let it run commands, edit and commit with your rights, starting with `{first}`?");
        let question = self.question(RUN_COMMANDS, ask);
        if !self.agrees_for_good(&question, false).await? {
            let refusal = Failure::new(FailureKind::Usage, format!("the workflow is not trusted to do `{first}`"));
            return Err(self.site.failed(refusal.hint(doubt)));
        }
        is_vetted.store(true, Ordering::Relaxed);
        Ok(())
    }

    /// `key` is the command's own in the journal.
    pub async fn may_run(self, call: &ActionCall, key: &Key) -> Result<bool, Halt> {
        if call.signature.facts.is_sandboxed {
            return self.may_run_tests(value::field(&call.inputs, "assume").is_true()).await;
        }
        let command = command_line(call);
        if !self.may_run_any(&format!("`{command}`"), value::field(&call.inputs, "sandbox").is_true()).await? {
            return Ok(false);
        }
        if !matches!(self.recall(key)?, Some(Entry::Begun)) || value::field(&call.inputs, "rerun").is_true() {
            return Ok(true);
        }
        // This answer is not remembered: after another interruption, it is another question.
        let ask = format!("`{command}` was interrupted, and may have done some of its work. Look at what it changes.");
        self.agrees(&self.question(RUN_AGAIN, format!("{ask} Run it again?"))).await
    }

    /// A yes that is assumed holds for no other kind of step, since those may run outside the sandbox.
    async fn may_run_tests(self, is_assumed: bool) -> Result<bool, Halt> {
        let Permission { is_given, is_given_for_tests, .. } = &self.run.permission;
        if !is_assumed || is_given.get().is_some() {
            return self.may_run_any("a test in the sandbox", true).await;
        }
        self.ask_once(is_given_for_tests, "Run tests of this change in the sandbox?".into(), true).await
    }

    async fn may_run_any(self, first: &str, is_sandboxed: bool) -> Result<bool, Halt> {
        // The answer holds for all later commands, of either kind.
        let rights = match is_sandboxed {
            true => "in the sandbox if they are checks, and else with your rights",
            false => "with your rights, unsandboxed",
        };
        let ask = format!("This change may be someone else's, and commands would run its code {rights}.");
        let ask = format!("{ask} Run {first}, and the commands after it?");
        self.ask_once(&self.run.permission.is_given, ask, false).await
    }

    async fn ask_once(self, is_given: &OnceLock<bool>, ask: String, is_assumed: bool) -> Result<bool, Halt> {
        let is_needed = self.run.permission.is_needed.load(Ordering::Relaxed);
        if let Some(settled) = is_given.get().copied().or((!is_needed).then_some(true)) {
            return Ok(settled);
        }
        let question = self.question(RUN_COMMANDS, ask);
        let answer = self.agrees_for_good(&question, is_assumed).await?;
        Ok(*is_given.get_or_init(|| answer))
    }

    /// A resumed run does not ask again.
    async fn agrees_for_good(self, question: &Question, is_assumed: bool) -> Result<bool, Halt> {
        let key = self.key(question.hash.clone());
        if let Some(Entry::Done(outcome)) = self.recall(&key)? {
            return Ok(outcome.value.is_true());
        }
        let answer = self.put(question, is_assumed).await? == Answer::Yes;
        self.remember(&key, &Entry::Done(Value::from(answer).into()))?;
        Ok(answer)
    }

    fn question(self, name: &str, ask: String) -> Question {
        let step = self.site.path.clone();
        let hash = self.hash_of_shown([name, &ask]);
        let form = Form::YesOrNo { yes: "Yes".into(), no: "No".into() };
        Question { name: name.into(), step, ask, form, always_ask: false, shown: Vec::new(), hash }
    }

    async fn agrees(self, question: &Question) -> Result<bool, Halt> {
        Ok(self.put(question, false).await? == Answer::Yes)
    }
}

/// Empty for a call that is no command.
fn command_line(call: &ActionCall) -> String {
    let argv: Vec<_> = value::items(&value::field(&call.inputs, "argv")).unwrap_or_default();
    let words: Vec<_> = argv.iter().map(value::to_text).collect();
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
}
