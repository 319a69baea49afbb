//! A second run pays only for what changed.

use super::*;

/// Calls, and cached calls.
#[track_caller]
fn used(ran: RunResult) -> (u64, u64) {
    let usage = ran.exits(0).json()["usage"].clone();
    (usage["calls"].as_u64().unwrap(), usage["cached_calls"].as_u64().unwrap())
}

#[test]
fn a_second_run_buys_nothing_and_needs_no_budget() {
    let model = Model::start(reading);
    let sandbox = project(&model);
    let kdl = reviewing("tools=read");
    let first = sandbox.run_json(&kdl, &[]);
    let second = sandbox.run_json(&kdl, &["--max-calls", "0", "--budget", "0"]);
    assert_eq!(first.json()["findings"], second.json()["findings"]);
    assert_eq!(second.json()["usage"]["models"], json!(["openai/mock"]));
    assert_eq!((used(first), used(second), model.asked().len()), ((2, 0), (0, 2), 2));
}

#[test]
fn tools_run_again_so_that_a_changed_file_is_seen() {
    let model = Model::start(reading);
    let sandbox = project(&model);
    let kdl = reviewing("tools=read").replace("target=branch", "target=\"src/users.py\"");
    sandbox.run(&kdl, &[]).exits(0);
    sandbox.write("src/db.py", "changed = True\n");
    assert_eq!(used(sandbox.run_json(&kdl, &[])), (1, 1));
}

#[test]
fn another_model_endpoint_or_prompt_is_another_answer() {
    let model = Model::saying("here");
    let elsewhere = Model::saying("there");
    let sandbox = Sandbox::new().model(&model);
    sandbox.run(ASK, &[]).exits(0);
    assert_eq!(used(sandbox.run_json(ASK, &["--model", "openai/other"])), (1, 0));
    assert_eq!(used(sandbox.run_json(&ASK.replace("Say it", "Say that"), &[])), (1, 0));
    sandbox.model(&elsewhere).run(ASK, &[]).exits(0).prints("there");
}

#[test]
fn each_round_is_a_new_opinion() {
    let kdl = r#"workflow w { repeat r max=2 { agent a { prompt "Say it." } }; print "{{ r.rounds | join(' ') }}" }"#;
    let model = in_turn([answer("one"), answer("two"), answer("three")]);
    let sandbox = Sandbox::new().model(&model);
    for _ in 0..2 {
        sandbox.run(kdl, &[]).exits(0).prints("one two");
    }
}

#[test]
fn no_cache_asks_again_and_later_runs_get_the_new_answer() {
    let model = in_turn([answer("old"), answer("new"), answer("never")]);
    let sandbox = Sandbox::new().model(&model);
    sandbox.run(ASK, &[]).exits(0).prints("old");
    sandbox.run(ASK, &["--no-cache"]).exits(0).prints("new");
    sandbox.run(ASK, &[]).exits(0).prints("new");
}

#[test]
fn neither_a_failure_nor_invalid_answers_are_cached() {
    let invalid = std::iter::repeat_n(answer("not JSON"), 6);
    let model = in_turn([refusal(400, "No.")].into_iter().chain(invalid).chain([findings([])]));
    let sandbox = project(&model);
    let kdl = reviewing("");
    sandbox.run(&kdl, &[]).exits(4).prints_error("No.");
    for _ in 0..2 {
        sandbox.run(&kdl, &[]).exits(4).prints_error("invalid");
    }
    resume(&sandbox, &[]).exits(0);
    assert_eq!((model.asked().len(), used(sandbox.run_json(&kdl, &[]))), (8, (0, 1)));
}

#[test]
fn what_a_provider_wants_back_is_replayed() {
    let server = crate::support::Server::start(|request| {
        let part = match request.body.contains("functionResponse") {
            false => {
                json!({"functionCall": {"name": "read_file", "args": {"path": "src/db.py"}}, "thoughtSignature": "sig"})
            }
            true => json!({"text": r#"{"findings": []}"#}),
        };
        Response::events([
            json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}),
        ])
    });
    let sandbox = project(&Model::saying("")).env("MOOT_MODEL", "own/gemini-3-pro");
    let sandbox = sandbox.configured(&format!("provider own kind=gemini url=\"{}\"", server.url()));
    sandbox.run(&reviewing("tools=read"), &["--max-calls", "1"]).exits(4);
    assert_eq!(used(sandbox.run_json(&reviewing("tools=read"), &[])), (1, 1));
    assert!(server.requests()[1].body.contains(r#""thoughtSignature":"sig""#));
}
