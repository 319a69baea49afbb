//! Scripted agents, actions and answers.

use super::{REVIEW, review, test};

#[test]
fn an_answer_is_grounded_as_a_models_is() {
    review(r#"expect "findings[0].line == 2 and findings[0].by == ['critic'] and findings[0].id""#).exits(0);
    review(
        r##"agent read #"{"findings": [{"quote": "never written here"}]}"#; status partial; expect "ungrounded == 1""##,
    )
    .exits(0);
}

#[test]
fn an_agent_without_a_script_fails_the_test_even_under_on_fail() {
    test(REVIEW, "head a.py x; test it { exit 2 }").exits(1).prints("the agent `read (critic)` has no script");
}

#[test]
fn a_wrong_answer_fails_the_test_at_its_script() {
    review("agent judge MAYBE").exits(1).prints("no valid answer for `jury[0]/judge`").prints("it.test.kdl:7:11");
    review("agent read sumary=x").exits(1).prints("did you mean `summary`?");
    review(r#"agent read "{ oops""#).exits(1).prints("invalid JSON");
    review("agent read { edit a.py text }").exits(1).prints("`read` cannot edit");
}

#[test]
fn a_scripted_failure_is_a_failure_of_the_step() {
    review(r#"agent read fail=overloaded; status partial; output overloaded"#).exits(0);
    review(r#"use posting; action forge.comment fail="403"; exit 4; error "posted: 403""#).exits(0);
}

#[test]
fn scripts_come_in_sequence_and_the_last_that_matches_wins() {
    let workflow = r#"workflow it {
        repeat loop max=5 { agent say retries=1 { prompt "Round {{ round }}" } }
        print "{{ loop.rounds | join }}"
    }"#;
    let tests = r#"
        agent say a times=2; agent say b; agent say c
        test sequence { output is=aabcc }
        test overridden { agent "loop[2]/say" X; agent say seeing="Round 4" Y; output is=aXaYb }
        test retried { agent say fail=busy; agent say z; output is=zzzzz; calls say 6 }
    "#;
    test(workflow, tests).exits(0).prints("3 tests passed");
}

#[test]
fn a_confirm_without_an_answer_suspends() {
    review(r##"pull; run "#7 --post""##).exits(1).prints("found 3").prints("`post` has no `answer`");
    review("use posting; unattended; exit 3; status suspended; effects").exits(0);
    review("use posting; answer post #false; effects").exits(0);
    review(r##"pull; unattended; run "#7 --post --yes post"; effects forge.comment"##).exits(0);
}

#[test]
fn picks_and_texts_are_answered() {
    let workflow = r#"workflow it {
        confirm some pick=many from="{{ ['a', 'b', 'c'] }}" preset="{{ ['b'] }}"
        confirm name text=#true
        print "{{ some | join }} {{ name }} {{ run.can_ask }}"
    }"#;
    let tests = r#"answer name Ada
        test picked { answer some c a; output is="ca Ada true" }
        test preset { answer some #true; output is="b Ada true" }"#;
    test(workflow, tests).exits(0);
    test(workflow, "test it { answer some d }").exits(1).prints("`d` is not among the options");
}

#[test]
fn a_scripted_action_is_conformed_to_its_type() {
    let workflow = r#"workflow it {
        action change change.load
        action ci forge.checks change=$change
        result ci=$ci
    }"#;
    let tests = r#"
        test empty { expect "result.ci == []" }
        test given {
            action forge.checks { - name=lint; - name=unit state=failed required=#true }
            expect "result.ci | pluck('state') == ['passed', 'failed'] and not result.ci[0].required"
        }"#;
    test(workflow, tests).exits(0);
    test(workflow, "test it { action ci state=red }").exits(1).prints("`forge.checks` cannot yield this");
}

const FIX: &str = r##"workflow it {
    action change change.load target="#7"
    agent mend change=$change tools=edit paths="src/**" { prompt "Fix it." }
    action applied patch.apply patch=$mend.patch
    action checked command.run argv="{{ ['touch', 'ran.txt'] }}"
    stop "{{ checked.command }}: {{ checked.code }} {{ checked.output }}" when="not checked.ok"
    action saved git.commit paths=$applied.paths message="fix: {{ mend.text }}"
    confirm push { action pushed git.push change=$change commit=$saved.sha }
    action latest change.load target="#7"
    result moved="{{ latest.head.sha == saved.sha }}"
}"##;

#[test]
fn edits_are_applied_and_committed_but_nothing_is_run_or_pushed() {
    let tests = r#"
        pull; head "src/a.py" "x = eval(y)\n"; head "src/old.py" gone
        answer run_commands #true; answer push #true
        agent mend "Parse it" {
            edit "src/a.py" old=eval new=int; edit "src/new.py" fresh; edit "src/old.py" #null
            edit README.md text refused=#true
        }
        test fixed {
            calls mend 1 tools=edit
            file "src/a.py" is="x = int(y)"; file "src/old.py" #false; file ran.txt #false; dirty
            commits 1 is="fix: Parse it\nsrc/a.py\nsrc/new.py\nsrc/old.py"
            effects patch.apply command.run git.commit git.push
            expect "result.moved"
        }
        test broken { action command.run seeing="touch ran" ok=#false; output "touch ran.txt: 1"; commits 0 }
        test declined { answer run_commands #false; output "it was declined"; effects patch.apply }
    "#;
    test(FIX, tests).exits(0).prints("3 tests passed");
    test(FIX, "pull; test it { agent mend { edit a.py text } }").exits(1).prints("this edit was refused");
}
