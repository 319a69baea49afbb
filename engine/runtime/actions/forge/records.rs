//! What the `forge.*` actions give and take.

use minijinja::value::Serde;

use crate::external::forge::{self, CheckState, Entry, Place, Published};
use crate::language::expr::{Value, record, value};
use crate::review::{ForgeKind, Side};

record! {
    pub struct Comment {
        /// The forge's id for it.
        id: String,
        /// The account that wrote it.
        author: String,
        /// Whether the forge says that a program wrote it.
        bot: bool,
        /// Whether moot posted it, from the account that it runs as now.
        own: bool,
        /// Without its hidden marker.
        body: String,
        /// Its page.
        url: String,
        /// When it was posted.
        created: String,
        /// The `tag` that it was posted with. Only an own comment has one.
        tag: Option<String>,
        /// The commit that was reviewed. Only an own comment has one.
        commit: Option<String>,
        /// The `data` that it was posted with. Only an own comment has any.
        data: Option<Value>,
        /// Equal for two comments of which one would repeat the other. Only an own comment has one.
        fingerprint: Option<String>,
        /// The id of its thread, where it has one.
        discussion: Option<String>,
        /// The file that it is on.
        path: Option<String>,
        /// The line that it is on.
        line: Option<usize>,
        /// The version that `line` counts in.
        side: Option<Side>,
    }

    pub struct Thread {
        /// The forge's id for it.
        id: String,
        /// Its page.
        url: String,
        /// The same as `id`.
        discussion: String,
        /// Who began it.
        author: String,
        /// Whether a program began it.
        bot: bool,
        /// Whether it is marked as resolved.
        resolved: bool,
        /// Whether the line that it was on is gone.
        outdated: bool,
        /// The file that it is on.
        path: Option<String>,
        /// The line that it is on.
        line: Option<usize>,
        /// The version that `line` counts in.
        side: Option<Side>,
        /// Oldest first.
        comments: Vec<Comment>,
    }

    pub struct Target {
        /// The forge's id for it.
        id: String,
        /// Its page.
        url: String,
        /// The id of its thread, where it has one.
        discussion: Option<String>,
        /// The file that it is on.
        path: Option<String>,
        /// The line that it is on.
        line: Option<usize>,
        /// The version that `line` counts in.
        side: Option<Side>,
    }

    pub struct Check {
        /// As the forge lists it.
        name: String,
        /// How it stands.
        state: CheckState,
        /// Whether it must pass before the request is merged.
        required: bool,
        /// Its page.
        url: Option<String>,
        /// What the check says of itself.
        summary: String,
        /// Of a failed check, the part of its log around the failure, where that can be read.
        log: Option<String>,
    }

    pub struct Remark {
        /// The file that it goes on.
        path: Option<String>,
        /// Its first line.
        line: Option<usize>,
        /// Its last line.
        end_line: Option<usize>,
        /// The side that the lines are counted on; `new` by default.
        side: Option<Side>,
        /// Markdown.
        body: String,
        /// What makes it the same comment on a later run; by default its path and the text of its lines.
        id: Option<String>,
        /// Code to replace the lines with.
        suggestion: Option<String>,
        /// The text that the suggestion was written for. Where the lines read otherwise, it is shown as plain code.
        replaces: Option<String>,
        /// A hidden value that `forge.threads` reads back.
        data: Option<Value>,
    }

    pub struct Reply {
        /// One of `forge.comments` or `forge.threads`.
        to: Target,
        /// Markdown. Without it, the thread is only resolved or reopened.
        body: Option<String>,
        /// As for `forge.reply`.
        data: Option<Value>,
        /// Whether to resolve the thread, or to reopen it. Where that is refused, there is only a warning.
        resolved: Option<bool>,
    }

    pub struct Seen {
        /// As `forge.comments` gave it.
        fingerprint: Option<String>,
    }

    pub struct Posted {
        /// Its page.
        url: String,
        /// The request's.
        number: usize,
        /// Where it went.
        forge: ForgeKind,
        /// The id of the thread that it is in, where it is in one.
        discussion: Option<String>,
        /// Whether it was there already, so that nothing was posted.
        existed: bool,
        /// Whether nothing was posted because another run had just posted a summary that is at least as new.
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

impl From<Seen> for forge::Seen {
    fn from(Seen { fingerprint }: Seen) -> Self {
        Self { fingerprint }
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
