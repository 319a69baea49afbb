//! Parses request URLs and git remotes into a repository and a request's number.

use url::Url;

use super::ForgeError;
use super::hosts::{self, Hosts, segments};
use crate::review::{ForgeKind, Project};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub project: Project,
    pub number: u64,
}

impl Address {
    /// Parses a request's URL. Returns `None` for a target that is no URL, such as a revision or a path.
    pub(super) fn parse(target: &str, hosts: &Hosts) -> Result<Option<Self>, ForgeError> {
        let target = target.trim().trim_start_matches('<').trim_end_matches(['>', '.', ',', ')']);
        let scheme = target.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        if !matches!(scheme.as_deref(), Some("http" | "https")) {
            let url = Url::parse(&format!("https://{target}")).ok().map(without_www);
            let known = url.and_then(|url| Some((hosts.serving(None, &url)?, url)));
            return Ok(known.and_then(|(host, mut url)| {
                url.set_scheme(host.base.scheme()).ok()?;
                request(&url, hosts)
            }));
        }
        let url =
            Url::parse(target).map_err(|error| not_a_request(&format!("the target is not a valid URL ({error})")))?;
        let shown = hosts::site(url.scheme(), &url, &segments(&url));
        let address = request(&without_www(url), hosts);
        address.map(Some).ok_or_else(|| not_a_request(&format!("{shown} names no pull or merge request")))
    }
}

/// Parses `#123`, or `!123`, which implies GitLab.
pub fn numbered(target: &str) -> Option<(u64, Option<ForgeKind>)> {
    let signs = [('#', None), ('!', Some(ForgeKind::Gitlab))];
    signs.into_iter().find_map(|(sign, forge)| Some((number(target.trim().strip_prefix(sign)?)?, forge)))
}

fn not_a_request(message: &str) -> ForgeError {
    ForgeError::usage(message)
        .hint("a request's URL ends in /pull/1 (GitHub), /-/merge_requests/1 (GitLab) or /pulls/1 (Gitea)")
}

fn without_www(mut url: Url) -> Url {
    if let Some(public @ ("www.github.com" | "www.gitlab.com")) = url.host_str().map(String::from).as_deref() {
        let _ = url.set_host(public.strip_prefix("www."));
    }
    url
}

fn number(text: &str) -> Option<u64> {
    text.parse().ok().filter(|&number| number > 0 && !text.starts_with('+'))
}

/// Parses a request's web URL. The shape of the path shows which kind of forge it is.
fn request(url: &Url, hosts: &Hosts) -> Option<Address> {
    let segments = segments(url);
    let shapes = [(ForgeKind::Gitlab, "merge_requests"), (ForgeKind::Github, "pull"), (ForgeKind::Gitea, "pulls")];
    shapes.into_iter().find_map(|(forge, word)| {
        let (at, number) = segments.windows(2).enumerate().skip(2).find_map(|(at, pair)| {
            let digits = pair[1].trim_end_matches(".diff").trim_end_matches(".patch");
            Some((at, number(digits).filter(|_| pair[0].eq_ignore_ascii_case(word))?))
        })?;
        let path = &segments[..at];
        Some(Address { project: project(forge, url, path.strip_suffix(&["-"]).unwrap_or(path), hosts)?, number })
    })
}

/// The repository at `path` in a web URL. The first segments may be the sub-path that the forge is served under.
fn project(forge: ForgeKind, url: &Url, path: &[&str], hosts: &Hosts) -> Option<Project> {
    let host = hosts.serving(Some(forge), url);
    let prefix = match (forge, host) {
        (_, Some(host)) if !host.prefix().is_empty() => host.prefix().len(),
        // GitLab has nested groups, so a sub-path is recognised only on a host that the user named.
        (ForgeKind::Gitlab, _) => 0,
        _ => path.len().checked_sub(2)?,
    };
    let (prefix, path) = path.split_at_checked(prefix)?;
    let scheme = host.map_or(url.scheme(), |host| host.scheme(url.scheme()));
    checked_project(forge, hosts::site(scheme, url, prefix), path)
}

fn checked_project(forge: ForgeKind, site: String, path: &[&str]) -> Option<Project> {
    let is_name = |name: &&str| {
        *name != "-"
            && name.contains(|c| c != '.')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-+".contains(c))
    };
    let fits = path.len() == 2 || (path.len() > 2 && forge == ForgeKind::Gitlab);
    (fits && path.iter().all(is_name)).then(|| Project { forge, site, path: path.join("/") })
}

/// The repository that a git remote points to. `forge` is the kind to assume if the host is unknown.
pub fn remote(remote: &str, forge: Option<ForgeKind>, hosts: &Hosts) -> Option<Project> {
    let remote = remote.trim_end_matches('/').trim_end_matches(".git");
    let url = match remote.split_once(':') {
        Some((host, path)) if !path.starts_with("//") => Url::parse(&format!("ssh://{host}/{path}")),
        _ => Url::parse(remote),
    };
    let url = without_www(url.ok()?);
    if matches!(url.scheme(), "http" | "https") {
        let known = hosts.serving(forge, &url).or_else(|| hosts.serving(None, &url));
        return project(known.map(|host| host.forge).or(forge)?, &url, &segments(&url), hosts);
    }
    // An SSH URL has a different port and no sub-path, and on some forges a different host name.
    let name = url.host_str()?.to_ascii_lowercase();
    let names = [name.as_str(), name.trim_start_matches("ssh.").trim_start_matches("altssh.")];
    let known = hosts.iter().find(|host| host.base.host_str().is_some_and(|known| names.contains(&known)));
    let site = match known {
        Some(host) => hosts::site(host.base.scheme(), &host.base, &host.prefix()),
        // Parse the name again, because SSH accepts host names that HTTPS does not.
        None => hosts::site("https", &Url::parse(&format!("https://{name}")).ok()?, &[]),
    };
    checked_project(known.map(|host| host.forge).or(forge)?, site, &segments(&url))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hosts() -> Hosts {
        let named = [("GITLAB_HOST", "https://corp.test/gitlab/"), ("GITEA_HOST", "tea.test:3000")];
        Hosts::new(&named.into_iter().collect(), &[], None)
    }

    fn described(project: &Project) -> String {
        format!("{} {} {}", project.forge.name(), project.site, project.path)
    }

    #[test]
    fn urls_are_read_as_people_paste_them() {
        let github = "github https://github.com o/r 12";
        for (url, expected) in [
            ("https://github.com/o/r/pull/12", github),
            ("https://github.com/o/r/pull/12/files?diff=split#r99", github),
            (" <HTTPS://WWW.GitHub.com/o/r/Pull/12/> ", github),
            ("http://me:secret@github.com/o/r/pull/12.diff", github),
            ("github.com/o/r/pull/12", github),
            ("https://github.com/pull/pull/pull/12", "github https://github.com pull/pull 12"),
            ("http://ghe.test:81/o/r/pull/3", "github http://ghe.test:81 o/r 3"),
            ("https://gitlab.com/a/b/c/-/merge_requests/1/diffs", "gitlab https://gitlab.com a/b/c 1"),
            ("https://gitlab.com/a/b/pull/2/-/merge_requests/1", "gitlab https://gitlab.com a/b/pull/2 1"),
            ("https://corp.test/gitlab/a/b/merge_requests/1#note_2", "gitlab https://corp.test/gitlab a/b 1"),
            ("http://tea.test:3000/o/r/pulls/5/files", "gitea http://tea.test:3000 o/r 5"),
            ("https://other.test/git/o/r/pulls/5", "gitea https://other.test/git o/r 5"),
        ] {
            let Ok(Some(address)) = Address::parse(url, &hosts()) else { panic!("{url}") };
            assert_eq!(format!("{} {}", described(&address.project), address.number), expected);
        }
    }

    #[test]
    fn other_urls_are_refused_and_other_targets_left_alone() {
        for url in
            ["o/r", "o/r/issues/1", "o/r/pull/0", "o/r/pull/1x", "o/r%2F..%2Fx/pull/1", "o/r/pull/99999999999999999999"]
        {
            let error = Address::parse(&format!("https://me:secret@github.com/{url}"), &hosts()).unwrap_err();
            assert!(!error.message.contains("secret"), "{error}");
        }
        for target in ["branch", "main..HEAD", "docs/a/b/pull/1", "#readme#", "-"] {
            assert_eq!((Address::parse(target, &hosts()).unwrap(), numbered(target)), (None, None));
        }
    }

    #[test]
    fn remotes_name_their_repository() {
        for (url, expected) in [
            ("git@github.com:o/r.git", Some("github https://github.com o/r")),
            ("ssh://git@ssh.github.com:443/o/r", Some("github https://github.com o/r")),
            ("https://x:token@github.com/o/r.git/", Some("github https://github.com o/r")),
            ("git@corp.test:a/b/c.git", Some("gitlab https://corp.test/gitlab a/b/c")),
            ("https://corp.test/gitlab/a/b.git", Some("gitlab https://corp.test/gitlab a/b")),
            ("git@unknown.test:o/r.git", None),
            ("/srv/o/r.git", None),
        ] {
            assert_eq!(remote(url, None, &hosts()).as_ref().map(described).as_deref(), expected, "{url}");
        }
        assert_eq!(remote("ssh://git@host.443/o/r", Some(ForgeKind::Gitea), &hosts()), None);
    }
}
