//! Builds the list of posts for one comment, review or reply, and prints it as a preview.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use serde_json::Value as Json;

use super::formatter::CommentFormatter;
use super::remarks::{self, Remark, line_number, location};
use crate::external::forge::text::{RESOLVED_TAG, escape};
use crate::external::forge::{Event, Features, ForgeError, Freshness, Inline, Marker, Place, Post, Role};
use crate::language::expr::{Value, record, value};
use crate::review::{Change, Gap, Pull, PullState, Secrets, Side};

record! {
    /// The inputs of `forge.review`.
    pub struct ReviewOptions {
        /// A pull or merge request.
        pub change: Arc<Change>,
        /// The summary, in Markdown.
        pub body: Option<String>,
        /// The verdict (default `comment`). A partial run never approves.
        pub event: Option<Event>,
        /// Comments on lines. Those that the forge would refuse move into the summary.
        pub comments: Option<Vec<Remark>>,
        /// A hidden label that `forge.comments` and `forge.threads` read back.
        pub tag: Option<String>,
        /// A hidden value that `forge.comments` reads back.
        pub data: Option<Value>,
        /// Edit the last summary with this `tag` instead of posting another. Such a review can only comment.
        pub update: Option<bool>,
        /// With `update`, reply to earlier comments and resolve threads.
        pub replies: Option<Vec<Reply>>,
        /// With `update`, all comments that the run read before reviewing. They show which of two runs is newer.
        pub seen: Option<Vec<Seen>>,
    }

    pub struct Seen {
        /// The value from `forge.comments`.
        pub fingerprint: Option<String>,
    }

    /// The comment or thread that a reply answers.
    pub struct Target {
        /// Its id on the forge.
        pub id: String,
        /// Its URL.
        pub url: String,
        /// The id of its thread, if it has one.
        pub discussion: Option<String>,
        /// The file that it is on.
        pub path: Option<String>,
        /// The line that it is on.
        pub line: Option<usize>,
        /// The version that `line` refers to.
        pub side: Option<Side>,
    }

    /// What a review does in an earlier thread.
    pub struct Reply {
        /// An item from `forge.comments` or `forge.threads`.
        pub to: Target,
        /// The text, in Markdown. Without it, the thread is only resolved or reopened.
        pub body: Option<String>,
        /// The same as `data` of `forge.reply`.
        pub data: Option<Value>,
        /// Resolve (true) or reopen (false) the thread. A refusal is only a warning.
        pub resolved: Option<bool>,
    }
}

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
    notes: Vec<String>,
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
    pub fn with_data(mut self, data: Option<&Value>) -> Self {
        let Some(data) = data else { return self };
        match self.formatter.set_data(value::to_json(data)) {
            Some(chunks) => self.chunks = chunks.into_iter().map(Post::Comment).collect(),
            None => self.notes.push("The data for later runs is too large for a request, and is left out.".into()),
        }
        self
    }

    pub fn comment(mut self, body: &str, coverage: &str, gaps: &[Gap]) -> Result<Self, ForgeError> {
        let body = with_coverage(body, if body.trim().is_empty() { "" } else { coverage });
        self.posts.extend(self.formatter.report("comment", gaps, &body, false)?.into_iter().map(Post::Comment));
        Ok(self)
    }

    pub fn review(mut self, review: ReviewOptions, coverage: &str, gaps: &[Gap]) -> Result<Self, ForgeError> {
        if review.update == Some(true) {
            return self.review_in_place(review, coverage, gaps);
        }
        if review.replies.is_some() || review.seen.is_some() {
            return Err(ForgeError::usage("`replies` and `seen` need `update=#true`"));
        }
        let mut event = review.event.unwrap_or(Event::Comment);
        if event == Event::Approve && !gaps.is_empty() {
            self.notes.push("A partial review does not approve, so this one only comments.".into());
            event = Event::Comment;
        }
        let has_reviews = Features::of(self.formatter.forge).reviews;
        if event == Event::RequestChanges && !has_reviews {
            self.notes.push("Changes are requested by opening a thread, which has to be resolved.".into());
        }
        self.unblocks = event != Event::RequestChanges && gaps.is_empty();

        let (summary, inline) = self.arrange(&review, coverage);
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

    /// A review whose summary later runs edit. A change in `coverage` alone does not cause an edit.
    fn review_in_place(mut self, review: ReviewOptions, coverage: &str, gaps: &[Gap]) -> Result<Self, ForgeError> {
        if review.event.is_some_and(|event| event != Event::Comment) {
            return Err(ForgeError::usage("a review with `update` cannot approve or request changes")
                .hint("`forge.status` can stand in the way of a merge"));
        }
        self.unblocks = gaps.is_empty();
        let (summary, inline) = self.arrange(&review, "");
        // Only moot's own comments have a fingerprint.
        let comments = review.seen.iter().flatten().filter(|comment| comment.fingerprint.is_none()).count();
        let CommentFormatter { commit, data, .. } = &self.formatter;
        let text = self.formatter.with_gaps(gaps, &summary)?;
        let identity = format!("{commit} {comments} {} {text}", data.as_ref().unwrap_or(&Json::Null));
        let text = format!("{}\n\n{}", text.trim_end(), self.formatter.redact(coverage));
        let role = Role::Summary(Freshness { comments, is_complete: gaps.is_empty() });
        let mut parts = self.formatter.comments(text.trim_end(), "summary", &identity, role, false)?.into_iter();
        let seen = review.seen.map(|seen| seen.into_iter().filter_map(|comment| comment.fingerprint).collect());
        self.summary = parts.next().and_then(|body| Some(Summary { marker: Marker::read(&body)?, body, seen }));
        self.posts.extend(parts.map(Post::Comment).chain(inline.into_iter().map(Post::Inline)));
        review.replies.into_iter().flatten().try_fold(self, |publication, reply| publication.reply(reply, &[]))
    }

    /// Returns the summary and the inline comments. A comment that the forge would reject is moved into the summary.
    fn arrange(&mut self, review: &ReviewOptions, coverage: &str) -> (String, Vec<Inline>) {
        let remarks = review.comments.as_deref().unwrap_or_default();
        let (inline, moved) = remarks::place(&self.formatter, review.change.unsplit(), &self.pull, remarks);
        let body = with_coverage(review.body.as_deref().unwrap_or_default(), coverage);
        let mut summary = escape(&self.formatter.redact(&body));
        if !moved.is_empty() {
            self.notes
                .push(format!("Comments that cannot stand on a line of the diff are in the summary: {}.", moved.len()));
            summary += "\n\n### Not on a line of the diff";
            summary.extend(moved.iter().flat_map(|remark| ["\n\n", remark]));
        }
        (summary, inline)
    }

    /// Reopens a thread before the reply and resolves it after, so a killed run never resolves one without a reply.
    pub fn reply(mut self, reply: Reply, gaps: &[Gap]) -> Result<Self, ForgeError> {
        let marking = |resolved: bool| {
            let thread = reply.to.discussion.clone().filter(|_| reply.resolved == Some(resolved))?;
            Some(Post::Resolve { thread, url: reply.to.url.clone(), resolved })
        };
        self.posts.extend(marking(false));
        self.add_reply_text(&reply, gaps)?;
        self.posts.extend(marking(true));
        Ok(self)
    }

    pub fn resolve(mut self, to: Target) -> Result<Self, ForgeError> {
        if to.discussion.is_none() {
            return Err(ForgeError::usage(format!("{} is in no thread", to.url)).hint("take one from `forge.threads`"));
        }
        let forge = self.formatter.forge;
        if Features::of(forge).threads {
            return self.reply(Reply { to, body: None, data: None, resolved: Some(true) }, &[]);
        }
        self.notes.push(format!("{}'s API cannot resolve a thread, so a comment says so instead.", forge.title()));
        self.formatter.tag = Some(RESOLVED_TAG.into());
        self.reply(Reply { to, body: Some("Resolved.".into()), data: None, resolved: None }, &[])
    }

    /// Any `data` identifies the reply instead of its text, because a model words a reply differently each time.
    fn add_reply_text(&mut self, reply: &Reply, gaps: &[Gap]) -> Result<(), ForgeError> {
        let Reply { to, body: Some(body), data, resolved } = reply else { return Ok(()) };
        let CommentFormatter { forge, secrets, commit, tag, .. } = &self.formatter;
        let mut formatter = CommentFormatter::new(*forge, secrets, commit, tag.as_deref())?;
        formatter.data = data.as_ref().and_then(|data| formatter.fit_data(value::to_json(data)));
        let id = to.discussion.as_ref().unwrap_or(&to.id);
        let side = to.side.unwrap_or(Side::New);
        let place = to.path.clone().map(|path| Place { path, line: to.line.map(line_number), side });
        let is_linked = to.discussion.is_some() || body.contains(&to.url) || body.trim().is_empty();
        let body = if is_linked { body.clone() } else { format!("In reply to {}\n\n{body}", to.url) };
        let text = formatter.with_gaps(if place.is_some() { &[] } else { gaps }, &body)?;
        let identity = formatter.data.as_ref().map_or_else(|| text.clone(), ToString::to_string);
        let role = Role::Reply { to: id.clone(), resolves: *resolved == Some(true) };
        let parts = formatter.comments(&text, &format!("reply to {id}"), &identity, role, false)?;

        let note = match &to.discussion {
            None => Some("has no thread under that comment, so this is a new comment that links to it"),
            Some(_) if Features::of(*forge).threads => None,
            Some(_) => Some("takes a reply in a thread as a new comment on the same line"),
        };
        let note = note.map(|note| format!("{} {note}.", forge.title())).filter(|note| !self.notes.contains(note));
        self.notes.extend(note);
        self.posts.extend(parts.into_iter().map(|body| match &to.discussion {
            Some(thread) => Post::Reply { thread: thread.clone(), url: to.url.clone(), place: place.clone(), body },
            None => Post::Comment(body),
        }));
        Ok(())
    }
}

/// Adds the notice of the run's coverage below a report.
fn with_coverage(body: &str, coverage: &str) -> String {
    if coverage.is_empty() { body.into() } else { format!("{}\n\n{coverage}", body.trim_end()) }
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
