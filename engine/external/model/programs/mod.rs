//! The providers that call a model through a coding assistant's program, which has the user's subscription.
//!
//! The program is used only to reach the model. It runs in an empty folder with its own tools turned off, so an agent
//! still sees only the frozen change, with secrets hidden.

mod assistant;
mod claude;
mod codex;
mod gemini;
mod process;
mod transcript;

use std::path::PathBuf;
use std::{fmt, fs, io};

use futures_util::future::BoxFuture;
use tokio::process::Command;

use super::error::{misconfigured, overflow};
use super::remote::{abridge, mentions_overflow};
use super::{ModelError, ModelErrorKind, Provider, ProviderCall, Reply, Request, Usage};
use crate::external::config::{Config, Env};
use crate::util::platform;
use assistant::{Assistant, Outcome};
use transcript::Transcript;

/// The model name that lets the program choose the model.
const DEFAULT_MODEL: &str = "default";
/// Gemini CLI silently truncates longer input, and no model has a context this large.
const MAX_PROMPT_BYTES: usize = 8 << 20;

static ASSISTANTS: [Assistant; 3] = [claude::CLAUDE_CODE, codex::CODEX, gemini::GEMINI_CLI];

pub struct Program {
    assistant: &'static Assistant,
    pub path: PathBuf,
    env: Env,
}

impl Program {
    /// `None` if `provider` does not name an assistant's program.
    pub fn of(config: &Config, provider: &str) -> Option<Result<Self, ModelError>> {
        let assistant = ASSISTANTS.iter().find(|assistant| assistant.provider == provider)?;
        (!config.models.has_own_address(provider)).then(|| Self::new(assistant, config))
    }

    fn new(assistant: &'static Assistant, config: &Config) -> Result<Self, ModelError> {
        let Assistant { provider, program, owns, .. } = assistant;
        if !config.models.is_named_by_user(provider) {
            let message = format!("this workflow names `{provider}/`, which runs the program `{program}`");
            let hint = format!("to allow that, add `provider {provider}` to your own configuration");
            return Err(misconfigured(message).hint(hint));
        }
        let path = platform::find_program(program, config.env.path("PATH")).ok_or_else(|| {
            misconfigured(format!("the provider `{provider}` needs the program `{program}`, which is not on PATH"))
                .hint("install it and log in, or choose another model with `--model`")
        })?;
        let is_foreign_credential = |name: &str| config.is_credential(name) && !owns(name, &config.env);
        let env = config.env.iter().filter(|(name, _)| !name.to_str().is_some_and(is_foreign_credential)).collect();
        Ok(Self { assistant, path, env })
    }

    async fn ask(&self, model: &str, request: &Request, usage: &mut Usage) -> Result<Reply, ModelError> {
        let name = format!("{}/{model}", self.assistant.provider);
        let transcript = Transcript::of(request);
        if transcript.text.len() > MAX_PROMPT_BYTES {
            return Err(overflow(format!("a request of over {} MiB does not fit {name}", MAX_PROMPT_BYTES >> 20)));
        }
        let unusable = |error: io::Error| misconfigured(format!("cannot run `{}`: {error}", self.path.display()));
        let temporary = tempfile::TempDir::with_prefix("moot-").map_err(unusable)?;
        // The folder is private, because a login may be copied into it.
        let folder = temporary.path().join("call");
        let empty = folder.join("empty");
        platform::create_private_folder(&folder).and_then(|()| fs::create_dir(&empty)).map_err(unusable)?;
        let mut command = Command::new(&self.path);
        command.current_dir(empty).env_clear().envs(self.env.iter());
        (self.assistant.prepare)(&mut command, &folder, &self.env, request.effort).map_err(unusable)?;
        command.args((model != DEFAULT_MODEL).then(|| format!("--model={model}")));
        let incomplete = |why: &dyn fmt::Display| ModelError::new(ModelErrorKind::Incomplete, format!("{name} {why}"));
        let output = process::run(command, &transcript.text).await;
        let output = output.map_err(unusable)?.map_err(|why| incomplete(&why))?;

        let mut outcome = Outcome::default();
        output.events().for_each(|event| (self.assistant.read)(&event, &mut outcome));
        (self.assistant.read_log)(&folder, &mut outcome);
        *usage += outcome.usage;
        match (outcome.used_tool, outcome.end) {
            (Some(tool), _) => Err(incomplete(&format!("used its own tool `{tool}`, so its answer is not used")).hint(
                format!("update `{}`: this version does not let moot turn its tools off", self.assistant.program),
            )),
            (None, _) if let Some(why) = outcome.incomplete => {
                Err(incomplete(&format!("refused or cut short its answer: {}", abridge(&why))))
            }
            (None, Some(Ok(()))) if output.succeeded => Ok(transcript.reply(&outcome.text, request)),
            (None, Some(Err(why))) => Err(self.failure(&name, &why)),
            (None, _) => Err(self.failure(&name, &output.stderr_tail())),
        }
    }

    /// The programs retry on their own, so no error here is of a kind that moot retries.
    fn failure(&self, name: &str, why: &str) -> ModelError {
        let message = format!("{name} failed: {}", abridge(why));
        if mentions_overflow(why) {
            return overflow(message);
        }
        let hint = format!("check that `{}` is up to date, is logged in and has quota left", self.assistant.program);
        ModelError::new(ModelErrorKind::Denied, message).hint(hint)
    }
}

impl Provider for Program {
    fn complete<'a>(&'a self, call: ProviderCall<'a>) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(self.ask(call.model, call.request, call.usage))
    }
}
