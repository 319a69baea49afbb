//! Decides how much of a changed file a model is shown, and picks the sample for a summarized file.

use super::{ChangedFile, FileStatus, Line, LineKind, data, symbols};

/// A deleted file this small takes no more room than its summary.
const SMALL_DELETION_BYTES: usize = 2 << 10;
const FIRST_LINES: usize = 10;
const LAST_LINES: usize = 3;
const MAX_DEFINITIONS: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presentation {
    /// The whole diff. For a notebook, all changes to its cells' source.
    Whole,
    /// Only a sample: the file is data, or deleted, or a notebook whose source is unchanged.
    Summary,
    /// Only the file's name.
    Generated,
    /// Only the file's name.
    Binary,
    /// The file should be reviewed, but cannot be read.
    Unreadable,
}

impl ChangedFile {
    pub fn presentation(&self) -> Presentation {
        let is_deleted = self.status == FileStatus::Deleted;
        if self.generated && !self.named {
            Presentation::Generated
        } else if self.unread {
            Presentation::Unreadable
        } else if self.binary {
            // Padding a script with binary bytes must not let it skip the review.
            let is_source = !is_deleted && self.language.as_deref().is_some_and(symbols::is_code);
            if self.named || is_source { Presentation::Unreadable } else { Presentation::Binary }
        } else if is_deleted && data::size(self.lines()) > SMALL_DELETION_BYTES
            || self.notebook && self.hunks.is_empty()
            || !self.named && data::is_data(self)
        {
            Presentation::Summary
        } else {
            Presentation::Whole
        }
    }

    /// Whether a model is shown more than the file's name.
    pub fn has_content(&self) -> bool {
        matches!(self.presentation(), Presentation::Whole | Presentation::Summary)
    }

    /// The lines of the diff that a model is shown.
    pub fn shown_lines(&self) -> Vec<&Line> {
        match self.presentation() {
            Presentation::Whole => self.lines().collect(),
            Presentation::Summary => self.sample(),
            Presentation::Generated | Presentation::Binary | Presentation::Unreadable => Vec::new(),
        }
    }

    /// The first and last changed lines, plus a deleted file's definitions and an SQL dump's statements.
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
            let defines = definitions < MAX_DEFINITIONS && code.is_some_and(|code| symbols::defines(&line.text, code));
            definitions += usize::from(defines);
            *nth <= FIRST_LINES || *nth + LAST_LINES > total || defines || is_dump && !is_row
        };
        data::sql_lines(self).filter(is_sampled).map(|(line, _)| line).collect()
    }
}
