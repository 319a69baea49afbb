//! Gets a cloud's credential from the environment, or else from `aws` or `gcloud`, which handle every kind of login.

use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::Value as Json;
use tokio::process::Command;
use tokio::time::{Instant, timeout};

use super::signature::AccessKey;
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
    Token(String),
    Signing(AccessKey),
}

pub struct Login {
    source: Source,
    env: Env,
    last: tokio::sync::Mutex<Option<(Instant, Result<Credential, ModelError>)>>,
    secrets: Mutex<Vec<String>>,
}

enum Source {
    Variable(&'static str, Credential),
    Aws { region: String },
    Gcloud,
}

impl Login {
    pub(super) fn of_aws(env: &Env, region: &str) -> Self {
        let key =
            AccessKey::new(env.get(AWS_KEY), env.get("AWS_SECRET_ACCESS_KEY"), env.get("AWS_SESSION_TOKEN"), region);
        let token = env.get(AWS_TOKEN).map(|token| Source::Variable(AWS_TOKEN, Credential::Token(token.into())));
        let key = key.map(|key| Source::Variable(AWS_KEY, Credential::Signing(key)));
        Self::new(token.or(key).unwrap_or(Source::Aws { region: region.into() }), env)
    }

    pub(super) fn of_google(env: &Env) -> Self {
        let token =
            env.first(GOOGLE_TOKENS).map(|(name, token)| Source::Variable(name, Credential::Token(token.into())));
        Self::new(token.unwrap_or(Source::Gcloud), env)
    }

    fn new(source: Source, env: &Env) -> Self {
        Self { source, env: env.clone(), last: Default::default(), secrets: Mutex::default() }
    }

    /// Where the credential comes from, for messages.
    pub fn source_name(&self) -> &'static str {
        match self.source {
            Source::Variable(name, _) => name,
            Source::Aws { .. } => "the login of `aws`",
            Source::Gcloud => "the login of `gcloud`",
        }
    }

    /// Returns a fresh credential. Concurrent calls share one run of the program.
    pub async fn credential(&self) -> Result<Credential, ModelError> {
        let mut last = self.last.lock().await;
        if let Some((_, outcome)) = last.as_ref().filter(|(at, _)| at.elapsed() < FRESH_FOR) {
            return outcome.clone();
        }
        let outcome = self.fetch().await;
        self.secrets.lock_unpoisoned().extend(match &outcome {
            Ok(Credential::Token(token)) => vec![token.clone()],
            Ok(Credential::Signing(key)) => key.secrets(),
            Err(_) => Vec::new(),
        });
        last.insert((Instant::now(), outcome)).1.clone()
    }

    /// Every secret that was used so far, since a server's error may repeat one.
    pub fn secrets(&self) -> Vec<String> {
        self.secrets.lock_unpoisoned().clone()
    }

    async fn fetch(&self) -> Result<Credential, ModelError> {
        match &self.source {
            Source::Variable(_, credential) => Ok(credential.clone()),
            Source::Aws { region } => {
                let printed =
                    self.run_program("aws", &["configure", "export-credentials", "--format", "process"]).await;
                let key = printed.and_then(|printed| {
                    let key: Json = serde_json::from_str(&printed).unwrap_or_default();
                    let [id, secret, session] =
                        ["AccessKeyId", "SecretAccessKey", "SessionToken"].map(|it| key[it].as_str());
                    AccessKey::new(id, secret, session, region).ok_or("`aws` printed no key".into())
                });
                key.map(Credential::Signing).map_err(|why| {
                    misconfigured(format!("there is no login for `bedrock`: {why}"))
                        .hint(format!("set {AWS_TOKEN}, or {AWS_KEY} and AWS_SECRET_ACCESS_KEY, or log in with `aws`"))
                })
            }
            Source::Gcloud => {
                let token =
                    match self.run_program("gcloud", &["auth", "application-default", "print-access-token"]).await {
                        Err(_) => self.run_program("gcloud", &["auth", "print-access-token"]).await,
                        token => token,
                    };
                token.map(Credential::Token).map_err(|why| {
                    misconfigured(format!("there is no login for `vertex`: {why}"))
                        .hint(format!("set {}, or run `gcloud auth application-default login`", GOOGLE_TOKENS[0]))
                })
            }
        }
    }

    /// Runs a program and returns its output, or the reason that there is none.
    async fn run_program(&self, program: &str, arguments: &[&str]) -> Result<String, String> {
        let found = platform::find_program(program, self.env.path("PATH"));
        let mut command = Command::new(found.ok_or_else(|| format!("`{program}` is not installed"))?);
        command.args(arguments).env_clear().envs(self.env.iter()).stdin(Stdio::null()).kill_on_drop(true);
        let output =
            timeout(PROGRAM_TIMEOUT, command.output()).await.map_err(|_| format!("`{program}` does not answer"))?;
        let output = output.map_err(|error| format!("cannot start `{program}`: {error}"))?;
        let [printed, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).trim().to_owned());
        if output.status.success() && !printed.is_empty() {
            return Ok(printed);
        }
        Err(format!("`{program}` says: {}", stderr.lines().next().unwrap_or("nothing")))
    }
}
