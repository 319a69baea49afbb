//! `moot new --ci`: writes the manual's example CI files where each forge looks for them.

use std::path::{Path, PathBuf};

use super::folder;
use crate::runtime::app::Error;
use crate::util::platform;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Ci {
    Github,
    Gitlab,
    Gitea,
}

impl Ci {
    /// Returns the files that it created.
    pub fn write(self, dir: &Path) -> Result<Vec<PathBuf>, Error> {
        let files: &[(&str, &str)] = match self {
            Self::Github => &[(".github/workflows/moot.yml", include_str!("../../../examples/ci/github-post.yml"))],
            Self::Gitlab => &[
                (".gitlab/moot.yml", include_str!("../../../examples/ci/gitlab.yml")),
                (".gitlab/moot-post.yml", include_str!("../../../examples/ci/gitlab-post.yml")),
            ],
            Self::Gitea => &[(".gitea/workflows/moot.yml", include_str!("../../../examples/ci/gitea-post.yml"))],
        };
        let root = platform::repository_root(dir).unwrap_or(dir);
        folder::write_new(root, files.iter().map(|&(path, text)| (path.into(), text.into())))
    }

    pub fn next_steps(self) -> String {
        let own: &[&str] = match self {
            Self::Github => &["Add the secret ANTHROPIC_API_KEY, or name another model's key in the file."],
            Self::Gitlab => &[
                "Add the masked variables GITLAB_TOKEN (a project token with the scope `api`) and a model's key.",
                "Add to .gitlab-ci.yml: `include: [.gitlab/moot.yml, .gitlab/moot-post.yml]`",
            ],
            Self::Gitea => &["Add the secrets MOOT_TOKEN (a token of an account for moot) and ANTHROPIC_API_KEY."],
        };
        let steps = ["Put moot's repository and a commit of it in place of OWNER/moot and COMMIT."].iter().chain(own);
        steps.map(|step| format!("  {step}")).collect::<Vec<_>>().join("\n")
    }
}
