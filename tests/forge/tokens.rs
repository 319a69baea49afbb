//! Which host gets which token.

use serde_json::json;

use super::{COMMENT, mocks, publishing, refusal, run, shop, workflow};
use crate::providers::network::serve_tls;
use crate::support::{Forge, Job, Mock, Response, Sandbox, Server, TOKEN, github, gitlab};

const TITLE: &str = "print $change.title";

fn was_sent_a_token(mock: &Mock) -> bool {
    mock.requests().iter().any(|request| request.headers.values().any(|value| value.contains(TOKEN)))
}

#[test]
fn a_token_goes_to_no_host_that_was_not_named() {
    for mock in mocks(shop) {
        let variables =
            ["GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN", "GITEA_TOKEN", "CI_JOB_TOKEN"];
        let sandbox = variables.into_iter().fold(Sandbox::new(), |sandbox, name| sandbox.env(name, TOKEN));
        // Another port is another host, and another kind of forge has another token.
        let sandbox =
            sandbox.env("GH_HOST", "127.0.0.1").env("GITLAB_HOST", "127.0.0.1").env("GITEA_HOST", mock.site());
        sandbox
            .run(&publishing("", COMMENT), &[&mock.url(), "--yes", "post"])
            .exits(4)
            .prints_error("no token was sent")
            .prints_error("_HOST=http://127.0.0.1");
        assert!(!mock.requests().is_empty() && !was_sent_a_token(&mock));
    }
}

#[test]
fn only_the_user_s_configuration_names_a_host() {
    let gitlab = gitlab(shop());
    let config = format!("forge \"{}\" kind=gitlab token-env=WORK_TOKEN", gitlab.site());
    let sandbox = Sandbox::new().env("WORK_TOKEN", TOKEN);
    sandbox
        .write(".moot/config.kdl", &config)
        .run(&workflow(TITLE), &["local"])
        .exits(2)
        .prints_error("cannot name a forge");
    sandbox.write(".moot/config.kdl", "").write(sandbox.home().join("moot/config.kdl"), &config);
    sandbox.run(&workflow(TITLE), &[&gitlab.url()]).exits(0).prints("Add the feature");
    sandbox.write(sandbox.home().join("moot/config.kdl"), "forge \"ftp://a\" kind=gitlabb");
    sandbox.run(&workflow(TITLE), &[&gitlab.url()]).exits(2).prints_error("not an HTTP URL").prints_error("`gitlab`");
}

#[cfg(unix)]
#[test]
fn a_login_with_gh_or_glab_serves_its_own_host_only() {
    use std::os::unix::fs::PermissionsExt;

    for mock in mocks(shop) {
        let site = mock.site();
        let host = site.split('/').nth(2).unwrap();
        let sandbox = Sandbox::new();
        let path = format!("{}:{}", sandbox.home().display(), std::env::var("PATH").unwrap());
        // Like the real ones, these hand out the environment's token for any host, and `glab` also its default one.
        let log_in_to = |host: &str| {
            let gh = format!("[ -n \"$GH_TOKEN\" ] || [ \"$*\" = 'auth token --hostname {host}' ] && echo {TOKEN}");
            let glab = format!(
                "[ \"$1\" = config ] && echo {TOKEN} || [ -n \"$GITLAB_TOKEN\" ] || \
                 [ \"$*\" = 'auth status --hostname {host}' ] || \
                 echo \"$4 has not been authenticated with glab\" >&2"
            );
            for (name, script) in [("gh", gh), ("glab", glab)] {
                sandbox.write(sandbox.home().join(name), format!("#!/bin/sh\n{script}\n"));
                std::fs::set_permissions(sandbox.home().join(name), PermissionsExt::from_mode(0o755)).unwrap();
            }
        };
        let post = |variables: &[(&str, &str)]| {
            let args = [
                "run",
                &sandbox.workflow(&publishing("", COMMENT)),
                &mock.url(),
                &format!("Leaked {TOKEN}"),
                "--yes",
                "post",
            ];
            crate::support::RunResult::from(
                sandbox.command(&args).env("PATH", &path).envs(variables.iter().copied()).output().unwrap(),
            )
        };
        log_in_to("elsewhere.test");
        post(&[("GH_TOKEN", TOKEN), ("GITLAB_TOKEN", TOKEN)]).exits(4);
        assert!(!was_sent_a_token(&mock));
        log_in_to(host);
        post(&[("GITLAB_HOST", &site)]).exits(0);
        assert!(mock.posted()[0].body.starts_with("Leaked [SECRET:"), "{:?}", mock.posted());
    }
}

#[test]
fn a_token_follows_no_redirect_and_no_link_to_another_host() {
    let elsewhere = Server::start(|_| Response::new(200, "text/plain", "the stored log"));
    for mock in mocks(shop) {
        mock.state().jobs = vec![Job { name: "test", status: "failed", required: true, log: String::new() }];
        let url = elsewhere.url().to_owned();
        mock.fault(move |request, forge| match request.path.rsplit('/').next().unwrap() {
            "logs" | "trace" => Response::new(302, "text/plain", "").header("Location", &url),
            "files?per_page=100" | "diffs?per_page=30" => {
                forge().header("Link", &format!("<{url}/more?page=2>; rel=\"next\""))
            }
            _ => forge(),
        });
        let ran = run(&mock, &workflow("action ci forge.checks change=$change\nresult ci=$ci"), &[]).exits(0);
        assert_eq!(ran.json()["result"]["ci"][0]["log"], json!("the stored log"));

        let url = elsewhere.url().to_owned();
        mock.fault(move |_, _| Response::new(301, "text/plain", "").header("Location", &url));
        run(&mock, &workflow(TITLE), &[]).exits(4).prints_error("redirects to");
    }
    let seen = elsewhere.requests();
    assert!(seen.len() == 2 && !format!("{seen:?}").contains(TOKEN), "{seen:?}");
}

#[test]
fn no_error_shows_a_token() {
    let github = github(shop());
    github.fault(|request, _| refusal(401, &format!("Bad credentials: {}", request.header("authorization").unwrap())));
    let ran = run(&github, &workflow(TITLE), &[])
        .exits(4)
        .prints_error("Bad credentials")
        .prints_error("GH_TOKEN was not accepted");
    assert!(!ran.to_string().contains(TOKEN), "{ran}");
}

#[test]
fn a_host_with_a_private_ca_is_reached_once_that_is_named() {
    let sandbox = Sandbox::new();
    let Some(port) = serve_tls(&sandbox) else { return };
    let url = format!("https://127.0.0.1:{port}/acme/shop/pull/7");
    sandbox.run(&workflow(TITLE), &[&url]).exits(2).prints_error("SSL_CERT_FILE");
    // The server is no forge, but its answer got through.
    sandbox.env("SSL_CERT_FILE", "ca.pem").run(&workflow(TITLE), &[&url]).exits(4).prints_error("did not answer as");
}
