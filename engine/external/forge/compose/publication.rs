//! Builds the list of posts for one comment or review, and prints it as a preview.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::formatter::CommentFormatter;
use super::remarks::{self, Remark, location};
use crate::external::forge::text::escape;
use crate::external::forge::{Event, Features, ForgeError, Freshness, Inline, Marker, Post, Role};
use crate::review::{Change, Gap, Pull, PullState, Secrets, Side};

/// Everything that one action will post. Its `Display` is the preview.
pub struct Publication {
    pub pull: Arc<Pull>,
    pub formatter: CommentFormatter,
    /// The comments that store large data. They are posted first, so that a report never refers to missing data.
    pub chunks: Vec<Post>,
    pub summary: Option<Summary>,
    /// The posts, in order. A review's inline comments follow it as separate posts.
    pub posts: Vec<Post>,
    /// Whether to withdraw an earlier review that requested changes.
    pub unblocks: bool,
    /// Remarks for the preview.
    pub(super) notes: Vec<String>,
}

/// A report that replaces the previous report with the same tag.
pub struct Summary {
    pub body: String,
    pub marker: Marker,
    /// The fingerprints of moot's comments at the time that the run read them, if the workflow passed them.
    pub seen: Option<HashSet<String>>,
}

impl Publication {
    /// An empty publication for this request.
    pub fn new(pull: &Arc<Pull>, secrets: &Arc<Secrets>, tag: Option<&str>) -> Result<Self, ForgeError> {
        let formatter = CommentFormatter::new(pull.project.forge, secrets, &pull.reviewed, tag)?;
        let pull = pull.clone();
        let state = (pull.state != PullState::Open).then(|| format!("The request is {}.", pull.state.name()));
        let notes = Vec::from_iter(state);
        Ok(Self { pull, formatter, chunks: Vec::new(), summary: None, posts: Vec::new(), unblocks: false, notes })
    }

    /// Stores `data` in the report's hidden marker, for later runs to read.
    pub fn with_data(mut self, data: Option<Value>) -> Self {
        let Some(data) = data else { return self };
        match self.formatter.set_data(data) {
            Some(chunks) => self.chunks = chunks.into_iter().map(Post::Comment).collect(),
            None => self.notes.push("The data for later runs is too large for a request, and is left out.".into()),
        }
        self
    }

    pub fn comment(mut self, body: &str, gaps: &[Gap]) -> Result<Self, ForgeError> {
        self.posts.extend(self.formatter.report("comment", gaps, body, false)?.into_iter().map(Post::Comment));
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
        let has_reviews = Features::of(self.formatter.forge).reviews;
        if event == Event::RequestChanges && !has_reviews {
            self.notes.push("Changes are requested by opening a thread, which has to be resolved.".into());
        }
        self.unblocks = event != Event::RequestChanges && gaps.is_empty();

        let (summary, inline) = self.arrange(change, body, remarks);
        let (purpose, plain) = match event {
            Event::Comment => ("review".into(), if inline.is_empty() { "" } else { "See the comments on the lines." }),
            // These verdicts apply to one commit, so they are posted again for the next.
            Event::Approve => (format!("approve {}", self.pull.reviewed), "Approved."),
            Event::RequestChanges => (format!("block {}", self.pull.reviewed), "Changes requested."),
        };
        let summary = if summary.trim().is_empty() { plain } else { &summary };
        let mut parts = self.formatter.report(&purpose, gaps, summary, event == Event::RequestChanges)?.into_iter();
        self.posts.extend(parts.next().map(|body| Post::Review { event, body, inline: Vec::new() }));
        self.posts.extend(parts.map(Post::Comment).chain(inline.into_iter().map(Post::Inline)));
        Ok(self)
    }

    /// A review whose summary later runs edit. A change in `coverage` alone does not cause an edit. `seen` has an item
    /// for each comment that the run read: its fingerprint, or `None` if someone else wrote it.
    pub fn review_in_place(
        mut self,
        change: &Change,
        body: &str,
        coverage: &str,
        remarks: &[Remark],
        seen: Option<Vec<Option<String>>>,
        gaps: &[Gap],
    ) -> Result<Self, ForgeError> {
        self.unblocks = gaps.is_empty();
        let (summary, inline) = self.arrange(change, body, remarks);
        let comments = seen.iter().flatten().filter(|fingerprint| fingerprint.is_none()).count();
        let CommentFormatter { commit, data, .. } = &self.formatter;
        let text = self.formatter.with_gaps(gaps, &summary)?;
        let identity = format!("{commit} {comments} {} {text}", data.as_ref().unwrap_or(&Value::Null));
        let text = format!("{}\n\n{}", text.trim_end(), self.formatter.redact(coverage));
        let role = Role::Summary(Freshness { comments, is_complete: gaps.is_empty() });
        let mut parts = self.formatter.comments(text.trim_end(), "summary", &identity, role, false)?.into_iter();
        let seen = seen.map(|seen| seen.into_iter().flatten().collect());
        self.summary = parts.next().and_then(|body| Some(Summary { marker: Marker::read(&body)?, body, seen }));
        self.posts.extend(parts.map(Post::Comment).chain(inline.into_iter().map(Post::Inline)));
        Ok(self)
    }

    /// Returns the summary and the inline comments. A comment that the forge would reject is moved into the summary.
    fn arrange(&mut self, change: &Change, body: &str, remarks: &[Remark]) -> (String, Vec<Inline>) {
        let (inline, moved) = remarks::place(&self.formatter, change.unsplit(), &self.pull, remarks);
        let mut summary = escape(&self.formatter.redact(body));
        if !moved.is_empty() {
            self.notes
                .push(format!("Comments that cannot stand on a line of the diff are in the summary: {}.", moved.len()));
            summary += "\n\n### Not on a line of the diff";
            summary.extend(moved.iter().flat_map(|remark| ["\n\n", remark]));
        }
        (summary, inline)
    }
}

impl fmt::Display for Publication {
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
                    format!("Comment on {}{side}", location(&anchor.path, anchor.first, anchor.last))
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
