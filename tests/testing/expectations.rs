//! Each kind of expectation holds when it should, and fails when it should.

use super::{review, test};

/// Each case is an expectation that holds, one like it that does not, and what is said of that one.
#[track_caller]
fn tell_apart(run: impl Fn(&str) -> crate::support::RunResult, cases: &[(&str, &str, &str)]) {
    run(&cases.iter().map(|(holds, ..)| *holds).collect::<Vec<_>>().join("\n")).exits(0);
    let ran = run(&cases.iter().map(|(_, fails, _)| *fails).collect::<Vec<_>>().join("\n")).exits(1);
    assert_eq!(ran.stdout.matches("error:").count(), cases.len(), "{ran}");
    cases.iter().fold(ran, |ran, (.., message)| ran.prints(message));
}

#[test]
fn the_exit_code_is_zero_unless_stated() {
    review("exit 4").exits(1).prints("expected the exit code 4, found 0").prints("it.test.kdl:7:11");
    review(r#"run "--fail-on block""#).exits(1).prints("expected the exit code 0, found 1");
    review(r#"run "--fail-on block"; exit 1"#).exits(0);
    review(r#"run "--help"; output "--post""#).exits(0);
}

#[test]
fn the_report_is_checked() {
    tell_apart(
        review,
        &[
            ("status done", "status partial", r#"expected the status "partial", found "done""#),
            ("verdict block", "verdict pass", r#"expected the verdict "pass", found "block""#),
            (
                r#"expect "findings | at_least('error')""#,
                r#"expect "result.verdict == 1""#,
                r#"result.verdict = "block""#,
            ),
            (r#"expect "not gaps""#, r#"expect "not result.verdikt""#, "`result.verdikt` does not exist"),
            (r#"output "block""#, r#"output "Files" "pass""#, r#"expected the output to contain "pass""#),
            (r#"output lacks="pass""#, r#"output { lacks "x1" "app.py" }"#, r#"to lack "app.py""#),
            ("output { in-order Verdict Files }", "output { in-order Files Verdict }", r#""Verdict" after "Files""#),
            (r#"output is="Verdict: block\nFiles: app.py\nNot posted.""#, "output is=Verdict", r#"to be "Verdict""#),
            (r#"output matches="^Verdict""#, r#"output matches="^Files""#, "to match `^Files`"),
            (r#"error is="""#, "error broken", r#"expected the error to contain "broken""#),
        ],
    );
}

#[test]
fn calls_questions_and_effects_are_checked() {
    tell_apart(
        |body| review(&format!("use posting\n{body}")),
        &[
            (r#"calls "**" 2"#, r#"calls "jury/*" 2"#, "expected 2 such calls, found 1"),
            ("calls read by=critic", "calls read by=judge", "expected some such calls, found 0"),
            ("calls read model=large", "calls judge model=large", r#"`model` of `jury[0]/judge` to be "large""#),
            (r#"calls read "Be strict." "eval(""#, r#"calls "*" "Find bugs.""#, r#"`jury[0]/judge` to contain "Find"#),
            ("calls judge 0 model=small", "calls read 0", "expected 0 such calls, found 1"),
            (r#"asked post 1 "Post it?" "It is a block.""#, "asked post 0", "expected 0 such questions, found 1"),
            ("effect posted body=block", "effect forge.comment { body lacks=block }", r#"`body` of `posted` to lack"#),
            ("effect forge.review 0", r#"effect "forge.*" 3"#, "expected 3 such actions, found 1"),
            ("effects forge.comment", "effects", r#"expected the effects [], found ["forge.comment"]"#),
        ],
    );
}

#[test]
fn the_repository_is_checked() {
    let workflow = r#"workflow it { print "Done." }"#;
    tell_apart(
        |body| test(workflow, &format!("head a.txt alpha; local b.txt beta; test it {{ {body} }}")),
        &[
            ("file a.txt alpha", "file a.txt beta", r#"expected `a.txt` to contain "beta""#),
            ("file b.txt", "file c.txt", "expected the file `c.txt`"),
            ("file c.txt #false", "file b.txt #false", "expected no file `b.txt`"),
            ("dirty b.txt", "dirty", r#"expected the uncommitted paths [], found ["b.txt"]"#),
            ("commits 0", "commits 1", "expected 1 such commits, found 0"),
        ],
    );
}

#[test]
fn a_wrong_verdict_comes_with_what_the_run_left_out() {
    let sandbox = crate::support::Sandbox::new();
    sandbox.moot(&["new", "shop"]).exits(0);
    let test = r#"test misspelt {
        head "a.py" "total = eval(text)\n"
        agent reviewer { findings path="a.py" quote="total = evil(text)" severity=error message="No." }
        verdict block
    }"#;
    sandbox.write(".moot/shop.test.kdl", test).moot(&["test"]).exits(1).prints("quotes are not in the fixture");
}
