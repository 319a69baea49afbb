//! Connects to forges with the right token, and finds the repository and request of a clone or CI job.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::address::{self, Address};
use super::api::{Api, encode};
use super::ci::Job;
use super::hosts::{self, Hosts};
use super::token::{self, Token};
use super::{FailedReads, Forge, ForgeError, Origin, Request, github};
use crate::external::config::{Config, Env};
use crate::external::model::Notify;
use crate::external::net::Http;
use crate::external::workspace::{Git, remotes};
use crate::review::{ForgeKind, Project, Secrets};
use crate::util::mutex::MutexExt;

/// The forges that one run can reach. Creating it sends no request, and clones share all state.
#[derive(Clone)]
pub struct Forges {
    hosts: Arc<Hosts>,
    pub(super) job: Option<Arc<Job>>,
    pub secrets: Arc<Secrets>,
    pub failed_reads: Arc<FailedReads>,
    env: Env,
    http: Http,
    tokens: Arc<tokio::sync::Mutex<Tokens>>,
    /// The commits that this run has pushed.
    pushed: Arc<Mutex<HashSet<String>>>,
}

type Tokens = HashMap<(ForgeKind, String), Option<Token>>;

impl Forges {
    /// Adds every token in the environment to `secrets`. A token from a login is added when it is first used.
    pub fn new(config: &Config, secrets: Arc<Secrets>) -> Self {
        let env = config.env.clone();
        let configured = config.forges.iter().filter_map(|host| host.token_env.as_deref());
        hosts::token_variables()
            .chain(configured)
            .filter_map(|name| env.get(name))
            .for_each(|token| secrets.learn(token));
        let job = Job::detect(&env).map(Arc::new);
        let hosts = Arc::new(Hosts::new(&env, &config.forges, job.as_deref()));
        Self {
            hosts,
            job,
            secrets,
            failed_reads: Arc::default(),
            http: Http::new(&env),
            env,
            tokens: Arc::default(),
            pushed: Arc::default(),
        }
    }

    /// For use outside a run, where no other code shares the secrets.
    pub fn standalone(config: &Config) -> Self {
        Self::new(config, Arc::new(config.secrets()))
    }

    pub async fn connect(&self, project: &Project, notify: &Notify) -> Forge {
        let Project { forge, site, path } = project;
        let (root, repository_route) = match forge {
            ForgeKind::Github => (github::api_root(site), format!("repos/{path}")),
            ForgeKind::Gitlab => (format!("{site}/api/v4"), format!("projects/{}", encode(path))),
            ForgeKind::Gitea => (format!("{site}/api/v1"), format!("repos/{path}")),
        };
        let api = Api {
            project: project.clone(),
            root: self.hosts.of(project).and_then(|host| host.api.clone()).unwrap_or(root),
            repository_route,
            token: self.token(project).await,
            http: self.http.clone(),
            secrets: self.secrets.clone(),
            notify: notify.clone(),
        };
        Forge { api }
    }

    async fn token(&self, project: &Project) -> Option<Token> {
        let mut tokens = self.tokens.lock().await;
        let key = (project.forge, project.site.clone());
        if let Some(known) = tokens.get(&key) {
            return known.clone();
        }
        let token = Token::find(project, self.hosts.of(project), &self.env).await;
        token.iter().for_each(|token| self.secrets.learn(&token.value));
        tokens.entry(key).or_insert(token).clone()
    }

    /// Where the repository's token comes from, or else advice on how to provide one.
    pub async fn token_source(&self, project: &Project) -> Result<String, String> {
        self.token(project).await.map(|token| token.source).ok_or_else(|| token::login_advice(project))
    }

    /// Why the repository's host is known to be a forge.
    pub fn named_by(&self, project: &Project) -> &'static str {
        self.hosts.of(project).map_or("the CI job", |host| host.named_by)
    }

    /// Records a commit that this run pushed, so that the run may still post to a request whose head is that commit.
    pub fn note_pushed(&self, commit: &str) {
        self.pushed.lock_unpoisoned().insert(commit.into());
    }

    pub fn was_pushed(&self, commit: &str) -> bool {
        self.pushed.lock_unpoisoned().contains(commit)
    }

    /// A clone's remotes that are on a forge, with their names: `upstream` first, then `origin`.
    pub(super) fn remotes(&self, git: &Git, forge: Option<ForgeKind>) -> Result<Vec<(String, Project)>, ForgeError> {
        let on_forge = |(name, url): (String, String)| Some((name, address::remote(&url, forge, &self.hosts)?));
        let mut remotes: Vec<_> = remotes::remote_urls(git)?.into_iter().filter_map(on_forge).collect();
        remotes.sort_by_key(|(name, _)| (name != "upstream", name != "origin"));
        Ok(remotes)
    }

    /// The CI job's repository and the clone's remotes, with their names. `#12` refers to the first one. A remote that
    /// is on no known forge has no project.
    pub fn all_remotes(&self, dir: &Path) -> Result<Vec<(String, Option<Project>)>, ForgeError> {
        let urls = Git::find(dir)?.map(|git| remotes::remote_urls(&git)).transpose()?.unwrap_or_default();
        let mut remotes: Vec<_> =
            urls.into_iter().map(|(name, url)| (name, address::remote(&url, None, &self.hosts))).collect();
        remotes.sort_by_key(|(name, project)| (name != "upstream", name != "origin", name.clone(), project.is_none()));
        remotes.dedup_by(|(one, _), (other, _)| one == other);
        let job = self.job.as_ref().and_then(|job| job.project()).map(|project| ("CI job".into(), Some(project)));
        Ok(job.into_iter().chain(remotes).collect())
    }

    /// The name of the clone's remote for this repository.
    pub(super) fn remote_of(&self, git: &Git, project: &Project) -> Option<String> {
        let remotes = self.remotes(git, Some(project.forge)).ok()?;
        remotes.into_iter().find(|(_, remote)| remote.is(project)).map(|(name, _)| name)
    }

    /// `None` outside a clone, on a detached head, and where no remote is on a known forge.
    pub(super) fn origin(&self, dir: &Path) -> Result<Option<Origin>, ForgeError> {
        let Some(git) = Git::find(dir)? else { return Ok(None) };
        let remotes = self.remotes(&git, None)?;
        let position = remotes::position(&git)?;
        let (Some((_, project)), Some(branch), Some(commit)) = (remotes.first(), position.branch, position.commit)
        else {
            return Ok(None);
        };
        let named = |wanted: &str| remotes.iter().find(|(name, source)| name == wanted && source.site == project.site);
        let source = position.push_remote.as_deref().and_then(named).or_else(|| named("origin"));
        let source = source.map_or(project, |(_, source)| source).clone();
        Ok(Some(Origin { project: project.clone(), source, branch, commit }))
    }

    /// The open request of the checked-out branch, or that of the CI job.
    pub async fn current_request(&self, dir: &Path, notify: &Notify) -> Result<Option<(Project, Request)>, ForgeError> {
        if let Some(Address { project, number }) = self.job_request(dir)? {
            let request = self.connect(&project, notify).await.request(number).await?;
            return Ok(Some((project, request)));
        }
        let Some(Origin { project, source, branch, .. }) = self.origin(dir)? else { return Ok(None) };
        let request = self.connect(&project, notify).await.request_from(&source, &branch).await?;
        Ok(request.map(|request| (project, request)))
    }

    /// The CI job's repository, and those of the clone's remotes.
    pub fn own_projects(&self, dir: &Path) -> Vec<Project> {
        let remotes = Git::find(dir).ok().flatten().and_then(|git| self.remotes(&git, None).ok()).unwrap_or_default();
        self.job.iter().filter_map(|job| job.project()).chain(remotes.into_iter().map(|(_, project)| project)).collect()
    }

    /// The CI job's request, unless `dir` holds a different repository or branch than the job.
    pub fn job_request(&self, dir: &Path) -> Result<Option<Address>, ForgeError> {
        let Some(job) = &self.job else { return Ok(None) };
        let Some((project, number)) = job.project().zip(job.number) else { return Ok(None) };
        if let Some(git) = Git::find(dir)? {
            let remotes = self.remotes(&git, None)?;
            let branch = remotes::position(&git)?.branch;
            let is_other_repository = !remotes.is_empty() && remotes.iter().all(|(_, remote)| !remote.is(&project));
            let is_other_branch =
                branch.is_some() && job.head_branch.is_some() && branch != job.head_branch && branch != job.base_branch;
            // GitLab runs a fork's pipeline in a clone of the fork, and always on a detached head.
            let is_fork = job.forge == ForgeKind::Gitlab && branch.is_none();
            if (is_other_repository && !is_fork) || is_other_branch {
                return Ok(None);
            }
        }
        Ok(Some(Address { project, number }))
    }

    /// The request that a target names, if any. In a CI job for a request, the target `branch` names that request.
    pub fn locate(&self, dir: &Path, target: &str) -> Result<Option<Address>, ForgeError> {
        if target == "branch" {
            return self.job_request(dir);
        }
        let Some((number, forge)) = address::numbered(target) else { return Address::parse(target, &self.hosts) };
        let remotes = Git::find(dir)?.map(|git| self.remotes(&git, forge)).transpose()?.unwrap_or_default();
        let project = remotes.into_iter().next().map(|(_, project)| project).or_else(|| self.job.as_ref()?.project());
        let project = project.ok_or_else(|| {
            ForgeError::usage(format!("`{target}` needs a clone with a remote on a known forge"))
                .hint("give the request's URL, or name the remote's host in GH_HOST, GITLAB_HOST or GITEA_HOST")
        })?;
        Ok(Some(Address { project, number }))
    }

    /// The request that loading `target` would read from a forge. With `is_local`, `branch` always means the checkout.
    pub fn request_of(&self, dir: &Path, target: &[String], is_local: bool) -> Result<Option<Address>, ForgeError> {
        let target = match target {
            [] => "branch",
            [target] => target,
            _ => "",
        };
        if is_local && target == "branch" { Ok(None) } else { self.locate(dir, target) }
    }
}
