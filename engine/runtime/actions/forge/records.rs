//! The records in which the `forge.*` actions return comments and threads.

use minijinja::value::Serde;

use crate::external::forge;
use crate::language::expr::{Value, record};
use crate::review::Side;

record! {
    pub struct Comment {
        /// The comment's id on the forge.
        id: String,
        /// The account that wrote it.
        author: String,
        /// Whether the forge says that a bot wrote it.
        bot: bool,
        /// Whether moot posted it from its current account.
        own: bool,
        /// The text, without its hidden marker.
        body: String,
        /// The comment's URL.
        url: String,
        /// When it was posted.
        created: String,
        /// For an own comment, its `tag`.
        tag: Option<String>,
        /// For an own comment, the reviewed commit.
        commit: Option<String>,
        /// For an own comment, its `data`.
        data: Option<Value>,
        /// For an own comment, a value that is equal for duplicates.
        fingerprint: Option<String>,
        /// The id of its thread, if it has one.
        discussion: Option<String>,
        /// The file that it is on.
        path: Option<String>,
        /// The line that it is on.
        line: Option<usize>,
        /// The version that `line` refers to.
        side: Option<Side>,
    }

    pub struct Thread {
        /// The thread's id on the forge.
        id: String,
        /// The thread's URL.
        url: String,
        /// The same as `id`.
        discussion: String,
        /// The account that started it.
        author: String,
        /// Whether a bot started it.
        bot: bool,
        /// Whether it is marked as resolved.
        resolved: bool,
        /// Whether its line is gone.
        outdated: bool,
        /// The file that it is on.
        path: Option<String>,
        /// The line that it is on.
        line: Option<usize>,
        /// The version that `line` refers to.
        side: Option<Side>,
        /// The comments, oldest first.
        comments: Vec<Comment>,
    }
}

impl From<&forge::Comment> for Comment {
    fn from(comment: &forge::Comment) -> Self {
        let forge::Comment { id, author, bot, body, url, created, thread, place, marker, .. } = comment.clone();
        Self {
            id,
            author,
            bot,
            own: marker.is_some(),
            body,
            url,
            created,
            tag: marker.as_ref().and_then(|marker| marker.tag.clone()),
            commit: marker.as_ref().map(|marker| marker.commit.clone()),
            data: marker.as_ref().and_then(|marker| Some(Serde(marker.data.as_ref()?).into())),
            fingerprint: marker.as_ref().map(|marker| marker.fingerprint.clone()),
            discussion: thread,
            line: place.as_ref().and_then(|place| Some(place.line? as usize)),
            side: place.as_ref().map(|place| place.side),
            path: place.map(|place| place.path),
        }
    }
}

impl Thread {
    pub fn new(id: String, thread: &[&forge::Comment]) -> Option<Self> {
        let Comment { url, author, bot, path, line, side, .. } = Comment::from(*thread.first()?);
        let resolved = forge::is_resolved(thread);
        let outdated = path.is_some() && line.is_none();
        let comments = thread.iter().copied().map(Comment::from).collect();
        Some(Self { discussion: id.clone(), id, url, author, bot, resolved, outdated, path, line, side, comments })
    }
}
