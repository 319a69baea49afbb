//! The hosts that are known to be forges, and the token that each may be sent.

use url::Url;

use super::ci::Job;
use crate::external::config::{Env, ForgeHost};
use crate::review::ForgeKind::{self, Gitea, Github, Gitlab};
use crate::review::Project;

const GITHUB_TOKENS: &[&str] = &["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_TOKENS: &[&str] = &["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"];
const GITLAB_TOKENS: &[&str] = &["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"];
const GITEA_TOKENS: &[&str] = &["GITEA_TOKEN", "FORGEJO_TOKEN"];
pub const JOB_TOKEN: &str = "CI_JOB_TOKEN";

/// The standard variables that may hold a forge's token. The configuration can name more.
pub fn token_variables<'a>() -> impl Iterator<Item = &'a str> {
    [ENTERPRISE_TOKENS, GITLAB_TOKENS, GITEA_TOKENS, &[JOB_TOKEN, "OAUTH_TOKEN"]].into_iter().flatten().copied()
}

pub struct Host {
    pub forge: ForgeKind,
    /// The base URL, including the sub-path that the forge is served under.
    pub base: Url,
    /// Whether the host was named without a scheme, and so accepts the scheme of any URL on it.
    any_scheme: bool,
    /// The API's root, if it is not the default.
    pub api: Option<String>,
    /// The environment variable that holds the token.
    pub token: Option<String>,
    /// Why the host is known to be a forge, for messages.
    pub named_by: &'static str,
}

impl Host {
    fn new(forge: ForgeKind, name: &str, token: Option<&str>) -> Option<Self> {
        let any_scheme = !name.contains("://");
        let mut base = Url::parse(&if any_scheme { format!("https://{name}") } else { name.into() }).ok()?;
        if any_scheme && is_loopback(&base) {
            base.set_scheme("http").ok()?;
        }
        Some(Self { forge, base, any_scheme, api: None, token: token.map(String::from), named_by: "its public name" })
    }

    /// The segments of the sub-path.
    pub fn prefix(&self) -> Vec<&str> {
        segments(&self.base)
    }

    /// Whether a web URL is on this host and under its sub-path.
    fn serves(&self, url: &Url) -> bool {
        self.base.host() == url.host() && self.base.port() == url.port() && segments(url).starts_with(&self.prefix())
    }

    /// The scheme to use for a URL given with `scheme`. A host named with `https` is never contacted in plain text.
    pub fn scheme<'a>(&'a self, scheme: &'a str) -> &'a str {
        if self.any_scheme || scheme == "https" { scheme } else { self.base.scheme() }
    }
}

pub fn segments(url: &Url) -> Vec<&str> {
    url.path().split('/').filter(|segment| !segment.is_empty()).collect()
}

/// A base URL without user, password, query or final slash.
pub fn site(scheme: &str, host: &Url, prefix: &[&str]) -> String {
    let prefix: String = prefix.iter().flat_map(|segment| ["/", segment]).collect();
    format!("{scheme}://{}{prefix}", authority(host))
}

pub fn authority(url: &Url) -> &str {
    &url[url::Position::BeforeHost..url::Position::AfterPort]
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// The hosts that the user or the CI job named, followed by the public ones.
pub struct Hosts(Vec<Host>);

impl Hosts {
    pub fn new(env: &Env, configured: &[ForgeHost], job: Option<&Job>) -> Self {
        let set = |names: &[&'static str]| env.first(names).map(|(name, _)| name);
        // Gitea's runner puts its own token in GitHub's variable.
        let is_gitea_job = job.is_some_and(|job| job.forge == Gitea);
        let for_github = |names: &[&'static str]| set(names).filter(|&name| !(is_gitea_job && name == "GITHUB_TOKEN"));
        let usual = |forge| match forge {
            Github => for_github(ENTERPRISE_TOKENS),
            Gitlab => set(GITLAB_TOKENS),
            Gitea => set(GITEA_TOKENS),
        };
        let named = |forge, name: &str, named_by| {
            let host = Host { named_by, ..Host::new(forge, name, usual(forge))? };
            match host.base.host_str()? {
                "github.com" => Host::new(forge, "https://github.com", for_github(GITHUB_TOKENS)),
                "gitlab.com" | "gitea.com" | "codeberg.org" => Some(Host { any_scheme: false, ..host }),
                _ => Some(host),
            }
        };
        let mut hosts = Vec::new();
        hosts.extend(job.and_then(|job| {
            let own = match job.forge {
                Github => None,
                Gitlab => set(&[JOB_TOKEN]),
                Gitea => set(&["GITHUB_TOKEN"]),
            };
            let host = named(job.forge, &job.site, "the CI job")?;
            Some(Host { api: job.api.clone(), token: host.token.clone().or(own.map(String::from)), ..host })
        }));
        let variables = [(Github, "GH_HOST"), (Gitlab, "GITLAB_HOST"), (Gitea, "GITEA_HOST"), (Gitea, "FORGEJO_HOST")];
        hosts.extend(variables.into_iter().filter_map(|(forge, variable)| named(forge, env.get(variable)?, variable)));
        for configured in configured {
            let Some(host) = named(configured.forge, &configured.url, "your configuration") else { continue };
            match &configured.token_env {
                Some(name) if env.get(name).is_some() => hosts.insert(0, Host { token: Some(name.clone()), ..host }),
                Some(_) => hosts.push(Host { token: None, ..host }),
                None => hosts.push(host),
            }
        }

        let public = [
            (Github, "https://github.com", for_github(GITHUB_TOKENS)),
            (Gitlab, "https://gitlab.com", set(GITLAB_TOKENS)),
            (Gitea, "https://gitea.com", set(GITEA_TOKENS)),
            (Gitea, "https://codeberg.org", None),
        ];
        for (forge, name, token) in public {
            // A token that is used for a named host belongs to that host, and must not be sent to the public one.
            let token = token.filter(|&token| hosts.iter().all(|host| host.token.as_deref() != Some(token)));
            hosts.extend(Host::new(forge, name, token));
        }
        Self(hosts)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Host> {
        self.0.iter()
    }

    /// The host that serves a web URL, optionally of one kind. If several do, the longest sub-path wins.
    pub fn serving(&self, forge: Option<ForgeKind>, url: &Url) -> Option<&Host> {
        let fitting = self.iter().filter(|host| forge.is_none_or(|forge| host.forge == forge) && host.serves(url));
        fitting.min_by_key(|host| std::cmp::Reverse(host.prefix().len()))
    }

    pub fn of(&self, project: &Project) -> Option<&Host> {
        self.serving(Some(project.forge), &Url::parse(&project.site).ok()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The token variable that is used for the host of this URL.
    fn token(variables: &[(&str, &str)], forge: ForgeKind, url: &str) -> Option<String> {
        let env = variables.iter().copied().collect();
        let hosts = Hosts::new(&env, &[], Job::detect(&env).as_ref());
        hosts.serving(Some(forge), &url.parse().unwrap())?.token.clone()
    }

    #[test]
    fn a_token_goes_to_its_public_host_unless_another_is_named() {
        let public = [("GITLAB_TOKEN", "a"), ("GH_ENTERPRISE_TOKEN", "b"), ("GITEA_TOKEN", "c")];
        assert_eq!(token(&public, Gitlab, "https://gitlab.com/a").as_deref(), Some("GITLAB_TOKEN"));
        for (forge, url) in
            [(Gitlab, "https://gitlab.com.test"), (Github, "https://github.com"), (Gitea, "https://codeberg.org")]
        {
            assert_eq!(token(&public, forge, url), None);
        }
        let named = [("GITLAB_TOKEN", "a"), ("GITLAB_HOST", "corp.test/gitlab")];
        assert_eq!(token(&named, Gitlab, "https://corp.test/gitlab/a").as_deref(), Some("GITLAB_TOKEN"));
        for url in ["https://gitlab.com", "https://corp.test/gitlab2/a", "https://corp.test:8443/gitlab/a"] {
            assert_eq!(token(&named, Gitlab, url), None);
        }
    }

    #[test]
    fn the_token_of_gitea_actions_does_not_go_to_github() {
        let job = [("GITEA_ACTIONS", "true"), ("GITHUB_SERVER_URL", "https://tea.test"), ("GITHUB_TOKEN", "a")];
        for job in [&job[..], &[&job[..], &[("GITEA_TOKEN", "b")]].concat()] {
            assert!(token(job, Gitea, "https://tea.test/o/r").is_some());
            assert_eq!(token(job, Github, "https://github.com/o/r"), None);
        }
    }

    #[test]
    fn the_token_of_gitea_actions_does_not_go_to_a_named_github_host() {
        let job = [("GITEA_ACTIONS", "true"), ("GITHUB_SERVER_URL", "https://tea.test"), ("GITHUB_TOKEN", "a")];
        for host in ["github.com", "ghe.test"] {
            let url = format!("https://{host}/o/r");
            let mut variables = [&job[..], &[("GH_HOST", host)]].concat();
            assert_eq!(token(&variables, Github, &url), None);
            variables.push(("GH_TOKEN", "b"));
            assert_eq!(token(&variables, Github, &url).as_deref(), Some("GH_TOKEN"));
        }
    }
}
