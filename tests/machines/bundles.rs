//! `moot export`, and `moot resume` of its file.

use serde_json::{Value, json};

use super::{project, reviewing};
use crate::support::{Forge, Mock, Model, RunResult, Sandbox, github, gitlab};

/// The flagship's review, made in a clone, up to its question.
fn reviewed(forge: &Mock) -> (String, Value) {
    let model = Model::start(reviewing);
    let job = forge.log_in(forge.git_clone(&[]).model(&model));
    let report = job.moot(&["run", &forge.url(), "--post", "--always-ask", "--format", "json"]).exits(3).json();
    (job.moot(&["export", "last"]).exits(0).stdout, report)
}

/// In a job with no checkout and no model.
fn resume(forge: &Mock, bundle: impl AsRef<[u8]>, args: &[&str]) -> RunResult {
    let job = forge.log_in(Sandbox::new());
    job.write("run.json", bundle);
    job.moot(&[&["resume", "run.json"], args].concat())
}

#[test]
fn one_job_reviews_and_another_posts_what_was_shown_once() {
    for forge in [github(project()), gitlab(project())] {
        let (bundle, shown) = reviewed(&forge);
        assert_eq!(
            resume(&forge, &bundle, &["--format", "json"]).exits(3).json()["question"]["preview"],
            shown["question"]["preview"]
        );
        resume(&forge, &bundle, &["--deny", "post"]).exits(0).prints("Not posted");
        assert!(forge.writes().is_empty());

        let approval = ["--approve", "post", "--only", &forge.url(), "--format", "json"];
        let report = resume(&forge, &bundle, &approval).exits(0).json();
        assert_eq!((&report["findings"], &report["usage"]), (&shown["findings"], &shown["usage"]));
        assert_eq!(forge.posted().len(), 7);
        resume(&forge, &bundle, &approval).exits(0).prints("Already posted");
        assert_eq!(forge.posted().len(), 7);
    }
}

#[test]
fn nothing_is_posted_on_another_request_or_a_head_that_has_moved() {
    let forge = github(project());
    let (bundle, _) = reviewed(&forge);
    resume(&forge, &bundle, &["--approve", "post", "--only", &(forge.url() + "0")])
        .exits(2)
        .prints_error("not the request of --only");
    forge.push(&[("f0.py", "later = True\n")]);
    resume(&forge, &bundle, &["--approve", "post"]).exits(4);
    assert!(forge.writes().is_empty());
}

#[test]
fn without_only_a_file_may_be_about_no_other_request_than_the_job_s_or_the_clone_s() {
    let forge = github(project());
    let bundle = waiting(&forge, "", "");
    let approve = |job: Sandbox| job.write("run.json", &bundle).moot(&["resume", "run.json", "--approve", "post"]);
    let job = |path, git_ref| crate::forge::ci::actions(forge.log_in(Sandbox::new()), &forge.site(), path, git_ref);
    approve(job(forge.path, "refs/pull/8/merge")).exits(2).prints_error("or of this job");
    approve(job("acme/other", "refs/heads/main")).exits(2).prints_error("not in this repository");
    let elsewhere = forge.git_clone(&[]);
    elsewhere.git(&["remote", "set-url", "origin", &format!("{}/acme/other.git", forge.site())]);
    approve(elsewhere).exits(2).prints_error("not in this repository");
    assert!(forge.writes().is_empty());
    approve(job(forge.path, "refs/pull/7/merge")).exits(0);
    assert_eq!(forge.posted().len(), 1);
}

/// A run that waits to comment, and then does `then`.
fn waiting(forge: &Mock, inside: &str, then: &str) -> String {
    let job = forge.log_in(Sandbox::new()).env("MOOT_MODEL", "host");
    let workflow = format!(
        r#"workflow w {{
            action change change.load target="{}"
            confirm post ask="Post?" {{ action said forge.comment change=$change body="Hello."; {inside} }}
            {then}
        }}"#,
        forge.url()
    );
    job.run(&workflow, &[]).exits(3);
    job.moot(&["export", "last"]).exits(0).stdout
}

#[test]
fn a_run_from_a_file_only_comments_unless_it_is_trusted() {
    let forge = github(project());
    let write = r#"action saved files.write path="note.txt" text="Hi.""#;
    for (inside, then, refused) in [
        ("", write, "do `files.write`"),
        ("", r#"action ran command.run argv="{{ ['true'] }}""#, "do `command.run`"),
        ("", "action more change.load target=workspace", "do `change.load`"),
        ("", r#"agent more { prompt "Go on." }"#, "ask a model"),
        (r#"action ok forge.review change=$change body="Fine." event=approve"#, "", "approve a request"),
    ] {
        let job = forge.log_in(Sandbox::new());
        job.write("run.json", waiting(&forge, inside, then));
        let mut ran = job.moot(&["resume", "run.json", "--approve", "post"]);
        if ran.code == Some(3) {
            ran = job.moot(&["resume", "last", "--approve", "run_commands"]);
        }
        ran.exits(2).prints_error(&format!("cannot {refused}")).prints_error("--trust");
        job.moot(&["resume", "last"]).exits(2).prints_error(&format!("cannot {refused}"));
    }
    let job = forge.log_in(Sandbox::new());
    job.write("run.json", waiting(&forge, "", write));
    job.moot(&["resume", "run.json", "--approve", "post", "--trust"]).exits(0);
    assert_eq!(job.read("note.txt").trim(), "Hi.");
}

#[test]
fn no_yes_in_a_file_counts() {
    let forge = github(project());
    let mut bundle: Value = serde_json::from_str(&waiting(&forge, "", "")).unwrap();
    let run = &mut bundle["content"]["run"];
    run["pins"]["terms"]["answers"]["yes"] = json!(["post"]);
    let entry = json!({"done": {"value": true, "gaps": [], "ungrounded": 0}});
    let agreed = json!({"step": "post", "inputs": run["question"]["hash"], "entry": entry});
    run["journal"].as_array_mut().unwrap().push(agreed);
    resume(&forge, bundle.to_string(), &[]).exits(3);
    assert!(forge.writes().is_empty());
    // Trusted, it posts unasked.
    resume(&forge, bundle.to_string(), &["--trust"]).exits(0);
    assert_eq!(forge.posted().len(), 1);
}

#[test]
fn a_bundle_holds_no_key_and_no_providers_address() {
    let model = Model::start(reviewing);
    let job = project().model(&model).env("OPENAI_API_KEY", "key-of-the-first-job");
    job.moot(&["run"]).exits(0);
    let bundle = job.moot(&["export", "last"]).exits(0).stdout;
    assert!(!bundle.contains("key-of-the-first-job") && !bundle.contains(&model.url()));
}

#[test]
fn a_bundle_opens_as_windows_saves_it_and_says_when_it_cannot() {
    let forge = github(project());
    let bundle = waiting(&forge, "", "");
    let wide = format!("\u{feff}{}\r\n", bundle.trim_end());
    resume(&forge, &wide, &[]).exits(3);
    resume(&forge, wide.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), &[]).exits(3);
    resume(&forge, bundle.replace("\"moot_bundle\":1", "\"moot_bundle\":2"), &[]).exits(2).prints_error("has format 2");
    resume(&forge, "{}", &[]).exits(2).prints_error("is no bundle");
    resume(&forge, bundle.replace("\"shard\":null", "\"shard\":\"1/2\""), &[]).exits(2).prints_error("`moot merge`");
    Sandbox::new().moot(&["resume", "last", "--trust"]).exits(2).prints_error("for a run from a file");
}
