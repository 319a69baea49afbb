//! Imports, formations, personas and lanes.

use serde_json::json;

use super::echo;
use crate::support::{Model, Sandbox, answer};

#[test]
fn a_formation_takes_inputs_and_yields_its_result_or_its_last_step() {
    let kdl = r#"
        formation scale { input n int; input by int default=2; input unit string?; result n="{{ n * by }}" unit=$unit }
        formation square { input n int; call scaled scale n=$n by=$n; let value "scaled.n" }
        workflow test { call a scale n=3; call b scale n=3 by=5 unit=cm; call c square n=4; result a=$a b=$b c=$c }"#;
    let result = json!({"a": {"n": 6, "unit": null}, "b": {"n": 15, "unit": "cm"}, "c": 16});
    assert_eq!(Sandbox::new().run_json(kdl, &[]).exits(0).json()["result"], result);
}

#[test]
fn a_path_is_relative_to_the_file_that_names_it() {
    let sandbox = Sandbox::new();
    sandbox.write("flows/main.kdl", r#"import "parts/greet.kdl"; workflow main { call hello greet who=Ann }"#);
    sandbox
        .write("flows/parts/greet.kdl", r#"formation greet { input who string; print file="../text/hi.md" mark="!" }"#);
    sandbox.write("flows/text/hi.md", "Hello, {{ who }}{{ mark }}\n");
    assert_eq!(sandbox.moot(&["run", "flows/main.kdl"]).exits(0).stdout, "Hello, Ann!\n");
}

#[test]
fn a_prefix_keeps_an_imports_names_apart() {
    let sandbox = Sandbox::new();
    sandbox.write("team.kdl", r#"lane style; formation list { print "{{ lanes | length }}" }; workflow ignored"#);
    let main = r#"
        lane style
        formation list { print "{{ lanes | join(' ') }}" }
        workflow main { call theirs team.list; call ours list; print $lanes.team_style }"#;
    sandbox.write("main.kdl", format!("import team.kdl as=team\n{main}"));
    assert_eq!(sandbox.moot(&["run", "main.kdl"]).exits(0).stdout, "1\nteam.style style\nteam.style\n");
    sandbox.write("main.kdl", format!("import team.kdl\n{main}"));
    sandbox.moot(&["run", "main.kdl"]).exits(2).prints_error("import that file with `as=NAME`");
}

#[test]
fn an_agent_is_told_by_its_persona_then_its_lane_then_its_step() {
    let kdl = r#"
        persona base model=small { prompt "From the base."; facts { rank 1; title Base } }
        persona critic extends=base { prompt "From the critic."; facts { title Critic } }
        lane style persona=critic { prompt "From the lane." }
        workflow test {
            agent look lane=style { prompt "From the step."; prompt "Left out." when="false" }
            result facts=$personas.critic.facts
        }"#;
    let model = echo();
    let ran = Sandbox::new().model(&model).env("MOOT_MODEL_SMALL", "openai/little").run_json(kdl, &[]).exits(0);
    assert_eq!(ran.json()["result"]["facts"], json!({"rank": 1, "title": "Critic"}));
    let asked = &model.asked()[0];
    let text = model.asked()[0].text();
    let order =
        ["the base", "the critic", "the lane", "the step"].map(|part| text.find(&format!("From {part}")).unwrap());
    assert!(order.is_sorted() && !text.contains("Left out."), "{text}");
    assert_eq!(asked.body["model"], "little");
}

#[test]
fn a_lane_sees_its_files_and_is_left_out_without_any() {
    let kdl = r#"
        lane code paths="src/**"; lane site paths="*.html"
        workflow test { action change change.load; each all in=$lanes { agent look lane=$item change=$change } }"#;
    let model = echo();
    let sandbox = Sandbox::branch(&[], &[("src/a.py", "inside = 1\n"), ("b.md", "outside\n")]).model(&model);
    assert_eq!(sandbox.run_json(kdl, &[]).exits(0).json()["result"], json!(["all[0]/look", null]));
    let text = model.asked()[0].text();
    assert!(text.contains("inside = 1") && !text.contains("outside"), "{text}");
}

#[test]
fn the_manuals_first_example_reviews_a_branch() {
    let kdl = include_str!("../../docs/language.md").split("```").nth(1).unwrap().strip_prefix("kdl").unwrap();
    let finding = |quote, message| json!({"path": "src/a.py", "quote": quote, "severity": "error", "message": message});
    let findings = [finding("eval(request.body)", "Runs input."), finding("total = price * count", "Overflows.")];
    let model = Model::start(move |asked| match asked.step.starts_with("jury") {
        true if asked.text().contains("Overflows.") => answer(json!({"reason": "No.", "choice": "REFUTED"})),
        true => answer(json!({"reason": "Yes.", "choice": "STANDS"})),
        false => answer(json!({ "findings": findings })),
    });
    let sandbox = Sandbox::branch(&[], &[("src/a.py", "eval(request.body)\ntotal = price * count\n")]).model(&model);
    let report = sandbox.run_json(kdl, &["--fail-on", "block"]).exits(1).json();
    assert_eq!((&report["verdict"], &report["findings"][0]["by"]), (&json!("block"), &json!(["security", "speed"])));
    let output = report["output"].as_str().unwrap();
    assert!(output.contains("Runs input.") && !output.contains("Overflows."), "{output}");
    assert_eq!(model.steps().len(), 2 + 2 * 2);
    sandbox.run(kdl, &["staged"]).exits(0).prints("Nothing to review.");
}

#[test]
fn a_formation_takes_the_shape_of_an_answer_and_passes_it_on() {
    let kdl = r#"
        shape count { n int }
        shape name { word string }
        formation ask { input answer shape default=count; agent said returns=answer { prompt "Say." } }
        formation relay { input wanted shape; call said ask answer=wanted }
        workflow test { call a ask; call b relay wanted=name; result n="{{ a.n + 1 }}" word=$b.word }"#;
    let model = Model::saying(json!({"n": 2, "word": "two"}));
    let run = |kdl: &str| Sandbox::new().model(&model).run_json(kdl, &[]);
    assert_eq!(run(kdl).exits(0).json()["result"], json!({"n": 3, "word": "two"}));
    let lint = |kdl: String| Sandbox::new().run(&kdl, &[]).exits(2);
    lint(kdl.replace("$b.word", "$b.n")).prints_error("no field `n`");
    lint(kdl.replace("wanted=name", "wanted=int")).prints_error("`int` is not a shape");
    lint(kdl.replace("wanted=name", "wanted=$a")).prints_error("a shape is passed by its name");
}

#[test]
fn a_formation_lets_its_caller_say_whether_a_failure_ends_the_run() {
    let kdl = r#"
        formation ask { input tolerant bool; agent bad on-fail="{{ 'continue' if tolerant }}" { prompt "Say." } }
        workflow test { flag tolerant; call said ask tolerant=$args.tolerant; print "Went on." }"#;
    let model = echo();
    Sandbox::new().model(&model).run(kdl, &["--tolerant"]).prints("Went on.");
    Sandbox::new().model(&model).run(kdl, &[]).exits(4).prints_error("not today");
}

#[test]
fn a_lane_takes_several_globs_in_one_text() {
    for paths in ["docs/**,CHANGES.md", "docs/**, CHANGES.md", "docs/** CHANGES.md", "docs CHANGES.md"] {
        let model = super::echo();
        let files = [("docs/a.md", "guide\n"), ("CHANGES.md", "news\n"), ("a.py", "code = 1\n")];
        let workflow = format!(
            "lane prose paths=\"{paths}\" {{ prompt Read }}
            workflow test {{ action change change.load; agent look $change lane=prose }}"
        );
        crate::support::Sandbox::branch(&[("a.py", "")], &files).model(&model).run(&workflow, &[]).exits(0);
        let text = model.asked()[0].text();
        assert!(text.contains("guide") && text.contains("news") && !text.contains("code = 1"), "{paths}: {text}");
    }
}
