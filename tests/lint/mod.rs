//! `moot lint`. Each file in `invalid/` stands beside what it must report; `INSTA_UPDATE=always` rewrites those.

mod levels;
mod limits;
mod output;
mod reading;
mod rules;

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{RunResult, Sandbox};

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lint")
}

fn lint_fixture(path: &str) -> RunResult {
    Sandbox::new().command(&["lint", path]).current_dir(fixtures()).output().unwrap().into()
}

fn lint(kdl: impl AsRef<[u8]>) -> RunResult {
    Sandbox::new().write("test.kdl", kdl).moot(&["lint", "test.kdl"])
}

#[test]
fn every_mistake_is_reported_in_one_pass_with_its_place_and_a_hint() {
    let files = fs::read_dir(fixtures().join("invalid")).unwrap().map(|entry| entry.unwrap().file_name());
    for name in files.filter_map(|file| Some(file.to_str()?.strip_suffix(".kdl")?.to_owned())) {
        let report = lint_fixture(&format!("invalid/{name}.kdl")).exits(1).stderr;
        assert_eq!(
            report.lines().filter(|line| line.starts_with("error")).count(),
            report.matches("help: ").count(),
            "{report}"
        );
        insta::with_settings!({ snapshot_path => "invalid", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, report);
        });
    }
}

#[test]
fn their_valid_neighbours_raise_no_alarm() {
    lint_fixture("valid").exits(0).prints_error("0 errors in 4 files");
}

#[test]
fn without_a_path_it_checks_the_usual_folders_but_no_configuration() {
    let sandbox = Sandbox::new();
    sandbox.moot(&["lint"]).exits(2).prints_error("there is no workflow to check");
    sandbox.write(".moot/config.kdl", "jobs 2").write(".moot/a.kdl", "workflow a").write("workflows/b/c.kdl", "oops");
    sandbox.moot(&["lint"]).exits(1).prints_error("workflows/b/c.kdl:1:1").prints_error("1 error in 2 files");
}

#[test]
fn settings_and_tests_that_a_shell_pattern_names_are_left_to_their_own_commands() {
    let sandbox = Sandbox::new();
    sandbox.write(".moot/config.kdl", "jobs 2").write(".moot/a.kdl", "workflow a").write(".moot/a.test.kdl", "test t");
    let ran = sandbox.moot(&["lint", ".moot/a.kdl", ".moot/a.test.kdl", ".moot/config.kdl"]).exits(0);
    ran.prints_error("`moot doctor` checks it")
        .prints_error("`moot test` checks it")
        .prints_error("0 errors in 1 file");
}

#[test]
fn an_expression_that_is_too_deep_only_with_its_guards_does_not_pass() {
    let deep = format!("{}1{}", "(".repeat(27), " if args.a)".repeat(27));
    let sandbox = Sandbox::new();
    sandbox.write("w.kdl", format!("workflow w {{ flag a; let deep \"{deep}\"; result deep=$deep }}"));
    sandbox.moot(&["lint", "w.kdl"]).exits(1).prints_error("recursion");
}

#[test]
fn a_name_means_the_repository_s_workflow_in_any_of_its_folders() {
    let sandbox = Sandbox::branch(&[(".moot/mithrandir.kdl", "oops"), ("inner/a.txt", "a")], &[]);
    let output = sandbox.command(&["lint", "mithrandir"]).current_dir(sandbox.dir().join("inner")).output();
    crate::support::RunResult::from(output.unwrap()).exits(1).prints_error("oops");
}

#[test]
fn a_mistake_in_a_shared_import_is_reported_once() {
    let sandbox = Sandbox::new();
    sandbox.write("a.kdl", "import shared.kdl").write("b.kdl", "import shared.kdl").write("shared.kdl", "oops");
    sandbox.moot(&["lint", "a.kdl", "b.kdl", "shared.kdl"]).exits(1).prints_error("1 error in 3 files");
}

#[test]
fn a_missing_file_is_wrong_usage() {
    let sandbox = Sandbox::new();
    sandbox.write("review.kdl", "").moot(&["lint", "reveiw.kdl"]).exits(2).prints_error("did you mean `review.kdl`?");
}
