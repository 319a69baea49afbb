//! The built-in Lord of the Code where a script cannot stand in.

use std::fs::File;

use serde_json::json;

use crate::support::{Model, Sandbox, answer};

fn content() -> Model {
    Model::start(|_| answer(json!({"findings": [], "summary": "All is well."})))
}

#[test]
fn a_file_that_cannot_be_loaded_never_reads_as_clean() {
    let model = content();
    let sandbox = Sandbox::branch(&[("app.py", "total = 0\n")], &[("app.py", "total = 1\n")]).model(&model);
    sandbox.write("app.py", "total = 2\n");
    File::create(sandbox.dir().join("huge.sql")).unwrap().set_len(129 << 20).unwrap();
    for (who, reassurance) in [("gimli", "Nothing stands in the way"), ("horde", "hardened")] {
        let report = sandbox.moot(&["run", "lotc", who, "local", "--yes", "mode", "--format", "json"]).exits(0).json();
        let output = report["output"].as_str().unwrap();
        assert_eq!(report["verdict"], "INCOMPLETE");
        assert!(output.contains("**Verdict:** INCOMPLETE") && !output.contains(reassurance), "{output}");
    }
}

#[test]
fn both_names_run_the_same_workflow_with_the_same_settings() {
    let model = content();
    let sandbox = Sandbox::branch(&[("app.py", "total = 0\n")], &[("app.py", "total = 1\n")]).model(&model);
    let sandbox = sandbox.configured("workflow lotc { with gimli }");
    for name in ["lotc", "lord-of-the-code"] {
        sandbox.moot(&["run", name, "branch", "--yes", "mode"]).exits(0).prints("### Gimli — Sonnet (review)");
    }
}

#[test]
fn scribe_merge_passes_over_a_default_branch_that_is_gone() {
    let sandbox = Sandbox::branch(&[("app.py", "total = 0\n")], &[]).model(&content());
    sandbox.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/master"]);
    sandbox.git(&["checkout", "-q", "main"]);
    sandbox.moot(&["run", "lotc", "scribe-merge"]).prints("You're on main");
    sandbox.git(&["update-ref", "--no-deref", "refs/remotes/origin/HEAD", "main"]);
    sandbox.moot(&["run", "lotc", "scribe-merge"]).prints("You're on main");
}
