//! The fixed differences between the forges: their features, limits and terms.

use crate::review::ForgeKind;

pub struct Features {
    /// The forge's term for a request.
    pub noun: &'static str,
    /// The maximum size of one comment.
    pub max_bytes: usize,
    /// Whether a summary and its inline comments can be posted in one write.
    pub reviews: bool,
    /// Whether the API returns the edited body of a review.
    pub edits_reviews: bool,
    /// Whether a comment can span lines.
    pub ranges: bool,
    /// Whether every version of the forge can reply in a thread and resolve it.
    pub threads: bool,
    /// The prefix of a draft's title, on a forge that marks drafts that way.
    pub draft_prefix: &'static str,
    /// The ref of a request's head is this, followed by `/NUMBER/head`.
    pub refs: &'static str,
    pub host_variable: &'static str,
    pub token_variable: &'static str,
    /// What a token needs in order to write.
    pub permission: &'static str,
    /// What a token needs in order to set a commit status.
    pub status_permission: &'static str,
    /// The output format that annotates a request without a token.
    pub annotations: &'static str,
}

impl Features {
    pub fn of(forge: ForgeKind) -> &'static Self {
        match forge {
            ForgeKind::Github => &GITHUB,
            ForgeKind::Gitlab => &GITLAB,
            ForgeKind::Gitea => &GITEA,
        }
    }
}

const GITHUB: Features = Features {
    noun: "pull request",
    max_bytes: 65_536,
    reviews: true,
    edits_reviews: true,
    ranges: true,
    threads: true,
    draft_prefix: "",
    refs: "refs/pull",
    host_variable: "GH_HOST",
    token_variable: "GITHUB_TOKEN",
    permission: "the permission `pull-requests: write` (a classic token, the scope `repo`)",
    status_permission: "the permission `statuses: write`",
    annotations: "github",
};

const GITLAB: Features = Features {
    noun: "merge request",
    max_bytes: 1_000_000,
    reviews: false,
    edits_reviews: false,
    ranges: false,
    threads: true,
    draft_prefix: "Draft: ",
    refs: "refs/merge-requests",
    host_variable: "GITLAB_HOST",
    token_variable: "GITLAB_TOKEN",
    permission: "the scope `api`, which CI_JOB_TOKEN lacks",
    status_permission: "the role Developer in the project whose pipeline the request runs",
    annotations: "gitlab",
};

const GITEA: Features = Features {
    noun: "pull request",
    // Gitea sets no limit, but this is the size of a MySQL `TEXT` column.
    max_bytes: 65_535,
    reviews: true,
    edits_reviews: false,
    ranges: false,
    threads: false,
    draft_prefix: "WIP: ",
    refs: "refs/pull",
    host_variable: "GITEA_HOST",
    token_variable: "GITEA_TOKEN",
    permission: "the scopes `write:repository`, `write:issue` and `read:user`",
    status_permission: "an account that may write the repository's code",
    annotations: "github",
};
