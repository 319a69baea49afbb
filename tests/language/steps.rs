//! What each step does and yields.

use std::time::Duration;

use serde_json::json;

use super::{echo, printed, result, run, workflow};
use crate::support::{Model, Sandbox, answer};

#[test]
fn one_hole_keeps_its_type_and_other_strings_are_text() {
    let steps = r#"let n "1 + 1"; text t "{{ n }}"; result a=$n b="{{ [n] }}" c="{{ n }}!" d=n e="$5" t=$t"#;
    assert_eq!(result(steps, &[]), json!({"a": 2, "b": [2], "c": "2!", "d": "n", "e": "$5", "t": "2"}));
}

#[test]
fn what_a_step_yields_is_never_rendered_again() {
    let steps = r#"arg word; text once "<{{ args.word }}>"; print "{{ once }}"; print $args.word"#;
    assert_eq!(printed(steps, &["{{ 1 + 1 }}"]), "<{{ 1 + 1 }}>\n{{ 1 + 1 }}\n");
}

#[test]
fn a_skipped_step_is_none() {
    assert_eq!(result("flag on; let a 1 when=args.on; result a=$a", &[]), json!({"a": null}));
}

#[test]
fn a_gate_yields_the_first_case_that_holds() {
    let steps = r#"arg n int; gate size { case large when="args.n > 9"; case medium when="args.n > 1"; case small }"#;
    assert_eq!(["10", "2", "1"].map(|n| result(steps, &[n])), ["large", "medium", "small"]);
}

#[test]
fn the_arms_of_a_when_may_define_one_name() {
    let steps = r#"
        arg n int
        when "args.n == 1" { let word "'one'" }
        else when="args.n == 2" { let word "'two'" }
        else { let word "'many'" }
        print "{{ word | upper }}""#;
    assert_eq!(["1", "2", "3"].map(|n| printed(steps, &[n])), ["ONE\n", "TWO\n", "MANY\n"]);
}

#[test]
fn each_maps_filters_carries_and_breaks() {
    let steps = r#"
        let all "[1, 2, 3, 4]"
        each doubled in=$all as=n where="n > 1" { let twice "n * 2" }
        each odd in=$all where="item is odd"
        each sums in=$all { carry sum "0"; break when="item == 4"; result sum="{{ sum + item }}" }
        result doubled=$doubled odd=$odd sums="{{ sums | pluck('sum') }}""#;
    assert_eq!(result(steps, &[]), json!({"doubled": [4, 6, 8], "odd": [1, 3], "sums": [1, 3, 6]}));
}

#[test]
fn repeat_says_why_it_ended() {
    let steps = r#"
        arg goal int; flag quit int default=0
        repeat loop max=3 until="total >= args.goal" {
            carry total "0"
            break tired when="round == args.quit"
            result total="{{ total + round }}" seen="{{ rounds | length }}"
        }"#;
    let ended =
        |args| ["reason", "count", "converged", "total"].map(|key| result(steps, args)[key].to_string()).join(" ");
    assert_eq!(ended(&["3"]), r#""converged" 2 true 3"#);
    assert_eq!(ended(&["99"]), r#""max" 3 false 6"#);
    assert_eq!(ended(&["99", "--quit", "2"]), r#""tired" 2 false 1"#);
    assert_eq!(result(steps, &["3"])["rounds"], json!([{"total": 1, "seen": 0}, {"total": 3, "seen": 1}]));
}

#[test]
fn a_later_result_adds_to_an_earlier_one_and_a_stop_keeps_those_above_it() {
    let steps = r#"flag early; result a=1 b=1; stop "Done." when=args.early; result b=2 c=2"#;
    assert_eq!(result(steps, &[]), json!({"a": 1, "b": 2, "c": 2}));
    assert_eq!(result(steps, &["--early"]), json!({"a": 1, "b": 1, "c": null}));
}

#[test]
fn on_fail_continue_gives_none_an_error_and_a_gap() {
    let model = echo();
    let steps = r#"
        agent good { prompt Go }
        each group in="{{ [1] }}" on-fail=continue { agent bad { prompt Go } }
        result group=$group error=$errors.group fine=$errors.good all="{{ gaps | pluck('step') }}" own=$gaps.good"#;
    let result = Sandbox::new().model(&model).run_json(&workflow(steps), &[]).exits(0).json()["result"].take();
    assert!(result["error"].as_str().unwrap().contains("not today"), "{result}");
    assert_eq!(
        ["group", "fine", "all", "own"].map(|key| &result[key]),
        [&json!(null), &json!(null), &json!(["group[0]/bad"]), &json!([])]
    );
}

#[test]
fn a_timeout_fails_a_step_or_all_that_it_holds() {
    let model = Model::start(|_| {
        std::thread::sleep(Duration::from_secs(600));
        answer("Too late")
    });
    let sandbox = Sandbox::new().model(&model);
    sandbox
        .run(&workflow(r#"agent slow timeout="50ms" { prompt Go }"#), &[])
        .exits(4)
        .prints_error("slow: timed out after 50ms");
    let steps = r#"repeat all max=2 timeout=0.05 on-fail=continue { agent slow { prompt Go } }; print After"#;
    sandbox.run(&workflow(steps), &[]).exits(0).prints("`all`: timed out").prints("After");
}

#[test]
fn on_fail_never_catches_a_spent_budget() {
    let model = echo();
    let steps = "agent a { prompt A }; agent b on-fail=continue { prompt $a }; print After";
    let ran = Sandbox::new().model(&model).run(&workflow(steps), &["--max-calls", "1"]).exits(4);
    assert_eq!((ran.stdout.as_str(), model.steps()), ("", vec!["a".to_owned()]));
}

#[test]
fn an_expression_that_fails_as_it_runs_is_pointed_at() {
    run("arg n int\nprint \"{{ 1 // args.n }}\"", &["0"]).exits(4).prints_error("workflow.kdl:3:7");
}

#[test]
fn run_describes_the_run() {
    let report = Sandbox::new().run_json(&workflow("result id=$run.id asks=$run.can_ask"), &[]).exits(0).json();
    assert_eq!(report["result"], json!({"id": report["run"], "asks": false}));
}
