use super::*;

const FIX: &str = r#"import "moot:std/fix.kdl"
workflow test {
    action change change.load
    call done fix change=$change task="Count in digits." paths="a.txt" kind=lint \
        items="{{ [{'what': 'one'}, {'what': 'two'}] }}"
    result fixed="{{ done.fixed | pluck('what') }}" left="{{ done.left | pluck('reason') }}" paths=$done.paths \
        restored=$done.restored checked=$done.checked failures="{{ done.failures | pluck('name') }}"
}"#;

fn says(text: &str) -> [Response; 2] {
    [calls(&[write("a.txt", text)]), answer(json!({"left": [{"number": 1, "reason": "taste"}]}))]
}

/// In a project whose linter refuses the word `bad`.
fn fix(turns: impl IntoIterator<Item = Response>) -> (Value, String, Model) {
    let model = in_turn(turns);
    let project = Sandbox::branch(&[("Makefile", "lint:\n")], &[("a.txt", "two\n")]).model(&model);
    let make = project.home().join("bin/make");
    project.write(&make, "#!/bin/sh\n! grep -n bad a.txt\n");
    make_executable(make);
    let path = format!("{}:{}", project.home().join("bin").display(), std::env::var("PATH").unwrap());
    let project = project.env("PATH", path);
    (result(project.run_json(FIX, &[])), project.read("a.txt"), model)
}

#[test]
fn edits_that_pass_the_checks_stand() {
    let (done, text, model) = fix(says("2\n"));
    let expected = json!({"fixed": ["two"], "left": ["taste"], "paths": ["a.txt"], "restored": false, "checked": true,
        "failures": []});
    assert_eq!((done, &*text, model.asked().len()), (expected, "2\n", 2));
}

#[test]
fn a_failed_check_is_shown_to_the_agent_which_may_mend_it() {
    let (done, text, model) = fix([says("bad\n"), says("2\n")].concat());
    assert_eq!((&done["fixed"], &done["restored"], &*text), (&json!(["two"]), &json!(false), "2\n"));
    assert!(model.asked()[2].text().contains("1:bad"));
}

#[test]
fn a_mend_that_fails_or_does_not_come_restores_the_files() {
    let refusal = crate::agents::refusal(400, "no");
    for second in [says("still bad\n").to_vec(), vec![answer(json!({"left": []}))], vec![refusal]] {
        let (done, text, _) = fix(says("bad\n").into_iter().chain(second));
        let expected = json!({"fixed": [], "left": ["taste", "the checks failed"], "paths": [], "restored": true,
            "checked": true, "failures": ["make lint"]});
        assert_eq!((done, &*text), (expected, "two\n"));
    }
}

#[test]
fn without_an_edit_nothing_counts_as_fixed() {
    let (done, ..) = fix([answer(json!({"left": []}))]);
    assert_eq!(json!([done["fixed"], done["left"][1], done["checked"]]), json!([[], "no edit was made", false]));
}
