//! Fuzzes the parsing of request URLs and git remotes. No connection is made.

use url::Url;

use super::address::{Address, numbered, remote};
use super::hosts::Hosts;
use crate::review::ForgeKind;
use crate::util::fuzz;

const URLS: [&str; 8] = [
    "https://github.com/o/r/pull/12/files?diff=split#r99",
    " <HTTP://me:secret@WWW.GitHub.com/o/r/Pull/12.diff> ",
    "corp.test/gitlab/a/b/c/-/merge_requests/1",
    "http://tea.test:3000/o/r/pulls/5",
    "https://[::1]:8/git/o/r/pulls/5",
    "git@github.com:o/r.git",
    "ssh://git@ssh.github.com:443/o/r",
    "#12",
];

#[test]
fn a_url_names_a_plain_repository_on_its_own_host() {
    let named = [("GITLAB_HOST", "https://corp.test/gitlab/"), ("GITEA_HOST", "tea.test:3000")];
    let hosts = Hosts::new(&named.into_iter().collect(), &[], None);
    fuzz::run("urls", 5_000, URLS, move |input, _| {
        let text = String::from_utf8_lossy(input);
        let _ = numbered(&text);
        let request = Address::parse(&text, &hosts).ok().flatten().map(|address| address.project);
        let projects: Vec<_> = request.into_iter().chain(remote(&text, Some(ForgeKind::Gitea), &hosts)).collect();
        for project in &projects {
            let url = Url::parse(&project.url()).expect("the repository has a URL");
            assert!(url.username().is_empty() && url.password().is_none(), "a login was kept");
            assert!(url.query().is_none() && url.fragment().is_none(), "a query was kept");
            assert!(url.path().ends_with(&format!("/{}", project.path)), "the path leads elsewhere");
        }
        !projects.is_empty()
    });
}
