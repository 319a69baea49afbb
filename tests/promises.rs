//! What the language and the executor promise for every workflow.

use std::sync::{Barrier, Mutex, mpsc};
use std::thread;

use serde_json::json;

use crate::language::{echo, refusal};
use crate::support::{Forge, Mock, Model, Sandbox, answer, github};

#[test]
fn checked_before_it_costs() {
    let model = echo();
    let sandbox = Sandbox::new().model(&model);
    for (last, hint) in [
        ("print $frist", "`first`"),
        ("print $first.findigns", "`findings`"),
        (r#"print "{{ first.findings | at_least('eror') }}""#, "`error`"),
        ("action change change.load traget=branch", "`target`"),
        (r#"print file="project/report.md""#, "`first`"),
    ] {
        sandbox.write("report.md", "{{ frist }}");
        let kdl = format!("shape all {{ findings \"[finding]\" }}\nworkflow w {{ agent first returns=all\n{last} }}");
        sandbox.run(&kdl, &[]).exits(2).prints_error(&format!("did you mean {hint}?"));
    }
    assert_eq!(model.steps(), [""; 0]);
}

#[test]
fn reads_top_to_bottom_and_runs_in_parallel() {
    // Nobody is answered until all three have asked, and the first only after the step that needs the other two.
    let (all, (done, is_done)) = (Barrier::new(3), mpsc::channel());
    let is_done = Mutex::new(is_done);
    let model = Model::start(move |asked| {
        match asked.step.as_str() {
            "last" => done.send(()).unwrap(),
            "first" => (_, ()) = (all.wait(), is_done.lock().unwrap().recv().unwrap()),
            _ => _ = all.wait(),
        }
        answer(&asked.step)
    });
    let kdl = r#"workflow w {
        agent first timeout=60 { prompt Go }; print $first
        each both in="{{ [1, 2] }}" { agent one { prompt $item }; print $one }
        agent last { evidence $both }; print $last
    }"#;
    assert_eq!(Sandbox::new().model(&model).run(kdl, &[]).exits(0).stdout, "first\nboth[0]/one\nboth[1]/one\nlast\n");
}

#[test]
fn reads_top_to_bottom_so_the_earliest_failure_is_reported_and_cancels_what_is_below() {
    let all = Barrier::new(3);
    let model = Model::start(move |asked| {
        all.wait();
        match asked.step.as_str() {
            "early" => thread::sleep(std::time::Duration::from_millis(200)),
            "endless" => loop {
                thread::park();
            },
            _ => {}
        }
        refusal()
    });
    let kdl =
        "workflow w { print Above; agent early { prompt A }; print Below; agent endless { prompt B }; agent late }";
    let report = Sandbox::new().model(&model).run_json(kdl, &[]).exits(4).json();
    assert_eq!([&report["error"]["step"], &report["output"]], ["early", "Above\n"]);
}

const CLEAN: &str =
    r#"print "All is well."; gate verdict { case block when="false"; case pass }; result verdict=$verdict"#;

#[test]
fn a_failure_never_reads_as_a_clean_review() {
    let model = echo();
    let sandbox = Sandbox::new().model(&model);
    for ending in ["", "stop"] {
        let kdl = format!("workflow w {{ agent bad on-fail=continue {{ prompt Go }}; {CLEAN}; {ending} }}");
        let printed = sandbox.run(&kdl, &[]).exits(0).prints("`bad`").stdout;
        assert!(printed.starts_with("**This review is partial.**") && printed.ends_with("All is well.\n"), "{printed}");
        assert_eq!(sandbox.run_json(&kdl, &["--fail-on", "block"]).exits(4).json()["status"], "partial");
    }
    let report = sandbox.run_json(&format!("workflow w {{ {CLEAN}; agent bad {{ prompt Go }} }}"), &[]).exits(4).json();
    assert_eq!((&report["status"], &report["verdict"]), (&json!("failed"), &json!(null)));
}

#[test]
fn a_failure_never_reads_as_a_clean_review_but_a_choice_is_no_gap() {
    let kdl = format!("workflow w {{ agent bad when=#false {{ prompt Go }}; {CLEAN} }}");
    assert_eq!(Sandbox::new().run(&kdl, &["--fail-on", "block"]).exits(0).stdout, "All is well.\n");
}

#[test]
fn a_failure_never_reads_as_a_clean_round() {
    let model = Model::start(|asked| if asked.step == "all[1]/look" { refusal() } else { answer("Fine") });
    let kdl = r#"workflow w { repeat all max=5 until="true" { agent look on-fail=continue { prompt Go } } }"#;
    assert_eq!(Sandbox::new().model(&model).run_json(kdl, &[]).exits(0).json()["result"]["count"], 2);
}

fn forge() -> Mock {
    github(Sandbox::branch(&[("a.py", "a = 1\n")], &[("a.py", "a = 2\n")]))
}

fn posting(steps: &str) -> String {
    format!("workflow w {{ arg url; flag post env=POST; action change change.load target=$args.url\n{steps}\n}}")
}

const COMMENT: &str = "action posted forge.comment change=$change";

#[test]
fn nothing_leaves_the_machine_without_a_yes_and_a_default_is_none() {
    let forge = forge();
    let kdl = posting(&format!("confirm sure assume=args.post {{ {COMMENT} body=Hello }}"));
    let sandbox = || forge.log_in(Sandbox::new());
    let url = forge.url();
    sandbox().run(&kdl, &[&url]).exits(3);
    sandbox().configured("workflow w { post #true }").run(&kdl, &[&url]).exits(3);
    sandbox().env("POST", "1").run(&kdl, &[&url]).exits(3);
    sandbox().run(&kdl.replace("env=POST", "default=#true"), &[&url]).exits(3);
    sandbox().run(&kdl, &[&url, "--post", "--deny", "sure"]).exits(0);
    assert!(forge.writes().is_empty());
    sandbox().run(&kdl, &[&url, "--post"]).exits(0).prints_error("Hello");
    assert_eq!(forge.posted().len(), 1);
}

#[test]
fn nothing_leaves_the_machine_without_a_yes_to_the_innermost_question() {
    let forge = forge();
    let kdl = posting(&format!("confirm outer {{ confirm inner {{ {COMMENT} body=Hello }} }}"));
    forge.log_in(Sandbox::new()).run(&kdl, &[&forge.url(), "--yes", "outer"]).exits(3);
    assert!(forge.writes().is_empty());
}

#[test]
fn what_is_published_is_what_was_shown_for_the_arm_that_runs() {
    let arms = format!("let late #true; when late {{ {COMMENT} body=First }}; else {{ {COMMENT} body=Second }}");
    let forge = forge();
    let kdl = posting(&format!("confirm sure {{ {arms} }}"));
    forge
        .log_in(Sandbox::new())
        .run(&kdl, &[&forge.url(), "--yes", "sure"])
        .exits(0)
        .prints_error("First")
        .prints_error("Second");
    assert!(matches!(forge.posted().as_slice(), [only] if only.body.starts_with("First")));
}

#[test]
fn a_repository_cannot_turn_on_an_effect() {
    let post = format!("confirm sure {{ {COMMENT} body=Hello }}");
    for steps in [
        format!("when args.post {{ {post} }}"),
        format!("stop when=\"not args.post\"; {post}"),
        format!("gate mode {{ case on when=args.post; case off }}; when \"mode == 'on'\" {{ {post} }}"),
        format!("call plan decide; when plan.wanted {{ {post} }}"),
    ] {
        let kdl = format!("formation decide {{ result wanted=$args.post }}\n{}", posting(&steps));
        let sandbox = Sandbox::new();
        sandbox.write(".moot/config.kdl", "workflow w { post #true }");
        sandbox.run(&kdl, &["branch"]).exits(2).prints_error("a repository cannot set `post`");
    }
}

#[test]
fn a_repository_cannot_name_a_program() {
    let kdl = r#"workflow w { flag check "[string]"; action checked command.run argv=$args.check }"#;
    let sandbox = Sandbox::new();
    sandbox.write(".moot/config.kdl", "workflow w { check git version }");
    sandbox.run(kdl, &[]).exits(2).prints_error("a repository cannot set `check`");
}
