//! How much of a changed file a model is shown, and the sample that stands for one that is summed up.

use super::{ChangedFile, FileStatus, Line, LineKind, data, symbols};

/// A deleted file this small takes no more room than its summary.
const SMALL_DELETION_BYTES: usize = 2 << 10;
const FIRST_LINES: usize = 10;
const LAST_LINES: usize = 3;
const MOST_DEFINITIONS: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Showing {
    /// All of its diff; of a notebook, all that changed in its cells' source.
    Whole,
    /// A sample: it is data, or deleted, or a notebook whose source stays as it was.
    Summary,
    /// Only its name.
    Generated,
    /// Only its name.
    Binary,
    /// It should be read, and cannot be.
    Unreadable,
}

impl ChangedFile {
    pub fn showing(&self) -> Showing {
        let is_deleted = self.status == FileStatus::Deleted;
        if self.generated && !self.named {
            Showing::Generated
        } else if self.unread {
            Showing::Unreadable
        } else if self.binary {
            // Padding a script with binary bytes must not take it past a review.
            let is_source = !is_deleted && self.language.as_deref().is_some_and(symbols::is_code);
            if self.named || is_source { Showing::Unreadable } else { Showing::Binary }
        } else if is_deleted && data::size(self.lines()) > SMALL_DELETION_BYTES
            || self.notebook && self.hunks.is_empty()
            || !self.named && self.is_data()
        {
            Showing::Summary
        } else {
            Showing::Whole
        }
    }

    /// Whether a model is shown more of it than its name.
    pub fn has_content(&self) -> bool {
        matches!(self.showing(), Showing::Whole | Showing::Summary)
    }

    /// The lines of its diff that a model is shown.
    pub fn shown_lines(&self) -> Vec<&Line> {
        match self.showing() {
            Showing::Whole => self.lines().collect(),
            Showing::Summary => self.sample(),
            Showing::Generated | Showing::Binary | Showing::Unreadable => Vec::new(),
        }
    }

    /// The first and last lines, and what would be missed most: a deleted file's definitions, a dump's statements.
    fn sample(&self) -> Vec<&Line> {
        let is_deleted = self.status == FileStatus::Deleted;
        let is_dump = !is_deleted && self.language.as_deref() == Some("sql");
        let code = self.language.as_deref().filter(|language| is_deleted && symbols::is_code(language));
        let mut seen = [0; 3];
        let mut definitions = 0;
        let is_sampled = |&(line, is_row): &(&Line, bool)| {
            let total = match line.kind {
                LineKind::Added => self.additions,
                LineKind::Removed => self.deletions,
                LineKind::Context => return false,
            };
            let nth = &mut seen[line.kind as usize];
            *nth += 1;
            let defines = definitions < MOST_DEFINITIONS && code.is_some_and(|code| symbols::defines(&line.text, code));
            definitions += usize::from(defines);
            *nth <= FIRST_LINES || *nth + LAST_LINES > total || defines || is_dump && !is_row
        };
        self.sql_lines().filter(is_sampled).map(|(line, _)| line).collect()
    }
}
