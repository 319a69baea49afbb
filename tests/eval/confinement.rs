//! What a workflow sees in an evaluation, and what it cannot do there.

use super::*;
use crate::support::{Forge, github};

/// The least that fits a schema, with one finding on line 5 wherever a list takes findings.
fn filled(schema: &Value) -> Value {
    let fields = schema["properties"].as_object().into_iter().flatten();
    let field = |(name, schema): (&String, &Value)| match name.as_str() {
        "path" => (name.clone(), json!("app.py")),
        "quote" => (name.clone(), json!(line("bad-1", 5))),
        _ => (name.clone(), filled(schema)),
    };
    match schema["type"].as_str() {
        _ if schema["enum"].is_array() => schema["enum"][0].clone(),
        Some("object") => fields.map(field).collect(),
        Some("array") if schema["items"]["properties"]["severity"].is_object() => json!([filled(&schema["items"])]),
        Some("array") => json!([]),
        Some("string") => json!("So it is."),
        Some("boolean") => json!(true),
        Some("integer" | "number") => json!(1),
        _ => Value::Null,
    }
}

#[test]
fn every_built_in_workflow_reviews_the_case_by_its_bare_name() {
    let model = Model::start(|asked| answer(filled(&asked.body["response_format"]["json_schema"]["schema"])));
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/workflows")).unwrap();
    let names = files.filter_map(|file| Some(file.unwrap().file_name().to_str()?.strip_suffix(".kdl")?.to_owned()));
    let is_review = |name: &String| !name.contains('.') && !["ask", "learn"].contains(&name.as_str());
    let names: Vec<String> = names.filter(is_review).chain(["mithrandir --verify".into()]).collect();
    let results = evaluate(&suite(&model, &["bad-1"]), &names.iter().map(String::as_str).collect::<Vec<_>>());
    assert!(names.len() >= 7);
    for review in results["reviews"].as_array().unwrap() {
        assert!(review["failure"].is_null() && review["findings"][0]["matches"] == json!([0]), "{review:#}");
    }
    let lists_security = |workflow: &str| {
        let score = results["scores"].as_array().unwrap().iter().find(|score| score["workflow"] == workflow).unwrap();
        score["parts"].as_array().unwrap().iter().any(|part| part["name"] == "security")
    };
    assert!(lists_security("mithrandir") && lists_security("review"), "their findings name their lanes");
}

#[test]
fn nothing_is_published_and_no_file_outside_the_checkout_is_written() {
    let forge = github(Sandbox::branch(&[("a.py", "a = 1\n")], &[("a.py", "a = 2\n")]));
    let model = always_right();
    let sandbox = forge.log_in(suite(&model, &["bad-1"]));
    let evaluating = |steps: &str, args: &str| {
        let workflow = sandbox.workflow(&format!("workflow own {{\n{steps}\nresult findings=\"{{{{ [] }}}}\"\n}}"));
        sandbox.moot(&["eval", "suite", &format!("{workflow} {args}")])
    };
    let load = format!("action change change.load target=\"{}\"", forge.url());
    let post = format!("{load}\nconfirm post {{ action sent forge.comment change=$change body=Hello tag=hello }}");
    evaluating(&post, "").exits(0);
    evaluating(&post, "--yes post").exits(2).prints_error("an evaluation publishes nothing");
    assert!(forge.writes().is_empty());

    evaluating("action saved files.write path=note.txt text=Hello", "").exits(0);
    let outside = format!("action saved files.write dir=\"{}\" path=note.txt text=Hello", sandbox.dir().display());
    evaluating(&outside, "").exits(2).prints_error("stays in the case's checkout");
    assert!(!sandbox.dir().join("note.txt").exists() && !sandbox.dir().join("suite/bad-1/after/note.txt").exists());

    let mark = sandbox.dir().join("mark");
    let touch = format!("action ran command.run argv=\"{{{{ ['touch', '{}'] }}}}\"", mark.display());
    evaluating(&touch, "").exits(0);
    assert!(!mark.exists());
    evaluating(&touch, "--yes run_commands").exits(0);
    assert!(mark.exists());
}

#[test]
fn a_job_for_a_request_still_reviews_the_cases() {
    let forge = github(Sandbox::branch(&[("a.py", "a = 1\n")], &[("a.py", "a = 2\n")]));
    let model = always_right();
    let sandbox = forge.log_in(suite(&model, &["bad-1"])).env("GITHUB_ACTIONS", "true");
    let sandbox = sandbox.env("GITHUB_SERVER_URL", forge.site()).env("GITHUB_REPOSITORY", forge.path);
    let results = evaluate(&sandbox.env("GITHUB_REF", "refs/pull/7/merge"), &["plain"]);
    assert_eq!((&results["scores"][0]["found"], forge.requests().len()), (&json!(1), 0));
}
