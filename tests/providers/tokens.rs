//! The limit on a run's tokens.

use std::io::{Read, Write};
use std::process::Stdio;

use super::*;
use crate::support::{answer, has_program};

const TEN: &str = r#"workflow w { each all in="{{ range(10) }}" as=n { agent a { prompt "Say {{ n }}." } } }"#;

/// Twenty readers for each part of the change.
const CROWD: &str = r#"
workflow w {
    action change change.load target=branch
    action parts change.split change=$change
    each all in=$parts as=part {
        each readers in="{{ range(20) }}" as=n { agent a change=$part { prompt "Read, {{ n }}." } }
    }
}"#;

/// Each answer reports a million tokens.
fn costly() -> Server {
    let usage = json!({"prompt_tokens": 999_000, "completion_tokens": 1000});
    serving([Response::json(200, json!({"choices": [{"message": {"content": "hello"}}], "usage": usage}))])
}

fn large_change() -> Sandbox {
    let lines: String = (0..12_000).map(|n| format!("total_{n} = add({}total)\n", "price, ".repeat(12))).collect();
    Sandbox::branch(&[], &[("total.py", &lines)])
}

#[test]
fn a_run_stops_at_five_million_tokens_and_goes_on_with_the_flag_that_it_names() {
    let server = costly();
    let sandbox = Sandbox::new().chatting(&server);
    let ran = sandbox.run_json(TEN, &["--jobs", "1"]).exits(4).prints_error("limit of 5000000 tokens");
    assert_eq!(server.requests().len(), 5);

    // What was spent still counts.
    sandbox.moot(&["resume", "last"]).exits(4);
    assert_eq!(server.requests().len(), 5);
    let report = ran.json();
    let words: Vec<_> = report["error"]["resume"].as_str().unwrap().split(' ').skip(1).collect();
    assert_eq!(words[2..], ["--max-tokens", "10000000"]);
    sandbox.moot(&words).exits(0);
    assert_eq!(server.requests().len(), 10);
}

#[test]
fn a_run_that_is_sure_to_pass_the_limit_sends_nothing() {
    let server = serving([answer("hello")]);
    let ran = large_change().chatting(&server).run(CROWD, &[]);
    ran.exits(4).prints_error("the run would send about").prints_error("--max-tokens");
    assert!(server.requests().is_empty());
}

#[test]
fn many_small_requests_are_foreseen_early() {
    let server = serving([answer("hello")]);
    let many =
        r#"workflow w { each all in="{{ range(3000) }}" as=n { agent a { prompt "{{ 'ab ' * 3000 }}{{ n }}" } } }"#;
    Sandbox::new().chatting(&server).run(many, &[]).exits(4).prints_error("the run would send about 6900000 tokens");
    assert!(server.requests().len() < 35);
}

#[test]
fn a_large_change_within_the_limit_is_not_asked_about() {
    let server = serving([answer("hello")]);
    large_change().chatting(&server).run(&CROWD.replace("range(20)", "range(1)"), &[]).exits(0);
}

#[test]
fn a_setting_moves_the_limit_and_a_budget_replaces_it() {
    let server = costly();
    let sandbox = || Sandbox::new().chatting(&server).configured(r#"model "openai/mock" input=0 output=0"#);
    sandbox().env("MOOT_LIMIT_TOKENS", "2_000_000").run(TEN, &["--jobs", "1"]).exits(4);
    assert_eq!(server.requests().len(), 2);
    sandbox().env("MOOT_LIMIT_TOKENS", "20_000_000").run(TEN, &["--jobs", "1"]).exits(0);
    sandbox().run(TEN, &["--jobs", "1", "--budget", "1"]).exits(0);
    sandbox().run(TEN, &["--jobs", "1", "--budget", "1", "--max-tokens", "3000000"]).exits(4);
    sandbox().write(".moot/config.kdl", "max-tokens 99000000").run(TEN, &[]).exits(2).prints_error("cannot set");
}

#[test]
fn a_server_that_reports_too_few_tokens_is_not_believed() {
    let server = serving([answer("hello")]);
    let in_turn =
        r#"workflow w { repeat all max=50 { agent a { prompt "{{ 'ab ' * 2000 }}" }; break when="a == 'x'" } }"#;
    let ran = Sandbox::new().chatting(&server).run(in_turn, &["--max-tokens", "10000"]);
    ran.exits(4).prints_error("limit of 10000");
    assert!((1..10).contains(&server.requests().len()));
}

#[test]
fn at_a_terminal_it_asks_once() {
    if !has_program("script") {
        return;
    }
    for (reply, code, requests) in [("y\n", 0, 10), ("\n", 4, 5)] {
        let server = costly();
        let sandbox = Sandbox::new().chatting(&server).env("TERM", "xterm").env("MOOT", env!("CARGO_BIN_EXE_moot"));
        let mut script = sandbox.write("ten.kdl", TEN).program("script");
        script.args(["-qec", "exec \"$MOOT\" run ten.kdl --jobs 1", "/dev/null"]);
        let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut keyboard = child.stdin.take().unwrap();
        keyboard.write_all(reply.as_bytes()).unwrap();
        let mut screen = String::new();
        child.stdout.take().unwrap().read_to_string(&mut screen).unwrap();
        assert_eq!(screen.matches("Go on, up to 10000000 tokens?").count(), 1, "{screen}");
        assert_eq!((child.wait().unwrap().code(), server.requests().len()), (Some(code), requests));
    }
}
