//! A host's token: from the environment, or from the user's login with `gh` or `glab`.

use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;
use url::Url;

use super::hosts::{self, Host};
use crate::external::config::Env;
use crate::review::ForgeKind;

const LOGIN_TIMEOUT: Duration = Duration::from_secs(20);

/// It has no `Debug`, so that it cannot be printed by accident.
#[derive(Clone)]
pub struct Token {
    pub value: String,
    /// Where it came from, for messages: a variable, or a program's login.
    pub source: String,
}

impl Token {
    pub async fn find(forge: ForgeKind, site: &Url, host: Option<&Host>, env: &Env) -> Option<Self> {
        let variable = host.and_then(|host| host.token.as_deref());
        let given = variable.and_then(|name| Some(Self { value: env.get(name)?.into(), source: name.into() }));
        // A login is filed under a host's name alone, so nothing says that it may travel in plain text.
        if given.is_some() || (site.scheme() != "https" && !hosts::is_loopback(site)) {
            return given;
        }
        let name = hosts::authority(site);
        let (program, value) = match forge {
            ForgeKind::Github => ("gh", ask("gh", &["auth", "token", "--hostname", name], env).await?),
            ForgeKind::Gitlab => {
                // For a host that it does not know, `config get` would answer with the default token.
                ask("glab", &["auth", "status", "--hostname", name], env).await?;
                ("glab", ask("glab", &["config", "get", "token", "--host", name], env).await?)
            }
            ForgeKind::Gitea => return None,
        };
        let is_token = !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_graphic());
        is_token.then(|| Self { value, source: format!("the login of `{program}`") })
    }
}

async fn ask(program: &str, arguments: &[&str], env: &Env) -> Option<String> {
    let mut command = Command::new(program);
    command.args(arguments).env_clear().envs(env.iter()).stdin(Stdio::null()).kill_on_drop(true);
    // Both programs hand out the token in their environment, whatever host they are asked about.
    for variable in hosts::token_variables() {
        command.env_remove(variable);
    }
    // In a repository, `glab` also reads settings from it.
    command.current_dir(env.path("HOME").filter(|home| home.is_dir()).unwrap_or_else(std::env::temp_dir));
    let output = tokio::time::timeout(LOGIN_TIMEOUT, command.output()).await.ok()?.ok()?;
    // Some versions of `glab` say so and still succeed.
    let is_logged_out = String::from_utf8_lossy(&output.stderr).contains("not been authenticated");
    (output.status.success() && !is_logged_out).then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}
