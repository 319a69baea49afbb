//! Makes a suite from history: each case is a commit that brought in a bug, found from the commit that fixed it.
//!
//! A wrong label counts against every reviewer, so a doubtful fix is skipped.

mod edits;
mod message;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use regex::Regex;

use self::edits::{Edit, Edits};
use self::message::Message;
use super::files::save;
use super::suite::{Case, Defect, FILE, Place, Suite};
use crate::external::workspace::{Blame, Commit, Git, log};
use crate::runtime::app::Error;
use crate::runtime::report::inert_json;

/// The maximum number of lines that a case adds and removes. One label says too little about a larger change.
const MAX_CASE_LINES: usize = 500;
/// Code that went unfixed for longer was likely right until something around it changed.
const MAX_SECONDS_TO_FIX: i64 = 365 * 24 * 60 * 60;

#[derive(clap::Args)]
pub struct MiningOptions {
    /// A new folder for the suite
    pub folder: PathBuf,
    /// The maximum number of cases. The newest are taken first
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Skip a fix that adds and removes more lines of code than this
    #[arg(long, value_name = "N", default_value_t = 30)]
    max_lines: usize,
    /// The pattern that the subject of a fix matches [default: words such as fix, bug and crash]
    #[arg(long, value_name = "REGEX")]
    grep: Option<Regex>,
    /// Read the repository in this folder
    #[arg(short = 'C', value_name = "DIR", default_value = ".")]
    dir: PathBuf,
}

/// Writes the suite, and returns the number of its cases.
pub fn mine(options: &MiningOptions) -> Result<usize, Error> {
    let MiningOptions { folder, dir, .. } = options;
    if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::usage(format!("`{}` is not empty", folder.display()), "name a new folder".to_owned()));
    }
    let no_repository = || Error::usage("there is no git repository here", "run this in a clone, or use -C".to_owned());
    let git = Git::find(dir)?.ok_or_else(no_repository)?;
    let mut cases = regressions(&git, options)?;
    if cases.is_empty() {
        let lines = options.max_lines;
        let message = format!("no commit here is a fix of at most {lines} lines of code whose cause is clear");
        let hint = "say what the subject of a fix looks like with --grep, raise --max-lines, or fetch more history";
        return Err(Error::usage(message, hint.to_owned()));
    }
    let file = folder.join(FILE);
    // This creates the folder, which `repository_path` needs.
    save(&file, b"")?;
    for case in &mut cases {
        case.repo = Some(repository_path(&git.root, folder));
    }
    let about = "Commits from the repository's history that brought in a bug. Each label is made from its fix.";
    let suite = Suite { about: about.into(), cases, ..Suite::default() };
    save(&file, (inert_json(&suite) + "\n").as_bytes())?;
    Ok(suite.cases.len())
}

/// The path is relative for a suite inside the repository, so that it works in every clone.
fn repository_path(root: &Path, folder: &Path) -> String {
    let depth = folder.canonicalize().ok().and_then(|folder| Some(folder.strip_prefix(root).ok()?.iter().count()));
    depth.map_or_else(|| root.to_string_lossy().into_owned(), |depth| vec![".."; depth].join("/"))
}

/// The cases, ordered by their newest fix, newest first.
fn regressions(git: &Git, options: &MiningOptions) -> Result<Vec<Case>, Error> {
    let commits = log::ordinary_commits(git)?;
    let by_sha = commits.iter().map(|commit| (commit.sha.as_str(), commit)).collect();
    let history = History { git, by_sha };
    let mut cases: Vec<Case> = Vec::new();
    for fix in &commits {
        let message = Message(&fix.message);
        if !options.grep.as_ref().map_or_else(|| message.is_fix(), |it| it.is_match(message.subject())) {
            continue;
        }
        let Some((cause, defect)) = history.cause_of(fix, options.max_lines)? else { continue };
        match cases.iter_mut().find(|case| case.name == short_sha(cause)) {
            // This is the same fix, cherry-picked onto another branch.
            Some(case) if case.defects.iter().any(|known| known.places == defect.places) => {}
            Some(case) => case.defects.push(defect),
            None => cases.push(Case {
                name: short_sha(cause),
                base: Some(cause.parent.clone()),
                head: Some(cause.sha.clone()),
                defects: vec![defect],
                ..Case::default()
            }),
        }
        if cases.len() >= options.limit as usize {
            break;
        }
    }
    Ok(cases)
}

fn short_sha(commit: &Commit) -> String {
    commit.sha.chars().take(12).collect()
}

struct History<'a> {
    git: &'a Git,
    by_sha: HashMap<&'a str, &'a Commit>,
}

impl<'a> History<'a> {
    /// The commit that brought in the bug that `fix` corrects, and the defect's places in that commit.
    fn cause_of(&self, fix: &Commit, max_lines: usize) -> Result<Option<(&'a Commit, Defect)>, Error> {
        // This size includes comments and inline tests, so it is only a quick check that avoids reading a huge commit.
        let files = log::lines_changed_by(self.git, fix)?;
        let size: usize = files.iter().filter(|(path, _)| edits::is_code(path)).map(|(_, lines)| lines).sum();
        if size > max_lines.saturating_add(MAX_CASE_LINES) {
            return Ok(None);
        }
        let edits = Edits::read(self.git, fix, files.keys())?;
        if edits.size() > max_lines || edits.in_code.iter().all(Edit::only_rewords) {
            return Ok(None);
        }
        // A pure addition is usually an import or a helper, so it counts only if the fix has nothing else.
        let only_adds = edits.in_code.iter().all(Edit::only_adds);
        let corrections: Vec<&Edit> = edits.in_code.iter().filter(|edit| only_adds || !edit.only_adds()).collect();
        let blames = self.blame(fix, &corrections)?;

        let message = Message(&fix.message);
        let mut suspects = blames.iter().filter_map(|blame| self.by_sha.get(blame.sha.as_str()).copied());
        let named = suspects.clone().find(|suspect| message.blames(&suspect.sha, &Message(&suspect.message)));
        let Some(cause) = named.or_else(|| suspects.next()) else { return Ok(None) };
        let is_likely = !only_adds
            && (edits.has_tests || message.names_a_failure())
            && blames.iter().all(|blame| blame.sha == cause.sha)
            && fix.time - cause.time <= MAX_SECONDS_TO_FIX;
        if named.is_none() && !is_likely {
            return Ok(None);
        }
        let files = log::lines_changed_by(self.git, cause)?;
        if files.values().sum::<usize>() > MAX_CASE_LINES {
            return Ok(None);
        }
        if named.is_none() {
            let earlier = Edits::read(self.git, cause, files.keys())?;
            if corrections.iter().any(|edit| earlier.inherited(edit)) {
                return Ok(None);
            }
        }
        let places = places(blames.iter().filter(|blame| blame.sha == cause.sha && files.contains_key(&blame.path)));
        // Many messages give only an issue's number, which tells a judge nothing.
        let diff = edits.in_code.iter().map(Edit::as_diff).collect::<Vec<_>>().join("\n");
        let about = format!("The defect that {} fixed: {}\n{diff}", short_sha(fix), message.summary());
        Ok((!places.is_empty()).then_some((cause, Defect { about, places })))
    }

    /// The commits that wrote the lines that these edits of `fix` replace.
    fn blame(&self, fix: &Commit, edits: &[&Edit]) -> Result<Vec<Blame>, Error> {
        let mut blames = Vec::new();
        for file in edits.chunk_by(|one, next| one.path == next.path) {
            let lines: Vec<u32> = file.iter().flat_map(|edit| edit.lines.iter().copied()).collect();
            blames.extend(log::blame(self.git, &fix.parent, &file[0].path, &lines)?);
        }
        Ok(blames)
    }
}

/// Joins consecutive lines into one place.
fn places<'a>(blames: impl Iterator<Item = &'a Blame>) -> Vec<Place> {
    let mut places: Vec<Place> = Vec::new();
    for Blame { path, line, .. } in blames {
        match places.last_mut() {
            Some(last) if last.path == *path && last.end_line.unwrap_or(last.line) + 1 == *line => {
                last.end_line = Some(*line);
            }
            _ => places.push(Place { path: path.clone(), line: *line, end_line: None, side: None }),
        }
    }
    places
}
