//! `confirm` at a real terminal, which util-linux's `script` provides.

use std::io::{Read, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::confirm::FORMS;
use super::workflow;
use crate::support::{Sandbox, has_program};

/// Types each reply once its cue is on the screen. Gives the exit code and the report, or `None` without `script`.
fn converse(steps: &str, replies: &[(&str, &str)]) -> Option<(i32, Value)> {
    if !has_program("script") {
        return None;
    }
    let sandbox = Sandbox::new().env("TERM", "xterm").env("MOOT", env!("CARGO_BIN_EXE_moot"));
    sandbox.write("test.kdl", workflow(steps));
    let mut script = sandbox.program("script");
    script.args(["-qec", "exec \"$MOOT\" run test.kdl --format json > report.json", "/dev/null"]);
    let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut keyboard = child.stdin.take().unwrap();
    let mut screen = child.stdout.take().unwrap();
    for (cue, reply) in replies {
        let mut shown = Vec::new();
        let mut byte = [0];
        while !shown.ends_with(cue.as_bytes()) {
            assert_eq!(screen.read(&mut byte).unwrap(), 1, "no {cue:?} in {}", String::from_utf8_lossy(&shown));
            shown.extend(byte);
        }
        keyboard.write_all(reply.as_bytes()).unwrap();
    }
    screen.read_to_end(&mut Vec::new()).unwrap();
    Some((child.wait().unwrap().code().unwrap(), serde_json::from_str(&sandbox.read("report.json")).unwrap()))
}

#[test]
fn only_a_yes_is_a_yes() {
    let steps = "confirm a yes=Post no=Keep; confirm b; confirm c; result all=\"{{ [a, b, c, run.can_ask] }}\"";
    let replies = [("[y] Post  [n] Keep > ", "what\n"), ("Keep > ", "Y\n"), ("No > ", "n\n"), ("No > ", "\n")];
    let Some((code, report)) = converse(steps, &replies) else { return };
    assert_eq!((code, &report["result"]["all"]), (0, &json!([true, false, false, true])));
}

#[test]
fn text_is_typed_and_picks_are_chosen_with_keys() {
    let replies = [("[Fine] > ", "Grüße\n"), ("blue", "j\n"), ("Many?", ""), ("blue", "j \n")];
    let Some((code, report)) = converse(FORMS, &replies) else { return };
    assert_eq!((code, &report["result"]), (0, &json!({"note": "Grüße", "one": "blue", "many": ["red", "green"]})));
}

#[test]
fn ctrl_d_suspends_and_ctrl_c_interrupts() {
    let Some((code, report)) = converse("confirm sure", &[("No > ", "\u{4}")]) else { return };
    assert_eq!((code, &report["status"]), (3, &json!("suspended")));
    assert_eq!(converse("confirm sure", &[("No > ", "\u{3}")]).unwrap().0, 130);
    assert_eq!(converse(FORMS, &[("[Fine] > ", "\n"), ("blue", "\u{3}")]).unwrap().0, 130);
}
