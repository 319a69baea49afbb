//! The records that the `forge.*` actions take and return, and their conversion to and from the forge's types.

use minijinja::value::Serde;

use crate::external::forge::{self, CheckState, Entry, Place, Published};
use crate::language::expr::{Value, record, value};
use crate::review::{ForgeKind, Side};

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

    pub struct Target {
        /// Its id on the forge.
        id: String,
        /// Its URL.
        url: String,
        /// The id of its thread, if it has one.
        discussion: Option<String>,
        /// The file that it is on.
        path: Option<String>,
        /// The line that it is on.
        line: Option<usize>,
        /// The version that `line` refers to.
        side: Option<Side>,
    }

    pub struct Check {
        /// The check's name on the forge.
        name: String,
        /// The check's result.
        state: CheckState,
        /// Whether it must pass before the request is merged.
        required: bool,
        /// The check's URL.
        url: Option<String>,
        /// The check's own summary.
        summary: String,
        /// For a failed check, its log around the failure, if that can be read.
        log: Option<String>,
    }

    pub struct Remark {
        /// The file to comment on.
        path: Option<String>,
        /// The first line.
        line: Option<usize>,
        /// The last line.
        end_line: Option<usize>,
        /// The version that the lines refer to (default `new`).
        side: Option<Side>,
        /// The text, in Markdown.
        body: String,
        /// Identifies the comment on later runs. The default is its path and the text of its lines.
        id: Option<String>,
        /// Code to replace the lines with.
        suggestion: Option<String>,
        /// The text that the suggestion was written for. If the lines differ, it is shown as plain code.
        replaces: Option<String>,
        /// A hidden value that `forge.threads` reads back.
        data: Option<Value>,
    }

    pub struct Reply {
        /// An item from `forge.comments` or `forge.threads`.
        to: Target,
        /// The text, in Markdown. Without it, the thread is only resolved or reopened.
        body: Option<String>,
        /// The same as `data` of `forge.reply`.
        data: Option<Value>,
        /// Resolve (true) or reopen (false) the thread. A refusal is only a warning.
        resolved: Option<bool>,
    }

    pub struct Seen {
        /// The value from `forge.comments`.
pub fingerprint: Option<String>,
    }

    pub struct Posted {
        /// The post's URL.
        url: String,
        /// The request's number.
        number: usize,
        /// The kind of forge.
        forge: ForgeKind,
        /// The id of the post's thread, if it has one.
        discussion: Option<String>,
        /// Whether it was already there, so nothing was posted.
        existed: bool,
        /// Whether nothing was posted because another run had just posted a summary at least as new.
        superseded: bool,
    }
}

impl From<&Entry> for Comment {
    fn from(Entry { comment, marker }: &Entry) -> Self {
        let forge::Comment { id, author, bot, body, url, created, thread, place, .. } = comment.clone();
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
    pub fn new(id: &str, entries: &[&Entry], resolved: bool) -> Option<Self> {
        let Comment { url, author, bot, path, line, side, .. } = Comment::from(*entries.first()?);
        let outdated = path.is_some() && line.is_none();
        let comments = entries.iter().copied().map(Comment::from).collect();
        Some(Self {
            id: id.into(),
            url,
            discussion: id.into(),
            author,
            bot,
            resolved,
            outdated,
            path,
            line,
            side,
            comments,
        })
    }
}

impl From<Target> for forge::Target {
    fn from(Target { id, url, discussion, path, line, side }: Target) -> Self {
        let place = path.map(|path| Place { path, line: line.map(line_number), side: side.unwrap_or(Side::New) });
        Self { id, url, thread: discussion, place }
    }
}

impl From<forge::Check> for Check {
    fn from(forge::Check { name, state, required, url, summary, log }: forge::Check) -> Self {
        Self { name, state, required, url, summary, log }
    }
}

impl From<Remark> for forge::Remark {
    fn from(Remark { path, line, end_line, side, body, id, suggestion, replaces, data }: Remark) -> Self {
        let line = line.map(line_number);
        let end_line = end_line.map(line_number);
        let data = data.as_ref().map(value::to_json);
        Self { path, line, end_line, side: side.unwrap_or(Side::New), body, id, suggestion, replaces, data }
    }
}

impl From<Reply> for forge::Reply {
    fn from(Reply { to, body, data, resolved }: Reply) -> Self {
        Self { to: to.into(), body, data: data.as_ref().map(value::to_json), resolved }
    }
}

impl From<Published> for Posted {
    fn from(Published { forge, number, url, thread, existed, superseded }: Published) -> Self {
        Self { url, number: number as usize, forge, discussion: thread, existed, superseded }
    }
}

fn line_number(line: usize) -> u32 {
    line.try_into().unwrap_or(u32::MAX)
}
