//! Reads past commits: their messages, their changed files, and `git blame`.

use std::collections::BTreeMap;

use super::Result;
use super::git::{self, Git};

/// A commit that has one parent.
pub struct Commit {
    pub sha: String,
    pub parent: String,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
    pub message: String,
}

/// The commit that wrote a line, and where the line was then.
pub struct Blame {
    pub sha: String,
    pub path: String,
    pub line: u32,
}

/// The single-parent commits in the history of `HEAD`, newest first.
pub fn ordinary_commits(git: &Git) -> Result<Vec<Commit>> {
    log(git, &["HEAD"])
}

/// `None` for a merge or a first commit.
pub fn ordinary_commit(git: &Git, sha: &str) -> Result<Option<Commit>> {
    Ok(log(git, &["--no-walk", sha])?.pop())
}

fn log(git: &Git, revisions: &[&str]) -> Result<Vec<Commit>> {
    let format = ["--format=%H %P %ct %B", "--encoding=UTF-8", "--no-show-signature"];
    let log = git.run(&[&["log", "-z", "--no-merges", "--min-parents=1"], &format[..], revisions, &["--"]].concat())?;
    let commit = |record| {
        let record = String::from_utf8_lossy(record);
        let mut words = record.splitn(4, ' ');
        Some(Commit {
            sha: words.next()?.into(),
            parent: words.next()?.into(),
            time: words.next()?.parse().ok()?,
            message: words.next()?.trim().into(),
        })
    };
    Ok(git::records(&log).filter_map(commit).collect())
}

/// For each path, how many lines the commit adds and removes.
pub fn lines_changed_by(git: &Git, commit: &Commit) -> Result<BTreeMap<String, usize>> {
    let counts = git.run(&["diff-tree", "-r", "-z", "--numstat", &commit.parent, &commit.sha])?;
    let file = |record| {
        let record = String::from_utf8_lossy(record);
        let mut fields = record.splitn(3, '\t');
        // A binary file has dashes for counts.
        let lines: usize = fields.by_ref().take(2).filter_map(|count| count.parse::<usize>().ok()).sum();
        Some((fields.next()?.to_owned(), lines))
    };
    Ok(git::records(&counts).filter_map(file).collect())
}

/// Blames these lines of the file as it is at `sha`, ignoring whitespace.
pub fn blame(git: &Git, sha: &str, path: &str, lines: &[u32]) -> Result<Vec<Blame>> {
    if lines.is_empty() {
        return Ok(Vec::new());
    }
    let mut command = git.command();
    command.args(["-c", "core.quotePath=false", "blame", "--line-porcelain", "-w", "--no-textconv"]);
    command.arg("--no-ignore-revs-file").args(lines.iter().map(|line| format!("-L{line},{line}")));
    let printed = git::stdout("blame", command.args([sha, "--", path]).output())?;
    let printed = String::from_utf8_lossy(&printed);
    // Each record starts with `SHA LINE_THEN LINE_NOW`, and ends with a tab and the line's text.
    let rows: Vec<&str> = printed.lines().collect();
    let read = |record: &[&str]| {
        let mut words = record.first()?.split(' ');
        let path = record.iter().find_map(|row| row.strip_prefix("filename "))?.into();
        Some(Blame { sha: words.next()?.into(), path, line: words.next()?.parse().ok()? })
    };
    Ok(rows.split(|row| row.starts_with('\t')).filter_map(read).collect())
}
