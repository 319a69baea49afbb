//! `--format`: findings, gaps and a model's text in each destination.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Model, Response, RunResult, Sandbox, tool_path};

const REVIEW: &str = r#"
shape found { findings "[finding]" }
workflow shop {
    action change change.load
    agent reviewer change=$change returns=found on-fail=continue { prompt "Review." }
    let findings "reviewer.findings if reviewer else []"
    print "{% for finding in findings %}{{ finding.message }}\n{% else %}No findings.{% endfor %}"
    result findings=$findings
}"#;

const HOSTILE: &str = "100% wrong\n::error::forged\n  ::stop-commands::x\n##[error]old \u{1b}[2J\u{9b}\u{7f}\u{202e}\r\
                       /merge @all ![x](https://a.test/x.png) <img src=x> {0}";

fn finding(line: u32, quote: &str, message: &str) -> Value {
    json!({ "path": "cart.py", "line": line, "quote": quote, "severity": "error", "message": message, "fix": null })
}

/// A change that makes `cart.py` this, reviewed by a model that finds these.
fn reviewed(cart: &str, findings: &[Value]) -> (Sandbox, Model) {
    let model = Model::saying(json!({ "findings": findings }));
    (Sandbox::branch(&[("cart.py", "check_the_stock(cart)\n")], &[("cart.py", cart)]).model(&model), model)
}

fn hostile() -> (Sandbox, Model) {
    reviewed("total = price * count\n", &[finding(1, "total = price * count", HOSTILE)])
}

/// The one run of a log that is valid.
#[track_caller]
fn sarif(ran: RunResult) -> Value {
    let log = ran.json();
    if let Some(path) = tool_path("MOOT_TEST_SARIF_SCHEMA") {
        // The published pattern for a language tag has a stray bracket, and so is no regular expression.
        let schema = serde_json::from_str(&fs::read_to_string(path).unwrap().replace("{2}]?$", "{2}$")).unwrap();
        let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
        validator.validate(&log).unwrap();
        assert!(!validator.is_valid(&json!({ "version": "2.1.0", "runs": [{}] })));
    }
    log["runs"][0].clone()
}

fn each(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).cloned().unwrap_or_default()).collect()
}

/// The lines that a runner would obey.
fn commands(log: &str) -> Vec<&str> {
    log.lines().filter(|line| line.trim_start().starts_with("::") || line.contains("##[")).collect()
}

#[track_caller]
fn assert_inert(text: &str) {
    let is_active = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
    assert!(!text.contains(is_active) && commands(text).is_empty(), "{text:?}");
}

fn on_github(sandbox: Sandbox, kdl: &str) -> (RunResult, String) {
    let path = sandbox.home().join("summary.md");
    let sandbox = sandbox.env("GITHUB_STEP_SUMMARY", path.to_str().unwrap());
    (sandbox.run(kdl, &["--format", "github"]), sandbox.read(path))
}

#[test]
fn findings_stand_on_their_lines_and_a_removed_one_on_its_file() {
    let findings = [finding(9, "total = price\ntotal *= count", "Two"), finding(1, "check_the_stock(cart)", "Gone")];
    let (sandbox, _model) = reviewed("import tax\ntotal = price\ntotal *= count\n", &findings);
    let run = sarif(sandbox.run(REVIEW, &["--format", "sarif"]).exits(0));
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);
    assert_eq!(run["automationDetails"]["id"], "moot/shop/");
    let file = json!({ "uri": "cart.py" });
    assert_eq!(
        each(&run["results"], "/locations/0/physicalLocation"),
        json!([{ "artifactLocation": file, "region": { "startLine": 2, "endLine": 3 } }, { "artifactLocation": file }])
    );
    let entries = sandbox.run(REVIEW, &["--format", "gitlab"]).exits(0).json();
    assert_eq!(each(&entries, "/location/lines/begin"), json!([2, 1]));
    let ran = sandbox.run(REVIEW, &["--format", "github", "--fail-on", "error"]).exits(1).prints("Two\nGone\n");
    assert_eq!(
        commands(&ran.stdout),
        [
            "::error file=cart.py,line=2,endLine=3,title=moot shop::Two",
            "::error file=cart.py,title=moot shop::Gone%0A%0ARemoved from line 1: check_the_stock(cart)"
        ]
    );
}

#[test]
fn fingerprints_outlast_wording_lines_and_order_and_tell_equal_lines_apart() {
    let prints = |above: &str, lines: [u32; 2], message| {
        let cart = format!("{above}total = price * count\npass\ntotal = price * count\n");
        let (sandbox, _model) = reviewed(&cart, &lines.map(|line| finding(line, "total = price * count", message)));
        let run = sarif(sandbox.run(REVIEW, &["--format", "sarif"]));
        let entries = sandbox.run(REVIEW, &["--format", "gitlab"]).json();
        [each(&run["results"], "/partialFingerprints/primaryLocationLineHash"), each(&entries, "/fingerprint")]
    };
    for (before, after) in prints("", [1, 3], "Wrong").iter().zip(prints("import tax\n", [4, 2], "Reworded")) {
        assert!(before[0].is_string() && before[0] != before[1], "{before}");
        assert_eq!(*before, json!([after[1], after[0]]));
    }
}

#[test]
fn hand_made_findings_and_odd_paths_come_out_valid() {
    let kdl = r#"workflow made {
        let made """
            [{'message': 'Nowhere', 'level': 'note'}, 'Only words', {'n': 1, 'line': 3},
             {'path': './a: b,c/é#1%.py', 'line': 2, 'end_line': 1, 'body': 'Odd', 'severity': 'Error'},
             {'path': '../up.py', 'line': 2, 'message': 'Outside'}, {'path': 'a.py', 'line': 0, 'message': 'Zero'}]
            """
        result findings=$made
    }"#;
    let run = |format| Sandbox::new().run(kdl, &["--format", format]).exits(0);
    assert_eq!(
        each(&sarif(run("sarif"))["results"], "/locations/0/physicalLocation/artifactLocation/uri"),
        json!([".", ".", ".", "a%3A%20b%2Cc/%C3%A9%231%25.py", ".", "a.py"])
    );
    let entries = run("gitlab").json();
    assert_eq!(each(&entries, "/location/path"), json!([".", ".", ".", "a: b,c/é#1%.py", ".", "a.py"]));
    assert_eq!(each(&entries, "/location/lines/begin"), json!([1, 1, 1, 2, 1, 1]));
    assert_eq!(each(&entries, "/severity"), json!(["info", "minor", "minor", "major", "minor", "minor"]));
    assert_eq!(
        commands(&run("github").stdout),
        [
            "::notice title=moot made::Nowhere",
            "::warning title=moot made::Only words",
            r#"::warning title=moot made::{"n":1,"line":3}"#,
            "::error file=a%3A b%2Cc/é#1%25.py,line=2,endLine=2,title=moot made::Odd",
            "::warning title=moot made::Outside%0A%0AIn ../up.py",
            "::warning file=a.py,title=moot made::Zero",
        ]
    );
}

#[test]
fn a_failure_never_reads_as_a_clean_review_in_any_format() {
    let model = Model::start(|_| Response::json(400, json!({ "error": { "message": "no such luck" } })));
    let failing = REVIEW.replace(" on-fail=continue", "");
    let waiting = "workflow shop { print \"No findings.\"; confirm go ask=\"Any luck?\" { print Yes } }";
    for (kdl, name, code) in [(REVIEW, "partial", 0), (&failing, "failed", 4), (waiting, "suspended", 3)] {
        let sandbox = Sandbox::branch(&[], &[("a.py", "a = 1\n")]).model(&model);
        let invocation = &sarif(sandbox.run(kdl, &["--format", "sarif"]).exits(code))["invocations"][0];
        assert_eq!(invocation["executionSuccessful"], false);
        assert!(invocation["toolExecutionNotifications"][0]["message"].to_string().contains("luck"), "{invocation}");

        let entries = [(); 2].map(|()| sandbox.run(kdl, &["--format", "gitlab"]).exits(code).json()[0].clone());
        assert_eq!(entries[0]["check_name"], format!("moot/shop/{name}"));
        assert_ne!(entries[0]["fingerprint"], entries[1]["fingerprint"], "the target branch's entry would hide it");

        let (ran, summary) = on_github(sandbox, kdl);
        assert!(summary.starts_with("\n**This review ") && summary.contains("luck"), "{summary}");
        ran.exits(code).prints(&format!("title=moot shop%3A {name}::"));
    }
}

#[test]
fn model_text_acts_on_no_terminal_and_in_no_ci_log() {
    let (sandbox, _model) = hostile();
    let ran = sandbox.run(REVIEW, &[]).exits(0).prints(": :error::forged").prints("␛[2J");
    assert_inert(&(ran.stdout + &ran.stderr));

    let model = Model::start(|_| Response::json(400, json!({ "error": { "message": HOSTILE } })));
    let ran = sandbox.model(&model).run(&REVIEW.replace(" on-fail=continue", ""), &["--no-cache"]);
    assert_inert(&ran.exits(4).prints_error("forged").stderr);
}

#[test]
fn model_text_stays_within_its_annotation() {
    let (sandbox, _model) = hostile();
    let ran = sandbox.run(REVIEW, &["--format", "github"]).exits(0);
    let [annotation] = commands(&ran.stdout)[..] else { panic!("{ran}") };
    let message = annotation.strip_prefix("::error file=cart.py,line=1,endLine=1,title=moot shop::").unwrap();
    assert!(message.starts_with("100%25 wrong%0A") && message.ends_with("{0}"), "{message}");
    assert_inert(message);
}

#[test]
fn model_text_is_inert_in_the_job_summary() {
    let (sandbox, _model) = hostile();
    let (_, summary) = on_github(sandbox, REVIEW);
    assert!(summary.contains("@\u{200b}all !\\[x](https://a.test/x.png) &lt;img src=x>"), "{summary}");
    assert_inert(&summary);
}

#[test]
fn model_text_is_plain_in_sarif_and_code_quality() {
    let (sandbox, _model) = hostile();
    for (format, pointer, end) in
        [("sarif", "/runs/0/results/0/message/text", "> {{0}}"), ("gitlab", "/0/description", "> {0}")]
    {
        let ran = sandbox.run(REVIEW, &["--format", format]).exits(0);
        let message = ran.json().pointer(pointer).unwrap().as_str().unwrap().to_owned();
        assert!(message.contains("![x] (https") && message.ends_with(end), "{message}");
        assert_inert(&(ran.stdout + &message));
    }
}

#[test]
fn model_text_in_json_is_escaped_and_loses_nothing() {
    let (sandbox, _model) = hostile();
    let ran = sandbox.run_json(REVIEW, &[]).exits(0);
    assert_eq!(ran.json()["findings"][0]["message"], HOSTILE);
    assert_inert(&ran.stdout);
}

#[test]
fn the_job_summary_is_appended_within_its_limit() {
    let kdl = r#"workflow long { print "```\n{{ 'é line\n' * 1000 }}```\nThe end." }"#;
    let after = |taken: usize| {
        let sandbox = Sandbox::new();
        sandbox.write(sandbox.home().join("summary.md"), "x".repeat(taken));
        let (ran, summary) = on_github(sandbox, kdl);
        assert!(summary.len() <= 1 << 20);
        (ran.prints("The end."), summary.strip_prefix(&"x".repeat(taken)).unwrap().to_owned())
    };
    assert!(after(10).1.ends_with("The end.\n"));
    assert!(after((1 << 20) - 4000).1.contains("\n```\n\n**The report is cut short here.**"));
    after((1 << 20) - 4000).0.exits(0);
    after((1 << 20) - 10).0.exits(4).prints_error("limit of 1 MiB");
}
