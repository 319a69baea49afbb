//! What a run from another machine may do here. Its file holds a whole workflow, and whoever controlled that machine
//! wrote it: for a fork's request, that is the fork's author.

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
    /// It may read a request's discussion and add to it: that of this one, or else of any in these repositories.
    Comments {
        only: Option<(Project, u64)>,
        /// Empty where there is no job and no clone to tell.
        #[serde(default)]
        within: Vec<Project>,
    },
}

impl Trust {
    pub fn comments_on(request: Option<&str>, forges: &Forges, dir: &Path) -> Result<Self, Error> {
        let locate = |request: &str| match forges.locate(dir, request) {
            Ok(Some(Address { project, number })) => Ok((project, number)),
            Ok(None) => Err(Error::usage(format!("`{request}` names no request"), "give its URL".to_owned())),
            Err(error) => Err(Error::usage(error.message, error.hint)),
        };
        let of_job = || forges.job_request(dir).ok().flatten().map(|Address { project, number }| (project, number));
        Ok(Self::Comments { only: request.map(locate).transpose()?.or_else(of_job), within: forges.own_projects(dir) })
    }

    /// For each change in the file. It can load no other.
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

/// What a run from another machine has beside its pins.
#[derive(Serialize, Deserialize)]
pub struct Imported {
    /// `run.id` and `run.started`, which stay what they were there.
    pub id: String,
    pub started: String,
    pub trust: Trust,
}

impl Note for Imported {
    const NAME: &str = "imported";
}
