//! How the forges differ, as far as can be known without asking them.

use crate::review::ForgeKind;

pub struct Traits {
    /// What it calls a request.
    pub noun: &'static str,
    /// The most bytes of one comment.
    pub most_bytes: usize,
    /// Whether a summary and its inline comments go out in one write.
    pub reviews: bool,
    /// Whether the API shows a review's body as it was last edited.
    pub edits_reviews: bool,
    /// Whether a comment can span lines.
    pub ranges: bool,
    /// Whether every version can reply in a thread and resolve it.
    pub threads: bool,
    /// What a draft's title starts with, where that is what makes it one.
    pub draft_prefix: &'static str,
    /// Followed by `/NUMBER/head`, the ref of a request's head.
    pub refs: &'static str,
    pub host_variable: &'static str,
    pub token_variable: &'static str,
    /// What a token needs in order to write.
    pub permission: &'static str,
    /// What it needs to set a commit status.
    pub status_permission: &'static str,
    /// The output format that annotates a request without a token.
    pub annotations: &'static str,
}

impl Traits {
    pub fn of(forge: ForgeKind) -> &'static Self {
        match forge {
            ForgeKind::Github => &GITHUB,
            ForgeKind::Gitlab => &GITLAB,
            ForgeKind::Gitea => &GITEA,
        }
    }

    pub fn title(&self, title: &str, draft: bool) -> String {
        if draft && !title.starts_with(self.draft_prefix) { [self.draft_prefix, title].concat() } else { title.into() }
    }
}

const GITHUB: Traits = Traits {
    noun: "pull request",
    most_bytes: 65_536,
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

const GITLAB: Traits = Traits {
    noun: "merge request",
    most_bytes: 1_000_000,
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

const GITEA: Traits = Traits {
    noun: "pull request",
    // Gitea sets no limit of its own, but this is all that a MySQL `TEXT` column holds.
    most_bytes: 65_535,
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
