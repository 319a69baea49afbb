//! GitLab's JSON types, and their conversion to the forge-neutral ones.

use serde::Deserialize;

use crate::external::forge::{Branch, Comment, Place, Request, common};
use crate::review::{ChangedFile, FileStatus, PullState, Side};

#[derive(Default, Deserialize)]
pub struct User {
    pub username: String,
    #[serde(default)]
    bot: bool,
}

#[derive(Deserialize)]
pub struct MergeRequest {
    iid: u64,
    web_url: String,
    title: String,
    description: Option<String>,
    author: Option<User>,
    state: String,
    draft: Option<bool>,
    source_branch: String,
    target_branch: String,
    source_project_id: Option<u64>,
    target_project_id: Option<u64>,
    sha: Option<String>,
    /// Unset until GitLab has computed the diff.
    diff_refs: Option<DiffRefs>,
    /// `"12"`, or `"1000+"`.
    changes_count: Option<String>,
}

#[derive(Default, Deserialize)]
struct DiffRefs {
    base_sha: Option<String>,
    start_sha: Option<String>,
    head_sha: Option<String>,
}

impl MergeRequest {
    pub fn is_from(&self, fork: Option<u64>, branch: &str) -> bool {
        self.source_branch == branch && self.source_project_id == fork.or(self.target_project_id)
    }
}

impl From<MergeRequest> for Request {
    fn from(request: MergeRequest) -> Self {
        let refs = request.diff_refs.unwrap_or_default();
        let count = request.changes_count.unwrap_or_default();
        Self {
            number: request.iid,
            url: request.web_url,
            title: request.title,
            description: request.description.unwrap_or_default(),
            author: request.author.unwrap_or_default().username,
            state: match request.state.as_str() {
                "merged" => PullState::Merged,
                "closed" => PullState::Closed,
                _ => PullState::Open,
            },
            draft: request.draft.unwrap_or(false),
            base: Branch { name: request.target_branch, sha: refs.start_sha.unwrap_or_default() },
            head: Branch { name: request.source_branch, sha: request.sha.or(refs.head_sha).unwrap_or_default() },
            merge_base: refs.base_sha,
            files: (!count.ends_with('+')).then(|| count.parse().unwrap_or(0)),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Diff {
    old_path: String,
    new_path: String,
    a_mode: Option<String>,
    b_mode: Option<String>,
    diff: Option<String>,
    new_file: bool,
    renamed_file: bool,
    deleted_file: bool,
}

impl From<Diff> for ChangedFile {
    fn from(diff: Diff) -> Self {
        let status = match diff {
            Diff { new_file: true, .. } => FileStatus::Added,
            Diff { deleted_file: true, .. } => FileStatus::Deleted,
            Diff { renamed_file: true, .. } => FileStatus::Renamed,
            _ => FileStatus::Modified,
        };
        let mode = |mode: Option<String>| u32::from_str_radix(&mode?, 8).ok().filter(|&mode| mode != 0);
        // Some versions start with the `---` and `+++` lines.
        let patch = diff.diff.unwrap_or_default();
        let hunks = patch.split_inclusive('\n').skip_while(|line| !line.starts_with("@@")).collect();
        let file = common::listed_file(diff.new_path, status, hunks);
        Self {
            old_path: diff.renamed_file.then_some(diff.old_path),
            old_mode: mode(diff.a_mode),
            new_mode: mode(diff.b_mode),
            ..file
        }
    }
}

#[derive(Deserialize)]
pub struct Discussion {
    pub id: String,
    pub notes: Vec<Note>,
}

/// `id` is required, so that an unrelated response is not mistaken for a posted note.
#[derive(Deserialize)]
pub struct Note {
    pub id: u64,
    #[serde(default)]
    body: String,
    author: Option<User>,
    #[serde(default)]
    created_at: String,
    #[serde(default)]
    system: bool,
    #[serde(default)]
    internal: bool,
    #[serde(default)]
    resolvable: bool,
    resolved: Option<bool>,
    position: Option<Position>,
}

#[derive(Deserialize)]
struct Position {
    new_path: Option<String>,
    old_line: Option<u32>,
    new_line: Option<u32>,
}

impl Note {
    pub fn url(&self, request: &str) -> String {
        format!("{request}#note_{}", self.id)
    }
}

impl Discussion {
    /// Leaves out internal notes, which a public review must not repeat.
    pub fn comments(self, request: &str) -> impl Iterator<Item = Comment> {
        self.notes.into_iter().filter(|note| !note.system && !note.internal).map(move |note| {
            let url = note.url(request);
            let author = note.author.unwrap_or_default();
            let resolved = note.resolvable.then_some(note.resolved == Some(true));
            let place = note.position.and_then(|Position { new_path, old_line, new_line }| {
                let side = if new_line.is_none() && old_line.is_some() { Side::Old } else { Side::New };
                Some(Place { path: new_path?, line: new_line.or(old_line), side })
            });
            Comment {
                id: note.id.to_string(),
                bot: author.bot || author.username.contains("_bot_"),
                author: author.username,
                body: note.body,
                url,
                created: note.created_at,
                thread: Some(self.id.clone()),
                // On GitLab, moot requests changes by opening a thread on the request as a whole.
                blocks: place.is_none() && resolved == Some(false),
                place,
                resolved,
                ..Comment::default()
            }
        })
    }
}
