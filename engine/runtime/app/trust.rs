//! Limits what a run from another machine may do here. Its bundle holds a whole workflow, written by whoever controlled
//! that machine. For a pull request from a fork, that is the fork's author.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Error;
use crate::external::forge::{Address, Forges};
use crate::external::store::Note;
use crate::review::{Project, Pull};
use crate::runtime::exec::{Failure, FailureKind};

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    Full,
    /// The run may only read and add to a discussion: that of the pull request `only`, or else any in `within`.
    Comments {
        only: Option<(Project, u64)>,
        /// Empty if there is no CI job and no clone to tell which repositories are meant.
        #[serde(default)]
        within: Vec<Project>,
    },
}

impl Trust {
    pub fn comments_on(request: Option<&str>, forges: &Forges, dir: &Path) -> Result<Self, Error> {
        let locate = |request: &str| match forges.locate(dir, request)? {
            Some(Address { project, number }) => Ok((project, number)),
            None => Err(Error::usage(format!("`{request}` names no request"), "give its URL".to_owned())),
        };
        let of_job = || forges.job_request(dir).ok().flatten().map(|Address { project, number }| (project, number));
        Ok(Self::Comments { only: request.map(locate).transpose()?.or_else(of_job), within: forges.own_projects(dir) })
    }

    /// Checks the pull request of a change in the bundle. The run cannot load any other change.
    pub(super) fn check(&self, pull: Option<&Pull>) -> Result<(), Failure> {
        let (Self::Comments { only, within }, Some(pull)) = (self, pull) else { return Ok(()) };
        let Project { site, path, .. } = &pull.project;
        let is_it = |project: &Project| *site == project.site && path.eq_ignore_ascii_case(&project.path);
        let wanted = match only {
            Some((project, number)) if is_it(project) && pull.number == *number => return Ok(()),
            None if within.is_empty() || within.iter().any(is_it) => return Ok(()),
            Some(_) => "the request of --only, or of this job",
            None => "in this repository",
        };
        let message = format!("this run is about #{} of {site}/{path}, which is not {wanted}", pull.number);
        Err(Failure::new(FailureKind::Usage, message).hint("if you expected that request, give its URL to --only"))
    }
}

/// The note that marks a run as imported from another machine.
#[derive(Serialize, Deserialize)]
pub struct Imported {
    /// The original `run.id` and `run.started`, which expressions still see.
    pub id: String,
    pub started: String,
    pub trust: Trust,
}

impl Note for Imported {
    const NAME: &str = "imported";
}
