//! Finds a host's token in the environment, or in the user's login with `gh` or `glab`.

use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;
use url::Url;

use super::Features;
use super::hosts::{self, Host};
use crate::external::config::Env;
use crate::review::{ForgeKind, Project};

const LOGIN_TIMEOUT: Duration = Duration::from_secs(20);

/// Does not implement `Debug`, so that it cannot be printed by accident.
#[derive(Clone)]
pub struct Token {
    pub value: String,
    /// The variable or the login that it came from, for messages.
    pub source: String,
}

impl Token {
    pub async fn find(project: &Project, host: Option<&Host>, env: &Env) -> Option<Self> {
        let site = &Url::parse(&project.site).ok()?;
        let variable = host.and_then(|host| host.token.as_deref());
        let given = variable.and_then(|name| Some(Self { value: env.get(name)?.into(), source: name.into() }));
        // A login is stored by host name without a scheme, so it is never sent in plain text, except to this machine.
        if given.is_some() || (site.scheme() != "https" && !hosts::is_loopback(site)) {
            return given;
        }
        let name = hosts::authority(site);
        let (program, value) = match project.forge {
            ForgeKind::Github => ("gh", run_program("gh", &["auth", "token", "--hostname", name], env).await?),
            ForgeKind::Gitlab => {
                // Check the login first, since `config get` returns the default token for an unknown host.
                run_program("glab", &["auth", "status", "--hostname", name], env).await?;
                ("glab", run_program("glab", &["config", "get", "token", "--host", name], env).await?)
            }
            ForgeKind::Gitea => return None,
        };
        let is_token = !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_graphic());
        is_token.then(|| Self { value, source: format!("the login of `{program}`") })
    }
}

/// The hint for a call that failed without a token.
pub fn missing_hint(project: &Project) -> String {
    format!("no token was sent; {}", login_advice(project))
}

/// Tells the user how to provide a token for this repository.
pub fn login_advice(project: &Project) -> String {
    let Features { token_variable, host_variable, .. } = Features::of(project.forge);
    let is_public = ["https://github.com", "https://gitlab.com", "https://gitea.com"].contains(&project.site.as_str());
    let host = if is_public { String::new() } else { format!(" and {host_variable}={}", project.site) };
    let other = match project.forge {
        ForgeKind::Github => ", or log in with `gh auth login`",
        ForgeKind::Gitlab if is_public => ", or log in with `glab auth login`",
        ForgeKind::Gitlab => " (with its sub-path, if it is served under one), or log in with `glab auth login`",
        ForgeKind::Gitea => "",
    };
    format!("set {token_variable}{host}{other}")
}

async fn run_program(program: &str, arguments: &[&str], env: &Env) -> Option<String> {
    let mut command = Command::new(program);
    command.args(arguments).env_clear().envs(env.iter()).stdin(Stdio::null()).kill_on_drop(true);
    // Both programs return a token from their environment for any host, so hide those variables.
    for variable in hosts::token_variables() {
        command.env_remove(variable);
    }
    // Run outside the repository, because `glab` would read settings from it.
    command.current_dir(env.path("HOME").filter(|home| home.is_dir()).unwrap_or_else(std::env::temp_dir));
    let output = tokio::time::timeout(LOGIN_TIMEOUT, command.output()).await.ok()?.ok()?;
    // Some versions of `glab` report a missing login and still exit with 0.
    let is_logged_out = String::from_utf8_lossy(&output.stderr).contains("not been authenticated");
    (output.status.success() && !is_logged_out).then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}
