//! Adds replies, and the resolving of threads, to a [`Publication`].

use super::formatter::CommentFormatter;
use super::publication::Publication;
use super::remarks::line_number;
use crate::external::forge::text::RESOLVED_TAG;
use crate::external::forge::{Features, ForgeError, Place, Post, Role};
use crate::language::expr::{Value, record, value};
use crate::review::{Gap, Side};

record! {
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

impl Publication {
    pub fn reply(mut self, to: &Target, body: &str, data: Option<Value>, gaps: &[Gap]) -> Result<Self, ForgeError> {
        self.add_reply(to, body, data, false, gaps)?;
        Ok(self)
    }

    /// Reopens a thread before the reply and resolves it after, so a killed run never resolves one without a reply.
    pub fn replies(mut self, replies: Vec<Reply>) -> Result<Self, ForgeError> {
        for Reply { to, body, data, resolved } in replies {
            let marking = |wanted: bool| {
                let thread = to.discussion.clone().filter(|_| resolved == Some(wanted))?;
                Some(Post::Resolve { thread, url: to.url.clone(), resolved: wanted })
            };
            self.posts.extend(marking(false));
            if let Some(body) = body {
                self.add_reply(&to, &body, data, resolved == Some(true), &[])?;
            }
            self.posts.extend(marking(true));
        }
        Ok(self)
    }

    pub fn resolve(mut self, thread: &Target) -> Result<Self, ForgeError> {
        let Some(id) = &thread.discussion else {
            return Err(
                ForgeError::usage(format!("{} is in no thread", thread.url)).hint("take one from `forge.threads`")
            );
        };
        let forge = self.formatter.forge;
        if !Features::of(forge).threads {
            self.notes.push(format!("{}'s API cannot resolve a thread, so a comment says so instead.", forge.title()));
            self.formatter.tag = Some(RESOLVED_TAG.into());
            return self.reply(thread, "Resolved.", None, &[]);
        }
        self.posts.push(Post::Resolve { thread: id.clone(), url: thread.url.clone(), resolved: true });
        Ok(self)
    }

    /// Any `data` identifies the reply instead of its text, because a model words a reply differently each time.
    fn add_reply(
        &mut self,
        to: &Target,
        body: &str,
        data: Option<Value>,
        resolves: bool,
        gaps: &[Gap],
    ) -> Result<(), ForgeError> {
        let CommentFormatter { forge, secrets, commit, tag, .. } = &self.formatter;
        let mut formatter = CommentFormatter::new(*forge, secrets, commit, tag.as_deref())?;
        formatter.data = data.and_then(|data| formatter.fit_data(value::to_json(&data)));
        let id = to.discussion.as_ref().unwrap_or(&to.id);
        let side = to.side.unwrap_or(Side::New);
        let place = to.path.clone().map(|path| Place { path, line: to.line.map(line_number), side });
        let is_linked = to.discussion.is_some() || body.contains(&to.url) || body.trim().is_empty();
        let body = if is_linked { body.into() } else { format!("In reply to {}\n\n{body}", to.url) };
        let text = formatter.with_gaps(if place.is_some() { &[] } else { gaps }, &body)?;
        let identity = formatter.data.as_ref().map_or_else(|| text.clone(), ToString::to_string);
        let parts = formatter.comments(
            &text,
            &format!("reply to {id}"),
            &identity,
            Role::Reply { to: id.clone(), resolves },
            false,
        )?;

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
