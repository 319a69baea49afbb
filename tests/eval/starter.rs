//! The labels of the suite that moot ships.

use std::fs;
use std::path::Path;

use super::*;
use crate::support::skip;

const STARTER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/evals/starter");

/// Each proof passes before its change, and after it unless the change has a defect. `build` makes `./proof`.
fn prove(proof: &str, build: &[&str], run: &[&str]) {
    let suite: Value = serde_json::from_slice(&fs::read(Path::new(STARTER).join("suite.json")).unwrap()).unwrap();
    // Toolchain managers find their programs through the real environment.
    let passes = |argv: &[&str], dir: &Path| {
        let program = if argv[0] == "./proof" { dir.join("proof") } else { argv[0].into() };
        std::process::Command::new(program)
            .args(&argv[1..])
            .current_dir(dir)
            .output()
            .is_ok_and(|it| it.status.success())
    };
    let tool = build.first().unwrap_or(&run[0]);
    if !passes(&[tool, "--version"], Path::new(STARTER)) {
        return skip(&format!("there is no `{tool}` to run each {proof}"));
    }
    let mut proved = 0;
    for case in suite["cases"].as_array().unwrap() {
        let folder = Path::new(STARTER).join(case["name"].as_str().unwrap());
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 3, "{folder:?} needs before, after and a proof");
        if !folder.join(proof).exists() {
            continue;
        }
        for (side, is_sound) in [("before", true), ("after", case["defects"] == json!([]))] {
            let sandbox = Sandbox::new();
            for file in
                fs::read_dir(folder.join(side)).unwrap().map(|file| file.unwrap().path()).chain([folder.join(proof)])
            {
                sandbox.write(file.file_name().unwrap(), fs::read(&file).unwrap());
            }
            assert!(build.is_empty() || passes(build, &sandbox.dir()), "{folder:?} does not build {side}");
            assert_eq!(passes(run, &sandbox.dir()), is_sound, "{folder:?} {side}");
        }
        proved += 1;
    }
    assert!(proved >= 4);
}

#[test]
fn the_python_labels_are_proved() {
    prove("proof.py", &[], &["python3", "proof.py"]);
}

#[test]
fn the_javascript_labels_are_proved() {
    prove("proof.mjs", &[], &["node", "proof.mjs"]);
}

#[test]
fn the_rust_labels_are_proved() {
    prove("proof.rs", &["rustc", "--edition=2021", "proof.rs"], &["./proof"]);
}

#[test]
fn the_c_labels_are_proved() {
    prove("proof.c", &["cc", "-Wall", "-Wextra", "-Werror", "-pthread", "-o", "proof", "proof.c"], &["./proof"]);
}

#[test]
fn reviewers_see_no_proof_label_or_name() {
    let model = Model::saying(json!({"findings": []}));
    let results = Sandbox::new().model(&model).moot(&["eval", STARTER, "plain", "--format", "json"]).exits(0).json();
    assert_eq!(json!([results["cases"], results["clean_cases"], results["scores"][0]["failed"]]), json!([18, 6, 0]));
    let seen: String = model.asked().iter().map(ModelRequest::text).collect();
    let mut names = results["reviews"].as_array().unwrap().iter().map(|review| review["case"].as_str().unwrap());
    assert!(!seen.contains("assert") && !seen.contains("SQL injection") && names.all(|name| !seen.contains(name)));
}
