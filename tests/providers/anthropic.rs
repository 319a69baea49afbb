use std::sync::{Arc, Barrier, Mutex};
use std::thread;
use std::time::Duration;

use super::*;

fn sandbox(sandbox: Sandbox, server: &Server) -> Sandbox {
    let sandbox = sandbox.env("ANTHROPIC_BASE_URL", server.url()).env("ANTHROPIC_API_KEY", "ant-key");
    sandbox.env("MOOT_MODEL", "anthropic/claude-sonnet-5-5")
}

/// Each block is how it starts, and its deltas.
fn stream(blocks: &[(Value, &[Value])], stop_reason: &str) -> Response {
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 200, "cache_creation_input_tokens": 3000});
    let mut events = vec![json!({"type": "message_start", "message": {"usage": usage}}), json!({"type": "ping"})];
    for (index, (start, deltas)) in blocks.iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        events
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events
        .push(json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 40}}));
    events.push(json!({"type": "message_stop"}));
    Response::events(events)
}

pub fn saying(text: &str, stop_reason: &str) -> Response {
    stream(&[(json!({"type": "text", "text": ""}), &[json!({"type": "text_delta", "text": text})])], stop_reason)
}

#[test]
fn thinking_goes_back_unchanged_and_evidence_is_cached() {
    let thinking = [json!({"thinking": "Hm"}), json!({"thinking": "m."}), json!({"signature": "sig"})];
    let input = [json!({"partial_json": "{\"path\":"}), json!({"partial_json": "\"kept.txt\"}"})];
    let blocks = [
        (json!({"type": "thinking", "thinking": "", "signature": ""}), &thinking[..]),
        (json!({"type": "redacted_thinking", "data": "sealed"}), &[]),
        (json!({"type": "tool_use", "id": "t1", "name": "read_file", "input": {}}), &input),
    ];
    let server = serving([stream(&blocks, "tool_use"), saying(JUDGEMENT, "end_turn")]);
    let ran = sandbox(branch(), &server).run_json(LOOK, &[]).exits(0).prints("noted fine");
    let usage = &ran.json()["usage"];
    let each = (10.0 * 2.0 + 200.0 * 0.1 + 3000.0 * 2.5 + 40.0 * 10.0) / 1e6;
    assert_eq!(usage["input_tokens"], 2 * 3210);
    assert!((usage["cost"].as_f64().unwrap() - 2.0 * each).abs() < 1e-9, "{ran}");

    let request = &server.requests()[1];
    assert_eq!((&*request.path, request.header("x-api-key")), ("/v1/messages", Some("ant-key")));
    assert_eq!(request.header("anthropic-version"), Some("2023-06-01"));
    let body = request.json();
    assert!(body["output_config"]["format"]["schema"]["properties"]["notes"]["maxItems"].is_null());
    assert_eq!(body["messages"][0]["content"][0]["cache_control"], json!({"type": "ephemeral"}));
    let replayed = json!([
        {"type": "thinking", "thinking": "Hmm.", "signature": "sig"},
        {"type": "redacted_thinking", "data": "sealed"},
        {"type": "tool_use", "id": "t1", "name": "read_file", "input": {"path": "kept.txt"}},
    ]);
    assert_eq!(body["messages"][1]["content"], replayed);
    assert_eq!(body["messages"][2]["content"][0]["tool_use_id"], "t1");
}

#[test]
fn only_a_proper_stop_is_an_answer() {
    for reason in ["max_tokens", "refusal", "model_context_window_exceeded"] {
        let server = serving([saying(JUDGEMENT, reason)]);
        sandbox(Sandbox::new(), &server).run(JUDGE, &[]).exits(4).prints_error("cut short");
    }
}

#[test]
fn an_overloaded_server_is_asked_again_and_may_answer_whole() {
    let overloaded = json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    let whole = json!({"type": "message", "content": [{"type": "text", "text": "hello"}], "stop_reason": "end_turn"});
    let server =
        serving([Response::json(529, overloaded.clone()), Response::events([overloaded]), Response::json(200, whole)]);
    sandbox(Sandbox::new(), &server).run(ASK, &[]).exits(0).prints("said hello");
}

fn siblings(words: usize) -> String {
    let agent = format!(r#"agent a {{ evidence "{{{{ 'word ' * {words} }}}}"; prompt "Say {{{{ n }}}}." }}"#);
    format!(r#"workflow w {{ each all in="{{{{ [1, 2, 3] }}}}" as=n {{ {agent} }} }}"#)
}

#[test]
fn siblings_wait_until_the_first_has_filled_the_cache() {
    let log = Arc::new(Mutex::new(Vec::new()));
    let seen = log.clone();
    let server = Server::start(move |_| {
        seen.lock().unwrap().push("asked");
        thread::sleep(Duration::from_millis(100));
        seen.lock().unwrap().push("answering");
        saying("hello", "end_turn")
    });
    sandbox(Sandbox::new(), &server).run(&siblings(2000), &["--jobs", "3"]).exits(0);
    assert_eq!(log.lock().unwrap()[..2], ["asked", "answering"]);
}

#[test]
fn siblings_with_too_little_to_cache_go_out_together() {
    let all_three = Barrier::new(3);
    let server = Server::start(move |_| {
        all_three.wait();
        saying("hello", "end_turn")
    });
    let workflow = siblings(5).replace("agent a", r#"agent a timeout="30s""#);
    sandbox(Sandbox::new(), &server).run(&workflow, &["--jobs", "3"]).exits(0);
}

#[test]
fn thinking_that_was_signed_with_tools_is_left_out_once_they_are_gone() {
    let thinking = json!({"type": "thinking", "thinking": "Hmm.", "signature": "sig"});
    let looked = stream(&[(thinking, &[]), (json!({"type": "text", "text": "It is fine."}), &[])], "end_turn");
    let server = serving([
        refusal(400, "output_config.format cannot be combined with tools"),
        looked,
        saying(JUDGEMENT, "end_turn"),
    ]);
    sandbox(branch(), &server).run(LOOK, &[]).exits(0).prints("noted fine");
    let last = bodies(&server).pop().unwrap();
    assert!(last["tools"].is_null());
    assert_eq!(last["messages"][1]["content"], json!([{"type": "text", "text": "It is fine."}]));
}

#[test]
fn reasoning_that_is_refused_for_its_signature_is_left_out() {
    let blocks = [
        (json!({"type": "thinking", "thinking": "Hmm.", "signature": "sig"}), &[][..]),
        (json!({"type": "tool_use", "id": "t1", "name": "read_file", "input": {"path": "kept.txt"}}), &[]),
    ];
    let stale = "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.";
    let server = serving([stream(&blocks, "tool_use"), refusal(400, stale), saying(JUDGEMENT, "end_turn")]);
    sandbox(branch(), &server).run(LOOK, &[]).exits(0).prints("noted fine");
    let last = bodies(&server).pop().unwrap();
    assert_eq!(last["messages"][1]["content"][0]["type"], "tool_use");
    assert_eq!(last["output_config"]["effort"], "high");
}

#[test]
fn an_answer_that_missed_its_schema_is_asked_for_again_but_not_without_end() {
    let missed = saying(r#"{"notes": ["thrown away"]}"#, "schema_enforcement_failed");
    let server = serving([missed.clone(), saying(JUDGEMENT, "end_turn")]);
    let report = sandbox(Sandbox::new(), &server).run_json(JUDGE, &[]).exits(0).prints("noted fine").json();
    assert_eq!([&report["usage"]["calls"], &report["usage"]["output_tokens"]], [1, 80]);
    let server = serving([missed]);
    sandbox(Sandbox::new(), &server).run(JUDGE, &[]).exits(4).prints_error("malformed: schema_enforcement_failed");
    assert_eq!(server.requests().len(), 3);
}
