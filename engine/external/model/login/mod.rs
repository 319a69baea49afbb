//! Gets a provider's credential from the environment, or else from `aws` or `gcloud`, which handle every kind of login.

mod signature;

use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::Value as Json;
use tokio::process::Command;
use tokio::time::{Instant, timeout};

use self::signature::AccessKey;
use crate::external::config::Env;
use crate::external::model::ModelError;
use crate::external::model::error::misconfigured;
use crate::util::mutex::MutexExt;
use crate::util::platform;

/// How long a credential is reused. Both programs renew a credential while at least twice this time is left.
const FRESH_FOR: Duration = Duration::from_secs(120);
const PROGRAM_TIMEOUT: Duration = Duration::from_secs(60);

const AWS_TOKEN: &str = "AWS_BEARER_TOKEN_BEDROCK";
const AWS_KEY: &str = "AWS_ACCESS_KEY_ID";
const GOOGLE_TOKENS: &[&str] = &["GOOGLE_OAUTH_ACCESS_TOKEN", "CLOUDSDK_AUTH_ACCESS_TOKEN"];

/// Does not implement `Debug`, so that it cannot be printed by accident.
#[derive(Clone)]
pub enum Credential {
    /// Sent in the API's own header for keys, if it has one.
    Key(String),
    /// Always sent as a bearer token.
    Token(String),
    Signing(AccessKey),
}

pub struct Login {
    source: Source,
    last: tokio::sync::Mutex<Option<(Instant, Result<Credential, ModelError>)>>,
    secrets: Mutex<Vec<String>>,
}

enum Source {
    Variable(String, Credential),
    Aws { env: Env, region: String },
    Gcloud(Env),
}

impl Login {
    pub fn of_variable(name: &str, credential: Credential) -> Self {
        Self::new(Source::Variable(name.into(), credential))
    }

    pub fn of_aws(env: &Env, region: &str) -> Self {
        let [id, secret, session] = [AWS_KEY, "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"].map(|name| env.get(name));
        match (env.get(AWS_TOKEN), AccessKey::new(id, secret, session, region)) {
            (Some(token), _) => Self::of_variable(AWS_TOKEN, Credential::Token(token.into())),
            (None, Some(key)) => Self::of_variable(AWS_KEY, Credential::Signing(key)),
            (None, None) => Self::new(Source::Aws { env: env.clone(), region: region.into() }),
        }
    }

    pub fn of_google(env: &Env) -> Self {
        match env.first(GOOGLE_TOKENS) {
            Some((name, token)) => Self::of_variable(name, Credential::Token(token.into())),
            None => Self::new(Source::Gcloud(env.clone())),
        }
    }

    fn new(source: Source) -> Self {
        Self { source, last: Default::default(), secrets: Mutex::default() }
    }

    /// Where the credential comes from, for messages.
    pub fn source_name(&self) -> &str {
        match &self.source {
            Source::Variable(name, _) => name,
            Source::Aws { .. } => "the login of `aws`",
            Source::Gcloud(_) => "the login of `gcloud`",
        }
    }

    /// Returns a fresh credential. Concurrent calls share one run of the program.
    pub async fn credential(&self) -> Result<Credential, ModelError> {
        let mut last = self.last.lock().await;
        if let Some((_, outcome)) = last.as_ref().filter(|(at, _)| at.elapsed() < FRESH_FOR) {
            return outcome.clone();
        }
        // The futures are boxed, so that a model call does not hold room for running a program.
        let outcome = match &self.source {
            Source::Variable(_, credential) => Ok(credential.clone()),
            Source::Aws { env, region } => Box::pin(ask_aws(env, region)).await,
            Source::Gcloud(env) => Box::pin(ask_gcloud(env)).await,
        };
        self.secrets.lock_unpoisoned().extend(match &outcome {
            Ok(Credential::Key(secret) | Credential::Token(secret)) => vec![secret.clone()],
            Ok(Credential::Signing(key)) => key.secrets(),
            Err(_) => Vec::new(),
        });
        last.insert((Instant::now(), outcome)).1.clone()
    }

    /// Every secret that was used so far, since a server's error may repeat one.
    pub fn secrets(&self) -> Vec<String> {
        self.secrets.lock_unpoisoned().clone()
    }
}

async fn ask_aws(env: &Env, region: &str) -> Result<Credential, ModelError> {
    let missing = |why: String| {
        misconfigured(format!("there is no login for `bedrock`: {why}"))
            .hint(format!("set {AWS_TOKEN}, or {AWS_KEY} and AWS_SECRET_ACCESS_KEY, or log in with `aws`"))
    };
    let printed = run_program(env, "aws", &["configure", "export-credentials", "--format", "process"]).await;
    let key: Json = serde_json::from_str(&printed.map_err(missing)?).unwrap_or_default();
    let [id, secret, session] = ["AccessKeyId", "SecretAccessKey", "SessionToken"].map(|it| key[it].as_str());
    let key = AccessKey::new(id, secret, session, region);
    key.map(Credential::Signing).ok_or_else(|| missing("`aws` printed no key".into()))
}

async fn ask_gcloud(env: &Env) -> Result<Credential, ModelError> {
    let token = match run_program(env, "gcloud", &["auth", "application-default", "print-access-token"]).await {
        Err(_) => run_program(env, "gcloud", &["auth", "print-access-token"]).await,
        token => token,
    };
    token.map(Credential::Token).map_err(|why| {
        misconfigured(format!("there is no login for `vertex`: {why}"))
            .hint(format!("set {}, or run `gcloud auth application-default login`", GOOGLE_TOKENS[0]))
    })
}

/// Runs a program and returns its output, or the reason that there is none.
async fn run_program(env: &Env, program: &str, arguments: &[&str]) -> Result<String, String> {
    let found = platform::find_program(program, env.path("PATH"));
    let mut command = Command::new(found.ok_or_else(|| format!("`{program}` is not installed"))?);
    command.args(arguments).env_clear().envs(env.iter()).stdin(Stdio::null()).kill_on_drop(true);
    let output =
        timeout(PROGRAM_TIMEOUT, command.output()).await.map_err(|_| format!("`{program}` does not answer"))?;
    let output = output.map_err(|error| format!("cannot start `{program}`: {error}"))?;
    let [printed, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).trim().to_owned());
    if output.status.success() && !printed.is_empty() {
        return Ok(printed);
    }
    Err(format!("`{program}` says: {}", stderr.lines().next().unwrap_or("nothing")))
}
