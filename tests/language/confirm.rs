//! `confirm`, answered in advance.

use serde_json::json;

use super::{printed, result, run};

const SURE: &str = r#"confirm go-on ask="Sure?" { print Inside }; print "{{ go_on }}""#;
pub const FORMS: &str = r#"
    let all "['red', 'green', 'blue']"
    confirm note ask="Note?" text=#true preset=Fine
    confirm one ask="One?" pick=one from=$all preset=green
    confirm many ask="Many?" pick=many from=$all preset="{{ ['red'] }}"
    result note=$note one=$one many=$many"#;

#[test]
fn its_steps_run_only_on_yes() {
    assert_eq!(printed(SURE, &["--yes", "go-on"]), "Inside\ntrue\n");
    assert_eq!(printed(SURE, &["--answer", "go-on=yes"]), "Inside\ntrue\n");
    assert_eq!(printed(SURE, &["--deny", "go-on"]), "false\n");
    assert_eq!(run(SURE, &[]).exits(3).prints_error("Sure?").stdout, "");
}

#[test]
fn a_wrong_answer_is_wrong_usage() {
    run(SURE, &["--yes", "goon"]).exits(2).prints_error("did you mean `go-on`?");
    run(SURE, &["--yes", "go-on", "--deny", "go-on"]).exits(2).prints_error("both yes and no");
    run(SURE, &["--answer", "go-on=maybe"]).exits(2).prints_error("`maybe` is no answer");
    run(FORMS, &["--yes", "note", "--answer", "one=gren"]).exits(2).prints_error("did you mean `green`?");
}

#[test]
fn text_and_picks_take_a_value_their_preset_or_nothing() {
    let values = ["--answer=note=a=b, c", "--answer=one=blue", "--answer=many=blue, red"];
    assert_eq!(result(FORMS, &values), json!({"note": "a=b, c", "one": "blue", "many": ["blue", "red"]}));
    let presets = json!({"note": "Fine", "one": "green", "many": ["red"]});
    assert_eq!(result(FORMS, &["--yes=note", "--yes=one", "--yes=many"]), presets);
    let nothing = json!({"note": null, "one": null, "many": []});
    assert_eq!(result(FORMS, &["--deny=note", "--deny=one", "--deny=many"]), nothing);
}

#[test]
fn yes_answers_every_confirm_of_its_name_but_no_always_ask() {
    assert_eq!(result(r#"each all in="{{ [1, 2] }}" { confirm sure }"#, &["--yes", "sure"]), json!([true, true]));
    run("confirm sure always-ask=#true", &["--yes", "sure"]).exits(3);
    run("confirm sure always-ask=#true", &["--answer", "sure=yes"]).exits(3);
    assert_eq!(result("confirm sure always-ask=#true", &["--deny", "sure"]), false);
}

#[test]
fn a_true_assume_answers_unless_the_user_said_otherwise() {
    let steps = "flag auto; confirm sure assume=args.auto";
    run(steps, &[]).exits(3);
    assert_eq!(result(steps, &["--auto"]), true);
    assert_eq!(result(steps, &["--auto", "--deny", "sure"]), false);
    let steps = r#"confirm colour pick=one from="{{ ['red', 'blue'] }}" preset=red assume=#true"#;
    assert_eq!([result(steps, &[]), result(steps, &["--answer", "colour=blue"])], ["red", "blue"]);
}
