//! Describes a folder's remotes for `moot doctor`: their forge and their token. No forge is contacted.

use std::path::Path;

use super::{ForgeError, Forges, address, token};
use crate::external::workspace::{Git, remotes};
use crate::review::Project;

/// A remote of the clone, or the repository of the CI job.
pub struct Remote {
    pub name: String,
    /// `None` if the remote is not on a known forge.
    pub known: Option<KnownRemote>,
}

pub struct KnownRemote {
    pub project: Project,
    /// Why its host is known to be a forge.
    pub named_by: &'static str,
    /// Where the token comes from, or else advice on how to provide one.
    pub token: Result<String, String>,
}

/// The first remote is the one that a request's number, such as `#12`, refers to.
pub async fn remotes(forges: &Forges, dir: &Path) -> Result<Vec<Remote>, ForgeError> {
    let urls = Git::find(dir)?.map(|git| remotes::remote_urls(&git)).transpose()?.unwrap_or_default();
    let mut remotes: Vec<_> =
        urls.into_iter().map(|(name, url)| (name, address::remote(&url, None, &forges.hosts))).collect();
    remotes.sort_by_key(|(name, project)| (name != "upstream", name != "origin", name.clone(), project.is_none()));
    remotes.dedup_by(|(one, _), (other, _)| one == other);

    let job = forges.job.as_ref().and_then(|job| job.project()).map(|project| ("CI job".into(), Some(project)));
    let mut described = Vec::new();
    for (name, project) in job.into_iter().chain(remotes) {
        let mut known = None;
        if let Some(project) = project {
            let named_by = forges.hosts.of(&project).map_or("the CI job", |host| host.named_by);
            let source = forges.token(&project).await.map(|token| token.source);
            known = Some(KnownRemote { named_by, token: source.ok_or_else(|| token::login_advice(&project)), project });
        }
        described.push(Remote { name, known });
    }
    Ok(described)
}
