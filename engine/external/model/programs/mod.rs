//! Models behind a coding assistant's own program, which has the user's subscription.
//!
//! The program is only a way to a model. It runs in an empty folder with its own tools off, so that an agent still sees
//! nothing but the frozen change, with its secrets hidden.

mod claude;
mod codex;
mod gemini;
mod process;
mod transcript;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use futures_util::future::BoxFuture;
use serde_json::Value as Json;

use super::services::misconfigured;
use super::{Effort, ModelError, ModelErrorKind, Notify, Provider, Reply, Request, Usage, facts};
use crate::external::config::{Config, Env};
use crate::util::platform;
use transcript::Transcript;

/// The name that leaves the choice of a model to the program.
const OWN_CHOICE: &str = "default";
/// Gemini CLI silently cuts its input here, and no context is as large.
const MOST_PROMPT_BYTES: usize = 8 << 20;

const SYSTEM_PROMPT: &str = "Do as the start of the message says.";

/// How one program is called, and what it prints.
pub struct Assistant {
    provider: &'static str,
    program: &'static str,
    /// Whether the credential in this variable is its own. It gets no others.
    owns: fn(&str, &Env) -> bool,
    /// It may put files in the folder, which lasts for one call. The program runs in an empty one inside it.
    prepare: fn(&Path, &Env, Option<Effort>) -> io::Result<Launch>,
    /// Takes one event of its output.
    read: fn(&Json, &mut Heard),
    /// Takes what it has left in the folder.
    read_log: fn(&Path, &mut Heard),
}

#[derive(Default)]
struct Launch {
    arguments: Vec<String>,
    variables: Vec<(&'static str, OsString)>,
    /// The user's variables that start so are left out.
    withheld: Option<&'static str>,
}

static ASSISTANTS: [Assistant; 3] = [claude::CLAUDE_CODE, codex::CODEX, gemini::GEMINI_CLI];

/// What its events have said so far.
#[derive(Default)]
struct Heard {
    text: String,
    /// When the text began, where the program tells.
    began: Option<jiff::Timestamp>,
    usage: Usage,
    /// Why the text is no whole answer, however the program ended.
    cut: Option<String>,
    /// `None` if it broke off.
    end: Option<End>,
    /// One of its own tools, which it should not have had.
    used_tool: Option<String>,
}

impl Heard {
    fn cut(&mut self, why: &str) {
        self.cut.get_or_insert_with(|| why.into());
    }
}

enum End {
    Finished,
    Failed(String),
}

pub struct Program {
    assistant: &'static Assistant,
    pub path: PathBuf,
    env: Env,
}

impl Program {
    /// `None` if `provider` is no such program.
    pub fn of(config: &Config, provider: &str) -> Option<Result<Self, ModelError>> {
        let assistant = ASSISTANTS.iter().find(|assistant| assistant.provider == provider)?;
        (!config.models.has_own_address(provider)).then(|| Self::new(assistant, config))
    }

    fn new(assistant: &'static Assistant, config: &Config) -> Result<Self, ModelError> {
        let Assistant { provider, program, owns, .. } = assistant;
        if !config.models.is_named_by_user(provider) {
            return Err(misconfigured(format!(
                "this workflow names `{provider}/`, which runs the program `{program}`"
            ))
            .hint(format!("to allow that, add `provider {provider}` to your own configuration")));
        }
        let path = platform::find_program(program, config.env.path("PATH")).ok_or_else(|| {
            misconfigured(format!("the provider `{provider}` needs the program `{program}`, which is not on PATH"))
                .hint("install it and log in, or choose another model with `--model`")
        })?;
        let is_others = |name: &str| config.is_credential(name) && !owns(name, &config.env);
        let env = config.env.iter().filter(|(name, _)| !name.to_str().is_some_and(is_others)).collect();
        Ok(Self { assistant, path, env })
    }

    async fn ask(&self, model: &str, request: &Request, usage: &mut Usage) -> Result<Reply, ModelError> {
        let name = format!("{}/{model}", self.assistant.provider);
        let transcript = Transcript::of(request);
        if transcript.text.len() > MOST_PROMPT_BYTES {
            return Err(facts::overflow(format!(
                "a request of over {} MiB does not fit {name}",
                MOST_PROMPT_BYTES >> 20
            )));
        }
        let unusable = |error: io::Error| misconfigured(format!("cannot run `{}`: {error}", self.path.display()));
        let temporary = tempfile::TempDir::with_prefix("moot-").map_err(unusable)?;
        // It may come to hold a login.
        let folder = temporary.path().join("call");
        let empty = folder.join("empty");
        platform::create_private_folder(&folder).and_then(|()| fs::create_dir(&empty)).map_err(unusable)?;
        let Launch { mut arguments, variables, withheld } =
            (self.assistant.prepare)(&folder, &self.env, request.effort).map_err(unusable)?;
        let added = variables.iter().map(|(name, value)| (OsStr::new(name), value.as_os_str()));
        let is_withheld = |name: &OsStr| withheld.is_some_and(|start| name.to_string_lossy().starts_with(start));
        let env: Env = self.env.iter().filter(|(name, _)| !is_withheld(name)).chain(added).collect();
        arguments.extend((model != OWN_CHOICE).then(|| format!("--model={model}")));
        let ran = process::run(&self.path, &arguments, &empty, &env, &transcript.text).await;
        let ran = ran
            .map_err(unusable)?
            .map_err(|why| ModelError::new(ModelErrorKind::Incomplete, format!("{name} {why}")))?;

        let mut heard = Heard::default();
        ran.events().for_each(|event| (self.assistant.read)(&event, &mut heard));
        (self.assistant.read_log)(&folder, &mut heard);
        *usage += heard.usage;
        let incomplete = |why: String| ModelError::new(ModelErrorKind::Incomplete, format!("{name} {why}"));
        match (heard.used_tool, heard.end) {
            (Some(tool), _) => Err(incomplete(format!("used its own tool `{tool}`, so its answer is not used")).hint(
                format!("update `{}`: this version does not let moot turn its tools off", self.assistant.program),
            )),
            (None, _) if let Some(why) = heard.cut => {
                Err(incomplete(format!("refused or cut short its answer: {}", super::remote::one_line(&why))))
            }
            (None, Some(End::Finished)) if ran.succeeded => Ok(transcript.reply(&heard.text, request)),
            (None, Some(End::Failed(why))) => Err(self.failure(&name, &why)),
            (None, _) => Err(self.failure(&name, &ran.complaint())),
        }
    }

    /// The programs retry for themselves, so nothing here is worth another attempt.
    fn failure(&self, name: &str, why: &str) -> ModelError {
        let message = format!("{name} failed: {}", super::remote::one_line(why));
        if super::remote::speaks_of_overflow(why) {
            return facts::overflow(message);
        }
        let hint = format!("check that `{}` is up to date, is logged in and has quota left", self.assistant.program);
        ModelError::new(ModelErrorKind::Denied, message).hint(hint)
    }
}

impl Provider for Program {
    fn complete<'a>(
        &'a self,
        model: &'a str,
        request: &'a Request,
        usage: &'a mut Usage,
        _notify: &'a Notify,
    ) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(self.ask(model, request, usage))
    }
}

fn user_home(env: &Env) -> Option<PathBuf> {
    env.path("HOME").or_else(|| env.path("USERPROFILE"))
}

fn words<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(String::from).into()
}
