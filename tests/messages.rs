//! What a person reads and types: quotes in reports, the names of steps, commands to paste, and short forms of names.

use pulldown_cmark::{Event, Parser, Tag};
use serde_json::{Value, json};

use crate::support::{Model, Response, RunResult, Sandbox, answer};

const QUOTE: &str = "    name = read(*args)\n    ```\n    db.run(name)";

fn shop() -> Sandbox {
    Sandbox::branch(&[("users.py", "def find(db):\n")], &[("users.py", &format!("def find(db):\n{QUOTE}\n"))])
}

fn finding(own: &Value) -> Value {
    let mut finding = json!({ "path": "users.py", "quote": QUOTE, "message": "Runs its input.", "fix": "Bind it." });
    finding.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
    finding
}

fn code_blocks(markdown: &str) -> Vec<String> {
    let mut blocks = Vec::new();
    let mut events = Parser::new(markdown);
    while events.any(|event| matches!(event, Event::Start(Tag::CodeBlock(_)))) {
        let texts = events.by_ref().map_while(|event| if let Event::Text(text) = event { Some(text) } else { None });
        blocks.push(texts.map(|text| text.to_string()).collect());
    }
    blocks
}

#[test]
fn a_quote_of_several_lines_is_a_code_block_in_every_report() {
    let council = json!({ "severity": "BLOCK", "title": "Injection", "trigger": "Any name", "impact": "Data is lost" });
    let workflows = [
        (&["plain"][..], json!({ "severity": "error" })),
        (&["review"], json!({ "severity": "error", "lane": "security" })),
        (
            &["diffwarden", "review", "main..HEAD"],
            json!({ "severity": "P0", "kind": "actionable", "proven": true, "security": true }),
        ),
        (&["review-council", "--skip", "correctness,test-verification,product-api,thermo"], council),
    ];
    for (words, own) in workflows {
        let model = Model::start(move |asked| match asked.step.rsplit('/').next().unwrap() {
            "critic" => answer(json!({ "reason": "It is so.", "verdict": "AGREE" })),
            _ if asked.step.contains("missed") => answer(json!({ "findings": [] })),
            _ => answer(json!({ "findings": [finding(&own)], "evidence_gaps": [], "checks": [] })),
        });
        let ran = shop().model(&model).moot(&[&["run"], words].concat()).exits(0);
        assert_eq!(code_blocks(&ran.stdout), [format!("{QUOTE}\n")], "{ran}");
    }
}

const LANES: &str = r#"
    lane speed { prompt "Speed." }
    lane style { prompt "Style." }
    formation look {
        input tolerant bool
        each reviews in=$lanes as=lane {
            each reads in="{{ ['a', 'b'] }}" as=part {
                repeat tries max=1 { agent reader on-fail="{{ 'continue' if tolerant }}" { prompt "{{ lane }} {{ part }}" } }
            }
        }
    }
    workflow w {
        flag tolerant
        call found look $args.tolerant
        vote jury on="{{ [1, 2] }}" as=size { options YES NO; voter first; voter second }
    }"#;

#[test]
fn people_read_a_step_s_label_and_json_keeps_its_path() {
    const PATH: &str = "found/reviews[1]/reads[0]/tries[1]/reader";
    const LABEL: &str = "reader (style, part 1 of 2)";
    let model = Model::start(|asked| match asked.step.as_str() {
        PATH => Response::json(400, json!({ "error": { "message": "Not today." } })),
        _ => answer(json!({ "choice": "YES", "reason": "So." })),
    });
    let sandbox = Sandbox::new().model(&model);
    let has_no_path = |ran: RunResult| assert!(!ran.stdout.contains("]/") && !ran.stderr.contains("]/"), "{ran}");

    let ran = sandbox.run(LANES, &["--tolerant"]).exits(0).prints(&format!("- `{LABEL}`: "));
    has_no_path(ran.prints_error("✓ reader (speed, part 2 of 2)").prints_error("Checking 2 sizes, 0 of 4"));
    for format in ["github", "gitlab", "sarif"] {
        has_no_path(sandbox.moot(&["show", "--format", format]).prints(&format!("partial. {LABEL}: ")));
    }
    assert_eq!(sandbox.moot(&["show", "--format", "json"]).json()["gaps"][0]["step"], PATH);

    has_no_path(sandbox.run(LANES, &[]).exits(4).prints_error(&format!("error: {LABEL}: ")));
    assert_eq!(sandbox.moot(&["show", "--format", "json"]).json()["error"]["step"], PATH);
}

#[test]
#[cfg(unix)]
fn every_kind_of_question_comes_with_commands_that_can_be_pasted() {
    let questions = [
        ("", &["true", "false"][..]),
        (r#"pick=one from="{{ ['go', 'it is; $HOME'] }}" preset="it is; $HOME""#, &["it is; $HOME", "go", "none"]),
        (r#"pick=one from="{{ ['2', 'a b'] }}""#, &["2", "a b", "none"]),
        (r#"pick=many from="{{ ['a', 'b', 'c'] }}" preset="{{ ['b', 'c'] }}""#, &["b+c", "a+b+c", "a", ""]),
        (r#"text=#true preset="docs/""#, &["docs/", "your answer", "none"]),
    ];
    for (form, outcomes) in questions {
        let kdl = format!(
            r#"workflow w {{
                confirm it ask="Well?" {form}
                print "{{{{ it{} }}}}"
            }}"#,
            if form.contains("many") { " | default([]) | join('+')" } else { "" }
        );
        let sandbox = Sandbox::new();
        for (index, outcome) in outcomes.iter().enumerate() {
            let ran = sandbox.run_json(&kdl, &[]).exits(3);
            let commands: Vec<&str> = ran.stderr.lines().filter_map(|line| line.strip_prefix("  moot ")).collect();
            assert_eq!(commands.len(), outcomes.len(), "{ran}");
            assert_eq!(ran.json()["question"]["resume"], format!("moot {}", commands[0]));
            let pasted = format!("\"$0\" {}", commands[index]);
            let output = sandbox.program("sh").args(["-c", &pasted, env!("CARGO_BIN_EXE_moot")]).output().unwrap();
            assert_eq!(RunResult::from(output).exits(0).stdout.trim(), *outcome, "{pasted}");
        }
    }
}

#[test]
fn the_start_of_a_finding_s_id_will_do() {
    let model = Model::start(|asked| match asked.step.rsplit('/').next().unwrap() {
        "reviewer" => answer(json!({ "findings": [finding(&json!({ "severity": "error", "lane": "security" }))] })),
        "answerer" => {
            answer(json!({ "text": "It runs.", "quotes": [{ "path": "users.py", "quote": "db.run(name)" }] }))
        }
        _ => answer(json!({ "choice": "STANDS", "reason": "It does." })),
    });
    let sandbox = shop().model(&model);
    let review = |args: &[&str]| sandbox.moot(&[&["run", "--format", "json"], args].concat()).exits(0).json();
    let id = review(&[])["findings"][0]["id"].as_str().unwrap().to_owned();
    let start = &id[..6];

    review(&["--recheck", start]);
    assert!(model.steps().iter().any(|step| step.ends_with("rechecker")));
    sandbox.moot(&["ask", "--finding", start, "Why?"]).exits(0);
    assert!(model.asked().last().unwrap().text().contains("Runs its input."));
    assert_eq!(review(&["--dismiss", start])["verdict"], "pass");
    assert_eq!(review(&["--restore", start])["verdict"], "block");
    sandbox.moot(&["run", "--dismiss", "xyz"]).exits(2).prints_error("No finding here has the id xyz");

    // Uncommitted work has no history, so there the id comes from a stored report.
    sandbox.git(&["reset", "-q", "main"]);
    assert_eq!(review(&["review", "local", "--dismiss", start])["verdict"], "pass");
}

#[test]
fn a_command_without_a_run_takes_the_newest_of_this_repository() {
    let sandbox = Sandbox::branch(&[("src/a.py", "1\n")], &[("src/a.py", "2\n")]);
    let other = tempfile::tempdir().unwrap();
    let elsewhere = || sandbox.run("workflow w { print Elsewhere }", &["-C", other.path().to_str().unwrap()]).exits(0);
    elsewhere();
    for command in ["show", "export", "resume"] {
        sandbox.moot(&[command]).exits(2).prints_error("there is no run in `");
    }
    sandbox.run(r#"workflow w { print Hello; confirm go ask="Go on?"; print Done }"#, &["-C", "src"]).exits(3);
    elsewhere();
    sandbox.moot(&["show", "last"]).exits(0).prints("Elsewhere");
    sandbox.moot(&["show"]).exits(0).prints("Hello");
    sandbox.moot(&["export"]).exits(0).prints("Hello");
    sandbox.moot(&["resume", "--approve", "go"]).exits(0).prints("Done");
}

#[test]
fn the_path_of_a_built_in_file_works_outside_moot_s_checkout() {
    let sandbox = Sandbox::new();
    for path in ["workflows/mithrandir.kdl", "./workflows/mithrandir.kdl", "workflows/mithrandir"] {
        sandbox.moot(&["run", path, "--help"]).exits(0).prints("bless").prints_error("built-in");
    }
    for path in ["mithrandir.kdl", "../moot/workflows/mithrandir.kdl", ".moot/mithrandir.kdl"] {
        sandbox.moot(&["run", path]).exits(2).prints_error("`moot run mithrandir`");
    }
    sandbox.moot(&["graph", "workflows/plain.kdl"]).exits(0).prints("reviewer");
    sandbox.moot(&["lint", "workflows/std/jury.kdl"]).exits(0);
    for word in ["ask", "workflows/ask.test.kdl"] {
        sandbox.moot(&["test", word]).exits(0).prints("moot:workflows/ask.test.kdl");
    }
    sandbox.moot(&["eject", "workflows/ask.kdl"]).exits(0);
    sandbox.moot(&["test", "ask"]).exits(0).prints(".moot/workflows/ask.test.kdl");
    sandbox.write("workflows/plain.kdl", "workflow plain { print Mine }");
    sandbox.moot(&["run", "workflows/plain.kdl"]).exits(0).prints("Mine");
}
