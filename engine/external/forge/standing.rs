//! Which forges a folder leads to, and with whose token. No forge is asked.

use std::path::Path;

use url::Url;

use super::{ForgeError, Forges, address, refusal};
use crate::external::workspace::Git;
use crate::review::Project;

/// A remote of the clone, or the repository of the CI job.
pub struct Standing {
    pub name: String,
    /// `None` for a remote that is on no known forge.
    pub known: Option<Known>,
}

pub struct Known {
    pub project: Project,
    /// What makes its host a forge.
    pub named_by: &'static str,
    /// Where the token comes from, or else how to give one.
    pub token: Result<String, String>,
}

impl Forges {
    /// The one that a request's number refers to comes first.
    pub async fn standings(&self, dir: &Path) -> Result<Vec<Standing>, ForgeError> {
        let urls = Git::find(dir)?.map(|git| git.remote_urls()).transpose()?.unwrap_or_default();
        let mut remotes: Vec<_> =
            urls.into_iter().map(|(name, url)| (name, address::remote(&url, None, &self.hosts))).collect();
        remotes.sort_by_key(|(name, project)| (name != "upstream", name != "origin", name.clone(), project.is_none()));
        remotes.dedup_by(|(one, _), (other, _)| one == other);

        let job = self.job.as_ref().and_then(|job| job.project()).map(|project| ("CI job".into(), Some(project)));
        let mut standings = Vec::new();
        for (name, project) in job.into_iter().chain(remotes) {
            let known = match project {
                Some(project) => Some(self.known(project).await),
                None => None,
            };
            standings.push(Standing { name, known });
        }
        Ok(standings)
    }

    async fn known(&self, project: Project) -> Known {
        let host = Url::parse(&project.site).ok().and_then(|site| self.hosts.serving(Some(project.forge), &site));
        let token = self.token(&project).await.map(|token| token.source).ok_or_else(|| refusal::login_advice(&project));
        Known { named_by: host.map_or("the CI job", |host| host.named_by), token, project }
    }
}
