//! Formats, and `--fix`.

use std::fs;

use serde_json::json;

use crate::support::{RunResult, Sandbox};

fn in_format(format: &str, above: &str) -> RunResult {
    let sandbox = Sandbox::branch(&[("a", "1")], &[("a", "2")]);
    sandbox.write("ci/a,b.kdl", format!("{above}workflow w {{\n    flag spare\n}}")).write("ci/c.kdl", "lane l x=true");
    let ran: RunResult = sandbox
        .command(&["lint", ".", "--format", format])
        .current_dir(sandbox.dir().join("ci"))
        .output()
        .unwrap()
        .into();
    ran.exits(1)
}

#[test]
fn json_has_each_finding_with_its_range_and_fix() {
    let range = json!({ "line": 1, "column": 10, "end_line": 1, "end_column": 14 });
    let expected = json!({
        "rule": "kdl-1-syntax", "level": "error", "path": "c.kdl", "range": range,
        "message": "`true` is KDL 1 syntax", "hint": "write `#true`",
        "fix": { "title": "write `#true`", "edits": [{ "range": range, "text": "#true" }] },
    });
    let report = in_format("json", "").json();
    assert_eq!((&report["files"], &report["findings"][1]), (&json!(2), &expected));
}

#[test]
fn ci_formats_name_files_from_the_root_of_the_repository() {
    in_format("github", "").prints(
        "::warning file=ci/a%2Cb.kdl,line=2,endLine=2,col=10,endColumn=15,title=moot lint%3A unused-argument::\
         nothing reads the flag `spare`%0Ahelp: ",
    );
    let run = &in_format("sarif", "").json()["runs"][0];
    let result = &run["results"][0];
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    let region = json!({ "startLine": 2, "endLine": 2, "startColumn": 10, "endColumn": 15 });
    let location = json!({ "artifactLocation": { "uri": "ci/a%2Cb.kdl" }, "region": region });
    assert_eq!((&result["level"], &result["locations"][0]["physicalLocation"]), (&json!("warning"), &location));
    assert!(rules.iter().any(|rule| rule["id"] == result["ruleId"]));
}

#[test]
fn a_finding_keeps_its_fingerprint_when_it_moves() {
    let [before, after] = ["", "\n\n"].map(|above| in_format("gitlab", above).json()[0].clone());
    assert_eq!(before["check_name"], "moot/lint/unused-argument");
    assert_eq!(after["location"], json!({ "path": "ci/a,b.kdl", "lines": { "begin": 4, "end": 4 } }));
    assert_eq!(before["fingerprint"], after["fingerprint"]);
}

#[test]
fn a_fix_changes_nothing_else_however_the_file_was_saved() {
    let before = "\u{feff}# Gr\u{fc}\u{df}e {\r\nimport \"moot:std/checks.kdl\"\r\nworkflow w { // true\n\tflag a default=true\r\n\
                  \tprint r\"a\\d\" when=args.a; print r#\"b\"c\"#\r\n}";
    let after = "\u{feff}// Gr\u{fc}\u{df}e {\r\nworkflow w { // true\n\tflag a default=#true\r\n\
                 \tprint #\"a\\d\"# when=args.a; print #\"b\"c\"#\r\n}";
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    for (before, after) in [(before.as_bytes().to_vec(), after.as_bytes().to_vec()), (utf16(before), utf16(after))] {
        let sandbox = Sandbox::new();
        sandbox.write("w.kdl", before).moot(&["lint", "w.kdl"]).exits(1).prints_error("--fix corrects 4");
        sandbox.moot(&["lint", "w.kdl", "--fix", "--deny", "warnings"]).exits(0).prints_error("Fixed w.kdl");
        assert_eq!(fs::read(sandbox.dir().join("w.kdl")).unwrap(), after);
    }
}

#[test]
fn a_fix_goes_past_the_mistakes_that_one_pass_shows() {
    let sandbox = Sandbox::new();
    sandbox.write("w.kdl", format!("workflow w {{\n{}}}", "print a when=true\n".repeat(70)));
    sandbox.moot(&["lint", "w.kdl", "--fix"]).exits(0);
}

#[test]
fn what_is_not_certain_or_not_asked_for_is_left_as_it_is() {
    let scale = "scale weight { level blocker; level nit }";
    for (kdl, library) in [
        ("import lib.kdl // Soon.\nworkflow w", ""),
        ("import lib.kdl\nworkflow w", "lane l { facts { on true } }"),
        ("workflow w { print nan # when=false\n}", ""),
        // The grade is the import's only use.
        (
            "import lib.kdl\nformation f { input a any; let b \"a | at_least('nit')\" }\nworkflow w { call c f a=1 }",
            scale,
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("w.kdl", kdl).write("lib.kdl", library).moot(&["lint", "w.kdl", "--fix"]);
        assert_eq!((sandbox.read("w.kdl").as_str(), sandbox.read("lib.kdl").as_str()), (kdl, library));
    }
}
