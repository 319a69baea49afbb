//! A cloud's credential: from the environment, or else from the cloud's own program, which knows every kind of login.

use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::Value as Json;
use tokio::process::Command;
use tokio::time::{Instant, timeout};
use url::Url;

use super::signature::AccessKey;
use crate::external::config::{Api, Env};
use crate::external::model::ModelError;
use crate::external::model::services::{Endpoint, misconfigured};
use crate::util::locked::Locked;
use crate::util::platform;

/// Both programs renew a credential when it has at least twice as long left.
const FRESH_FOR: Duration = Duration::from_secs(120);
const PROGRAM_TIMEOUT: Duration = Duration::from_secs(60);

const AWS_TOKEN: &str = "AWS_BEARER_TOKEN_BEDROCK";
const AWS_KEY: &str = "AWS_ACCESS_KEY_ID";
const GOOGLE_TOKENS: &[&str] = &["GOOGLE_OAUTH_ACCESS_TOKEN", "CLOUDSDK_AUTH_ACCESS_TOKEN"];

/// It has no `Debug`, so that it cannot be printed by accident.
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

    pub(super) fn at(self, name: &str, api: Api, url: Url, url_setting: String) -> Endpoint {
        let key_setting = match self.source {
            Source::Variable(name, _) => name,
            Source::Aws { .. } => "the login of `aws`",
            Source::Gcloud => "the login of `gcloud`",
        };
        let name = name.into();
        let key_setting = key_setting.into();
        Endpoint { name, api, url, is_url_given: true, url_setting, key_setting, key: None, login: Some(self) }
    }

    /// Calls that come together wait for one run of the program.
    pub async fn credential(&self) -> Result<Credential, ModelError> {
        let mut last = self.last.lock().await;
        if let Some((_, outcome)) = last.as_ref().filter(|(at, _)| at.elapsed() < FRESH_FOR) {
            return outcome.clone();
        }
        let outcome = self.fetch().await;
        self.secrets.locked().extend(match &outcome {
            Ok(Credential::Token(token)) => vec![token.clone()],
            Ok(Credential::Signing(key)) => key.secrets(),
            Err(_) => Vec::new(),
        });
        last.insert((Instant::now(), outcome)).1.clone()
    }

    /// Every one that was used, since a refusal may echo it.
    pub fn secrets(&self) -> Vec<String> {
        self.secrets.locked().clone()
    }

    async fn fetch(&self) -> Result<Credential, ModelError> {
        match &self.source {
            Source::Variable(_, credential) => Ok(credential.clone()),
            Source::Aws { region } => {
                let printed = self.ask("aws", &["configure", "export-credentials", "--format", "process"]).await;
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
                let token = match self.ask("gcloud", &["auth", "application-default", "print-access-token"]).await {
                    Err(_) => self.ask("gcloud", &["auth", "print-access-token"]).await,
                    token => token,
                };
                token.map(Credential::Token).map_err(|why| {
                    misconfigured(format!("there is no login for `vertex`: {why}"))
                        .hint(format!("set {}, or run `gcloud auth application-default login`", GOOGLE_TOKENS[0]))
                })
            }
        }
    }

    /// What it prints, or why it printed nothing.
    async fn ask(&self, program: &str, arguments: &[&str]) -> Result<String, String> {
        let found = platform::find_program(program, self.env.path("PATH"));
        let mut command = Command::new(found.ok_or_else(|| format!("`{program}` is not installed"))?);
        command.args(arguments).env_clear().envs(self.env.iter()).stdin(Stdio::null()).kill_on_drop(true);
        let output =
            timeout(PROGRAM_TIMEOUT, command.output()).await.map_err(|_| format!("`{program}` does not answer"))?;
        let output = output.map_err(|error| format!("cannot start `{program}`: {error}"))?;
        let [printed, complaint] =
            [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).trim().to_owned());
        if output.status.success() && !printed.is_empty() {
            return Ok(printed);
        }
        Err(format!("`{program}` says: {}", complaint.lines().next().unwrap_or("nothing")))
    }
}
