//! What a change knows of the pull or merge request that it came from.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pull {
    pub project: Project,
    pub number: u64,
    pub url: String,
    pub state: PullState,
    pub draft: bool,
    /// The head commit when it was loaded. It stays when the change is reloaded from the working tree.
    pub reviewed: String,
    /// The commit of the base branch that the forge compares with.
    pub target: String,
    /// Where the head left that branch.
    pub merge_base: String,
    /// The issues that it says it closes.
    pub issues: Vec<Issue>,
    /// Files whose diff the forge does not show, and on whose lines it takes no comment.
    pub unshown: BTreeSet<String>,
    /// False when none of its diff could be had.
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
    /// All of the path but the repository's own name.
    pub fn owner(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(owner, _)| owner)
    }

    /// Forges ignore case in names, and one host may be reached by either scheme.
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

    /// As workflows and configuration spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Github => "github",
            Self::Gitlab => "gitlab",
            Self::Gitea => "gitea",
        }
    }

    /// As prose spells it.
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
