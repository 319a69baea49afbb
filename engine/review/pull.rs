//! The pull or merge request that a change came from.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pull {
    pub project: Project,
    pub number: u64,
    pub url: String,
    pub state: PullState,
    pub draft: bool,
    /// The head commit when the request was loaded. Reloading the change from the working tree does not update it.
    pub reviewed: String,
    /// The commit of the base branch that the forge compares with.
    pub target: String,
    /// The commit at which the head branched off the base branch.
    pub merge_base: String,
    /// The issues that the request says it closes.
    pub issues: Vec<Issue>,
    /// Files whose diff the forge does not show. It accepts no comments on their lines.
    pub unshown: BTreeSet<String>,
    /// False if no part of the diff could be fetched.
    pub has_diff: bool,
}

/// A repository on a forge.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Project {
    pub forge: ForgeKind,
    /// The forge's base URL, without a final slash.
    pub site: String,
    /// `owner/name`, or `group/subgroup/name`.
    pub path: String,
}

impl Project {
    /// The path without the repository's own name.
    pub fn owner(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(owner, _)| owner)
    }

    /// Whether both are the same repository, ignoring case and the URL's scheme.
    pub fn is(&self, other: &Self) -> bool {
        let place = |project: &Self| project.url().split_once("://").map(|(_, place)| place.to_lowercase());
        place(self) == place(other)
    }

    pub fn url(&self) -> String {
        format!("{}/{}", self.site, self.path)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ForgeKind {
    Github,
    Gitlab,
    /// Forgejo too.
    Gitea,
}

impl ForgeKind {
    pub const ALL: [Self; 3] = [Self::Github, Self::Gitlab, Self::Gitea];

    /// The name in workflows and configuration.
    pub fn name(self) -> &'static str {
        match self {
            Self::Github => "github",
            Self::Gitlab => "gitlab",
            Self::Gitea => "gitea",
        }
    }

    /// The name in messages.
    pub fn title(self) -> &'static str {
        match self {
            Self::Github => "GitHub",
            Self::Gitlab => "GitLab",
            Self::Gitea => "Gitea",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PullState {
    Open,
    Closed,
    Merged,
}

impl PullState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Closed => "closed",
            Self::Merged => "merged",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Issue {
    pub number: u64,
    pub title: String,
    pub body: String,
    pub url: String,
}
