//! Suspending at a `confirm`, and answering it later.

use super::*;

const ROUNDS: &str = r#"
workflow rounds {
    each all in="{{ ['a', 'b', 'c'] }}" as=item {
        confirm go ask="Same question?" always-ask=#true { print "did {{ item }}" }
    }
    confirm other ask="And this?"
}"#;

#[test]
fn a_suspended_run_prints_the_command_that_resumes_it() {
    let model = Model::saying("said");
    let sandbox = Sandbox::new().model(&model);
    let ran = sandbox.run_json(PAUSED, &[]).exits(3).prints_error("Go on?");
    let command = ran.json()["question"]["resume"].as_str().unwrap().to_owned();
    ran.prints_error(&command);
    assert_eq!(statuses(&sandbox), ["suspended"]);
    resume(&sandbox, &[]).exits(3).prints_error(&command);
    sandbox.moot(&["show", "last"]).exits(0).prints_error(&command);
    sandbox.moot(&command.split(' ').skip(1).collect::<Vec<_>>()).exits(0).prints("said true said");
    assert_eq!(model.steps(), ["after", "before"]);
}

#[test]
fn a_finished_run_prints_its_report_again_and_does_nothing() {
    let model = Model::saying("said");
    let sandbox = Sandbox::new().model(&model);
    sandbox.run(PAUSED, &[]).exits(3);
    let report = resume(&sandbox, &["--deny", "go", "--format", "json"]).exits(0).json();
    assert_eq!(resume(&sandbox, &["--approve", "go", "--format", "json"]).exits(0).json(), report);
    assert_eq!(sandbox.moot(&["show", "last", "--format", "json"]).exits(0).json(), report);
    assert_eq!(sandbox.moot(&["show", "last"]).stdout, "said false none\n");
    assert_eq!((model.steps(), &report["usage"]["calls"]), (vec!["before".into()], &json!(1)));
}

#[test]
fn an_answer_covers_only_the_confirm_that_was_shown() {
    let sandbox = Sandbox::new();
    sandbox.run(ROUNDS, &["--yes", "go"]).exits(3);
    let printed =
        |words, code| resume(&sandbox, words).exits(code).stdout.split("\n**Warning").next().unwrap().to_owned();
    assert_eq!(printed(&["--approve", "go"], 3), "did a\n");
    assert_eq!(printed(&["--deny", "go"], 3), "did a\n");
    assert_eq!(printed(&["--answer", "go=yes", "--yes", "other"], 0), "did a\ndid c\n");
}

#[test]
fn a_wrong_answer_is_refused_and_leaves_the_run_waiting() {
    let sandbox = Sandbox::new();
    sandbox.run(ROUNDS, &[]).exits(3);
    for (args, why) in [
        (&["--approve", "og"][..], "no `confirm` named `og`"),
        (&["--deny", "og"], "no `confirm` named `og`"),
        (&["--approve", "other"], "not waiting at `other`"),
        (&["--answer", "other=yes"], "not waiting at `other`"),
        (&["--answer", "go=perhaps"], "no answer to `go`"),
        (&["--approve", "go", "--deny", "go"], "both yes and no"),
        (&["--approve", "go", "--fail-on", "block"], "no verdict"),
    ] {
        assert_eq!(resume(&sandbox, args).exits(2).prints_error(why).stdout, "");
    }
    assert_eq!(statuses(&sandbox), ["suspended"]);
}

#[test]
fn picks_and_text_are_answered_and_replayed() {
    let kdl = r#"
    lane speed { prompt "Speed."; facts { weight 2 } }
    lane style { prompt "Style."; facts { weight 1 } }
    workflow w {
        confirm which ask="Which?" pick=many from=$lanes
        confirm ratio ask="Ratio?" pick=one from="{{ [0.1, 2.0] }}"
        confirm why ask="Why?" text=#true
        print "{{ which[0].facts.weight }} {{ which | length }} {{ ratio }} {{ why }}"
    }"#;
    let sandbox = Sandbox::new();
    sandbox.run(kdl, &[]).exits(3).prints_error("#2 style").prints_error("--answer which=");
    resume(&sandbox, &["--answer", "which=speed"]).exits(3);
    resume(&sandbox, &["--answer", "ratio=2.0"]).exits(3);
    resume(&sandbox, &["--answer", "why=a=b, c"]).exits(0).prints("2 1 2.0 a=b, c");
}

#[test]
fn a_run_is_named_by_its_id_its_start_or_last() {
    let sandbox = Sandbox::new();
    resume(&sandbox, &[]).exits(2).prints_error("no run `last`");
    let id = |word: &str| {
        let ran = sandbox.run_json(&format!("workflow w {{ print {word} }}"), &[]);
        ran.exits(0).json()["run"].as_str().unwrap().to_owned()
    };
    let first = id("first");
    let second = id("second");
    assert_eq!(Vec::from_iter(runs(&sandbox).iter().map(|run| run["run"].clone())), [&*second, &*first]);
    sandbox.moot(&["runs"]).exits(0).prints(&format!("{second}  done    w"));
    sandbox.moot(&["show", &first[..first.len() - 1]]).exits(0).prints("first");
    sandbox.moot(&["show", "last"]).exits(0).prints("second");
    sandbox.moot(&["show", "2"]).exits(2).prints_error("could be");
    sandbox.moot(&["resume", "x"]).exits(2).prints_error("no run");
    sandbox.moot(&["resume", "../x"]).exits(2).prints_error("cannot read `../x`");
}

#[test]
fn a_pick_takes_bare_numbers_and_all() {
    let kdl = r#"workflow w { confirm which ask="Which?" pick=many from="{{ ['a', 'b', 'c'] }}"; print "{{ which | join('+') }}" }"#;
    let sandbox = Sandbox::new();
    sandbox.run(kdl, &[]).exits(3).prints_error("--answer which=all");
    sandbox.run(kdl, &["--answer", "which=1,#3"]).exits(0).prints("a+c");
    sandbox.run(kdl, &["--answer", "which=all"]).exits(0).prints("a+b+c");
}
