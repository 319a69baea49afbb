//! Reads the files of three public benchmarks as suites.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value as Json;

use super::files::read_json;
use super::suite::{Case, Defect, FILE, Place, Suite};
use crate::review::Side;
use crate::runtime::app::Error;

/// AACR-Bench's file of wrong comments. It has the same format as the file of right ones.
const WRONG_COMMENTS: &str = "negative_samples.json";

#[derive(Deserialize)]
struct Martian {
    pr_title: Option<String>,
    url: String,
    comments: Vec<MartianComment>,
}

#[derive(Deserialize)]
struct MartianComment {
    comment: String,
}

#[derive(Deserialize)]
struct Aacr {
    #[serde(rename = "githubPrUrl")]
    url: String,
    source_commit: String,
    target_commit: String,
    comments: Vec<LineComment>,
}

#[derive(Deserialize)]
struct ReviewBench {
    pr: ReviewBenchPull,
    findings: Vec<LineComment>,
}

#[derive(Deserialize)]
struct ReviewBenchPull {
    repo: String,
    pr_number: u64,
    base: String,
    head: String,
}

/// A comment on lines, as AACR-Bench or ReviewBench spells it.
#[derive(Deserialize)]
struct LineComment {
    #[serde(alias = "note")]
    message: String,
    #[serde(alias = "file")]
    path: Option<String>,
    #[serde(alias = "from_line")]
    start_line: Option<u32>,
    #[serde(alias = "to_line")]
    end_line: Option<u32>,
    side: Option<String>,
    tp_fp: Option<String>,
}

/// Reads one file, or every JSON file of a folder.
pub fn read(path: &Path) -> Result<Suite, Error> {
    if path.ends_with(WRONG_COMMENTS) {
        let message = format!("{WRONG_COMMENTS} lists wrong comments, which are not defects");
        return Err(Error::usage(message, "give positive_samples.json".to_owned()));
    }
    let is_data = |file: &PathBuf| file.extension().is_some_and(|it| it == "json") && !file.ends_with(WRONG_COMMENTS);
    let files: BTreeSet<PathBuf> = match path.read_dir() {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).filter(is_data).collect(),
        Err(_) => [path.into()].into(),
    };
    let mut cases = Vec::new();
    let mut sources = BTreeSet::new();
    let mut counts = HashMap::new();
    for file in &files {
        let entries = match read_json(file)? {
            Json::Array(entries) => entries,
            entry => vec![entry],
        };
        for (index, entry) in entries.iter().enumerate() {
            let (source, mut case) = case(entry).map_err(|problem| {
                let hint = format!("a suite is a {FILE}, or a file of Martian's benchmark, AACR-Bench or ReviewBench");
                Error::usage(format!("cannot read entry {} of `{}`: {problem}", index + 1, file.display()), hint)
            })?;
            // A benchmark may list the same request at several commits.
            let count = counts.entry(case.name.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *count > 1 {
                case.name += &format!("-{count}");
            }
            sources.insert(source);
            cases.push(case);
        }
    }
    Ok(Suite { about: format!("Labels from {}.", Vec::from_iter(sources).join(" and ")), cases, ..Suite::default() })
}

/// Returns the name of the benchmark whose format the entry has, and the entry as a case.
fn case(entry: &Json) -> serde_json::Result<(&'static str, Case)> {
    let commits = |name, repo, base, head, comments: Vec<LineComment>| {
        let defects = comments.into_iter().filter_map(LineComment::defect).collect();
        Case { name, repo: Some(repo), base: Some(base), head: Some(head), defects, ..Case::default() }
    };
    Ok(if entry.get("githubPrUrl").is_some() {
        let Aacr { url, source_commit, target_commit, comments } = Aacr::deserialize(entry)?;
        let repo = url.rsplit_once("/pull/").map_or(url.as_str(), |(repo, _)| repo);
        ("AACR-Bench", commits(name(&url), repo.into(), source_commit, target_commit, comments))
    } else if entry.get("pr").is_some() {
        let ReviewBench { pr, findings } = ReviewBench::deserialize(entry)?;
        let repo = if pr.repo.contains("://") { pr.repo } else { format!("https://github.com/{}", pr.repo) };
        ("ReviewBench", commits(name(&format!("{repo}/{}", pr.pr_number)), repo, pr.base, pr.head, findings))
    } else {
        let Martian { pr_title, url, comments } = Martian::deserialize(entry)?;
        let defects = comments.into_iter().map(|it| Defect { about: it.comment, places: Vec::new() }).collect();
        ("Martian's benchmark", Case { name: name(&url), title: pr_title, pull: Some(url), defects, ..Case::default() })
    })
}

/// `shop-12` for `https://github.com/acme/shop/pull/12`.
fn name(url: &str) -> String {
    let mut parts = url.rsplit('/').filter(|part| !matches!(*part, "" | "pull"));
    let number = parts.next().unwrap_or_default();
    let repo = parts.next().unwrap_or_default();
    format!("{}-{number}", repo.trim_start_matches('.'))
}

impl LineComment {
    /// Returns `None` for a comment that is labelled as wrong.
    fn defect(self) -> Option<Defect> {
        let lines = [self.start_line, self.end_line].into_iter().flatten().filter(|line| *line > 0);
        let first = lines.clone().min();
        let end_line = lines.max();
        let side = self.side.filter(|side| side.eq_ignore_ascii_case("left")).map(|_| Side::Old);
        let place = self.path.zip(first).map(|(path, line)| Place { path, line, end_line, side });
        let is_right = self.tp_fp.is_none_or(|label| label.eq_ignore_ascii_case("tp"));
        is_right.then(|| Defect { about: self.message, places: place.into_iter().collect() })
    }
}
