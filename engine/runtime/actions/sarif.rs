//! The action `sarif.read`.

use std::collections::BTreeSet;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use serde_json::Value as Json;

use super::action::{Action, Step, usage};
use crate::external::net::JsonExt;
use crate::language::compiler::{Effect, Facts};
use crate::language::expr::record;
use crate::review::{Change, ChangedFile, LineKind, text};
use crate::runtime::exec::Failure;
use crate::util::blocking::blocking;

const MAX_RESULTS: usize = 100;
const MAX_BYTES: usize = 500;

record! {
    pub struct Read {
        /// Keep only results on the lines that this change adds or alters.
        change: Arc<Change>,
        /// The texts of SARIF 2.1 files.
        reports: Vec<String>,
    }

    pub struct Remark {
        /// The linter's name.
        tool: String,
        /// The linter's id for the rule.
        rule: String,
        /// The level is `error`, `warning` or `note`.
        level: String,
        /// The changed file.
        path: String,
        /// The first line, or `none` for the whole file.
        line: Option<usize>,
        /// The linter's message.
        message: String,
    }
}

impl Action for Read {
    const NAME: &str = "sarif.read";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { is_derived: true, ..Facts::DEFAULT };
    const ABOUT: &str = "Gives the 100 most severe linter results on the changed lines, as evidence for a reviewer.";
    type Output = Vec<Remark>;

    async fn run(self, step: &mut Step<'_>) -> Result<Vec<Remark>, Failure> {
        let mut remarks = blocking::<_, Failure>(move || {
            let mut remarks = Vec::new();
            for report in self.reports {
                for run in runs(&report)? {
                    remarks
                        .extend(run["results"].items().iter().filter_map(|result| remark(result, &run, &self.change)));
                }
            }
            Ok(remarks)
        })
        .await?;
        if remarks.len() > MAX_RESULTS {
            step.warn(format!("of the linters' {} results, only the worst {MAX_RESULTS} are used", remarks.len()));
        }
        remarks.sort_by_key(|remark| (remark.level != "error", remark.level != "warning"));
        remarks.truncate(MAX_RESULTS);
        Ok(remarks)
    }
}

fn runs(report: &str) -> Result<Vec<Json>, Failure> {
    let no_sarif = |why: String| {
        usage(format!("a linter's report is not SARIF: {why}"))
            .hint("have the linter write SARIF, as in `ruff check --output-format sarif --output-file lint.sarif`")
    };
    match report.parse::<Json>().map_err(|error| no_sarif(error.to_string()))?.get_mut("runs").map(Json::take) {
        Some(Json::Array(runs)) => Ok(runs),
        _ => Err(no_sarif("it has no list `runs`".into())),
    }
}

fn remark(result: &Json, run: &Json, change: &Change) -> Option<Remark> {
    let is_suppressed = result["suppressions"].items().iter().any(|it| it["status"] != "rejected");
    if is_suppressed || result["kind"].as_str().is_some_and(|kind| kind != "fail") {
        return None;
    }
    let place = &result["locations"][0]["physicalLocation"];
    let artifact = &place["artifactLocation"];
    let listed = || run["artifacts"][artifact["index"].as_u64()? as usize]["location"]["uri"].as_str();
    let file = changed_file(artifact["uri"].as_str().or_else(listed)?, change)?;
    let first = place["region"]["startLine"].as_u64();
    if let Some(first) = first {
        let lines = first..=place["region"]["endLine"].as_u64().unwrap_or(first);
        let mut added = file.lines().filter(|line| line.kind == LineKind::Added).filter_map(|line| line.new);
        added.find(|&line| lines.contains(&u64::from(line)))?;
    }
    let driver = &run["tool"]["driver"];
    let rule = driver["rules"].items().iter().find(|rule| rule["id"] == result["ruleId"]);
    let level = result["level"].as_str().or_else(|| rule?["defaultConfiguration"]["level"].as_str());
    let clipped = |json: &Json| text::clip(json.text(), MAX_BYTES).into_owned();
    Some(Remark {
        tool: clipped(&driver["name"]),
        rule: clipped(&result["ruleId"]),
        level: match level {
            Some("error") => "error",
            Some("note" | "none") => "note",
            _ => "warning",
        }
        .into(),
        path: file.path.clone(),
        line: first.map(|line| line as usize),
        message: clipped(&result["message"]["text"]),
    })
}

/// The linter may have run in another checkout, or in a folder of this one.
fn changed_file<'c>(uri: &str, change: &'c Change) -> Option<&'c Arc<ChangedFile>> {
    let path = percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
    let path = path.trim_start_matches("./");
    let all = change
        .snapshot
        .paths()
        .unwrap_or_else(|_| BTreeSet::from_iter(&*change.paths()).into_iter().cloned().collect());
    let mut endings = [path].into_iter().chain(path.match_indices('/').map(|(at, _)| &path[at + 1..]));
    match endings.find(|ending| all.binary_search_by(|it| it.as_str().cmp(ending)).is_ok()) {
        Some(known) => change.file(known),
        None => change.files.iter().find(|file| format!("/{}", file.path).ends_with(&format!("/{path}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::{ChangeInfo, ChangeKind, FileStatus, Side, Snapshot, SnapshotError};

    #[derive(Debug)]
    struct Unlistable;

    impl Snapshot for Unlistable {
        fn id(&self) -> &str {
            "unlistable"
        }

        fn is_whole(&self) -> bool {
            true
        }

        fn paths(&self) -> Result<Arc<[String]>, SnapshotError> {
            Err(SnapshotError { what: "the list of files".into(), cause: "git failed".into() })
        }

        fn read(&self, _: &str, _: Side) -> Result<Option<Arc<[u8]>>, SnapshotError> {
            Ok(None)
        }
    }

    #[test]
    fn every_changed_file_is_found_when_the_tree_cannot_be_listed() {
        let paths = ["a.py", "b.py", "yarn.lock"];
        let files = paths.map(|path| ChangedFile::new(path, FileStatus::Modified, Vec::new()));
        let change = Change::new(ChangeInfo::new(ChangeKind::Branch), files, Arc::new(Unlistable));
        for path in paths {
            assert_eq!(changed_file(&format!("file:///ci/{path}"), &change).map(|file| &*file.path), Some(path));
        }
    }
}
