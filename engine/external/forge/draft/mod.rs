//! The exact texts that a write will post, and where. Nothing here asks the forge.

mod prose;
mod remarks;
mod replies;
mod signer;
mod suggestion;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::text::escape;
use super::{Event, ForgeError, Inline, Knowledge, Marker, Post, Role, Traits};
use crate::review::{Change, Gap, Pull, PullState, Secrets, Side};
pub use remarks::Remark;
use remarks::lines;
pub use replies::{RESOLVED, Reply, Target};
pub(super) use signer::Signer;

/// Its `Display` is the preview.
pub struct Draft {
    pub(super) pull: Arc<Pull>,
    pub(super) signer: Signer,
    /// The comments that hold large data. They go first, so that no report names data that is not there.
    pub(super) chunks: Vec<Post>,
    pub(super) summary: Option<Summary>,
    /// In the order of posting. A review comes without its inline comments, which follow it.
    pub(super) posts: Vec<Post>,
    /// Whether an earlier request for changes is taken back.
    pub(super) unblocks: bool,
    notes: Vec<String>,
}

/// A report that takes the place of the last one with its tag.
pub struct Summary {
    pub body: String,
    pub marker: Marker,
    /// The fingerprints of moot's comments when the run read them, if the workflow says.
    pub seen: Option<HashSet<String>>,
}

/// A comment that the run read before it reviewed.
pub struct Seen {
    /// Only moot's own have one.
    pub fingerprint: Option<String>,
}

impl Draft {
    /// With nothing to post yet.
    pub fn new(change: &Change, secrets: &Arc<Secrets>, tag: Option<&str>) -> Result<Self, ForgeError> {
        let pull = super::pull_of(change)?.clone();
        Ok(Self::on(Signer::new(pull.project.forge, secrets, &pull.reviewed, tag)?, pull, Vec::new()))
    }

    pub(super) fn on(signer: Signer, pull: Arc<Pull>, posts: Vec<Post>) -> Self {
        let state = (pull.state != PullState::Open).then(|| format!("The request is {}.", pull.state.name()));
        Self {
            pull,
            signer,
            chunks: Vec::new(),
            summary: None,
            posts,
            unblocks: false,
            notes: state.into_iter().collect(),
        }
    }

    /// Hides data in the report's marker.
    pub fn keeping(mut self, data: Option<Value>) -> Self {
        let Some(data) = data else { return self };
        match self.signer.keep(data) {
            Some(chunks) => self.chunks = chunks.into_iter().map(Post::Comment).collect(),
            None => self.notes.push("The data for later runs is too large for a request, and is left out.".into()),
        }
        self
    }

    pub fn comment(mut self, body: &str, gaps: &[Gap]) -> Result<Self, ForgeError> {
        self.posts.extend(self.signer.report("comment", gaps, body, false)?.into_iter().map(Post::Comment));
        Ok(self)
    }

    pub fn review(
        mut self,
        change: &Change,
        mut event: Event,
        body: &str,
        remarks: &[Remark],
        gaps: &[Gap],
    ) -> Result<Self, ForgeError> {
        if event == Event::Approve && !gaps.is_empty() {
            self.notes.push("A partial review does not approve, so this one only comments.".into());
            event = Event::Comment;
        }
        let has_reviews = Traits::of(self.signer.forge).reviews;
        if event == Event::RequestChanges && !has_reviews {
            self.notes.push("Changes are requested by opening a thread, which has to be resolved.".into());
        }
        self.unblocks = event != Event::RequestChanges && gaps.is_empty();

        let (summary, inline) = self.arrange(change, body, remarks);
        let (purpose, plain) = match event {
            Event::Comment => ("review".into(), if inline.is_empty() { "" } else { "See the comments on the lines." }),
            // These are said of a commit, so they are news on the next.
            Event::Approve => (format!("approve {}", self.pull.reviewed), "Approved."),
            Event::RequestChanges => (format!("block {}", self.pull.reviewed), "Changes requested."),
        };
        let summary = if summary.trim().is_empty() { plain } else { &summary };
        let mut parts = self.signer.report(&purpose, gaps, summary, event == Event::RequestChanges)?.into_iter();
        self.posts.extend(parts.next().map(|body| Post::Review { event, body, inline: Vec::new() }));
        self.posts.extend(parts.map(Post::Comment).chain(inline.into_iter().map(Post::Inline)));
        Ok(self)
    }

    /// A review whose summary later runs edit. `coverage` says how this run went, and is no reason for an edit.
    pub fn review_in_place(
        mut self,
        change: &Change,
        (body, coverage): (&str, &str),
        remarks: &[Remark],
        seen: Option<Vec<Seen>>,
        gaps: &[Gap],
    ) -> Result<Self, ForgeError> {
        self.unblocks = gaps.is_empty();
        let (summary, inline) = self.arrange(change, body, remarks);
        let comments = seen.iter().flatten().filter(|comment| comment.fingerprint.is_none()).count();
        let Signer { commit, data, .. } = &self.signer;
        let text = self.signer.text_of(gaps, &summary)?;
        let gist = format!("{commit} {comments} {} {text}", data.as_ref().unwrap_or(&Value::Null));
        let text = format!("{}\n\n{}", text.trim_end(), self.signer.redact(coverage));
        let role = Role::Summary(Knowledge { comments, is_complete: gaps.is_empty() });
        let mut parts = self.signer.sign(text.trim_end(), "summary", &gist, role, false)?.into_iter();
        let seen = seen.map(|seen| seen.into_iter().filter_map(|comment| comment.fingerprint).collect());
        self.summary = parts.next().and_then(|body| Some(Summary { marker: Marker::read(&body)?, body, seen }));
        self.posts.extend(parts.map(Post::Comment).chain(inline.into_iter().map(Post::Inline)));
        Ok(self)
    }

    /// The summary, with the comments that the forge would refuse on their lines, and the other comments.
    fn arrange(&mut self, change: &Change, body: &str, remarks: &[Remark]) -> (String, Vec<Inline>) {
        let (inline, moved) = self.signer.place(change.whole.as_deref().unwrap_or(change), &self.pull, remarks);
        let mut summary = escape(&self.signer.redact(body));
        if !moved.is_empty() {
            self.notes
                .push(format!("Comments that cannot stand on a line of the diff are in the summary: {}.", moved.len()));
            summary += "\n\n### Not on a line of the diff";
            summary.extend(moved.iter().flat_map(|remark| ["\n\n", remark]));
        }
        (summary, inline)
    }
}

impl fmt::Display for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Pull { url, reviewed, project, .. } = &*self.pull;
        writeln!(f, "To {url} ({}), at commit {reviewed}", project.forge.title())?;
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        if self.unblocks {
            writeln!(f, "If an earlier review by moot with the same tag requests changes, it is withdrawn.")?;
        }
        if let Some(Summary { body, .. }) = &self.summary {
            writeln!(f, "\n--- Summary, in place of earlier ones with its tag ---\n{}", Marker::abridge(body))?;
        }
        for post in self.posts.iter().chain(&self.chunks) {
            let heading = match post {
                Post::Comment(_) => "Comment".into(),
                Post::Review { event: Event::Comment, .. } => "Review".into(),
                Post::Review { event: Event::Approve, .. } => "Review that approves".into(),
                Post::Review { event: Event::RequestChanges, .. } => "Review that requests changes".into(),
                Post::Inline(Inline { anchor, .. }) => {
                    let side = if anchor.side == Side::Old { " (old side)" } else { "" };
                    format!("Comment on {}{side}", lines(&anchor.path, anchor.first, anchor.last))
                }
                Post::Reply { url, .. } => format!("Reply in the thread {url}"),
                Post::Resolve { url, resolved: true, .. } => format!("Resolve the thread {url}"),
                Post::Resolve { url, resolved: false, .. } => format!("Reopen the thread {url}"),
                Post::Edit { comment, .. } => format!("In place of {}", comment.url),
            };
            writeln!(f, "\n--- {heading} ---")?;
            post.body().iter().try_for_each(|body| writeln!(f, "{}", Marker::abridge(body)))?;
        }
        Ok(())
    }
}
