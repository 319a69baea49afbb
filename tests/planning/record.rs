//! `moot run --record`.

use serde_json::json;

use super::{BUILT_INS, LINES, shop, shop_for};
use crate::agents::{calls, in_turn};
use crate::support::{Forge, Model, Sandbox, answer, github, gitlab, random_model};

const RECORD: [&str; 2] = ["--record", "../kept/run.test.kdl"];

/// The recorded test, which passes far from the repository, the model and the configuration.
#[track_caller]
fn replayed(sandbox: &Sandbox) -> String {
    let path = sandbox.dir().join(RECORD[1]);
    let test = sandbox.read(RECORD[1]);
    let ran = Sandbox::new().moot(&["test", path.to_str().unwrap()]);
    assert!(ran.stdout.contains("1 test passed"), "{ran}\n{test}");
    test
}

#[test]
fn a_run_of_each_built_in_workflow_becomes_a_test_that_passes() {
    for words in BUILT_INS {
        let model = random_model(3, LINES);
        let sandbox = shop_for(words, &model);
        sandbox.moot(&[&["run"], words, &RECORD].concat()).exits(0).prints_error("Recorded");
        assert!(replayed(&sandbox).contains("    agent \"/"));
    }
}

#[test]
fn a_request_is_replayed_without_its_forge() {
    for mock in [github(shop()), gitlab(shop())] {
        let model = random_model(1, LINES);
        let sandbox = mock.log_in(Sandbox::new()).model(&model);
        let words = ["run", "review-council", &mock.url(), "--post", "--yes", "post"];
        sandbox.moot(&[&words[..], &RECORD].concat()).exits(0).prints_error("Recorded");
        let requests = mock.requests().len();
        assert!(replayed(&sandbox).contains("action \"/posted\""));
        assert_eq!(mock.requests().len(), requests);
    }
}

const GATED: &str = r#"
    shape review { findings "[finding]" }
    workflow gated {
        arg target default=branch
        action change change.load target=$args.target
        agent look change=$change returns=review { prompt "Find the bugs." }
        gate verdict { case block when="look.findings | at_least('error')"; case pass }
        result findings=$look.findings verdict=$verdict
    }"#;

#[test]
fn a_change_of_rule_fails_the_test() {
    let finding = |path, quote| json!({"severity": "error", "message": "Bad.", "path": path, "quote": quote});
    let found =
        [finding(LINES[1].0, LINES[1].1), finding("src/lib.py", "def load_rate()"), finding("a.py", "not there")];
    let model = Model::saying(json!({"findings": found}));
    let sandbox = shop().model(&model);
    let commit = sandbox.git(&["rev-parse", "HEAD"]);
    sandbox.run(GATED, &[&[&*commit, "--fail-on", "block"], &RECORD[..]].concat()).exits(1);
    let test = replayed(&sandbox);
    for line in ["exit 1", "status partial", "verdict \"block\"", "length == 2", "path='src/lib.py', line=1"] {
        assert!(test.contains(line), "{line} is not in {test}");
    }
    sandbox.workflow(&GATED.replace("when=\"look", "when=\"not look"));
    sandbox.moot(&["test", RECORD[1]]).exits(1).prints("expected the exit code 1");
}

#[test]
fn any_text_comes_back_and_no_secret_is_written() {
    let kdl = r#"
        shape said { words "[string]" }
        workflow echo {
            flag note string
            action change change.load
            agent look change=$change returns=said { prompt "Say." }
            action read files.read change=$change path="keys.txt"
            gate verdict { case same when="look.words | join('') == args.note"; case other }
            result verdict=$verdict
        }"#;
    let pieces = [
        "\"", "\"\"\"", "#", "\"\"\"#", "\\", "\n", "\n", "\n", "\r\n", " ", "\t", "a", "'", "é", "{{", "\u{202e}",
        "\u{85}", "/*",
    ];
    let mut rng = fastrand::Rng::with_seed(7);
    let texts: Vec<String> =
        (0..60).map(|_| (0..rng.usize(..9)).map(|_| rng.choice(pieces).unwrap()).collect()).collect();
    let token = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    let key = "an-unusual-key-of-the-model";
    let model = Model::saying(json!({"words": texts}));
    let sandbox = shop().model(&model).env("OPENAI_API_KEY", key);
    texts.iter().enumerate().for_each(|(at, text)| _ = sandbox.write(format!("{at}.txt"), text));
    sandbox.commit(&format!("Use {token}"), &[("keys.txt", &format!("a = '{token}'\nb = '{key}'\n"))]);
    sandbox.commit("Grow", &[("large.md", &"A line of a large file.\n".repeat(12_000))]);
    let sandbox = sandbox.configured("");
    sandbox.run(kdl, &[&[&*format!("--note={}", texts.concat())], &RECORD[..]].concat()).exits(0);

    let test = replayed(&sandbox);
    assert!(test.contains("verdict \"same\"") && test.contains("from=\"run.files/1.txt\""));
    assert!(!test.contains(&token) && !test.contains(key));
    let document: kdl::KdlDocument = test.parse().unwrap();
    let nodes = document.get("test").unwrap().children().unwrap().nodes();
    for (at, text) in texts.iter().enumerate() {
        let file = nodes.iter().find(|node| node.get(0).and_then(|it| it.as_string()) == Some(&format!("{at}.txt")));
        assert_eq!(file.unwrap()[1].as_string(), Some(text.as_str()));
    }
}

#[test]
fn edits_are_made_again_and_commands_are_not() {
    let kdl = r#"
        workflow mend {
            action change change.load
            agent editor change=$change tools=edit { prompt "Mend." }
            confirm go { action applied patch.apply patch=$editor.patch }
            action checked command.run argv="{{ ['grep', 'return 0', 'src/lib.py'] }}"
            gate verdict { case mended when="applied and 'return 0' in checked.output"; case broken }
            result verdict=$verdict
        }"#;
    let edit = json!({"path": "src/lib.py", "old": "None", "new": "0"});
    let model = in_turn([calls(&[("replace", edit)]), answer("Done.")]);
    let sandbox = shop().model(&model);
    sandbox.run(kdl, &[&["--yes", "go"], &RECORD[..]].concat()).exits(0);
    let test = replayed(&sandbox)
        .replace("verdict \"mended\"", "verdict mended; file \"src/lib.py\" \"return 0\"; dirty \"src/lib.py\"");
    assert!(test.contains("dirty") && test.contains("action \"/checked\""));
    replayed(sandbox.write(RECORD[1], test));
}

#[test]
fn a_file_that_exists_is_kept_and_nothing_is_spent() {
    let model = Model::saying("");
    let sandbox = shop().model(&model);
    sandbox.write(RECORD[1], "mine");
    sandbox.run(GATED, &RECORD).exits(2).prints_error("exists already");
    sandbox.run(GATED, &["--record", "run.kdl"]).exits(2).prints_error(".test.kdl");
    assert!(sandbox.read(RECORD[1]) == "mine" && model.asked().is_empty());
}

#[test]
fn the_answers_of_an_assistant_are_recorded_from_the_cache() {
    let sandbox = Sandbox::new();
    let run = |model| {
        let kdl = r#"workflow w { agent greeting { prompt "Say hello." }; print $greeting }"#;
        sandbox.run(kdl, &[&["--model", model], &RECORD[..]].concat())
    };
    run("host").exits(2).prints_error("--record cannot be used with `--model host`").prints_error("host/NAME");
    run("host/mine").exits(3).prints_error("is not written, since the run stopped for tasks");
    sandbox.write("../answer.txt", "Hello.");
    sandbox.moot(&["task", "last", "t1", "--answer", "../answer.txt"]).exits(0);
    sandbox.moot(&["resume"]).exits(0);
    run("host/mine").exits(0).prints_error("Recorded");
    assert!(replayed(&sandbox).contains("Hello."));
}

#[test]
fn each_test_file_gets_a_line_in_written_order() {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "c"] {
        sandbox.write(
            format!("{name}.test.kdl"),
            "workflow \"flow.kdl\"\ngit #false\ntest one { output Hello }\ntest two",
        );
    }
    sandbox.write("flow.kdl", "workflow flow { print Hello }");
    let ran = sandbox.moot(&["test", "."]).exits(0);
    let lines: Vec<_> = ran.stdout.lines().take(3).collect();
    assert_eq!(lines, ["a", "b", "c"].map(|name| format!("{name}.test.kdl: 2 of 2 passed")));
}
