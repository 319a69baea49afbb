//! `moot test`.

mod expectations;
mod files;
mod fixtures;
mod scripts;

use crate::support::{RunResult, Sandbox};

const REVIEW: &str = r#"
persona critic model=large { prompt "Be strict." }
shape review { findings "[finding]"; summary string }
workflow review {
    arg target default=branch
    flag post
    action change change.load target=$args.target
    stop "Nothing to review." when="not change.files"
    agent read persona=critic change=$change returns=review on-fail=continue { prompt "Find bugs." }
    vote jury on="{{ [read] | pluck('findings') }}" as=finding {
        options STANDS REFUTED
        voter judge { prompt "Is it real?" }
        drop when="judge == 'REFUTED'"
    }
    gate verdict { case block when=jury.kept; case pass }
    print "Verdict: {{ verdict }}\nFiles: {{ change.files | pluck('path') | join(' ') }}"
    when args.post {
        confirm post ask="Post it?" { action posted forge.comment change=$change body="It is a {{ verdict }}." }
    }
    else { print "Not posted." }
    result findings=$jury.kept verdict=$verdict
}
"#;

const USUAL: &str = r#"
base "app.py" "total = 0\n"
head "app.py" "total = 0\ntotal = eval(request.body)\n"
agent read { findings path="app.py" quote="eval(request.body)" severity=error }
agent judge STANDS
given posting { pull; run "'#7' --post"; answer post #true }
"#;

/// A project with this workflow and this test file.
fn project(workflow: &str, tests: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".moot/it.kdl", workflow).write(".moot/it.test.kdl", tests);
    sandbox
}

fn test(workflow: &str, tests: &str) -> RunResult {
    project(workflow, tests).moot(&["test"])
}

/// One test of [`REVIEW`], on line 7.
fn review(body: &str) -> RunResult {
    test(REVIEW, &format!("{USUAL}test it {{ {body} }}"))
}

#[test]
fn the_built_in_workflows_pass_their_tests() {
    Sandbox::new().moot(&["test", concat!(env!("CARGO_MANIFEST_DIR"), "/workflows")]).exits(0).prints(" 0 failed");
}

#[test]
fn branches_that_no_test_reached_are_listed_by_place() {
    let ran = review("").exits(0).prints("Branches reached: 2 of 6");
    ran.prints("it.kdl:8:36: no test reached `stop`, whose `when=` never held")
        .prints("it.kdl:13:19: no test reached the rule `drop` of `jury`")
        .prints("it.kdl:15:10: no test reached the case `pass` of `verdict`")
        .prints("it.kdl:17:10: no test reached this `when`");
    review("use posting; agent judge REFUTED")
        .exits(0)
        .prints("no test reached the case `block`")
        .prints("it.kdl:20:12: no test reached the `else`");

    let all = "test a; test b { use posting; agent judge REFUTED }; test c { clear }";
    let ran = test(REVIEW, &format!("{USUAL}{all}")).exits(0).prints("Branches reached: 6 of 6");
    assert!(!ran.stdout.contains("no test reached"), "{ran}");
}

#[test]
fn built_in_branches_count_only_for_built_in_tests() {
    let total = |ran: RunResult| ran.stdout.lines().find(|line| line.starts_with("Branches")).map(String::from);
    let sandbox = Sandbox::new();
    let built_in = total(sandbox.moot(&["test", "learn"]).exits(0));
    sandbox.moot(&["eject", "learn"]).exits(0);
    assert!(built_in.is_some());
    assert_eq!(built_in, total(sandbox.moot(&["test", "learn"]).exits(0)));

    sandbox.write("own.test.kdl", "workflow \"moot:workflows/learn.kdl\"\ntest help { run \"--help\" }");
    assert_eq!(total(sandbox.moot(&["test", "own.test.kdl"]).exits(0)), None);
}

#[test]
fn a_filter_picks_tests_by_name() {
    let sandbox = project(REVIEW, &format!("{USUAL}test good; test bad {{ exit 4 }}"));
    sandbox.moot(&["test"]).exits(1).prints("FAILED .moot/it.test.kdl:7:17: bad").prints("1 test passed, 1 failed");
    sandbox.moot(&["test", "--filter", "goo"]).exits(0).prints("1 test passed, 0 failed");
    sandbox.moot(&["test", "--filter", "ugly"]).exits(2).prints_error("there is no test to run");
    sandbox.moot(&["test", "it"]).exits(1).prints("1 test passed, 1 failed");
    sandbox.moot(&["test", "good"]).exits(0).prints("1 test passed, 0 failed");
    sandbox.moot(&["test", "ugly"]).exits(2).prints_error("there is no test to run");
    sandbox.moot(&["test", ".moot/it.kdl"]).exits(2).prints_error("did you mean `.moot/it.test.kdl`?");
}
