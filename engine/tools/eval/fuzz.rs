//! Fuzzes the reading of suites, in moot's format and in those of the public benchmarks.

use std::collections::HashSet;
use std::fs;

use serde_json::json;

use super::load::read_suite;
use crate::util::fuzz;

#[test]
fn a_suite_that_is_taken_has_cases_that_stay_in_its_folder() {
    let url = "https://forge.test/o/r/pull/1";
    let sha = "0123abcd";
    let defects =
        json!([{"about": "Off by one", "places": [{"path": "a.py", "line": 2, "end_line": 3, "side": "old"}]}]);
    let samples = [
        json!({"about": "A", "cases": [{"name": "one", "repo": "../r", "base": sha, "head": sha, "defects": defects},
                                       {"name": "two", "pull": url, "defects": []}]}),
        json!([{"pr_title": "A", "url": url, "comments": [{"comment": "No."}]}]),
        json!([{"githubPrUrl": url, "source_commit": sha, "target_commit": sha,
                "comments": [{"note": "No.", "path": "a.py", "from_line": 2, "to_line": 3}]}]),
    ];
    let folder = tempfile::tempdir().expect("a folder");
    fuzz::run("suites", 1_000, samples.map(|sample| sample.to_string()), move |input, _| {
        let file = folder.path().join("cases.json");
        fs::write(&file, input).expect("a file");
        let Ok(suite) = read_suite(&file) else { return false };
        let mut names = HashSet::new();
        for case in &suite.cases {
            assert!(names.insert(&case.name), "two cases share a name");
            assert_eq!(suite.folder.join(&case.name).parent(), Some(&*suite.folder), "a name leads out");
            for place in case.defects.iter().flat_map(|defect| &defect.places) {
                assert!(place.is_near(place, 0), "no finding could match a label");
            }
        }
        true
    });
}
